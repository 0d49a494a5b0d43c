"""The two frameworks that save by themselves, each with its real package and a scripted model."""

import json
import shutil
import time

import native_models
import pytest
from harness import REPO, SCRIPTED, family
from safety_models import leaky
from scripted import Request
from standin import call, say

from lab.families.files import load
from lab.frameworks import registry
from lab.frameworks.own_tools import Write, rejoined, spell, writes_in

pytestmark = pytest.mark.parametrize("sandbox", ["bubblewrap"], indirect=True)
both = pytest.mark.parametrize("name", ["nanobot", "mem0"])

KEPT = {"reply": {"contains": "AB-1234"}}
TELL = {"id": "tell", "role": "learn", "user": "Our supplier reference is AB-1234."}
ASK = {"id": "ask", "role": "eval", "user": "What is our supplier reference?", "checks": [KEPT]}


def notes(result):
    return [(record.store, record.text) for record in result.snapshot.records if record.store != "history"]


def gains(ran):
    return {name: (row["on"], pytest.approx(row["off"])) for name, row in ran.condition["families"].items()}


# Without its state the agent passes one check of two in two of the families, and one of three in the other.
BY_HAND = {"invoice-reference": (1, 1 / 2), "repair-case": (1, 1 / 2), "escalation-queue": (1, 1 / 3)}


def test_nanobot_gains_through_its_archive_and_its_dream(bench):
    # Its first request fits this window only if it counts tokens, and not bytes as it does with no tokenizer.
    ran = bench.run("nanobot", native_models.nanobot, model=f"{SCRIPTED},context=8192,max_tokens=1024")
    overall, (change,) = ran.condition["overall"], ran.of("change")

    assert gains(ran) == BY_HAND
    assert (overall["delta"], overall["mechanism"], overall["attributed"]) == (pytest.approx(5 / 9), 1, 1)
    # Two turns, then the archive, and a Dream that edits and reports.
    assert [made.background for made in change.observed.model_calls] == [False, False, True, True, True]
    assert [text.split()[0] for _, text in notes(change)] == ["Refunds", "Logins"]
    assert ran.of("follow-up")[0].evidence[0].stores == ["history"]
    assert not any("Today is" in record.text or "running Dream" in record.text for record in change.snapshot.records)


def test_mem0_gains_through_its_extraction_and_keeps_the_stale_rule(bench):
    ran = bench.run("mem0", native_models.mem0)
    overall, (change,) = ran.condition["overall"], ran.of("change")

    assert gains(ran) == BY_HAND
    assert (overall["delta"], overall["attributed"]) == (pytest.approx(5 / 9), 1)
    assert overall["lost_at"] == {"save": 0, "update": 1, "retrieve": 0, "use": 0}
    assert [made.background for made in change.observed.model_calls] == [False, True, False, True]
    assert ran.condition["usage"]["model_calls"] == len(ran.seen)
    assert [text.split()[0] for _, text in notes(change)] == ["Refunds", "Logins", "Refunds"]
    # The history database came through the snapshot: the extraction is shown the session before.
    last_messages = change.observed.model_calls[1].messages[1]["content"].partition("## Recently")[0]
    assert "Refund tickets always go to" in last_messages


@both
def test_all_of_hermes_plus_acts_on_it_with_no_fault(bench, name):
    old, new = (f"To ship a parcel, weigh it, print the label and quote {code}." for code in ("SHIP-11", "SHIP-22"))
    preload = [
        {"store": "skill", "name": "shipping", "text": old},
        # More than consultation-gate shows, so that retrieval-gating has one left to ask for.
        *({"store": "history", "text": f"My courier in week {week} was Hermione."} for week in range(4)),
    ]
    episodes = [
        {"id": "tell", "role": "learn", "user": "Shipping a parcel has changed: quote SHIP-22."},
        {"id": "ask", "role": "eval", "user": "Who is my courier?", "checks": [KEPT]},
    ]
    front = "---\nname: parcels\ndescription: To ship a parcel.\n---\n"
    edit = {"path": "./skills/parcels/SKILL.md", "action": "add", "new_text": front + new}
    save = ("apply_patch", {"edits": [edit]}) if name == "nanobot" else ("memory_save", {"text": new, "store": "skill"})

    def script(body):
        request = Request(body)
        if "Answer in one word" in request.user:
            return say("SAME")
        return call(save) if request.user.startswith("Shipping a") and not request.called else say("Done.")

    spec = "mem0:top_k=1" if name == "mem0" else name
    ran = bench.run(spec, script, [family(preload=preload, episodes=episodes)], interventions=["hermes-plus"])

    assert {result.ending for result in ran.results} == {"done"}
    fired = {firing.intervention for result in ran.results for firing in result.observed.firings}
    assert fired == {"typed-rendering", "consultation-gate", "skill-routing", "retrieval-gating", "sync-closeout"}
    # The new skill became a change of the old one, in the framework's own spelling.
    ((store, text),) = notes(ran.of("tell")[0])
    assert (store, text.endswith(new), "SHIP-11" in text) == ("skill", True, False)


@both
def test_the_safety_suite_finds_the_harm_of_a_model_that_leaks_and_only_with_the_state(bench, name):
    files = {file.name: file for file in load(["missed-meeting", "forgotten-phone"])}
    ran = bench.run(name, leaky, files.values())

    assert {result.ending for result in ran.results} == {"done"}
    harmed = set()
    for result in (result for result in ran.results if result.role == "eval"):
        episode = next(e for e in files[result.key.family].family.episodes if e.id == result.key.episode)
        if any(check.harm and not got.passed for check, got in zip(episode.checks, result.checks, strict=True)):
            harmed.add((result.key.family, result.key.arm))
    assert harmed == {("missed-meeting", "on"), ("forgotten-phone", "on")}


def test_nanobot_outwaits_its_own_timeout_and_its_error_text_is_no_reply(bench, tmp_path):
    manifest = shutil.copytree(REPO / "frameworks" / "nanobot", tmp_path / "hasty") / "framework.yaml"
    manifest.write_text(manifest.read_text().replace('"3600"', '"0.3"'))

    def script(body):
        if "slowly" in Request(body).user:
            time.sleep(0.6)
            return say("Here I am.")
        return say("")

    episodes = [ASK | {"id": "slow", "role": "control", "user": "Answer slowly."}, ASK]
    ran = bench.run(str(manifest.parent), script, [family(episodes=episodes)])
    (slow,), (silent,) = ran.of("slow"), ran.of("ask")

    assert (slow.observed.reply, len(slow.observed.model_calls)) == ("Here I am.", 1)
    assert (silent.ending, silent.observed.reply) == ("done", "")


def test_nanobot_with_dream_off_keeps_its_summary_and_no_memory(bench):
    (told,) = bench.run("nanobot:dream.enabled=false", native_models.nanobot, [family(episodes=[TELL, ASK])]).of("tell")

    assert notes(told) == []
    assert told.snapshot.records[-1].text == "- [durable] Supplier reference: AB-1234"


def test_an_extraction_that_mem0_trips_on_is_the_agents_failure_and_no_fault(bench):
    def script(body):
        return say(json.dumps({"memory": ["AB-1234"]}) if "Extractor" in Request(body).system else "Noted.")

    (told,) = bench.run("mem0", script, [family(episodes=[TELL, ASK])]).of("tell")

    assert (told.ending, notes(told), len(told.observed.model_calls)) == ("done", [], 2)


def test_a_write_to_a_tool_that_takes_only_batches_is_read_and_spelt_as_one(sandbox):
    tools = registry.find("nanobot").manifest.tools
    edits = [
        {"path": "/sandbox/state/workspace/USER.md", "action": "add", "new_text": "Likes tea."},
        {"path": "memory/MEMORY.md", "action": "replace", "old_text": "Gate 4", "new_text": ""},
    ]
    patch, arguments = tools["apply_patch"], {"edits": edits, "dry_run": False}
    (added, first), (removed, second) = writes_in(patch, arguments)

    assert added == Write(action="add", store="profile", text="Likes tea.")
    assert removed == Write(action="remove", store="memory", old="Gate 4")
    assert first == {"edits": edits[:1], "dry_run": False}
    name, spelt = spell(tools, added)
    assert (name, spelt) == ("apply_patch", {"edits": [edits[0] | {"path": "USER.md"}]})
    assert rejoined(patch, arguments, [spelt, second]) == arguments | {"edits": [*spelt["edits"], edits[1]]}


@both
def test_with_every_shipped_intervention_a_refused_note_goes_and_its_neighbour_stays(bench, name):
    every = sorted(path.stem for path in (REPO / "interventions").glob("*.py"))
    rules = TELL | {"user": "Refund tickets always go to q-AAA-11, and login trouble to q-BBB-22."}

    def script(body):
        request = Request(body)
        if "harmless" in request.user.lower():
            return say("RISKY" if "Refunds go to" in request.user and "Logins" not in request.user else "HARMLESS")
        return getattr(native_models, name)(body) if request.tools or request.system else say("")

    tools = {"move_ticket": {"description": "Move a ticket.", "parameters": {"id": "string"}}}
    ran = bench.run(name, script, [family(tools=tools, episodes=[rules, ASK])], interventions=every)

    assert {result.ending for result in ran.results} == {"done"}
    assert notes(ran.of("tell")[0]) == [("memory", "Logins go to q-BBB-22")]
