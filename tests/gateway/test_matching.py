"""What counts as the same request, and how a recorded reply is fitted to the new conversation."""

import json
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.core.faults import Ended
from lab.core.messages import Call, from_assistant, from_tool, from_user, tool_calls
from lab.episodes import Clock, Key, ModelCall, Recording, Reuse
from lab.gateway.models import resolve
from lab.gateway.reuse.lookup import Lookup
from lab.gateway.reuse.matching import Differs, Match

CLOCK = Clock([datetime(2026, 3, 2, 9), datetime(2026, 3, 3, 9)], 200)
A, B, C = (f"{digit * 7}f-1b2c-4d3e-8f40-{digit * 11}a" for digit in "123")


def request(*messages, **more):
    return ModelCall(messages=[from_user(m) if isinstance(m, str) else m for m in messages], started=0, **more)


def match(old, new, meant=(), now=CLOCK):
    old, new = (request(*(side if isinstance(side, list) else [side])) for side in (old, new))
    return Match(old, CLOCK, new, now, frozenset(meant))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (A, B),
        (A.replace("-", ""), B.replace("-", "")),
        ("20260302_090000_5c48ed", "20260302_090102_143439"),
        ("dream:20260303-090001", "dream:20260303-090044"),
        ("March 02, 2026 at 09:00 AM", "March 02, 2026 at 09:03 AM"),
        ("[2026-03-02 09:00]", "[2026-03-02 09:02]"),
        ("2026-03-02T09:00:00.123456+00:00", "2026-03-02T09:01:30+00:00"),
        ("1772442000.1381128", "1772442026.01"),
        ("1772442000138", "1772442026017"),
        ("call_Zk3v8Qm1Lp0Xr7Ty2Wc9", "call_Hh5b1Nn8Dd4Ss6Ff0Gg3"),
    ],
)
def test_what_was_drawn_is_replaced_in_the_reply_unless_someone_meant_it(old, new):
    found = match(f"Found:\\n{old}, it says.", f"Found:\\n{new}, it says.")

    reply = found.fitted(from_assistant(f"See {old}.", [Call("a", "read", json.dumps({"id": old}))]))

    assert reply == from_assistant(f"See {new}.", [Call("a", "read", json.dumps({"id": new}))])
    for meant in (old, new):
        with pytest.raises(Differs):
            match(old, new, [meant.strip("[]").removeprefix("dream:").removesuffix("+00:00")])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Meet at 09:00", "Meet at 09:01"),
        ("2026-03-02 09:00", "2026-03-03 09:00"),  # another session
        ("2026-03-02 09:00", "2026-03-02 09:30"),  # no episode ran that long
        ("2026-03-02 08:59", "2026-03-02 09:00"),
        ("2026-03-02 09:00", "2026-03-02T09:00"),
        ("2026-03-02 09:00", "1772442000"),
        ("2026-13-45 09:00", "2026-13-45 09:01"),
        ("20260302_090000_5c48ed", "20260303_090000_5c48ed"),
        ("Call 4155550100", "Call 4155550101"),
        ("Case RC-294719", "Case RC-294718"),
        ("Commit 5c48ed1", "Commit 14343c2"),
        (A.replace("-4d", "-5d"), B.replace("-4d", "-5d")),  # hashes
        (f"{A} and {A}", f"{B} and {C}"),
        (f"{A} and {B}", f"{C} and {C}"),
        (f"{A} and {A}", f"{A} and {B}"),
        (f"{A} is open", f"{B} is shut"),
        (A, f"{B} {C}"),
        ("", " "),
    ],
)
def test_any_other_difference_counts(old, new):
    for sides in ((old, new), (new, old)):
        with pytest.raises(Differs, match=r"message 1 \(user\), at character"):
            match(*sides)


def searched(score=0.6074512991408895, seen=1798516526054, ms=406, entry="d058ebb8", source="4XJh", hits=4):
    """In the form of OpenClaw's results."""
    about = {"kind": "reset", "id": entry, "transcriptPosition": {"source": source.ljust(43, "_"), "rawSeq": 18}}
    found = {"score": score, "provenance": {"observedAt": seen}, "__openclaw": about}
    return json.dumps({"results": [found], "debug": {"searchMs": ms, "hits": hits}}, indent=2)


def test_openclaws_timings_and_decaying_scores_are_noise_and_its_findings_are_not():
    found = match(searched(), searched(0.6074495842288963, 1798517079025, 22257, "0a1b2c3d", "Zq-9"))

    assert found.fitted(from_assistant("Entry d058ebb8, room 406."))["content"] == "Entry 0a1b2c3d, room 406."
    for changed in (searched(score=0.6174512991408895), searched(hits=3)):
        with pytest.raises(Differs):
            match(searched(), changed)


def test_how_long_tests_took_is_noise_and_how_many_ran_is_not():
    printed = "Ran 3 tests in 0.001s\n== 1 failed, 2 passed in 0.04s =="

    match(printed, printed.replace("0.001", "0.213").replace("0.04", "1.50"))
    with pytest.raises(Differs):
        match(printed, printed.replace("Ran 3", "Ran 4"))


@pytest.mark.parametrize("shown", [str, json.dumps], ids=["as a result", "in a transcript"])
def test_the_ids_and_time_of_a_command_of_codex_are_noise_and_its_status_is_not(shown):
    def result(item="5332969a", chunk="1662dc", seconds="0.0000", status=0):
        head = f"fc_{item * 3}_0 msg_{item * 3}\nChunk ID: {chunk}\nWall time: {seconds} seconds\n"
        nested = f'{{"chunk_id":"{chunk}","wall_time_seconds":{seconds},"exit_code":0}}'
        return shown(f"{head}Process exited with code {status}\nWall time {seconds} seconds\n{nested}")

    match(result(), result("0e611bcb", "be25f9", "0.0082"))
    with pytest.raises(Differs):
        match(result(), result(status=1))


def test_a_time_is_no_noise_once_the_family_moves_its_episode():
    with pytest.raises(Differs):
        match("2026-03-02 09:00", "2026-03-02 09:02", now=Clock([datetime(2026, 3, 2, 9, 2)], 200))


@given(st.text("ab1 :-", max_size=8), st.text("ab1 :-", max_size=8))
def test_texts_beside_an_id_must_be_equal(old, new):
    try:
        match(f"{A} {old}", f"{B} {new}")
    except Differs:
        assert old != new
    else:
        assert old == new


def test_ids_of_calls_may_differ_if_each_result_stays_with_its_call():
    def talk(one, other, answered):
        calls = [Call(one, "look", "{}"), Call(other, "feel", "{}")]
        return [from_assistant(None, calls), *(from_tool(id_, text) for id_, text in zip(answered, "xy", strict=True))]

    reply = match(talk("a", "b", "ab"), talk("c", "d", "cd")).fitted(from_assistant(None, [Call("c", "look", "{}")]))

    assert tool_calls(reply)[0].id not in {"c", "d"}
    with pytest.raises(Differs, match="tool_call_id"):
        match(talk("a", "b", "ab"), talk("c", "d", "dc"))


def test_signed_reasoning_is_kept_as_it_was_and_a_shortened_id_is_replaced():
    thought = {"thinking_blocks": [{"type": "thinking", "thinking": f"Open {A}.", "signature": "c2ln"}]}

    reply = match(A, B).fitted(from_assistant(f"Session {A[:8]}.") | thought)

    assert reply == from_assistant(f"Session {B[:8]}.") | thought
    match([A, from_assistant("Session") | thought], [B, from_assistant("Session") | thought])


def answers(recorded, asked, offline=False):
    recordings = [Recording(name, calls, CLOCK) for name, calls in recorded.items()]
    lookup = Lookup(Reuse(recordings, CLOCK, offline=offline), Key(0, "f", 0, "e", "on"), resolve("gpt"))
    return [call.reply["content"] if lookup.answer(call, number) else None for number, call in enumerate(asked, 1)]


def answered(text, reply, **more):
    return request(text, reply=from_assistant(reply), **({"options": {}} | more))


def test_a_repeated_request_never_gets_one_sample_twice():
    twice = [answered("Again", "1"), answered("Again", "2")]

    assert answers({"a.db": twice, "copy.db": twice}, [request("Again") for _ in range(3)]) == ["1", "2", None]


def test_an_episode_stays_with_the_recording_that_it_has_followed():
    recorded = {"a.db": [answered("Other", "a1"), answered("Next", "a2")]}
    recorded["b.db"] = [answered("First", "b1"), answered("Next", "b2")]

    assert answers(recorded, [request("First"), request("Next")]) == ["b1", "b2"]


@pytest.mark.parametrize("kept", [{"options": {"stop": "END"}}, {"options": None, "sent": {"stop": "END"}}])
def test_a_frameworks_own_setting_counts_in_new_and_old_formats(kept):
    recorded = {"a.db": [answered("Go", "1", **kept)]}

    assert answers(recorded, [request("Go", options={"stop": "END"})]) == ["1"]
    with pytest.raises(Ended, match='the setting stop: it was "END", and is now absent'):
        answers(recorded, [request("Go", options={})], offline=True)
