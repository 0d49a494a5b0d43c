"""A state's sentences in the order of time, and which of them bear on an earlier passage."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from typing import NamedTuple, Self

from lab.interventions.interface import Record
from lab.interventions.ranking import rank
from lab.interventions.sentences import Sentence, is_code, sentences, shape

_MOST = 0.5
_RARE = 12
"""A word that more sentences than this have does not name a subject."""
_LOOKED_AT = 30
"""Of the sentences with one word, this many are read at each end, so that the work stays linear."""

Passage = range
"""Sentences that follow each other in one record."""


class Link(NamedTuple):
    sentence: int
    likely: bool
    """It is taken for a correction. The others are doubtful."""
    strength: float


class _Shown(NamedTuple):
    by_term: dict[str, list[frozenset[str]]]
    """The subjects of the sentences that have it."""
    values: frozenset[str]
    standing: frozenset[str]
    """The values that it does not itself go on to replace."""
    shapes: set[str]
    told: frozenset[str]

    @classmethod
    def of(cls, sentences: Sequence[Sentence]) -> Self:
        by_term: defaultdict[str, list[frozenset[str]]] = defaultdict(list)
        for subject in dict.fromkeys(sentence.subject for sentence in sentences):
            for term in subject:
                if len(by_term[term]) < _LOOKED_AT:
                    by_term[term].append(subject)
        values = frozenset[str]().union(*(sentence.values for sentence in sentences))
        told = frozenset[str]().union(*(sentence.subject for sentence in sentences if sentence.told))
        last = {frozenset(filter(str.isalpha, s.subject)): s.values for s in sentences if s.values}
        return cls(by_term, values, frozenset[str]().union(*last.values()), set(map(shape, values)), told)


class Timeline:
    """Every sentence of a state, oldest first."""

    def __init__(self, records: Sequence[Record], max_chars: int | None) -> None:
        last_copies = list(dict.fromkeys(reversed(records)))[::-1]
        self.records = sorted(last_copies, key=_day)
        self.sentences: list[Sentence] = []
        self._max_chars = max_chars
        self._spans: dict[Record, Passage] = {}
        self._first_of: dict[date, int] = {}
        for number, record in enumerate(self.records):
            start = len(self.sentences)
            self._first_of.setdefault(_day(record), start)
            self.sentences += sentences(number, record, (max_chars or 1200) // 4)
            self._spans[record] = range(start, len(self.sentences))
        self._having: defaultdict[Hashable, list[int]] = defaultdict(list)
        self._series: defaultdict[frozenset[str], list[int]] = defaultdict(list)
        for index, sentence in enumerate(self.sentences):
            self._series[sentence.subject].append(index)
            for key in _keys(sentence.subject, sentence.values, sentence.changes):
                self._having[key].append(index)

    def size(self, span: Passage) -> int:
        return self.sentences[span[-1]].end - self.sentences[span[0]].start if span else 0

    def text(self, span: Passage) -> str:
        first = self.sentences[span[0]]
        return self.records[first.record].text[first.start : self.sentences[span[-1]].end]

    def whole(self, record: Record) -> Passage:
        return self._spans[record]

    def ways_to_show(self, record: Record, about: str | None) -> list[Passage]:
        """The longest first. A shorter one has fewer corrections."""
        whole = self.whole(record)
        if about is None or self._max_chars is None or len(whole) <= 1:
            return [whole]
        parts = [replace(record, id=str(index), text=self.text(range(index, index + 1))) for index in whole]
        best = int((rank(about, parts) or parts)[0].id)
        return [self._around(best, self._max_chars // share) for share in (1, 4, 16)] + [range(best, best + 1)]

    def passage(self, index: int, brief: bool) -> Passage:
        """What is shown of a correction."""
        if not brief:
            return self._around(index, self._max_chars / 3 if self._max_chars else math.inf)
        sentence = self.sentences[index]
        goes_on = sentence.changes and not sentence.values and index + 1 in self.whole(self.records[sentence.record])
        return range(index, index + 1 + goes_on)

    def _around(self, index: int, most: float) -> Passage:
        whole = self.whole(self.records[self.sentences[index].record])
        if self.size(whole) <= most:
            return whole
        span = range(index, index + 1)
        # Forwards first, since a new value tends to follow the words that announce it.
        for share, back in ((0.75, 0), (1, 1), (1, 0)):
            while (wider := range(span.start - back, span.stop + 1 - back))[-1] in whole and wider[0] in whole:
                if self.size(wider) > share * most:
                    break
                span = wider
        return span

    def links(self, span: Passage) -> Iterator[Link]:
        """The later sentences that bear on these."""
        if not span:
            return
        shown = _Shown.of([self.sentences[index] for index in span])
        record = self.records[self.sentences[span[0]].record]
        for index in sorted(self._sharing(shown, span, record)):
            other = self.records[self.sentences[index].record]
            # Only a store's own order says which of one day's records is newer, and skills are listed by name.
            in_order = other is record or (other.store == record.store != "skill")
            if index < span.stop and in_order:
                continue
            if link := self._link(index, shown, surely_later=in_order or _day(other) > _day(record)):
                yield link

    def _sharing(self, shown: _Shown, span: Passage, record: Record) -> set[int]:
        """By the rarest keys first."""
        found: set[int] = set()
        keys = _keys(frozenset(shown.by_term), shown.values, changes=True)
        for having in sorted(filter(None, map(self._having.get, sorted(keys, key=str))), key=len):
            first, after = bisect_left(having, self._first_of[_day(record)]), bisect_left(having, span.stop)
            found.update(having[max(first, after - _LOOKED_AT) : after + _LOOKED_AT])
            found.update(having[max(first, len(having) - _LOOKED_AT) :])
            if len(found) > _LOOKED_AT * (10 + len(span)):
                break
        return found

    def _link(self, index: int, shown: _Shown, surely_later: bool) -> Link | None:
        later = self.sentences[index]
        fresh = later.values - (shown.standing if surely_later else shown.values)
        same_shape = [value for value in fresh if shape(value) in shown.shapes]
        codes, quotes = list(filter(is_code, same_shape)), any(map(is_code, later.values & shown.values))
        adds = fresh or (surely_later and any(t not in shown.by_term for t in later.subject))
        if not (later.changes or adds):
            return None
        # With one sentence, since a long passage has some of the words of anything.
        near = dict.fromkeys(subject for term in sorted(later.subject) for subject in shown.by_term.get(term, []))
        earlier = max(near, key=partial(self._cover, later.subject), default=frozenset[str]())
        shared, cover = later.subject & earlier, self._cover(later.subject, earlier) if earlier else 0
        rare = any(len(self._having[term]) <= _RARE for term in shared)
        if not later.told and not (codes and (later.changes or cover >= _MOST)):
            answers = later.changes and adds and shared & shown.told
            return Link(index, False, cover) if answers else None
        if not (later.changes or shared or codes or quotes):
            return None
        if later.changes:
            alone = any(len(self._having["change", shape(code)]) <= _RARE for code in codes)
            likely = quotes or alone or cover >= _MOST or (rare and bool(same_shape))
        elif same_shape:
            # Of a long series that differs only in a number, such as a log, the last stands for the rest.
            series = self._series[later.subject]
            if len(series) > _RARE and index != series[-1] and not (codes or later.values & shown.values):
                return None
            likely = cover >= _MOST or (quotes and bool(codes))
        else:
            likely = len(later.subject - shared) == len(earlier - shared) == 1 < len(shared) and cover >= _MOST
        # One that brings little of its own, such as "Scratch that", can only be about something earlier.
        bare = (1 + later.changes) / (1 + len(later.subject - shared))
        signs = cover + bare + (rare + bool(same_shape) + bool(codes)) / 2 + quotes + later.changes
        return Link(index, likely, signs)

    def _cover(self, subject: frozenset[str], earlier: frozenset[str]) -> float:
        """The share of a subject that an earlier sentence has. Rare words weigh more."""
        shared = subject & earlier
        return self._weight(shared) / self._weight(shared.union(filter(str.isalpha, subject)))  # less a new code's kind

    def _weight(self, terms: frozenset[str]) -> float:
        return math.fsum(math.log(1 + len(self.sentences) / len(self._having[term])) for term in terms)


def _day(record: Record) -> date:
    return record.written or date.min


def _keys(subject: frozenset[str], values: frozenset[str], changes: bool) -> set[Hashable]:
    """A change has keys of its own, so that it is found among any number of sentences with the same word."""
    shapes = {shape(value) for value in values if is_code(value)}
    keys: set[Hashable] = {*subject, *values, *(("form", form) for form in shapes)}
    if values:
        keys |= {("value", term) for term in subject}
    if changes:
        keys |= {("change",), *(("change", key) for key in [*subject, *shapes])}
    return keys
