"""Tells a condition that keeps failing from one with a few episodes that always fail."""

from collections import Counter

from lab.core.faults import ENDINGS, FAULTS_IN_A_ROW
from lab.episodes import Grading, Work
from lab.runfile.queries.episodes import ever_ended_in
from lab.runfile.reading import RunFile

_EXCLUDING = [name for name, ending in ENDINGS.items() if not (ending.scored or ending.stops)]


class Streaks:
    def __init__(self, run: RunFile) -> None:
        self._lengths: Counter[tuple[int, bool]] = Counter()  # by condition, and whether it was a grading
        self._known = {row for name in _EXCLUDING for row in ever_ended_in(run, name)}

    def scored(self, work: Work) -> None:
        if isinstance(work, Grading) or work.role != "preload":
            self._lengths[work.key.condition, isinstance(work, Grading)] = 0

    def excluded(self, work: Work) -> bool:
        """Whether to give the condition up. A resume tries its earlier exclusions first, so they do not count."""
        grading = isinstance(work, Grading)
        self._lengths[work.key.condition, grading] += (*work.key, grading) not in self._known
        return self._lengths[work.key.condition, grading] >= FAULTS_IN_A_ROW
