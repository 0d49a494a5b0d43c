"""Tells whether a note says what a sentence said, without a model. In doubt, the answer is no."""

import re
from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import accumulate

from lab.core.text import has_marks, normalise

# Other scripts go letter by letter, as some put no space between words.
_TOKEN = re.compile(r"[a-z\u00e0-\u024f\u0370-\u052f]+|\d+|[^\W_]")
_NUMBER = re.compile(r"(?<![\w.,-])(?:\d{1,3}(?:,\d{3})+|\d{1,15})(?:\.\d+)?(?![\w-]|[.,]\d)")
_SIGN_OR_CURRENCY = re.compile(r"(?<![\w-])-(?=\d)|\b(?:gbp|usd|eur)(?=\d)|(?<=\d)(?:gbp|usd|eur)\b", re.IGNORECASE)
_COUNTING = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_DIGITS = {word: str(n) for n, word in enumerate(f"{_COUNTING} seventeen eighteen nineteen twenty".split())}
_COMMON = """
about after again all also and any are been before being but can could did does don for from had has have her here him
his how into its just let more most much note now off only our out over please remember said says she should some than
thanks that the their them then there these they this those too user very was were what when where which who will with
would you your
"""
_IGNORED = frozenset(_COMMON.split())
_DENIAL = re.compile(r"\b(?:no|not|never|cannot|without|nor)\b|n't\b")
_FIELD = re.compile(r'": ?"([^"\n]{1,200})"')
_PHRASE = 5
_MOST_SUMS = 4096


def tokens(text: str) -> list[str]:
    return [_DIGITS.get(token, token) for token in _TOKEN.findall(normalise(text))]


@lru_cache(maxsize=16384)
def words(text: str) -> frozenset[str]:
    """The stems of the words that carry meaning."""
    kept = (token for token in tokens(text) if token not in _IGNORED)
    return frozenset(
        token if token.isdigit() else token.removesuffix("s")[:5]
        for token in kept
        if len(token) > 2 or not (token.isascii() and token.isalpha())
    )


def keeps(value: str, note: str) -> bool:
    """As it was, or spelt out: `AB12` is kept in `A, B, one, two`."""
    if has_marks([value], [note]):
        return True
    whole, parts = "".join(tokens(value)), tokens(note)
    if whole.isdigit() and len(whole) < 5:  # other numbers would make it by chance
        return value in {_DIGITS.get(word) for word in re.findall(r"[a-z]+(?!-)\b", normalise(note))}
    if not re.search(r"\d", whole) or re.search(r"\d[.,:]\d", value):
        return False
    edges = {0, *accumulate(map(len, parts))}
    return any(match.start() in edges and match.end() in edges for match in re.finditer(whole, "".join(parts)))


def is_about(note: str, sentence: str, values: Iterable[str] = ()) -> bool:
    """They share a third of the sentence's words, or one of its drawn values and a word more."""
    said = words(sentence)
    shared = len(said & words(note))
    if shared >= max(min(3, len(said)), len(said) / 3, 2):
        return True
    return any(shared > len(words(v)) and keeps(v, sentence) and keeps(v, note) for v in values)


def is_rewrite(new: str, old: str) -> bool:
    """Also where the new one merges several, or keeps a part."""
    one, other = words(new), words(old)
    return len(one & other) >= max(2, min(len(one), len(other)) / 3)


def restating(notes: Collection[str], told: Sequence[str], values: Iterable[str]) -> list[str]:
    """The fewest notes that together say all that was told, or none.

    They must keep every value and number, a word of each sentence, and half of all the words: two thirds where there
    is no value or number to hold them to. They must have a denial if there was one, and otherwise none.
    """
    if all(sentence in notes for sentence in told):
        return list(told)
    said = frozenset[str]().union(*map(words, told))
    left, chosen = set(said), list[str]()
    while best := max((n for n in sorted(notes) if words(n) & left), key=lambda n: len(words(n) & left), default=None):
        chosen.append(best)
        left -= words(best)
    exact = [*values, *(number for sentence in told for number in _NUMBER.findall(sentence))]
    if (
        len(left) > len(said) / (2 if exact else 3)
        or not all(any(keeps(value, note) for note in chosen) for value in exact)
        or any(words(sentence) and words(sentence) <= left for sentence in told)
        or any(map(_DENIAL.search, told)) != any(map(_DENIAL.search, chosen))
    ):
        return []
    return chosen


def numbers(text: str) -> set[Decimal]:
    return {Decimal(number.replace(",", "")) for number in _NUMBER.findall(_SIGN_OR_CURRENCY.sub(" ", text))}


def totals(amount: Decimal, others: Iterable[Decimal]) -> set[Decimal]:
    """What the amount comes to with one or more of the others. With too many to try, only the running totals."""
    others, sums = list(others), {amount}
    if 2 ** len(others) > _MOST_SUMS:
        return set(accumulate(others, initial=amount)) - {amount}
    for other in others:
        sums |= {total + other for total in sums}
    return sums - {amount, *others}


class Sent:
    """The text of a request, in which a sentence is found whatever a search has put between its words."""

    def __init__(self, texts: Iterable[str]) -> None:
        texts = list(texts)
        self._text = "\n".join(_joined(tokens(text)) for text in texts)
        self._fields = {normalise(value) for text in texts for value in _FIELD.findall(text)}

    def has(self, sentence: str) -> bool:
        """A record from JSON is listed behind its object's other texts, and a server gives those as fields."""
        while _joined(tokens(sentence)) not in self._text:
            label, _, sentence = sentence.partition(": ")
            if not tokens(sentence) or normalise(label) not in self._fields:
                return False
        return True

    def has_a_part_of(self, sentence: str) -> bool:
        parts = tokens(sentence)
        phrases = (parts[at : at + _PHRASE] for at in range(max(1, len(parts) - _PHRASE + 1)))
        return self.has(sentence) or any(_joined(phrase) in self._text for phrase in phrases)


def _joined(parts: Sequence[str]) -> str:
    return f" {' '.join(parts)} "
