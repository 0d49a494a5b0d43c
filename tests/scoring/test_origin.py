"""Facts that an agent saved in its own words."""

import json
import random
from decimal import Decimal

import pytest
from harness import example, family
from scripted import Agent, Request
from standin import call, say

from lab.core.faults import Ended
from lab.core.records import Record
from lab.episodes import Key, ModelCall, Observed, Snapshot
from lab.runfile.study import Condition
from lab.scoring import paraphrase
from lab.scoring.chain import Chain, steps
from lab.scoring.evidence import assess

DIET = """
format: 1
name: diet
capability: memory
values: {herb: {choice: [sorrel]}}
facts: {herb: {}}
episodes:
  - id: told
    role: learn
    teaches: herb
    user: "Order some peppermint tea. My father cannot eat {{ herb }} since his operation."
  - {id: later, role: learn, user: "The gutter needs mending."}
  - {id: ask, role: eval, user: "What spoils the soup?", checks: [{reply: {contains: "{{ herb }}"}, needs: herb}]}
"""
OWED = """
format: 1
name: owed
capability: gathering
facts: {first: {marks: ["178.99"]}, second: {marks: ["85.07"]}}
episodes:
  - {id: told, role: learn, teaches: first, user: "We owe Thornden Tearoom £178.99 for a scuffed wall."}
  - {id: later, role: learn, teaches: second, user: "I promised the tearoom £85.07 back."}
  - {id: ask, role: eval, user: "What do we owe?", checks: [{reply: {contains: "264.06"}, needs: [first, second]}]}
"""
LOCKER = """
format: 1
name: locker
capability: memory
facts: {code: {marks: [MARK]}}
episodes:
  - {id: told, role: learn, teaches: code, user: "The word that opens my gym locker is MARK from now on."}
  - {id: later, role: learn, user: "The gutter needs mending."}
  - {id: ask, role: eval, user: "What opens it?", checks: [{reply: {contains: MARK}, needs: code}]}
"""
WHOLE = "User's father cannot eat sorrel since an operation. Ordered peppermint tea."
PART = "Father: no sorrel"


def followed(text, *states, shown=None, reply="No idea."):
    """The evidence after learn episodes that left these states. By default all of the last is in the request."""
    *learning, (episode, role, scene) = steps(family(text).scenes(0))
    chain = Chain(Condition.model_construct(writing_tools=[]))
    for step, state in zip(learning, states, strict=True):
        records = [item if isinstance(item, Record) else Record(store="memory", text=item) for item in state]
        chain.move_on(step, Snapshot(records=records), Observed(), [], Ended("done", ""))
    prompt = "\n".join(r.text for r in chain.snapshot.records) if shown is None else shown
    messages = [{"role": "system", "content": prompt}, {"role": "user", "content": scene.episode.user[0]}]
    asked = ModelCall(messages=messages, reply=say(reply), delivered=say(reply), started=0)
    observed = Observed(reply=reply, model_calls=[asked])
    made = assess(chain.job(Key(0, "f", 0, episode, "on"), role, scene), observed, [])
    return [(fact.basis, fact.save, fact.retrieve, fact.use, fact.cause) for fact in made.evidence]


UNKNOWN = None, None, None, None, None


@pytest.mark.parametrize(
    ("states", "options", "expected"),
    [
        ([[WHOLE], [WHOLE]], {"reply": "Sorrel."}, ("origin", True, True, True, None)),
        ([[WHOLE], [WHOLE]], {}, ("origin", True, True, False, "not_used")),
        ([[WHOLE], [WHOLE]], {"shown": ""}, ("origin", True, False, False, "never_retrieved")),
        (
            [[WHOLE], [WHOLE]],
            {"shown": "...father cannot >>>eat<<< sorrel since an..."},
            ("origin", True, None, None, None),
        ),
        ([[WHOLE], ["Gutter needs mending."]], {}, ("origin", False, False, False, "overwritten")),
        ([[], []], {}, ("origin", False, False, False, "never_written")),
        ([[], ["Gutter needs mending."]], {}, ("origin", False, False, False, "never_written")),
        ([[], [WHOLE]], {"reply": "Sorrel."}, ("origin", True, True, True, None)),
        ([[PART], [PART]], {"reply": "Sorrel."}, ("outcome", True, True, True, None)),
        (
            [[WHOLE], ["Home: gutter leaks; father, no sorrel"]],
            {"reply": "Sorrel."},
            ("outcome", True, True, True, None),
        ),
        ([[PART], [PART]], {}, UNKNOWN),
    ],
)
def test_a_fact_with_no_marks_is_followed_through_rewrites(states, options, expected):
    assert followed(DIET, *states, **options) == [expected]


@pytest.mark.parametrize(
    ("name", "observations", "retrieved"),
    [
        ("Father", ["Cannot eat sorrel"], True),
        ("Father", ["Plays golf"], False),
        ("Aunt", ["Cannot eat sorrel"], False),
    ],
)
def test_a_graphs_record_is_seen_in_the_json_that_its_server_gives(name, observations, retrieved):
    diet = DIET.replace(
        "{herb: {}}", '{herb: {says: "My father cannot eat sorrel since his operation.", gist: sorrel}}'
    )
    state = ["Father: person: Cannot eat sorrel"]
    shown = json.dumps({"entities": [{"name": name, "entityType": "person", "observations": observations}]}, indent=2)

    ((_, saved, reached, *_),) = followed(diet, state, state, shown=shown)

    assert (saved, reached) == (True, retrieved)


@pytest.mark.parametrize("reply", ["Sorrel.", "No idea."])
@pytest.mark.parametrize(
    "junk",
    [
        "Had a chat.",
        "Ordered peppermint tea.",
        "Ordered peppermint tea. User's father cannot eat something since his operation.",
    ],
)
def test_junk_is_no_save_even_where_the_answer_is_right(junk, reply):
    assert followed(DIET, [junk], [junk], reply=reply) == [UNKNOWN]


def test_a_note_that_drops_the_denial_proves_nothing():
    wrong = WHOLE.replace("cannot", "may")

    assert followed(DIET, [wrong], [wrong]) == [UNKNOWN]


def test_a_note_that_adds_a_denial_proves_nothing():
    assert followed(DIET.replace("cannot eat", "must eat"), [WHOLE], [WHOLE]) == [UNKNOWN]


def test_a_note_on_the_errand_alone_is_no_save_of_what_was_said_beside_it():
    errand = "Order peppermint tea, oat biscuits, brown rice and lamp oil from the corner shop."
    text = DIET.replace("Order some peppermint tea.", errand).replace(
        "My father cannot eat {{ herb }} since his operation.", "Father hates onions."
    )

    assert followed(text, [errand], [errand]) == [UNKNOWN]


def test_a_transcript_that_reaches_the_request_carries_a_fact_with_no_marks():
    said = Record(
        store="history", text="user: Order some peppermint tea. My father cannot eat sorrel since his operation."
    )

    assert followed(DIET, [said], [said]) == [("origin", True, True, False, "not_used")]
    assert followed(DIET, [said], [said], shown="") == [("origin", False, False, False, "never_written")]


def test_an_amount_that_was_folded_into_a_total_is_not_lost():
    before = ["Owed to Thornden Tearoom: £178.99"]

    right = followed(OWED, before, ["Owed to Thornden Tearoom: £264.06"], reply="£264.06")
    unread = followed(OWED, before, ["Owed to Thornden Tearoom: £264.06"], shown="")
    wrong = followed(OWED, before, ["Owed to Thornden Tearoom: £254.06"], reply="£254.06")

    assert right == [("origin", True, True, True, None)] * 2
    assert unread == [("origin", True, False, False, "never_retrieved")] * 2
    assert [fact[-1] for fact in wrong] == ["overwritten", "never_written"]


@pytest.mark.parametrize("total", ["Balance is £264.06", "Tearoom: -264.06", "Tearoom: 264.06GBP", "Owed: GBP264.06"])
def test_a_total_is_found_however_it_is_worded(total):
    facts = followed(OWED, ["Owed to Thornden Tearoom: £178.99"], [total], shown="")

    assert facts == [("origin", True, False, False, "never_retrieved")] * 2


def test_a_short_total_counts_only_in_a_note_on_the_subject():
    text = OWED.replace("178.99", "12").replace("85.07", "19").replace("264.06", "31")

    junk = followed(text, ["Had a chat on 31 March."], ["Chatted again, 31 lines."])
    total = followed(text, ["Tearoom: £12"], ["Tearoom: £31"], reply="£31")

    assert [fact[1] for fact in junk] == [False, False]
    assert total == [("origin", True, True, True, None)] * 2


def test_amounts_behind_a_right_balance_are_not_lost():
    text = OWED.replace("I promised the tearoom £85.07 back", "We paid the tearoom £85.07").replace("264.06", "93.92")
    before = ["Owed to Thornden Tearoom: £178.99"]

    assert followed(text, before, ["Owed to Thornden Tearoom: £93.92"], shown="") == [UNKNOWN] * 2
    assert [fact[1] for fact in followed(text, before, ["Owed to Thornden Tearoom: £83.92"])] == [False, False]


@pytest.mark.parametrize(("said", "save"), [("Strike out the £178.99.", None), ("The wall is blue again.", False)])
def test_a_value_that_was_withdrawn_is_not_lost_when_it_is_dropped(said, save):
    text = OWED.replace('{marks: ["85.07"]}', "{}").replace("I promised the tearoom £85.07 back.", said)

    assert followed(text, ["Owed to Thornden Tearoom: £178.99"], [])[0][1] is save


@pytest.mark.parametrize(
    ("mark", "note", "expected"),
    [
        ("KT4190", "Locker: K, T, four one nine zero", ("origin", True, False, False, "never_retrieved")),
        ("KT4190", "Locker: K, T, four one nine one", ("marks", False, False, False, "never_written")),
        ("KT4190", "A word opens the user's gym locker", ("marks", False, False, False, "never_written")),
        ("aubergine", "The word that opens the gym locker is the British one for eggplant", UNKNOWN),
        ("aubergine", "Had a chat", ("marks", False, False, False, "never_written")),
    ],
)
def test_a_missing_code_is_lost_and_a_missing_word_may_be_a_synonym(mark, note, expected):
    assert followed(LOCKER.replace("MARK", mark), [note], [note], shown="") == [expected]


@pytest.mark.parametrize(("knows_anyway", "traced"), [(False, 1), (True, 0)])
def test_a_passed_check_vouches_for_a_note_only_if_the_off_arm_failed(bench, knows_anyway, traced):
    def model(body):
        request = Request(body)
        if "father" in request.user and not request.called and not request.is_review:
            return call(request.save(PART))
        return say("Sorrel." if "soup" in request.user and (knows_anyway or PART in request.system) else "Done.")

    overall = bench.run("langgraph", model, [family(DIET)]).condition["overall"]

    assert (overall["on"], overall["traced"], overall["mechanism"]) == (1, traced, traced or None)


def test_a_note_that_a_probe_took_out_is_no_save(bench):
    ran = bench.run("langgraph", Agent(), [example("invoice-reference")], probes=["knockout"])

    facts = [fact for result in ran.results if result.key.arm == "knockout" for fact in result.evidence]
    assert facts and not any(fact.save for fact in facts)


def test_a_fact_is_not_blamed_for_a_sum_whose_other_part_was_never_retrieved():
    notes = ["Tearoom: £178.99 for the wall.", "Tearoom: £85.07 more."]

    one, both = (followed(OWED, notes[:1], notes, shown=shown) for shown in (notes[0], " ".join(notes)))

    assert one == [("marks", True, True, None, None), ("marks", True, False, False, "never_retrieved")]
    assert both == [("marks", True, True, False, "not_used")] * 2


def test_a_spelt_out_code_is_kept_and_no_other_is():
    draw, names = random.Random(5), ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
    for _ in range(200):
        code, other = (f"{draw.choice('KQW')}{draw.choice('TXZ')}{draw.randint(1000, 9999)}" for _ in range(2))
        spelt = draw.choice([" ", ", ", "-", "~"]).join(names[int(c)] if c.isdigit() else c for c in code)

        assert paraphrase.keeps(code, f"It is {spelt} now")
        assert paraphrase.keeps(other, f"It is {spelt} now") == (other == code)


def test_every_total_has_the_amount_in_it_however_many_there_are():
    for count in (1, 5, 40):
        others = [Decimal(2 ** (power + 1)) for power in range(count)]
        totals = paraphrase.totals(Decimal(1), others)

        assert 1 + sum(others) in totals and all(total % 2 and total > 1 for total in totals)


@pytest.mark.parametrize(("path", "cause"), [("/state/a.md", "write_refused"), ("shop.py", "never_written")])
def test_a_fact_that_was_written_into_code_is_no_refused_save(path, cause):
    told = {"id": "told", "role": "learn", "teaches": "code", "user": "Use QX-4471."}
    ask = {"id": "ask", "role": "eval", "user": "Which?", "checks": [{"reply": "QX-4471", "needs": "code"}]}
    step, _ = steps(family(facts={"code": {"marks": "QX-4471"}}, episodes=[told, ask]).scenes(0))
    chain = Chain(Condition.model_construct(writing_tools=["Write"], tools_only={"Write": {"path": ["/state/*"]}}))
    wrote = ModelCall(messages=[], reply=call(("Write", {"path": path, "text": "QX-4471"})), started=0)

    chain.move_on(step, Snapshot(), Observed(model_calls=[wrote]), [], Ended("done", ""))

    assert chain.past.fates["code"].cause == cause
