"""The difference between two conditions, on the pairs or episodes that both have."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Generic, Literal, NamedTuple, Protocol, TypeVar

from lab.analysis.result import Result
from lab.analysis.statistics import intervals
from lab.analysis.statistics.intervals import ALPHA, BETWEEN, Interval, Stratum
from lab.analysis.statistics.strata import Clustered, Sample, group_by, tidy

Verdict = Literal["better", "worse", "not distinguishable"]
ALIKE: Verdict = "not distinguishable"
# An agent that fails often goes round in circles first, at up to this many times the usual cost.
RUNAWAY = 10


class Task(Clustered, Protocol):
    @property
    def task(self) -> Hashable:
        """The same under every condition."""


_T = TypeVar("_T", bound=Task)


@dataclass(slots=True)
class Matched(Generic[_T]):
    """The same pair, or the same episode, under two conditions."""

    before: _T
    after: _T
    capability: str
    family: str
    seed: int


def matched(before: Iterable[_T], after: Iterable[_T]) -> list[Matched[_T]]:
    earlier = {item.task: item for item in before}
    found = ((earlier.get(item.task), item) for item in after)
    return [Matched(old, new, old.capability, old.family, old.seed) for old, new in found if old]


class Measured(Result):
    """One measure under two conditions."""

    before: float
    after: float
    difference: float
    interval: Interval | None
    """Of the difference, corrected for the number of comparisons."""
    uncorrected: Interval | None
    verdict: Verdict


class Difference(NamedTuple):
    """After minus before."""

    before: float
    strata: list[Stratum]
    most: float
    floor: float = BETWEEN

    @property
    def change(self) -> float:
        return intervals.mean(self.strata)

    def interval(self, alpha: float) -> Interval | None:
        found = intervals.interval(self.strata, (-self.most, self.most), self.floor, alpha)
        return found and (tidy(found[0]), tidy(found[1]))

    def judged(self, alpha: float, lower_is_better: bool = False) -> Measured:
        change, interval = self.change, self.interval(alpha)
        return Measured(
            before=tidy(self.before),
            after=tidy(self.before + change),
            difference=tidy(change),
            interval=interval,
            uncorrected=self.interval(ALPHA),
            verdict=verdict(interval, lower_is_better),
        )


def verdict(interval: Interval | None, lower_is_better: bool = False) -> Verdict:
    if interval is None or interval[0] <= 0 <= interval[1]:
        return ALIKE
    return "better" if (interval[1] < 0) == lower_is_better else "worse"


def count_tests(found: Iterable[Difference | None]) -> int:
    """The number of intervals that Bonferroni's correction shares the 5% among."""
    return sum(intervals.has_spread(one.strata) for one in found if one)


def of_scores(both: Iterable[Matched[_T]], value: Callable[[_T], float | None], most: float = 1) -> Difference | None:
    """Weighed like the gain. A pair counts only where the value is known under both conditions."""
    if not (known := [one for one in both if value(one.before) is not None and value(one.after) is not None]):
        return None
    sample = Sample(known)
    changes = sample.strata(lambda one: (value(one.after) or 0) - (value(one.before) or 0))
    return Difference(intervals.mean(sample.strata(lambda one: value(one.before))), changes, most)


def floor_when_shared(changes: Sequence[Stratum]) -> float:
    """To add to a cost's floor, in units of its mean, where the conditions share calls.

    Clusters that are then equal show no spread, and an edit may yet turn a few like them into runaways.
    """
    equal = math.fsum(weight * fmean([not change for change in clusters]) for weight, clusters in changes)
    return 2 * ((RUNAWAY - 1) * equal) ** 2


def of_spending(
    both: Sequence[Matched[_T]], value: Callable[[_T], float | None], shared: bool = False
) -> Difference | None:
    """For an episode. A bill does not weigh capabilities alike, so a family weighs as many episodes as it has."""
    if not both or any(value(one.before) is None or value(one.after) is None for one in both):
        return None
    was: list[Stratum] = []
    changes: list[Stratum] = []
    for family in group_by(both, lambda one: one.family).values():
        weight, clusters = len(family) / len(both), group_by(family, lambda one: one.seed).values()
        old = [fmean([value(one.before) or 0 for one in cluster]) for cluster in clusters]
        new = [fmean([value(one.after) or 0 for one in cluster]) for cluster in clusters]
        was.append((weight, old))
        changes.append((weight, [b - a for a, b in zip(old, new, strict=True)]))
    # Spending has no range, so the floor is in units of the dearer condition's mean.
    unit = intervals.mean(was) + max(0, intervals.mean(changes))
    return Difference(
        intervals.mean(was), changes, math.inf, (BETWEEN + (floor_when_shared(changes) if shared else 0)) * unit**2
    )
