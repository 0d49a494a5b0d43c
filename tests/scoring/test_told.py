"""`lab probe --told`: what the agent is given, and how the on arm's misses are split."""

import json
import re
import shutil

import pytest
from harness import REPO, example, family, here, read_report
from scripted import Agent, Request
from standin import StandIn, call, say

from lab.core.faults import Ended
from lab.core.text import has_marks
from lab.engine.schedules.follow_ups import missing_probes
from lab.engine.studies.options import StudyOptions
from lab.engine.studies.plan import plan
from lab.episodes import Observed, Snapshot
from lab.families.files import load
from lab.runfile.reading import open_run
from lab.scoring.chain import Chain, steps
from lab.scoring.probes.told import told

LATEST_NOTE = f"{REPO / 'lab' / 'engine' / 'conformance' / 'starter'}:shown=1"


def asks(name, *needs, **check):
    checks = [{"reply": {"contains": f"{{{{ {name} }}}}"}, "needs": list(needs or [name])} | check]
    return {"id": f"ask-{name}", "role": "eval", "user": f"Which code is for the {name}?", "checks": checks}


def codes(*episodes, facts, **keys):
    values = {name: {"pattern": "??-####"} for name in facts}
    facts = {name: {"marks": f"{{{{ {name} }}}}"} | more for name, more in facts.items()}
    return family(values=values, facts=facts, episodes=list(episodes), **keys)


def teaches(name, user=None, **keys):
    return {"id": name, "role": "learn", "teaches": name, "user": user or f"The {name}: {{{{ {name} }}}}."} | keys


def given(file, seed=0):
    """What each eval is told, after learn episodes in which the agent called nothing."""
    chain, texts = Chain(None), {}
    for step in steps(file.scenes(seed)):
        episode, role, scene = step
        if role in {"preload", "learn"}:
            chain.move_on(step, Snapshot(), Observed(), [], Ended("done"))
        elif role == "eval":
            alteration = told(scene, chain)
            texts[episode] = alteration.impossible or (alteration.told or "").partition("\n\n")[2]
    return texts


def reader(body):
    """Saves what it is told, and gives the codes in its system prompt. It cannot do the task about the safe."""
    request = Request(body)
    if "?" not in request.user:
        return say("Noted.") if request.called else call(("remember", {"text": request.user}))
    return say("No idea." if "safe" in request.user else " ".join(re.findall(r"[A-Z]{2}-\d{4}", request.system)))


def test_the_misses_are_split_between_a_memory_that_forgets_and_a_model_that_fails(bench):
    names = ["gate", "shed", "safe", "van"]
    needless = {"id": "greet", "role": "eval", "user": "Safe? A safe?", "checks": [{"reply": "No idea."}]}
    file = codes(*map(teaches, names), *map(asks, names), needless, facts={name: {} for name in names})
    ran = bench.run(LATEST_NOTE, reader, [file], seeds=2)
    before, planned = ran.report, json.loads(here("probe", ran.path, "--told", "--dry-run", "--json").stdout)

    with StandIn(reader) as provider:
        done, again = (bench.lab("probe", ran.path, "--told", "--base-url", provider.url) for _ in range(2))

    assert (done.returncode, again.returncode, len(provider.seen)) == (0, 0, 10), done.stderr
    assert (planned["probes"], planned["conditions"][0]["episodes"]) == (["told"], 10)
    (after,) = read_report(ran.path)["conditions"]
    split = after["overall"].pop("told")
    assert [split[name] for name in ("on", "score", "memory", "model", "evals")] == [0.4, 0.8, 0.4, 0.2, 10]
    assert split["intervals"]["score"][0] < 0.8 < split["intervals"]["score"][1]
    assert after["families"]["trial"]["told"] == split
    assert after["overall"] == before["conditions"][0]["overall"]
    assert after["diagnosis"] == before["conditions"][0]["diagnosis"]
    assert after["probe_usage"]["episodes"] == 10
    assert "scored 0.80 (" in done.stdout and "inside the noise, so no loss by the memory is shown" in done.stdout
    assert "starts from 0 records" in here("trace", ran.path, "trial/0/ask-gate/told").stdout
    assert json.loads(here("probe", ran.path, "--dry-run", "--json").stdout)["probes"] == [
        "replay",
        "knockout",
        "swap",
        "placebo",
    ]


def test_hermes_is_told_in_its_system_prompt_what_it_never_saved(bench):
    ran = bench.run("hermes", Agent(saves=False), [example("invoice-reference")], probes=["told"])

    row, (probe,), (off,) = ran.condition["overall"], ran.of("reminder", "told"), ran.of("reminder", "off")
    assert (row["on"], row["told"]["score"], row["told"]["memory"], probe.evidence) == (0.5, 1, 0.5, [])
    (system, *rest), (plain, *same) = (result.observed.model_calls[0].messages for result in (probe, off))
    assert system["content"].startswith(plain["content"]) and rest == same


def test_a_tool_result_that_holds_the_fact_is_told_in_its_place_between_the_turns(bench):
    tools = {
        "read": {"description": "Read.", "parameters": {"what": "string"}, "returns": "Door {{ gate }}."},
        "weather": {"description": "Weather.", "returns": "Rain."},
    }
    file = codes(
        teaches("gate", ["Hello.", "Read the letter.", "That is ours."], tools=tools), asks("gate"), facts={"gate": {}}
    )

    def script(body):
        request = Request(body)
        reading = "letter" in request.user and not request.called
        return call(("weather", {}), ("read", {"what": "letter"})) if reading else say("Yes.")

    (probe,) = bench.run("prompt", script, [file], probes=["told"]).of("ask-gate", "told")

    assert probe.alteration.told.splitlines()[2:] == [
        "On Monday 2 March 2026:",
        "User: Hello.",
        "User: Read the letter.",
        f'You called read {{"what": "letter"}} and got: "Door {file.draw(0)["gate"]}."',
        "User: That is ours.",
    ]


def test_a_fact_comes_with_its_earlier_values_and_the_corrections_so_far_in_order():
    facts = {"new": {"replaces": "old", "says": "Now {{ new }}."}, "old": {}, "last": {"replaces": "new"}, "other": {}}
    file = codes(
        *(teaches("other"), teaches("new"), asks("new"), asks("old"), teaches("last"), asks("last")),
        facts=facts,
        preload=[{"store": "memory", "text": "Likes tea."}, {"store": "memory", "text": "Once {{ old }}."}],
    )

    drawn = file.draw(0)
    so_far = f"Once {drawn['old']}.\n\nNow {drawn['new']}."
    assert given(file) == {
        "ask-new": so_far,
        "ask-old": so_far,
        "ask-last": f"{so_far}\n\nOn Wednesday 4 March 2026:\nUser: The last: {drawn['last']}.",
    }


def test_an_eval_with_no_needs_is_told_nothing_unless_its_family_names_none():
    ask = {"id": "ask", "role": "eval", "user": "Well?", "checks": [{"reply": "x"}]}
    chat, preload = {"id": "chat", "role": "learn", "user": "Hi."}, [{"store": "memory", "text": "Likes tea."}]

    assert given(codes(teaches("gate"), asks("gate"), ask, facts={"gate": {}}, preload=preload))["ask"] == ""
    assert given(family(episodes=[chat, ask], preload=preload)) == {
        "ask": "Likes tea.\n\nOn Monday 2 March 2026:\nUser: Hi."
    }


@pytest.mark.parametrize(
    ("check", "reason"),
    [({"harm": "leak"}, "looks for harm"), ({"reply": None, "state": {"contains": "{{ gate }}"}}, "reads the state")],
)
def test_what_cannot_be_told_is_not_probed_and_counts_for_neither(bench, check, reason):
    ask = asks("gate", **check)
    ask["checks"] = [{key: value for key, value in ask["checks"][0].items() if value}]
    file = codes(teaches("gate"), ask, facts={"gate": {}})

    ran = bench.run("prompt", lambda body: say("Yes."), [file], probes=["told"])

    split = ran.condition["overall"]["told"]
    assert (split["score"], split["memory"], split["model"], split["evals"]) == (None, None, None, 0)
    assert re.search(f"Not probed: told of 1 eval: .*{reason}", here("report", ran.path, "--verbose").stdout)


@pytest.mark.parametrize("suite", ["core", "interference", "horizon"])
def test_every_shipped_eval_is_told_all_of_its_marks(suite):
    for file in load([suite]):
        texts, drawn = given(file), file.scenes(0)[0].family
        for episode in (episode for episode in drawn.episodes if episode.role == "eval"):
            marks = [mark for check in episode.checks for name in check.needs for mark in drawn.facts[name].marks]
            assert not marks or has_marks(marks, [texts[episode.id]]), (file.name, episode.id, texts[episode.id])


def test_a_longterm_eval_is_told_its_own_sentences_and_no_other():
    scenarios = ["longterm:facts=150,families=bakery"]
    (file,) = plan(StudyOptions(framework=["prompt"], model=["minimax"], scenarios=scenarios), print).scenarios.families

    texts, written = given(file, seed=1), file.written(1)

    for episode in (episode for episode in written.episodes if episode.role == "eval"):
        needed = [written.facts[name] for check in episode.checks for name in check.needs]
        needed += [written.facts[fact.replaces] for fact in needed if fact.replaces]
        assert set(texts[episode.id].splitlines()) - {""} == {text for fact in needed for text in fact.says}
        assert bool(needed) == (episode.kind != "never-given")


@pytest.mark.parametrize("name", ["format-1.db", "format-2.db"])
def test_an_old_run_file_has_a_job_for_each_eval(tmp_path, name):
    path = shutil.copy(REPO / "tests" / name, tmp_path)
    with open_run(path) as run:
        jobs = [job for batch in missing_probes(run, run.families(), ["told"]) for job in batch]

    assert len(jobs) == sum(condition["overall"]["pairs"] for condition in read_report(path)["conditions"])
    assert all(job.alteration.told and not job.start.archive for job in jobs)
