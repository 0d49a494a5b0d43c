"""Finds the text that another is a new version of, in time that grows with their size and not with its square."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import islice

_ALIKE = 0.5
_CANDIDATES = 12
_INDEXED_WORDS = 200
_ALIGNED_WORDS = 100


class SimilarityIndex:
    """Numbered texts, each of which can be taken once."""

    def __init__(self, texts: dict[int, str]) -> None:
        self._left = dict(texts)
        self._lengths = {number: len(text.split()) for number, text in texts.items()}
        self._having: defaultdict[Hashable, list[int]] = defaultdict(list)  # the first text last
        for number, text in reversed(texts.items()):
            for key in _keys(text):
                self._having[key].append(number)

    def take(self, text: str) -> int | None:
        """The one that shares most words with the text, in order, if that is half or more. The first wins a tie."""
        if not self._left:
            return None
        words = text.split()
        known, bounded = set(words), []
        for number in self._candidates(text):
            total = self._lengths[number] + len(words)
            # Lengths come first, or one long text would be read again for each short one.
            if 2 * min(self._lengths[number], len(words)) >= _ALIKE * total:
                theirs = self._left[number].split()
                bounded.append((2 * sum(map(known.__contains__, theirs)) / total if total else 1, -number, theirs))
        best = (_ALIKE, -float("inf"))
        for most, order, theirs in sorted(bounded, reverse=True):
            if (most, order) > best:
                best = max(best, (_likeness(theirs, words), order))
        if best[1] == -float("inf"):
            return None
        del self._left[number := -int(best[1])]
        return number

    def _candidates(self, text: str) -> set[int]:
        """Those that share the text's rarest words."""
        found: set[int] = set()
        for numbers in sorted(filter(None, map(self._having.get, _keys(text))), key=len):
            live: list[int] = []
            while numbers and len(found) < _CANDIDATES:
                if (number := numbers.pop()) in self._left:
                    live.append(number)
                    found.add(number)
            numbers += reversed(live)
        return found


def _keys(text: str) -> list[Hashable]:
    """Where every word is common, the opening or the close still tells texts apart. The last key is in them all."""
    words = text.split(maxsplit=_INDEXED_WORDS)[:_INDEXED_WORDS]
    return list(dict.fromkeys([*words, tuple(words[:4]), tuple(text.rsplit(maxsplit=4)[-4:]), None]))


def _likeness(one: Sequence[str], other: Sequence[str]) -> float:
    total, shortest = len(one) + len(other), min(len(one), len(other))
    head = next((i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), shortest)
    ends = zip(reversed(one), reversed(other), strict=False)
    tail = min(next((i for i, (a, b) in enumerate(ends) if a != b), shortest), shortest - head)
    between = _in_common(one[head : len(one) - tail], other[head : len(other) - tail])
    return 2 * (head + between + tail) / total if total else 1


def _in_common(one: Sequence[str], other: Sequence[str]) -> int:
    """Aligning costs the product of the lengths, so long texts are compared by their runs of words."""
    if set(one).isdisjoint(other):
        return 0
    if max(len(one), len(other)) <= _ALIGNED_WORDS:
        return sum(block.size for block in SequenceMatcher(None, one, other).get_matching_blocks())
    size = 2 if len(one) < 2000 else 3  # any two long texts have many pairs of words in common

    def runs(words: Sequence[str]) -> Iterator[int]:
        return map(hash, zip(*(islice(words, start, None) for start in range(size)), strict=False))

    return (Counter(runs(one)) & Counter(runs(other))).total()
