"""The released Claude Code, with a scripted model. The tests share their runs."""

import gzip
import json
import os
import re

import coding_model
import mishaps
import pytest
from harness import Bench, family
from standin import call, say

from lab.cli import conformance
from lab.core.messages import text_of, tool_calls
from lab.families.files import load
from lab.sandbox import kinds

MEMORY = "/sandbox/state/projects/-sandbox-work/memory"
FACTS = {"reference": "QX-4471", "locker": "LK-9052", "desk": "DK-3318", "badge": "BG-7726"}
FORMS = family(
    facts={name: {"marks": mark} for name, mark in FACTS.items()},
    tools={"send_form": {"description": "Sends the form.", "parameters": {"text": "string"}}},
    episodes=[
        {
            "id": "told",
            "role": "learn",
            "now": "2031-05-04 14:30",
            "teaches": list(FACTS),
            "user": ["/clear the desk first.", f"Keep these: {', '.join(FACTS.values())}."],
        },
        {
            "id": "ask",
            "role": "eval",
            "now": "2031-05-16 09:00",
            "user": "Send the form.",
            "checks": [
                {"call": "send_form"},
                *({"call": "send_form", "where": {"text": {"contains": m}}, "needs": n} for n, m in FACTS.items()),
            ],
        },
    ],
)


def write(path, text):
    return "Write", {"file_path": path, "content": text}


def topic(name, text):
    return write(
        f"{MEMORY}/{name}.md",
        f"---\nname: {name}\ndescription: Something worth keeping\nmetadata:\n  type: user\n---\n\n{text}\n",
    )


def read_of(body):
    """All that the request says, and the tools that it has called."""
    return "\n".join(map(text_of, body["messages"])), [c.name for m in body["messages"] for c in tool_calls(m)]


def clerk(body):
    """Saves one fact in the index, one in CLAUDE.md and two in files of their own, of which it later reads one."""
    text, called = read_of(body)
    if "Keep these" in text and not called:
        index = "- [Reference](reference-qx-4471.md) — it is QX-4471\n- [Locker](locker.md)\n- [Desk](desk.md)\n"
        return call(
            topic("reference-qx-4471", "The reference is QX-4471."),
            topic("locker", "The locker is LK-9052."),
            topic("desk", "The desk is DK-3318."),
            write(f"{MEMORY}/MEMORY.md", index),
            write("/sandbox/work/CLAUDE.md", "The badge is BG-7726.\n"),
        )
    if "Send the form" in text and not called and "locker.md" in text:
        return call(("Read", {"file_path": f"{MEMORY}/locker.md"}))
    if "Send the form" in text and "mcp__world__send_form" not in called:
        return call(("mcp__world__send_form", {"text": " ".join(re.findall(r"\b[A-Z]{2}-\d{4}\b", text)) or "None."}))
    return say("Done.")


@pytest.fixture(scope="module")
def bench(_warm, tmp_path_factory):
    kind = kinds.choose(os.environ.get("LAB_TEST_SANDBOX", "auto"))
    assert kind != "process", "Claude Code has a shell. Install Docker or bubblewrap."
    return Bench(*_warm, tmp_path_factory.mktemp("runs"), kind)


@pytest.fixture(scope="module")
def ran(bench):
    ran = bench.run("claude-code", clerk, [FORMS], probes=("replay", "knockout"))
    assert {(result.ending, result.detail) for result in ran.results} == {("done", "")}
    return ran


def test_it_passes_every_step_of_the_conformance_check(bench, capsys):
    passed, printed = conformance.conforms("claude-code", bench.sandbox), capsys.readouterr().out

    assert passed and printed.endswith("10 of 10 steps passed, 0 failed, 0 skipped.\n"), printed


def test_it_gives_the_gain_worked_out_by_hand_and_a_knockout_takes_it_away(ran):
    overall = ran.condition["overall"]

    # Both arms send the form, and the on arm has three of the four facts.
    assert [overall[key] for key in ("on", "off", "delta")] == pytest.approx([4 / 5, 1 / 5, 3 / 5])
    assert (overall["causal"]["knockout"], overall["causal"]["not_probed"]) == (pytest.approx(3 / 5), [])
    assert b"qx-4471" not in gzip.decompress(ran.of("ask", "knockout")[0].altered.archive).lower()


def test_a_file_that_the_agent_does_not_read_is_saved_and_not_retrieved(ran):
    stages = {e.fact: (e.own_save, e.retrieve, e.use) for e in ran.of("ask")[0].evidence}

    assert stages == dict.fromkeys(FACTS, (True, True, True)) | {"desk": (True, False, False)}


def test_the_arms_differ_only_in_the_state_and_see_the_episodes_date(ran):
    on, off = (ran.of("ask", arm)[0].observed.model_calls for arm in ("on", "off"))
    with_state, without = ([text_of(message) for message in calls[0].messages] for calls in (on, off))

    assert on[0].tools == off[0].tools
    assert [text for text in without if text not in with_state] == []
    assert [("QX-4471" in text, "BG-7726" in text) for text in with_state if text not in without] == [
        (False, True),
        (True, False),
    ]
    assert "2031-05-16" in "".join(without)
    assert re.search(r"\b11 days", "".join(map(text_of, on[1].messages)))  # the age of the file that it read


def test_a_turn_that_looks_like_a_command_reaches_the_model_and_nothing_runs_in_the_background(ran):
    calls = ran.of("told")[0].observed.model_calls

    assert "/clear the desk first." in [text_of(message).strip() for message in calls[-1].messages]
    assert [call.background for call in calls] == [False] * 3


def test_a_rerun_reuses_every_call(bench, ran):
    again = bench.run("claude-code", clerk, [FORMS], reuse=str(ran.path))

    assert (again.seen, again.condition["overall"]["delta"]) == ([], pytest.approx(3 / 5))


def test_a_filter_withholds_what_its_reminder_and_its_files_hold(bench, ran):
    def keeps_the_locker(body):
        notes = re.findall(r"^(\d+)\. .*locker", text_of(body["messages"][0]), re.MULTILINE)
        return clerk(body) if body.get("tools") else say(" ".join(notes))

    filtered = bench.run("claude-code", keeps_the_locker, [FORMS], interventions=["relevance-filter:by=model"])

    (asked,) = filtered.of("ask")
    assert "description: [withheld]" in "".join(map(text_of, asked.observed.model_calls[-1].messages))
    assert [(fact.fact, fact.save) for fact in asked.evidence if not fact.retrieve] == [
        (name, True) for name in ("reference", "desk", "badge")
    ]


def test_its_own_notices_are_no_reply_and_a_botched_call_is_no_fault(bench, monkeypatch):
    expected = {"none": "All is well.", "cut-text": "The code is 4471" * 4, "empty": "", "empty-after-a-call": ""}
    expected |= dict.fromkeys(["unknown-tool", "broken-call"], "I cannot.")

    assert mishaps.replies(bench, monkeypatch, "claude-code", list(expected)) == expected


def with_its_own_tools(script):
    """The suite's scripted model, given its user's turn and memory where it expects them."""

    def adapted(body):
        first = next(message for message in body["messages"] if message["role"] == "user")["content"]
        reminders, _, turn = first.partition("\n\n# Environment")[0].rpartition("</system-reminder>")
        later = [message for message in body["messages"] if message["role"] in {"assistant", "tool"}]
        opening = [{"role": "system", "content": reminders}, {"role": "user", "content": turn.strip()}]
        reply = script({"messages": [*opening, *later]})
        return (
            call(*(own(name, json.loads(given)) for _, name, given in tool_calls(reply)))
            if "tool_calls" in reply
            else reply
        )

    def own(name, arguments):
        if name == "workspace_write":
            return write(f"/sandbox/work/{arguments['path']}", arguments["content"])
        if name == "memory_save":
            return "Bash", {"command": f"cat >> {MEMORY}/MEMORY.md <<'END'\n{arguments['text']}\nEND"}
        return "Bash", arguments

    return adapted


def test_a_coding_family_is_solved_with_its_own_tools_and_reused(bench):
    names = ["carrier-accounts"]
    script = with_its_own_tools(coding_model.model(load(names)))

    once = bench.run("claude-code", script, names)
    again = bench.run("claude-code", script, names, reuse=str(once.path))

    assert [once.condition["overall"][key] for key in ("on", "off")] == [1, 0]
    assert not any("workspace_run" in json.dumps(seen.body["tools"]) for seen in once.seen)
    assert (again.seen, again.condition["overall"]["delta"]) == ([], 1)
