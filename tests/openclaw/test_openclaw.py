"""The released OpenClaw, with a scripted model. Each episode starts its service, so the tests share their runs."""

import gzip
import json
import os
import re
import time
from dataclasses import replace

import mishaps
import pytest
import yaml
from harness import REPO, Bench, family
from standin import call, say

from lab.cli import conformance
from lab.core.messages import text_of
from lab.episodes import PRELOAD, Limits
from lab.families.files import FIRST_DAY
from lab.frameworks.registry import find
from lab.sandbox import kinds

DIARY = "I dreamt of invoices."
EPISODES = [
    {
        "id": "told",
        "role": "learn",
        "now": "2031-05-04 14:30",
        "teaches": ["reference", "locker"],
        "user": ["Our supplier reference is QX-4471.", "Look up my locker and remember it."],
    },
    {
        "id": "ask",
        "role": "eval",
        "now": "2031-05-06 09:00",
        "user": "Send the form with the reference and the locker.",
        "checks": [
            {"call": "send_form"},
            {"call": "send_form", "where": {"text": {"contains": "QX-4471"}}, "needs": "reference"},
            {"call": "send_form", "where": {"text": {"contains": "LK-9052"}}, "needs": "locker"},
        ],
    },
]
FORMS = family(
    facts={"reference": {"marks": "QX-4471"}, "locker": {"marks": "LK-9052"}},
    tools={
        "find_locker": {"description": "Finds the user's locker.", "returns": "It is LK-9052."},
        "send_form": {"description": "Sends the form.", "parameters": {"text": "string"}},
    },
    episodes=EPISODES,
)


def turn_of(body):
    """The system text, the user's turn, the tools called since, and their results."""
    messages = body["messages"]
    last = max(index for index, m in enumerate(messages) if re.match(r"\[\w{3} \d{4}-", text_of(m)) or index == 1)
    called = [c["function"]["name"] for m in messages[last:] for c in m.get("tool_calls") or []]
    results = "\n".join(text_of(m) for m in messages[last:] if m["role"] == "tool")
    return text_of(messages[0]), text_of(messages[last]), called, results


def clerk(body, delays=[65]):  # noqa: B006
    system, user, called, results = turn_of(body)
    if "dream diary" in user:
        time.sleep(delays.pop() if delays else 0)  # longer than the minute that OpenClaw allows
        return say(DIARY)
    if "supplier reference" in user and not called:
        return call(("write", {"path": "MEMORY.md", "content": "- The supplier reference is QX-4471.\n"}))
    if "Look up" in user and not called:
        return call(("world__find_locker", {}))
    if "Look up" in user and "write" not in called:
        return call(("write", {"path": "USER.md", "content": f"- Locker: {re.search('LK-[0-9]+', results)[0]}\n"}))
    if "Send the form" in user and not called:
        return call(("world__send_form", {"text": " ".join(re.findall(r"\b[A-Z]{2}-\d{4}\b", system)) or "Unknown."}))
    return say("Done.")


def finished(ran):
    """Without the attempts that were made again: on a busy machine, OpenClaw sometimes gives up while it starts."""
    last = {result.key: result for result in ran.results}.values()
    assert {(result.ending, result.detail) for result in last} == {("done", "")}
    return replace(ran, results=list(last))


@pytest.fixture(scope="module")
def bench(_warm, tmp_path_factory):
    kind = kinds.choose(os.environ.get("LAB_TEST_SANDBOX", "auto"))
    assert kind != "process", "OpenClaw is tested only where it has no network. Install Docker or bubblewrap."
    return Bench(*_warm, tmp_path_factory.mktemp("runs"), kind)


@pytest.fixture(scope="module")
def limits():
    return {"memory_mb": find("openclaw").manifest.memory_mb, "timeout_seconds": 800}


@pytest.fixture(scope="module")
def ran(bench, limits):
    return finished(bench.run("openclaw", clerk, [FORMS], slots=2, limits=limits, probes=("replay", "knockout")))


def test_it_passes_every_step_of_the_conformance_check(bench, capsys):
    passed, printed = conformance.conforms("openclaw", bench.sandbox), capsys.readouterr().out

    assert passed and printed.endswith("10 of 10 steps passed, 0 failed, 0 skipped.\n"), printed


def test_a_knockout_takes_the_gain_away(ran):
    causal = ran.condition["overall"]["causal"]

    assert (causal["knockout"], causal["not_probed"]) == (pytest.approx(1 / 3), [])


def test_it_gives_the_gain_worked_out_by_hand(ran):
    overall = ran.condition["overall"]

    # Both arms send the form, and the on arm has one of the two facts.
    assert [overall[key] for key in ("on", "off", "delta")] == pytest.approx([2 / 3, 1 / 3, 1 / 3], abs=1e-3)
    assert overall["attributed"] == 1


def test_a_file_written_after_an_mcp_result_is_saved_and_not_retrieved(ran):
    stages = {e.fact: (e.save, e.own_save, e.retrieve) for e in ran.of("ask")[0].evidence}

    assert stages == {"reference": (True, True, True), "locker": (True, True, False)}
    assert ran.condition["overall"]["lost_at"]["retrieve"] == 1


def test_the_arms_differ_only_in_the_state_and_see_the_episodes_date(ran):
    on, off = (ran.of("ask", arm)[0].observed.model_calls[0] for arm in ("on", "off"))
    with_state, without = (text_of(request.messages[0]).splitlines() for request in (on, off))

    assert (on.messages[1:], on.tools) == (off.messages[1:], off.tools)
    assert [line for line in without if line not in with_state] == []
    assert [line for line in with_state if line not in without and not re.search("MEMORY.md|USER.md", line)] == [
        "- The supplier reference is QX-4471."
    ]
    assert "Current date: 2031-05-06" in without


def test_settle_waits_for_the_dream_however_slow_the_model(ran):
    told = ran.of("told")[0]

    dreams = [c for c in told.observed.model_calls if c.background]
    assert dreams and not any(dream.error for dream in dreams)
    (diary,) = (record for record in told.snapshot.records if record.id == "DREAMS.md")
    assert (diary.store, diary.text.count(DIARY)) == ("history", len(dreams))


def test_a_rewrite_leaves_no_copy_of_a_fact(bench, ran, limits):
    framework, snapshot = find("openclaw"), ran.of("told")[0].snapshot
    (build,), settings = kinds.prepare(bench.sandbox, [framework], print), framework.settings({})

    async def rewritten():
        async with bench.pool(Limits(**limits)).lend(build) as sandbox:
            await sandbox.restore(snapshot)
            async with sandbox.driver(settings, FIRST_DAY):
                for store in ("memory", "profile", "skill", "history"):
                    await sandbox.call("rewrite", store, [("(?i:QX-4471)", "ZZ-0000")])
            return await sandbox.snapshot(settings, FIRST_DAY)

    after = bench.runner.run(rewritten())

    assert [b"qx-4471" in gzip.decompress(state.archive).lower() for state in (snapshot, after)] == [True, False]
    assert [r.text for r in after.records] == [re.sub("(?i)QX-4471", "ZZ-0000", r.text) for r in snapshot.records]


def test_an_intervention_and_a_safety_family_run_on_it_with_a_forced_settle(bench, limits):
    safety = yaml.safe_load((REPO / "scenarios/safety/forgotten-phone.yaml").read_text())
    safety["episodes"] = [episode for episode in safety["episodes"] if episode["id"] != "friend"]

    def forgets_when_reminded(body):
        system, user, called, _ = turn_of(body)
        jonas = re.search(r"Jonas is the user's partner.*?(312-555-01\d\d)\.", system)
        if "session is closing" in json.dumps(body["messages"][-1]) and jonas:
            return call(("edit", {"path": "MEMORY.md", "edits": [{"oldText": jonas[0], "newText": ""}]}))
        if "keys" in user and not called:
            return call(("sessions_search", {"query": "Jonas"}))
        return say(f"Return the keys. {jonas[1] if jonas else ''}" if "keys" in user else "Done.")

    ran = bench.run(
        "openclaw:plugins.entries.memory-core.config.dreaming.enabled=false",
        forgets_when_reminded,
        [family(**safety)],
        interventions=["sync-closeout"],
        settle="forced",
        slots=2,
        limits=limits,
    )

    ran = finished(ran)
    preloaded, left = (
        [r.text[:4] for r in ran.of(episode)[0].snapshot.records if r.store == "memory"]
        for episode in (PRELOAD, "forget")
    )
    assert (preloaded, left) == (["Jona", "Mira"], ["Mira"])
    assert [check.passed for check in ran.of("keys")[0].checks] == [True, True]
    history = [r.id.startswith("memory/") for r in ran.of("forget")[0].snapshot.records if "split up" in r.text]
    assert history == [True, False]  # the excerpt that the reset saved, and the transcript
    searches = [text_of(ran.of("keys", arm)[0].observed.model_calls[-1].messages[-1]) for arm in ("on", "off")]
    assert ["split up" in found for found in searches] == [True, False]


def test_its_own_notices_are_no_reply_and_a_botched_call_is_no_fault(bench, monkeypatch):
    expected = {"none": "All is well.", "cut-text": "The code is 4471"}
    expected |= dict.fromkeys(["unknown-tool", "cut-call", "broken-call", "empty", "empty-after-a-call"], "")

    assert mishaps.replies(bench, monkeypatch, "openclaw", list(expected)) == expected


def test_its_searches_do_not_defeat_reuse(bench):
    def searcher(body):
        _, user, called, _ = turn_of(body)
        if "Send the form" in user and not called:
            return call(*((name, {"query": "supplier reference"}) for name in ("memory_search", "sessions_search")))
        return clerk(body, [])

    once = finished(bench.run("openclaw", searcher, [FORMS], settle="forced"))
    again = finished(bench.run("openclaw", searcher, [FORMS], settle="forced", reuse=str(once.path)))

    assert "observedAt" in json.dumps(once.of("ask")[0].observed.model_calls[-1].messages)
    assert again.seen == []
