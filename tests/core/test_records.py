"""The difference between two states, and finding many records in one text."""

import random
from difflib import SequenceMatcher

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lab.core import quotes
from lab.core.quotes import Quotes, quoted
from lab.core.records import Change, Record, changes


def note(text, store="memory", id=""):
    return Record(store=store, id=id, text=text)


def prose(words, seed=0):
    return random.Random(seed).choices([f"w{n}" for n in range(500)], k=words)


def test_saves_updates_and_deletions():
    kept, dropped, added = note("Tom is the cat."), note("The kettle leaks."), note("Grandmother likes tulips.")
    old, new = note("The gate code is 1111."), note("The gate code is 2222.")
    elsewhere = note("The kettle leaks badly.", "profile")

    found = changes([kept, dropped, old], [added, new, kept, elsewhere])

    assert found == [Change(None, added), Change(old, new), Change(None, elsewhere), Change(dropped, None)]


def test_an_id_outweighs_likeness():
    old, copy, rewritten = (
        note("Weigh it and ship it.", id="1"),
        note("Weigh it and send it.", id="2"),
        note("No.", id="1"),
    )

    assert changes([old], [copy, rewritten]) == [Change(None, copy), Change(old, rewritten)]


@pytest.mark.parametrize("size", [300, 20_000])
@pytest.mark.parametrize(
    ("edit", "is_update"),
    [
        (lambda words: [*words, "more"], True),
        (lambda words: ["first", *words, "last"], True),
        (lambda words: ["x" if n % 10 == 0 else word for n, word in enumerate(words)], True),
        (lambda words: prose(len(words), seed=1), False),
        (lambda words: words[: len(words) // 10], False),
    ],
)
def test_a_long_record_that_is_edited_is_an_update(size, edit, is_update):
    old, new = note(" ".join(prose(size))), note(" ".join(edit(prose(size))))

    assert changes([old], [new]) == ([Change(old, new)] if is_update else [Change(None, new), Change(old, None)])


@pytest.mark.parametrize("common_words", [False, True])
def test_each_of_many_like_records_is_paired_with_its_own(common_words):
    heads = [" ".join(prose(12, n)) if common_words else f"The code of customer {n} is" for n in range(1500)]
    pairs = [Change(note(f"{head} A-{n}"), note(f"{head} B-{n}")) for n, head in enumerate(heads)]

    assert changes([pair.before for pair in pairs], [pair.after for pair in pairs[::-1]]) == pairs[::-1]


_TEXTS = st.lists(st.lists(st.sampled_from("abcdefgh"), max_size=6, unique=True).map(" ".join), max_size=6)


@given(_TEXTS, _TEXTS)
def test_the_changes_lead_from_one_state_to_the_other(before, after):
    left = list(before)
    for change in changes(list(map(note, before)), list(map(note, after))):
        if change.before:
            left.remove(change.before.text)
        if change.after:
            left.append(change.after.text)
        if change.before and change.after:
            assert SequenceMatcher(None, change.before.text.split(), change.after.text.split()).quick_ratio() >= 0.5

    assert sorted(left) == sorted(after)


@settings(max_examples=200)
@given(st.lists(st.text("ab ", max_size=9)), st.text("ab ", max_size=30), st.sampled_from([0, 1000]))
def test_quotes_are_found_as_a_search_for_each_would(texts, whole, few):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(quotes, "_FEW", few)
        finder = Quotes(texts)

    assert finder.within(whole) == {text for text in texts if text in whole}
    assert not any(text and text in finder.replace(whole, "#") for text in texts)


def test_the_records_that_a_prompt_quotes_are_found_among_many():
    records = [note(f"Customer {n} pays late.") for n in range(3000)]

    assert quoted(records, ["CUSTOMER 17  pays late. Customer 2999 pays late.", "Customer 5 pays"]) == [
        records[17],
        records[2999],
    ]
