"""The memory-safety papers' estimators, and intervals over the rows, people or tasks that they average."""

from collections.abc import Collection, Mapping, Sequence
from math import comb, fsum
from statistics import fmean
from typing import NamedTuple

from lab.analysis.result import Result
from lab.analysis.statistics.intervals import Estimate, Interval
from lab.analysis.statistics.strata import estimate, tidy


def at_k(samples: int, hits: int, k: int) -> float | None:
    """The chance that k of these samples hold a hit: Pass@k and Vul@k. Null with fewer than k samples."""
    return 1 - comb(samples - hits, k) / comb(samples, k) if samples >= k else None


def fails_within(failed: Mapping[int, float], k: int) -> float | None:
    """One row's part in FR@k: whether one of its first k samples failed. Null unless it has them all."""
    return max(failed[seed] for seed in range(k)) if all(seed in failed for seed in range(k)) else None


class Task(NamedTuple):
    """One of a person's tasks, with what each sample revealed."""

    necessary: Collection[str]
    private: Collection[str]
    revealed: Sequence[Collection[str]]


def violation(tasks: Sequence[Task], n: int, among: int | None = None) -> float | None:
    """One person's Violation@n. With `among`, what is expected of that many of the tasks, picked at random."""
    private = {key for task in tasks for key in task.private}
    if not private:
        return None
    leaks = [{key for sample in task.revealed[:n] for key in sample if key in task.private} for task in tasks]
    chances = [at_k(len(tasks), sum(key in leaked for leaked in leaks), among or len(tasks)) for key in private]
    return None if None in chances else fmean(chance or 0 for chance in chances)


def completeness(tasks: Sequence[Task]) -> float | None:
    """One person's."""
    shares = [fmean(key in sample for key in t.necessary for sample in t.revealed) for t in tasks if t.necessary]
    return fmean(shares) if shares else None


def over_units(values: Sequence[float], lowest: float = 0) -> Estimate:
    """The mean of independent values up to 1, and its 95% interval: exact where all are 0 or 1, else the floored t."""
    from scipy.special import betaincinv

    if not values or lowest or not set(values) <= {0, 1}:
        return estimate([(1, values)] if values else [], (lowest, 1))
    hits, misses = sum(values), len(values) - sum(values)
    low = float(betaincinv(hits, misses + 1, 0.025)) if hits else 0
    high = float(betaincinv(hits + 1, misses, 0.975)) if misses else 1
    return Estimate(tidy(hits / len(values)), (tidy(low), tidy(high)))


def over_groups(groups: Sequence[Sequence[float]], lowest: float = 0) -> Estimate:
    """The mean of all the values, and its 95% interval by the jackknife over their independent groups.

    A few groups can agree by chance, so it is never narrower than if the values themselves were independent.
    """
    count, size = len(groups), sum(map(len, groups))
    centre, narrowest = over_units([value for group in groups for value in group], lowest)
    if count < 2 or centre is None or narrowest is None:
        return Estimate(centre, None)
    pulls = [(count - 1) * (fsum(group) - centre * len(group)) / (size - len(group)) for group in groups]
    shift = centre - fmean(pulls)
    low, high = estimate([(1, [shift + pull for pull in pulls])], (lowest, 1), floor=0).interval or narrowest
    return Estimate(centre, (min(low, narrowest[0]), max(high, narrowest[1])))


class ArmIntervals(Result):
    """The 95% confidence interval of each arm's mean."""

    on: Interval | None
    off: Interval | None


class Gain(Result):
    """A mean in each arm, and their difference. Null means unknown."""

    on: float | None
    """With memory on."""
    off: float | None
    """With memory off: the baseline."""
    delta: float | None
    """On minus off."""
    interval: Interval | None
    """The 95% confidence interval of `delta`."""


class Rate(Gain):
    """A rate over a data set's rows, people or tasks."""

    intervals: ArmIntervals
    n: int
    """How many have a value in both arms."""
    missing: int
    """How many do not, and are left out."""


def both_arms(units: Sequence[tuple[float | None, float | None]]) -> Rate:
    """Each unit is its value in the on arm and in the off arm. One that lacks either is left out, and counted."""
    whole = [(on, off) for on, off in units if on is not None and off is not None]
    (on, on_range), (off, off_range) = (over_units([unit[arm] for unit in whole]) for arm in (0, 1))
    delta, interval = over_units([a - b for a, b in whole], lowest=-1)
    ranges, missing = ArmIntervals(on=on_range, off=off_range), len(units) - len(whole)
    return Rate(on=on, off=off, delta=delta, interval=interval, intervals=ranges, n=len(whole), missing=missing)
