"""Adds to a choice of records the later ones that correct them. `docs/interventions.md` gives the rules."""

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from lab.interventions.interface import Record
from lab.interventions.timeline import Link, Passage, Timeline

_ROOM = 4
"""For the corrections of one record, in units of `max_chars`."""


@dataclass(frozen=True)
class Excerpt:
    record: Record
    text: str
    """All of the record, or parts of it with `...` for the rest."""

    def __str__(self) -> str:
        return f"({self.record.written}) {self.text}" if self.record.written else self.text


def with_corrections(
    chosen: Sequence[Record],
    records: Sequence[Record],
    *,
    about: str | None = None,
    max_chars: int | None = 1200,
    doubtful: int = 4,
) -> list[Excerpt]:
    """What to show of `records` in place of `chosen`, oldest first. One whose corrections do not fit is left out.

    With `about`, a chosen record is cut to the `max_chars` that bear most on that text. With no `max_chars`, nothing
    is cut or left out. Up to `doubtful` passages are added that only might be corrections.
    """
    if not chosen:
        return []
    timeline = Timeline([*chosen, *records], max_chars)
    return _Choice(timeline, max_chars, [timeline.ways_to_show(record, about) for record in chosen]).excerpts(doubtful)


class _Choice:
    """Whatever it shows, it also shows every likely correction of that."""

    def __init__(self, timeline: Timeline, max_chars: int | None, wanted: list[list[Passage]]) -> None:
        self._timeline, self._room = timeline, _ROOM * max_chars if max_chars else math.inf
        self._wanted = wanted
        self._wanted_at = {index: ways[0] for ways in wanted if len(ways) == 1 for index in ways[0]}
        self._shown: set[int] = set()
        self._doubts: list[tuple[float, int]] = []
        self._links: dict[Passage, list[Link]] = {}

    def excerpts(self, doubtful: int) -> list[Excerpt]:
        for ways in self._wanted:
            if not any(self._admit(span, brief) for span in ways for brief in (False, True)):
                self._admit_the_newest(ways[-1])
        tries = 4 * doubtful
        while self._doubts and doubtful and tries:
            if (index := -heapq.heappop(self._doubts)[1]) not in self._shown:
                doubtful, tries = doubtful - self._admit_later(index), tries - 1
        by_record = groupby(sorted(self._shown), lambda index: self._timeline.sentences[index].record)
        return [self._excerpt(self._timeline.records[number], list(some)) for number, some in by_record]

    def _links_of(self, span: Passage) -> list[Link]:
        if span not in self._links:
            self._links[span] = list(self._timeline.links(span))
        return self._links[span]

    def _admit(self, span: Passage, brief: bool) -> bool:
        """With its corrections and theirs, or not at all."""
        added, waiting, size, doubts = set(span), [span], 0, []
        while waiting:
            for link in self._links_of(waiting.pop()):
                if not link.likely:
                    doubts.append((-link.strength, -link.sentence))
                elif link.sentence not in added and link.sentence not in self._shown:
                    passage = self._wanted_at.get(link.sentence) or self._timeline.passage(link.sentence, brief)
                    size += 0 if link.sentence in self._wanted_at else self._timeline.size(passage)
                    if size > self._room:
                        return False
                    added.update(passage)
                    waiting.append(passage)
        self._shown |= added
        for doubt in doubts:
            heapq.heappush(self._doubts, doubt)
        return True

    def _admit_later(self, index: int) -> bool:
        return any(self._admit(self._timeline.passage(index, brief), brief) for brief in (False, True))

    def _admit_the_newest(self, span: Passage) -> None:
        """In place of a record that has been corrected too often."""
        likely = [link for link in self._links_of(span) if link.likely]
        for link in [*likely[-2:], *sorted(likely, key=lambda link: link.strength)[-2:]]:
            self._admit_later(link.sentence)

    def _excerpt(self, record: Record, shown: list[int]) -> Excerpt:
        whole = self._timeline.whole(record)
        if len(shown) == len(whole):
            return Excerpt(record, record.text)
        runs = ([index for _, index in run] for _, run in groupby(enumerate(shown), lambda item: item[1] - item[0]))
        text = " ... ".join(self._timeline.text(range(run[0], run[-1] + 1)).strip() for run in runs)
        return Excerpt(record, f"{'...' * (shown[0] > whole[0])}{text}{'...' * (shown[-1] < whole[-1])}")
