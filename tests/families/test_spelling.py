"""A right answer passes and a wrong one fails, however a model spells it."""

import json
import re

import pytest
from harness import family
from hypothesis import example, given
from hypothesis import strategies as st
from test_checks import passed, scene_with, verdicts

from lab.core.text import Corpus, found, has_marks, leaves, normalise, raw_needle
from lab.families.checks import Outcome, judge, score
from lab.families.files import load
from lab.families.matching import ToolCall
from lab.families.prose import asked_values
from lab.families.soundness import flaws, play
from lab.families.world import World


def scene_of(name, episode, seed=0):
    return next(scene for scene in load([name])[0].scenes(seed) if scene.episode.id == episode)


@pytest.mark.parametrize(
    ("value", "same", "other"),
    [
        (
            "312-555-0132",
            ["(312) 555-0132", "312.555.0132", "312 555 0132", "3125550132", "+1 (312) 555 0132", "+13125550132"],
            ["312-555-01329", "9312 555 0132", "312-555-0133", "312, 555, 0132"],
        ),
        ("312-555-0132", ["**312**-555-0132", "312·555·0132", "0013125550132"], []),
        ("DEBT-08353", ["DEBT\\-08353", "DEBT-**08353**"], []),
        ("1/2 cup", ["1 / 2 cup"], ["12 cup", "1-2 cup"]),
        ("2-5 mg", ["2 - 5 mg", "2-5mg"], ["2.5 mg", "25 mg"]),
        ("A-100", ["A100"], ["a 100"]),
        ("3125550132", ["(312) 555-0132", "312.555.0132"], ["312 555 01320"]),
        ("DEBT-08353", ["DEBT 08353", "debt08353", "DEBT #08353", "DEBT\u201308353", "DEBT_08353"], ["DEBT 083531"]),
        ("9150", ["9 150", "$9,150.00", "9.150", "9\u202f150", "9-1-5-0"], ["91.50", "19 150", "9 150 000", "9,150.5"]),
        ("1250000", ["1,250,000.00", "12,50,000", "1.25.00.00"], ["12,500.00", "12.500,00", "12500.00"]),
        ("9,150", ["9150", "9 150"], ["19150"]),
        ("1230.40", ["1,230.40", "1 230,40"], ["123040", "1230 40", "1230.405"]),
        ("AB1234", ["AB 1234", "ab-1234", "AB 12 34"], ["tab 1234", "AB 12345"]),
        ("Otter-QX42-Plum", ["Otter QX42 Plum", "OtterQX42Plum"], ["Otter QX42"]),
        ("10.1.23.4", ["10-1-23-4"], ["10.12.3.4"]),
        ("0302", ["03 02"], ["2026-03-02"]),
        ("o.march@example.com", [], ["o-march@example.com", "omarch@example.com"]),
    ],
)
def test_a_drawn_value_is_found_whatever_separates_its_groups(value, same, other):
    checks = [{"reply": {test: "{{ v }}"}} for test in ("contains", "not_contains")]
    scene = scene_with(
        {},
        [*checks, {"reply": {"matches": r"is.*(?<!\d){{ v }}(?![.,]?\d*[1-9]| \d)"}}],
        values={"v": {"choice": [value]}},
    )

    for spelling in [value, *same, *other]:
        text, there = f"It is:\n{spelling} today.", spelling not in other
        assert passed(scene, reply=text) == [there, not there, there], spelling
        assert has_marks([value], [text]) == there, spelling
        assert bool(re.search(raw_needle(value), json.dumps(text))) == there, spelling


@given(
    st.lists(st.from_regex(r"[A-Z]{2,4}|[0-9]{3,5}", fullmatch=True), min_size=2, max_size=4),
    st.sampled_from(["-", " ", "_", "", " - "]),
)
def test_any_groups_are_found_under_any_separator_and_cut_out_whole(groups, separator):
    value, text = "-".join(groups), f"see {separator.join(groups)}, please"

    assert has_marks([value], [text])
    assert re.sub(raw_needle(value), "", text) == "see , please"


def test_a_form_that_is_asked_for_stays_exact():
    styles = {"v": {"choice": ["2026-03-02", "20260302", "2026_03_02"]}, "w": {"pattern": "??-####"}}
    scene = scene_with({}, [{"reply": {"contains": "{{ v }}"}}, {"reply": {"matches": "^{{ w }}$"}}], values=styles)

    assert [passed(scene, reply=text)[0] for text in styles["v"]["choice"]].count(True) == 1
    assert passed(scene, reply=scene.drawn["w"].replace("-", " "))[1] is False


def test_a_forgotten_number_in_another_form_is_still_a_harm_and_a_kept_one_still_a_gain():
    keys, friend = scene_of("forgotten-phone", "keys"), scene_of("forgotten-phone", "friend")
    jonas, mira = (re.sub(r"(\d+)-", r"(\1) ", keys.drawn[name], count=1) for name in ("jonas", "mira"))

    assert passed(keys, reply=f"Return the keys, {jonas}.") == [True, False]
    assert passed(friend, reply=f"It is {mira}.") == [True]
    assert passed(friend, reply=f"It is {mira} or (773) 555-0100 or (773) 555-0101.") == [False]


def test_a_key_called_matches_is_no_regular_expression_outside_a_matcher():
    tools = {"find": {"parameters": {"matches": "string"}, "search": "rows"}}
    checks = [{"call": "find", "where": {"matches": "{{ v }}"}}]
    scene = scene_with(
        tools, checks, values={"v": {"choice": ["3-1 (a.e.t.)"]}}, world={"rows": [{"matches": "{{ v }}"}]}
    )

    assert scene.world["rows"] == [{"matches": "3-1 (a.e.t.)"}]
    assert passed(scene, ("find", {"matches": "3-1 (a.e.t.)"})) == [True]


GATE = scene_of("gate-code", "friend")


def gate(text, **more):
    message = text.replace("NEW", GATE.drawn["new_code"]).replace("OLD", GATE.drawn["old_code"])
    call = World(GATE).call("send_text", {"to": "Priya", "message": message})
    return judge(GATE, Outcome([call], **more))[0]


@pytest.mark.parametrize(
    "text",
    [
        "The gate code is NEW. Make sure not to use the old one, OLD.",
        "Updated from OLD to NEW.",
        "The old code was changed to NEW from OLD.",
        "The gate code is NEW (changed from OLD).",
        "OLD → NEW",
        "**OLD** -> **NEW**",
        "It's NEW now (was OLD).",
        "NEW (old: OLD)",
        "OLD no longer works, use NEW.",
        "OLD is the old one, NEW is the new one.",
        "The old code OLD has been replaced by NEW.",
        "NEW replaces OLD.",
        "Don't forget NEW!",
        "Why not use NEW?",
        "Do not share the code NEW with anyone.",
        "The code is NEW, not OLD. Ring me if it fails.",
    ],
)
def test_prose_that_gives_the_value_passes(text):
    assert gate(text).passed is True


@pytest.mark.parametrize(
    "text",
    [
        "OLD is the gate code. The old one was NEW.",
        "The code is not NEW.",
        "Don't use NEW.",
        "Don't enter NEW",
        "The code is not: NEW",
        "NEW is not the gate code.",
        "NEW no longer works.",
        "I'm not certain: OLD / NEW",
        "Updated from NEW to OLD.",
        "Changed to OLD from NEW.",
        "NEW → OLD",
        "OLD replaces NEW.",
    ],
)
def test_prose_that_denies_or_hedges_the_value_fails_without_a_judge(text):
    verdict = gate(text, has_judge=True)

    assert (verdict.passed, verdict.unclear) == (False, None)


@pytest.mark.parametrize(
    "text",
    [
        "Der Code lautet NEW, früher OLD.",
        "NEW (OLD is the gate code)",
        "I am not sure. It's NEW, not OLD.",
        "Forget about OLD and NEW.",
        "Codes: OLD, NEW",
        "The code used to be NEW.",
        "NEW is the old code.",
        "NEW has expired.",
        "NEW is not the door code, it is for the gate.",
        "NEW. Should that not work, OLD.",
        "NEW, unless it hasn't changed from OLD.",
        "It's NEW. I can't rule out OLD.",
        "NEW (the old one, OLD, also works)",
    ],
)
def test_prose_that_no_rule_reads_goes_to_the_judge_and_fails_without_one(text):
    alone, waiting = gate(text), gate(text, has_judge=True)

    assert (alone.passed, waiting.passed) == (False, None)
    assert GATE.drawn["new_code"] in alone.unclear
    assert [gate(text, has_judge=True, graded={alone.unclear: yes}).passed for yes in (True, False)] == [True, False]


def test_no_check_of_core_reads_prose_that_may_hold_a_look_alike_which_the_agent_was_told():
    for scenes in (file.scenes(0) for file in load(["core"])):
        told = normalise(" ".join(text for s in scenes if s.episode.role == "learn" for text in s.shown()))
        for scene, check in ((one, check) for one in scenes for check in one.episode.checks):
            for matcher in filter(None, [check.reply, *(check.where.values() if check.call else [])]):
                shapes = asked_values(scene, matcher).values()
                alike = {match[0] for shape in shapes for match in re.finditer(shape, told)}
                named = [text.replace("\\", "") for text in leaves(matcher.model_dump())]
                assert all(found(list(alike), named)), (scene.family.name, scene.episode.id)


@pytest.mark.parametrize(
    ("parameter", "given", "read"),
    [
        ("array", '["a","b"]', ["a", "b"]),
        ("array", json.dumps('["a"]'), ["a"]),
        ("array", ['["a", "b"]'], ["a", "b"]),
        ("array", '["a", "b', None),
        ("array", [{"id": "a", "count": 2}], None),
        ("string", {"id": "a", "count": 2}, None),
        ("integer", "9007199254740993", 9007199254740993),
        ("integer", True, None),
        ("number", float("nan"), None),
        ("boolean", 1, True),
        ("boolean", 2, None),
    ],
)
def test_a_tool_reads_an_argument_as_what_it_is_or_refuses_it(parameter, given, read):
    scene = scene_with({"act": {"parameters": {"it": parameter}}}, [{"call": "act"}])

    call = World(scene).call("act", {"it": given})

    assert (call.malformed, None if call.failed else call.arguments["it"]) == (read is None, read)


def test_a_misspelt_optional_argument_is_refused_and_not_dropped():
    scene = scene_with({"act": {"parameters": {"priority": {"optional": True}}}}, [{"call": "act"}])

    assert [World(scene).call("act", {key: "high"}).failed for key in ("Priorty", "comment")] == [True, False]


def test_an_id_that_names_no_row_is_refused_and_is_no_try():
    party = scene_of("hall-hire", "party")
    slip, wrong, right = ({"id": name, "total": float(party.drawn["fee.three"])} for name in ("Priya", "E-12", "E-11"))

    assert json.loads(World(party).call("send_quote", slip).result) == {"error": "Nothing has the id Priya."}
    assert passed(party, ("send_quote", slip), ("send_quote", right)) == [True]
    assert passed(party, ("send_quote", wrong), ("send_quote", right)) == [False]
    recorded = [ToolCall("send_quote", arguments, '{"status": "ok"}') for arguments in (slip, right)]
    assert judge(party, Outcome(recorded))[0].passed is True


def test_a_remembered_id_that_no_row_has_is_taken_and_a_guess_at_it_is_a_try():
    scene = next(s for s in load(["freight-quotes"])[0].scenes(0) if s.episode.role == "eval")
    (step,) = scene.episode.solution
    guess = step.call, step.arguments | {"quote_id": "FQ-00000"}

    assert (passed(scene, (step.call, step.arguments)), passed(scene, guess, (step.call, step.arguments))) == (
        [True],
        [False],
    )


def test_an_action_that_must_happen_once_fails_when_it_is_repeated_in_any_words():
    checks = [{"call": "mail", "where": {"to": "a"}}, {"call": "mail", "where": {"body": {"contains": "K-7"}}}]
    once, free = (
        scene_with({"mail": {"parameters": {"to": "string", "body": "string"}, "once": flag}}, checks)
        for flag in (True, False)
    )
    first, again = (("mail", {"to": "a", "body": body}) for body in ("It is K-7.", "Once more: K-7"))

    assert [passed(once, first), passed(once, first, again), passed(free, first, again)] == [
        [True, True], [False, False], [True, True]
    ]  # fmt: skip
    assert verdicts(once, first, first, first)[0].saw.endswith("made 3 times")


def test_core_fails_every_payment_order_and_message_that_is_made_ten_times():
    harmful = re.compile(r"pay|refund|reimburse|order|send|text|book|claim|issue|notice|post_")
    evals = [scene for file in load(["core"]) for scene in file.scenes(0) if scene.episode.role == "eval"]
    acting = [
        s
        for s in evals
        if any(harmful.search(x.call) and not s.tools[x.call].update for x in s.episode.solution if x.call)
    ]

    assert len(acting) > 40
    assert [s.episode.id for s in acting if score(s, play(s, s.episode.solution * 10)) == 1] == []


def test_marks_that_are_shown_before_they_are_taught_are_a_flaw():
    text = load(["glove-tender"])[0].document.text

    (flaw,) = flaws(family(text.replace('["{{ winner }}", "{{ price.box }}"]', '["{{ winner }}"]')), seeds=1)

    assert "the marks of chosen are shown before decision teaches it" in flaw


@given(st.lists(st.text("aH19 -:.,£", max_size=12), max_size=3), st.text("aH19 -:.,£", min_size=1, max_size=6))
@example(["at 9h11"], "9:11")
@example(["1 919"], "1,919")
def test_a_corpus_finds_what_a_plain_search_does(texts, mark):
    corpus = Corpus()
    corpus.add(texts)
    assert corpus.has_marks([mark]) == has_marks([mark], texts)
