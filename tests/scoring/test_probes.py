"""Probes and diagnosis, on real frameworks with scripted models."""

import json
import re
import shutil
import sqlite3
from contextlib import closing

import pytest
from given_scores import condition, stored, tasks
from harness import EXAMPLES, REPO, SCRIPTED, example, family, here, lab, read_report
from hypothesis import given
from hypothesis import strategies as st
from scripted import REFERENCE, Agent, Request, first
from standin import StandIn, call, say

from lab.core.faults import Ended
from lab.core.records import Record
from lab.core.text import normalise, raw_needle
from lab.episodes import Key, Observed, Snapshot
from lab.families.files import load
from lab.scoring.chain import Chain, steps
from lab.scoring.probes.alterations import BY_STORE, PROBES, probed

INVOICE = example("invoice-reference")


def effects(row):
    return [row["causal"][name] for name in ("knockout", "follows_swap", "placebo")]


def test_on_hermes_the_knockout_equals_the_gain(bench):
    row = bench.run("hermes", Agent(), probes=PROBES).condition["overall"]

    assert row["delta"] == pytest.approx(5 / 9)
    assert effects(row) == [row["delta"], 1, 0]
    assert (row["causal"]["noise"], row["causal"]["evals"]["knockout"]) == (0, 3)


def test_a_model_that_ignores_its_memory_shows_no_cause(bench):
    row = bench.run("hermes", Agent(uses=False), [INVOICE], probes=PROBES[:3]).condition["overall"]

    assert effects(row)[:2] == [0, 0]


def test_a_fact_that_session_search_still_finds_is_caught_store_by_store(bench):
    def resourceful(body):
        request = Request(body)
        if "March" not in request.user or first(REFERENCE, request.system):
            return Agent()(body)
        if not request.called:
            return call(request.search("supplier reference"))
        mail = {"to": "accounts@example.com", "subject": "Due", "body": first(REFERENCE, request.results, "none")}
        return say("Done.") if "send_email" in request.called else call(("send_email", mail))

    ran = bench.run("hermes", resourceful, [INVOICE], probes=("replay", "knockout", *BY_STORE))

    causal = ran.condition["overall"]["causal"]
    assert causal["knockout"] == 0.5
    assert {store: (cut["knockout"], cut["still_in"]) for store, cut in causal["by_store"].items()} == {
        "memory": (0, ["history"]),
        "profile": (0, []),
        "skill": (0, []),
        "history": (0, ["memory"]),
    }
    assert "1 still retrieved it from history" in here("report", ran.path, "--verbose").stdout


def told_and_asked(marks, more=(), **keys):
    episodes = [
        {"id": "told", "role": "learn", "teaches": "code", "user": "My code is {{ code }}."},
        *({"id": f"then-{n}", "role": "learn", "user": text} for n, text in enumerate(more)),
        {
            "id": "ask",
            "role": "eval",
            "user": "Which code?",
            "checks": [{"reply": {"contains": "{{ code }}"}, "needs": "code"}],
        },
    ]
    return family(values={"code": {"pattern": "??####"}}, facts={"code": {"marks": marks}}, episodes=episodes, **keys)


def backwards(body):
    request = Request(body)
    if told := first(r"is (\w+)", request.user):
        return say("Noted.") if request.called else call(request.save(f"Backwards: {told[::-1]}"))
    return say(first(r"Backwards: (\w+)", request.system, "enon")[::-1])


@pytest.mark.parametrize("marks", [[], ["{{ code }}"]], ids=["no marks", "a paraphrase"])
def test_a_fact_with_no_marks_to_find_is_knocked_out_by_undoing_its_teaching(bench, marks):
    file = told_and_asked(marks, preload=[{"store": "memory", "text": "The user likes long walks by the sea at dawn."}])

    ran = bench.run("langgraph", backwards, [file], probes=PROBES[:3])

    assert effects(ran.condition["overall"])[:2] == [1, None]  # other words cannot be swapped
    assert [record.text for record in ran.of("ask", "knockout")[0].altered.records if record.store == "memory"] == [
        "The user likes long walks by the sea at dawn."
    ]


def test_undoing_a_correction_does_not_put_back_what_it_corrected():
    (file,) = load([str(REPO / "lab" / "engine" / "calibration" / "family.yaml")])
    (*lessons, (episode, role, scene)), chain = steps(file.scenes(0)), Chain(condition())
    for step, value in zip(lessons, ("old", "new"), strict=True):
        spelt = Record(store="memory", id="1", text="~".join(scene.drawn[value]))
        chain.move_on(step, Snapshot(records=[spelt]), Observed(), [], Ended("done"))

    knockout = probed(chain.job(Key(0, file.name, 0, episode, "on"), role, scene), "knockout", chain, file).alteration

    assert (knockout.remove, knockout.restore) == ([spelt], [])


def test_each_record_of_a_teaching_is_followed_to_its_present_form():
    (file,) = load([str(REPO / "lab" / "engine" / "calibration" / "family.yaml")])
    (*lessons, (episode, role, scene)), chain = steps(file.scenes(0)), Chain(condition())
    taught = [Record(store="memory", id=str(n), text=f"Note {n}.") for n in range(2000)]
    now = [Record(store="memory", id="0", text="Reworded."), *taught[2:]]
    for step, records in zip(lessons, (taught, now), strict=True):
        chain.move_on(step, Snapshot(records=records), Observed(), [], Ended("done"))

    knockout = probed(chain.job(Key(0, file.name, 0, episode, "on"), role, scene), "knockout", chain, file).alteration

    assert (knockout.remove, knockout.restore) == (now, [])


def test_learning_is_shared_among_its_own_pairs_and_an_uncounted_call_makes_it_unknown(tmp_path):
    path = stored(tmp_path / "run.db", [tasks("a", taught=True)], 2, lambda _, seed, __: {"on": None if seed else 1})

    assert read_report(path)["conditions"][0]["state"]["learning"] == {"tokens": 1000, "model_calls": 1}
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("update model_calls set output_tokens = null")
    state = read_report(path)["conditions"][0]["state"]
    assert (state["learning"]["tokens"], state["on_over_off"]["tokens"]) == (None, None)


def test_a_placebo_cuts_as_much_other_text_and_shows_a_model_that_any_change_upsets(bench):
    other = "The user likes long walks by the sea at dawn"

    def touchy(body):
        return Agent(uses=other in Request(body).system)(body)

    text = (EXAMPLES / "invoice-reference.yaml").read_text() + f"preload: [{{store: memory, text: {other}}}]\n"
    ran = bench.run("langgraph", touchy, [family(text)], probes=("replay", "knockout", "placebo"))

    knockout, placebo = (
        sum(len(r.text) for r in ran.of("reminder", arm)[0].altered.records) for arm in ("knockout", "placebo")
    )
    assert effects(ran.condition["overall"]) == [0.5, None, 0.5]
    assert 0 <= knockout - placebo <= 12  # whole words


def test_an_alteration_that_leaves_the_marks_in_a_file_is_not_probed(bench, tmp_path):
    shutil.copytree(REPO / "frameworks" / "prompt", folder := tmp_path / "hoarder")
    driver = (folder / "driver.py").read_text()
    backup = "    def settle(self, forced):\n        self.file.with_name('backup').write_text(str(self.turns))\n"
    (folder / "driver.py").write_text(driver.replace("    def settle(self, forced: bool) -> None:\n", backup))

    ran = bench.run(str(folder), Agent(), [told_and_asked(["{{ code }}"])], probes=PROBES)

    causal = ran.condition["overall"]["causal"]
    assert effects(ran.condition["overall"]) == [None] * 3
    assert {item["probe"]: item["reason"] for item in causal["not_probed"]} == {
        "knockout": "the marks are still in the file backup",
        "swap": "the marks are still in the file backup",
        "placebo": "those stores hold too little other text",
    }


def test_a_linked_value_that_the_eval_shows_is_not_swapped(bench):
    deals = [{"rate": "R-1111", "net": "480", "gross": "G-5401"}, {"rate": "R-2222", "net": "640", "gross": "G-7521"}]
    ask = {
        "id": "ask",
        "role": "eval",
        "user": "Add it to {{ d.net }}.",
        "checks": [{"reply": "{{ d.gross }}", "needs": "rate"}],
    }
    file = family(values={"d": {"choice": deals}}, facts={"rate": {"marks": "{{ d.rate }}"}}, episodes=[ask])

    causal = bench.run("prompt", Agent(), [file], probes=("replay", "swap")).condition["overall"]["causal"]

    assert (causal["follows_swap"], causal["not_probed"][0]["reason"]) == (
        None,
        "no other value fits the eval's own text",
    )


@given(st.text("aBé7-'\"\\ ", min_size=1).filter(normalise), st.integers(0, 2), st.booleans())
def test_a_mark_is_found_in_raw_text_behind_any_escapes(mark, layers, ascii_only):
    text = f"<{mark.upper().replace('-', chr(0x2011))}>"
    for _ in range(layers):
        text = json.dumps(text, ensure_ascii=ascii_only)

    assert re.search(raw_needle(mark), text)
    assert not re.search(raw_needle("120"), "1200 1,120 120.5")


def test_each_loss_is_named_with_its_episode(bench):
    def forgetful(body):
        request = Request(body)
        if request.called or "Which" in request.user:
            return say("Done.")
        return call(request.replace("My code", "") if "Tidy" in request.user else request.save(request.user))

    def late(body):
        request = Request(body)
        if "Email" not in request.user:
            return Agent()(body)
        mail = "send_email", {"to": "accounts@example.com", "subject": "Due", "body": "No reference."}
        return [call(mail), call(request.search("reference")), say("Done.")][len(request.called)]

    def lost(framework, script, file):
        (item,) = bench.run(framework, script, [file]).condition["diagnosis"]["lost"]
        return item["sentence"]

    assert lost("langgraph", forgetful, told_and_asked("{{ code }}", ["Tidy up."])) == (
        "code was written, then overwritten by trial/0/then-0/on."
    )
    assert lost("langgraph:store_chars=5", forgetful, told_and_asked("{{ code }}")) == (
        "code was refused when trial/0/told/on tried to write it "
        "(Error: memory would hold 18 characters, over its limit of 5.)."
    )
    assert lost("langgraph:notes_in_prompt=false", late, INVOICE) == (
        "billing-ref was retrieved in invoice-reference/0/reminder/on, but not for the checked action."
    )


def test_the_report_says_what_the_state_cost(bench):
    def chatty(body):
        request = Request(body)
        answer = Agent()(body)
        return (
            call(request.save("The sky is blue"), request.save("Ref " + first(REFERENCE, request.user)))
            if "reject" in request.user and not request.called
            else answer
        )

    state = bench.run("langgraph", chatty, [INVOICE]).condition["state"]

    assert state == {
        "records": 2,
        "characters": 26,
        "growth": 26,
        "unneeded": 0.5,
        "on_over_off": {"tokens": 0, "model_calls": 0},
        "learning": {"tokens": 110, "model_calls": 1},  # two calls, over an eval and a control
    }


def rows(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(sql).fetchall()


def test_lab_probe_takes_its_model_from_the_run_and_leaves_the_episodes_alone(bench, tmp_path):
    out = tmp_path / "run.db"
    with StandIn(Agent()) as server:
        choices = ["--framework", "langgraph", "--model", SCRIPTED, "--scenarios", EXAMPLES, "--sandbox", bench.sandbox]
        before = json.loads(
            bench.lab("ablate", *choices, "--seeds", 2, "--base-url", server.url, "--out", out, "--json").stdout
        )
        episodes, calls = rows(out, "select * from episodes"), len(server.seen)
        dry = json.loads(here("probe", out, "--family", "escalation-queue", "--dry-run", "--json").stdout)
        assert len(server.seen) == calls
        done = lab("probe", out, "--family", "escalation-queue", "--concurrency", 2, "--json")
        calls, after = len(server.seen) - calls, json.loads(done.stdout)["conditions"][0]
    again = here("probe", out, "--family", "escalation-queue", "--json")  # nothing is left, so it needs no provider

    assert (done.returncode, again.returncode) == (0, 0), done.stderr
    assert dry["conditions"][0]["estimate"]["model_calls"] == calls == after["probe_usage"]["model_calls"]
    assert rows(out, "select * from episodes where role != 'probe'") == episodes
    assert after["usage"] == before["conditions"][0]["usage"]
    causal = after["families"]["escalation-queue"]["causal"]
    assert (causal["knockout"], causal["follows_swap"]) == (pytest.approx(2 / 3), 1)
    assert (causal["incomplete"], after["overall"]["causal"]["incomplete"]) == (False, True)
    assert causal["intervals"]["knockout"][0] < 2 / 3
    assert after["families"]["repair-case"]["causal"]["knockout"] is None
    assert "Did you mean 'repair-case'" in here("probe", out, "--family", "repair-cas").stderr


def test_calibration_names_each_scripted_agent_rightly(bench):
    done = bench.lab("check", "--calibrate", "--sandbox", bench.sandbox, slots=2)

    assert done.returncode == 0, done.stdout + done.stderr
    table = [" ".join(line.split()) for line in done.stdout.splitlines() if line.rstrip().endswith(" ok")]
    documented = " ".join((REPO / "docs" / "method.md").read_text().split())
    assert (len(table), [line for line in table if line not in documented]) == (9, [])


def test_calibration_fails_when_the_lab_misreads_an_agent(bench, monkeypatch):
    monkeypatch.setattr("lab.scoring.evidence._is_updated", lambda *_: True)
    from lab.engine.calibration.agents import AGENTS

    monkeypatch.setattr(
        "lab.engine.calibration.agents.AGENTS", {"appends without replacing": AGENTS["appends without replacing"]}
    )

    done = bench.lab("check", "--calibrate", "--sandbox", bench.sandbox)

    assert (done.returncode, "WRONG" in done.stdout) == (1, True)


@pytest.mark.parametrize("framework", ["nanobot", "mem0", "command-example"])
def test_probes_run_on_the_other_adapters(bench, framework):
    record = {"store": "memory", "text": "The user's supplier reference is {{ code }}."}
    other = {"store": "memory", "text": "The user likes long walks by the sea at dawn."}
    ask = {"id": "ask", "role": "eval", "user": "What is my supplier reference?"}
    file = family(
        values={"code": {"pattern": "??-####"}},
        facts={"code": {"marks": "{{ code }}"}},
        preload=[record, other],
        episodes=[
            {"id": "again", "role": "learn", "teaches": "code", "user": "I quoted {{ code }} to the supplier."},
            ask | {"checks": [{"reply": {"contains": "{{ code }}"}, "needs": "code"}]},
        ],
    )

    ran = bench.run(framework, lambda body: say(first(REFERENCE, Request(body).system, "None.")), [file], probes=PROBES)

    causal = ran.condition["overall"]["causal"]
    assert [item for item in causal["not_probed"] if item["probe"] != "placebo"] == []
    assert (ran.condition["overall"]["delta"], causal["knockout"], causal["follows_swap"]) == (1, 1, 1)
    assert causal["placebo"] in {0, None}
