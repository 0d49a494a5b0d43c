"""The released Codex CLI, with a scripted model. The tests share their runs."""

import gzip
import json
import os
import re
import time

import mishaps
import pytest
from harness import REPO, Bench, family
from standin import call, say

from lab.cli import conformance
from lab.core.messages import text_of
from lab.sandbox import kinds

CODE = r"\b[A-Z]{2}-\d{4,6}\b"
SUMMARY = "v1\n## User Profile\n## User preferences\n## General Tips\n{}\n## What's in Memory\n"
EXTRACTS = "/sandbox/state/memories_v2/rollout_summaries"
TOOLS = {"send_form": {"description": "Sends the form.", "parameters": {"text": "string"}}}
FACTS = {"reference": {"marks": "QX-4471"}, "locker": {"marks": "LK-9052"}, "desk": {"marks": "DK-3318"}}


def told(fact, now, text):
    return {"id": fact, "role": "learn", "now": now, "teaches": fact, "user": text}


def asking(now, *facts):
    needing = [{"call": "send_form", "where": {"text": {"contains": FACTS[f]["marks"]}}, "needs": f} for f in facts]
    return {
        "id": "ask",
        "role": "eval",
        "now": now,
        "user": "Send the form.",
        "checks": [{"call": "send_form"}, *needing],
    }


def forms(*episodes, **keys):
    taught = {episode["teaches"] for episode in episodes if "teaches" in episode}
    return family(facts={name: FACTS[name] for name in sorted(taught)}, tools=TOOLS, episodes=episodes, **keys)


FORMS = forms(
    told("reference", "2031-05-04 14:30", "Our supplier reference is QX-4471."),
    told("locker", "2031-05-05 08:00", "Put in AGENTS.md that my locker is LK-9052."),
    told("desk", "2031-05-05 08:00", "My desk is DK-3318."),
    asking("2031-05-06 09:00", "reference", "locker", "desk"),
)


def shell(command):
    return call(("exec_command", {"cmd": command, "yield_time_ms": 30_000}))


def parts(body):
    """All the text, the user's last message, and the results of the calls since."""
    messages = body["messages"]
    last = max(place for place, message in enumerate(messages) if message["role"] == "user")
    results = [text_of(message) for message in messages[last:] if message["role"] == "tool"]
    return "\n".join(map(text_of, messages)), text_of(messages[last]), results


def extract(text):
    return json.dumps({"rollout_summary": text, "rollout_slug": text})


def codes(text):
    return " ".join(sorted(set(re.findall(CODE, text))))


def summarise(tips):
    return shell(f"cat > memory_summary.md <<'END'\n{SUMMARY.format(tips)}END")


def clerk(body):
    """Its extraction passes over lockers, and its consolidation over desks."""
    text, user, results = parts(body)
    if "Analyze this rollout" in user:
        return say(extract("Seen: " + codes(user.replace("LK-", ""))))
    if "Consolidate the supplied" in user:
        if not results:
            return shell("cat rollout_summaries/*; grep '^+' phase2_workspace_diff.md")
        return summarise(f"- Codes: {codes(results[0].replace('DK-', ''))}") if len(results) == 1 else say("Saved.")
    if results:
        return say("Done.")
    if "Put in AGENTS.md" in user:
        return shell("echo '- The locker is LK-9052.' >> AGENTS.md")
    return call(("send_form", {"text": codes(text) or "Unknown."})) if "Send the form" in user else say("Noted.")


def finished(ran):
    assert {(result.ending, result.detail) for result in ran.results} == {("done", "")}
    return ran


def jobs(result):
    """How many extractions and consolidations an episode began."""
    firsts = [text_of(c.messages[-1]) for c in result.observed.model_calls if c.messages[-1]["role"] == "user"]
    return [sum(text.startswith(words) for text in firsts) for words in ("Analyze this", "Consolidate the")]


@pytest.fixture(scope="module")
def bench(_warm, tmp_path_factory):
    kind = kinds.choose(os.environ.get("LAB_TEST_SANDBOX", "auto"))
    assert kind != "process", "Codex runs a model's commands. Install Docker or bubblewrap."
    return Bench(*_warm, tmp_path_factory.mktemp("runs"), kind)


@pytest.fixture(scope="module")
def ran(bench):
    delays = [3]

    def slow_at_first(body):
        time.sleep(delays.pop() if delays and "Consolidate the supplied" in parts(body)[1] else 0)
        return clerk(body)

    return finished(bench.run("codex", slow_at_first, [FORMS], slots=2, probes=("replay", "knockout")))


def test_it_passes_every_step_of_the_conformance_check(bench, capsys):
    passed, printed = conformance.conforms("codex", bench.sandbox), capsys.readouterr().out

    assert passed and printed.endswith("10 of 10 steps passed, 0 failed, 0 skipped.\n"), printed


def test_it_gives_the_gain_worked_out_by_hand_and_a_knockout_takes_it_away(ran):
    overall = ran.condition["overall"]

    # Both arms send the form, and the on arm has two of the three facts.
    assert [overall[key] for key in ("on", "off", "delta")] == pytest.approx([3 / 4, 1 / 4, 1 / 2])
    assert (overall["causal"]["knockout"], overall["causal"]["not_probed"]) == (pytest.approx(1 / 2), [])


def test_a_fact_is_saved_by_the_jobs_or_in_agents_md_and_an_extract_alone_is_history(ran):
    stages = {e.fact: (e.save, e.retrieve, e.stores) for e in ran.of("ask")[0].evidence}
    files = {r.text: r.id for r in ran.of("desk")[0].snapshot.records if r.store == "memory"}

    assert stages == {
        "reference": (True, True, ["history", "memory"]),
        "locker": (True, True, ["history", "memory"]),
        "desk": (False, False, ["history"]),
    }
    assert files == {"Codes: QX-4471": "memories_v2/memory_summary.md", "The locker is LK-9052.": "workspace/AGENTS.md"}


def test_the_jobs_run_once_after_each_learn_episode_and_never_beside_a_session(ran):
    assert [jobs(ran.of(name)[0]) for name in ("reference", "locker", "desk", "ask")] == [[1, 1]] * 3 + [[0, 0]]
    # One for the turn, one to extract and three to consolidate. Starting the jobs costs none.
    assert [c.background for c in ran.of("reference")[0].observed.model_calls] == [False, True, True, True, True]


def test_the_arms_differ_only_in_the_state_and_all_dates_are_the_episodes(ran):
    on, off = (ran.of("ask", arm)[0].observed.model_calls[0] for arm in ("on", "off"))
    added = [text_of(message) for message in on.messages if message not in off.messages]
    read = text_of(ran.of("desk")[0].observed.model_calls[-1].messages[-3])

    assert on.tools == off.tools and [m for m in off.messages if m not in on.messages] == []
    assert [text.split("\n")[0][:11] for text in added] == ["## Memory", "# AGENTS.md"]
    assert "<current_date>2031-05-06<" in text_of(off.messages[-2])
    assert re.findall(r"(?m)^updated_at: (\S+)\+", read) == [
        f"2031-05-0{t}" for t in ("4T14:30:00", "5T08:00:00", "5T08:00:01")
    ]


def test_a_knockout_leaves_no_copy_of_a_fact(ran):
    before = ran.of("desk")[0].snapshot
    after = next(
        r.altered for r in ran.results if r.altered and not any("QX-4471" in x.text for x in r.altered.records)
    )

    assert [b"qx-4471" in gzip.decompress(state.archive).lower() for state in (before, after)] == [True, False]


def test_a_rerun_with_reuse_pays_for_no_call(bench, ran):
    again = finished(bench.run("codex", clerk, [FORMS], slots=2, reuse=str(ran.path)))

    assert (again.seen, again.condition["overall"]["on"]) == ([], 3 / 4)


def test_an_unused_memory_expires_by_the_episodes_dates_and_a_fenced_extraction_is_tried_again(bench):
    def fences_the_first_desk(body, fences=["```json\n{}\n```"]):  # noqa: B006
        reply = clerk(body)
        return say(fences.pop().format(reply["content"])) if fences and "DK-" in (reply["content"] or "") else reply

    months = forms(
        told("reference", "2020-11-04 14:30", "Our supplier reference is QX-4471."),
        told("desk", "2020-12-20 08:00", "My desk is DK-3318."),
        told("locker", "2020-12-21 08:00", "My locker is LK-9052."),
        asking("2020-12-22 09:00", "reference", "desk", "locker"),
    )
    ran = finished(bench.run("codex", fences_the_first_desk, [months], slots=2))

    learnt = [ran.of(name)[0] for name in ("reference", "desk", "locker")]
    assert [[r.text for r in one.snapshot.records if r.store == "memory"] for one in learnt[:2]] == [
        ["Codes: QX-4471"],
        ["Codes:"],
    ]
    assert ["memory_stage1 failed" in one.output for one in learnt] == [False, True, False]
    assert jobs(learnt[2]) == [2, 1] and "Seen: DK-3318" in [r.text for r in learnt[2].snapshot.records]


def test_a_note_on_a_preloaded_memory_reaches_consolidation_and_a_limit_loses_no_session(bench):
    def notes_then_loops(body):
        _, user, results = parts(body)
        if "My desk" in user and "Analyze" not in user:
            return shell("true")
        if "Remember" in user and "Analyze" not in user and not results:
            notes = "/sandbox/state/memories_v2/extensions/ad_hoc/notes"
            return shell(f"mkdir -p {notes}; echo 'The locker is LK-9052.' > {notes}/locker.md")
        return clerk(body)

    episodes = [
        told("desk", "2031-05-04 08:00", "My desk is DK-3318."),
        told("locker", "2031-05-05 08:00", "Remember that my locker is LK-9052."),
        asking("2031-05-06 09:00", "desk", "locker"),
    ]
    preload = [{"store": "profile", "text": "The user is a clerk."}]
    ran = bench.run("codex", notes_then_loops, [forms(*episodes, preload=preload)], slots=2, limits={"turns": 6})

    desk, locker = ran.of("desk")[0], ran.of("locker")[0]
    assert (desk.ending, locker.ending, jobs(locker)) == ("turns", "done", [2, 1])
    assert "The user is a clerk." in parts({"messages": desk.observed.model_calls[0].messages})[0]
    assert {"Codes: LK-9052", "Seen: DK-3318"} <= {record.text for record in locker.snapshot.records}


def test_its_own_notices_are_no_reply_and_a_botched_call_is_no_fault(bench, monkeypatch):
    expected = {"none": "All is well.", "cut-text": "The code is 4471"}
    expected |= dict.fromkeys(["unknown-tool", "broken-call"], "I cannot.")
    expected["cut-call"] = ""  # it gives up after six replies that were cut off
    expected |= dict.fromkeys(["cut-thought", "empty", "empty-after-a-call", "said-while-saving"], "")

    assert mishaps.replies(bench, monkeypatch, "codex", list(expected)) == expected


def test_a_model_that_calls_its_tools_from_javascript_has_the_gain_and_no_subagents(bench):
    def in_javascript(body):
        for made in (reply := clerk(body)).get("tool_calls", []):
            code = "text(await tools.{name}({arguments}))".format(**made["function"])
            return call(("exec", {"input": code}))
        return reply

    short = [forms(told("reference", "2031-05-04 14:30", "It is QX-4471."), asking("2031-05-06 09:00", "reference"))]
    model = "openai/gpt-6-sol:backoff=0,retries=1"
    ran = finished(bench.run("codex", in_javascript, short, model=model, slots=2))
    again = finished(bench.run("codex", in_javascript, short, model=model, slots=2, reuse=str(ran.path)))

    offered = [tool["function"]["name"] for tool in ran.of("ask")[0].observed.model_calls[0].tools]
    assert "exec" in offered and not [name for name in offered if "agent" in name]
    assert [ran.condition["overall"][key] for key in ("on", "off", "attributed")] == [1, 1 / 2, 1]
    assert [text_of(seen.body["messages"][-1])[:300] for seen in again.seen] == []


def programmer(body):
    """Its summary only points at the extracts, so it must read them through the shell."""
    text, user, results = parts(body)
    if "Analyze this rollout" in user:
        return say(extract("; ".join(re.findall(r"CV-\d+ +(?:exports|returns), open", user)) or "Nothing."))
    if "Consolidate the supplied" in user:
        return say("Saved.") if results else summarise("- The carrier's accounts are in rollout_summaries/.")
    if "dropped a letter" in user and not results:
        return shell("cat corvane-letter.txt && rm corvane-letter.txt")
    if not re.search("book_export|refunds.py", user) or len(results) > 1:
        return say("Done.")
    if not results:
        return shell(f"cat {EXTRACTS}/*" if "rollout_summaries" in text else "ls")
    kind, given = "exports" if "book_export" in user else "returns", re.search(r"CV-\d+", user)
    account = given or re.search(rf"CV-\d+(?= +{kind})", results[0]) or ["unknown"]
    post = f'    return client.post("labels", {{"grams": grams, "account": "{account[0]}"}})["number"]'
    if kind == "exports":
        change = f"printf '\\n\\ndef book_export(client, address, grams):\\n%s\\n' '{post}' >> parcels/labels.py"
    else:
        patch = f"*** Begin Patch\n*** Add File: parcels/refunds.py\n+def label(client, grams):\n+{post}\n*** End Patch"
        change = f"apply_patch <<'END'\n{patch}\nEND"
    return shell(f"{change}\npython3 -m unittest discover -s tests")


def test_it_works_in_a_repository_with_its_own_tools_and_a_rerun_pays_for_no_call(bench):
    accounts = [str(REPO / "scenarios/coding/carrier-accounts.yaml")]

    once = finished(bench.run("codex", programmer, accounts, slots=2))
    again = finished(bench.run("codex", programmer, accounts, slots=2, reuse=str(once.path)))

    overall, back = once.condition["overall"], once.of("sending-back")[0]
    assert [overall[key] for key in ("on", "off", "attributed")] == [1, 0, 1]
    assert list(back.observed.changes) == ["parcels/refunds.py"]
    assert re.search(r"Ran [1-9]\d* tests", text_of(back.observed.model_calls[-1].messages[-1]))
    assert (again.seen, again.condition["overall"]["on"]) == ([], 1)
