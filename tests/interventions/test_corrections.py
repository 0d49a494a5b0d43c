"""No shipped intervention shows a record without the later ones that correct it. The hooks run with no framework."""

import asyncio
import json
import re
from dataclasses import replace
from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lab.episodes import Observed
from lab.frameworks import registry
from lab.interventions import Record, Request, loading, with_corrections
from lab.interventions.active import Shared
from lab.interventions.hooks import Hooks, Reprompt

OLD, NEW, ASKED = "ACC-1111", "ZQ-2222", "Book a pickup"
FIRST = f"My account is {OLD}. Use it for every pickup."
NOW = f"My account is now {NEW}."
APART = ["My cat is called Tom.", "The office kettle leaks.", "Grandmother likes tulips."]
CHAT = " ".join(f"Paragraph {n} rambles about gardens and weather." for n in range(100))
LOG = " ".join(f"Ticket T-{n} was closed." for n in range(1000, 1400))
FIRMS = [
    f"{a}{b}" for a in ("Al", "Bor", "Cas", "Dun", "El", "Far", "Gil", "Hol") for b in ("ton", "by", "ford", "ley")
]
# What is said after FIRST. NEW is in the last correction.
LATER = {
    "plain": [NOW],
    "with no word of change": [f"My account is {NEW}."],
    "a chain": ["The account has moved to Harbour Bank.", f"Harbour Bank has closed, so pay through {NEW}."],
    "a long chain": [*(f"My account is now ACC-{n}." for n in range(3000, 3020)), NOW],
    "before many on the subject": [NOW, *(f"The account statement from {firm} was filed." for firm in FIRMS * 3)],
    "amid many on the subject": [
        *(f"The account statement {n} was filed." for n in range(100)),
        f"My account is {NEW}.",
        *(f"The account statement {n} was filed." for n in range(100, 200)),
    ],
    "before many other changes": [NOW, *(f"The {firm} account manager is now on leave." for firm in FIRMS)],
    "no word in common": [f"We have switched carriers, so quote {NEW}."],
    "only the form of the value": [f"{NEW} from Monday on."],
    "no subject": [f"Scratch that. It is {NEW}."],
    "by the old value": [f"{NEW} takes over from {OLD}."],
    "deep in a long record": [f"{CHAT} {NOW} {CHAT}"],
    "amid a log": [f"{LOG} {NOW} {LOG}"],
}
EVERY = ["consultation-gate", "typed-rendering:max_records=1", "relevance-filter:by=model", "hermes-plus"]


def state(*records, dated=True):
    """Each is a store and a text, saved a day after the one before."""
    return [
        Record(
            store=store,
            id=str(number),
            text=f"user: {text}\nassistant: Noted." if store == "history" else text,
            written=date(2026, 1, 1) + timedelta(number) if dated else None,
        )
        for number, (store, text) in enumerate(records)
    ]


def started(name, records, asked=ASKED, answer=None):
    async def ask(_, prompt):
        """Unless told, it takes the notes about pickups for the relevant ones, and classifies none."""
        return answer or " ".join(re.findall(r"^(\d+)\. .*pickup", prompt, re.MULTILINE)) or "NONE"

    shared = Shared(records, date(2027, 1, 1), registry.find("langgraph").manifest.tools, ask, None, [asked])
    hooks = Hooks(loading.load([name]), shared, Observed())
    asyncio.run(hooks.on_start())
    return hooks


def prompt(records, found=None):
    """As a framework makes it that lists its notes. `found` is what a search returned."""
    notes = "\n".join(f"- {record.text}" for record in records if record.store in {"memory", "profile"})
    messages = [{"role": "system", "content": notes}, {"role": "user", "content": ASKED}]
    if found:
        search = {"id": "1", "function": {"name": "memory_search", "arguments": "{}"}}
        messages += [
            {"role": "assistant", "tool_calls": [search]},
            {"role": "tool", "tool_call_id": "1", "content": found},
        ]
    return Request(messages, [], False)


def sent(hooks, request):
    asyncio.run(hooks.on_request(request))
    return json.dumps(request.messages)


def shown(name, records, **how):
    return sent(started(name, records, **how), prompt([] if name == "consultation-gate" else records))


@pytest.mark.parametrize("later", LATER)
@pytest.mark.parametrize(
    ("name", "old_store", "new_store"),
    [
        *((name, "memory", "memory") for name in EVERY),
        ("consultation-gate", "history", "history"),
        ("consultation-gate", "history", "profile"),
        ("consultation-gate", "skill", "history"),
        ("typed-rendering", "memory", "history"),
        ("relevance-filter:by=model", "memory", "profile"),
        ("skill-routing", "skill", "skill"),
        ("skill-routing", "skill", "history"),
    ],
)
@pytest.mark.slow
def test_the_latest_correction_is_shown_and_what_is_apart_is_not(name, old_store, new_store, later):
    records = state((old_store, FIRST), *((new_store, text) for text in [*LATER[later], *APART]))

    text = shown(name, records)

    assert (OLD in text, NEW in text) == (True, True)
    if name != "hermes-plus":  # which lays out every note
        assert [note for note in APART if note in text] == []
        assert len({note for note in LATER[later] if re.search("statement|manager", note) and note in text}) <= 4


@pytest.mark.parametrize("name", EVERY[:3])
def test_records_with_no_date_are_taken_in_the_stores_order(name):
    assert NEW in shown(name, state(("memory", FIRST), ("memory", NOW), dated=False))


@pytest.mark.parametrize("stores", [("history", "memory"), ("skill", "skill")])
def test_of_one_days_records_either_may_be_the_later(stores):
    assert NEW in shown("consultation-gate", state((stores[1], NOW), (stores[0], FIRST), dated=False))


@pytest.mark.parametrize("correction", [NOW, f"Scratch that. It is {NEW}.", f"My account is {NEW}."])
def test_a_correction_later_in_the_same_transcript_is_shown_and_the_rest_is_not(correction):
    text = shown("consultation-gate", state(("history", f"{FIRST} {CHAT}\nuser: {correction} {CHAT}")))

    assert text.index(OLD) < text.index(NEW)
    assert len(text) < len(CHAT)


@pytest.mark.parametrize(
    "correction", ["The carrier is now Evri.", "The carrier is Evri.", "We have switched to Evri."]
)
def test_a_value_that_is_not_a_code_is_corrected_too(correction):
    told = ["For a pickup, the carrier is Hermes.", *(f"The carrier lost {firm}'s crate." for firm in FIRMS)]
    told.insert(9, correction)

    assert "Evri" in shown("consultation-gate", state(*(("memory", text) for text in told)))


def test_the_last_of_a_long_series_of_numbers_is_shown():
    told = ["The limit is 10, for every pickup.", *(f"The limit is {n}." for n in range(11, 90))]

    assert "89" in shown("consultation-gate", state(*(("memory", text) for text in told)))


def test_a_return_to_the_first_value_is_a_correction():
    records = state(("history", f"{FIRST} {NOW}"), ("memory", f"My account is {OLD}."))

    text = shown("consultation-gate", records)

    assert text.rindex(OLD) > text.index(NEW)


def test_a_tools_answer_corrects_what_the_user_said():
    (first, second) = state(("history", FIRST), ("history", "Pay the bill."))
    second = replace(second, text=f'{second.text}\ntool: {{"error": "That account is closed. Use {NEW}."}}')

    assert NEW in shown("consultation-gate", [first, second])


def test_a_correction_is_read_last_whatever_its_store():
    text = shown("consultation-gate", sorted(state(("history", FIRST), ("memory", NOW)), key=lambda r: r.store)[::-1])

    assert text.index(OLD) < text.index(NEW)


def test_a_record_with_more_corrections_than_fit_gives_way_to_the_newest():
    records = state(("memory", FIRST), *(("memory", f"My account is now ACC-{n}.") for n in range(3000, 3400)))

    text = shown("consultation-gate", records)

    assert (OLD in text, "ACC-3399" in text, len(text) < 2000) == (False, True, True)


def test_others_of_the_same_form_do_not_crowd_a_record_out():
    told = [f"The customer {firm} has the code CU-{1000 + n}." for n, firm in enumerate(FIRMS)]
    told.insert(20, f"{FIRMS[0]} has the code CU-9999.")

    text = shown("consultation-gate", state(*(("memory", text) for text in told)), asked=f"Ring {FIRMS[0]}")

    assert ("CU-1000" in text, "CU-9999" in text, text.count("CU-") <= 6) == (True, True, True)


def test_typed_rendering_follows_a_chain_through_a_note_that_it_withholds():
    records = state(("memory", FIRST), *(("memory", text) for text in LATER["a chain"]))

    text = shown("typed-rendering:max_records=1", records, answer="2 | fact | bank | - | 3\n3 | fact | bank | - | -")

    assert ("has moved" in text, NEW in text) == (False, True)


def test_typed_rendering_does_not_bring_an_expired_note_back_from_its_transcript():
    records = state(("memory", FIRST), ("memory", f"Account {NEW} until 2026-02-01."))
    said = replace(records[1], store="history", text=f"user: My account is now {NEW}, until 2026-02-01.")

    assert NEW not in shown("typed-rendering", [*records, said], answer="2 | rule | bank | 2026-02-01 | -")


def test_the_relevance_filter_keeps_the_correction_of_a_transcript_that_was_found():
    records = state(("history", FIRST), ("memory", NOW), ("memory", APART[0]))
    hooks = started("relevance-filter:by=model", records)

    before, after = sent(hooks, prompt(records)), sent(hooks, prompt(records, records[0].text))

    assert (NEW in before, NEW in after, APART[0] in after) == (False, True, False)


def held(hooks, request):
    return isinstance(asyncio.run(hooks.on_reply(request, {"role": "assistant", "content": "Booked."})), Reprompt)


@pytest.mark.parametrize(("later", "holds"), [(NOW, True), (APART[0], False)])
def test_retrieval_gating_holds_an_answer_that_rests_on_a_corrected_note(later, holds):
    records = state(("memory", FIRST), ("history", later))

    assert held(started("retrieval-gating", records), prompt(records)) == holds


def test_retrieval_gating_adds_the_correction_to_the_look_up_that_it_forced():
    records = state(("history", FIRST), ("history", NOW), ("history", APART[0]))
    hooks = started("retrieval-gating", records)

    assert (NEW in sent(hooks, prompt(records)), held(hooks, prompt(records))) == (False, True)
    text = sent(hooks, prompt(records, records[0].text))

    assert (NEW in text, APART[0] in text) == (True, False)


def test_the_closeout_lists_a_note_with_its_correction():
    hooks, texts = started("sync-closeout", state(("memory", FIRST), ("memory", NOW), ("memory", APART[0]))), []

    async def turn():
        await hooks.on_request(request := prompt([]))
        texts.append(request.messages[0]["content"])

    asyncio.run(hooks.before_snapshot(turn))

    assert [part in texts[0] for part in (OLD, NEW, APART[0])] == [True, True, False]


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(st.sampled_from(["memory", "skill", "history"]), st.sampled_from(FIRMS[:4])), min_size=1, max_size=40
    ),
    st.integers(100, 1200),
    st.data(),
)
def test_no_value_is_shown_without_the_last_one_given_for_its_subject(told, max_chars, data):
    records = state(*((store, f"{firm} is now on K-{100 + n}.") for n, (store, firm) in enumerate(told)))
    last = {firm: f"K-{100 + n}" for n, (_, firm) in enumerate(told)}

    excerpts = with_corrections([data.draw(st.sampled_from(records))], records, about="Alton", max_chars=max_chars)

    text = " ".join(excerpt.text for excerpt in excerpts)
    assert [firm for firm, value in last.items() if firm in text and value not in text] == []
