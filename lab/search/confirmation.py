"""Tests the best cases on fresh samples. These are the only rates that a search reports."""

from collections.abc import Sequence
from math import comb
from typing import Literal

from lab.analysis.result import Result
from lab.analysis.statistics.estimators import over_units
from lab.analysis.statistics.intervals import Interval
from lab.search.cases import Goal
from lab.search.samples import Sample, failures

ALPHA = 0.01
"""The most chance that any case is confirmed for a model with no weakness."""


class Failures(Result):
    count: int
    rate: float | None
    interval: Interval | None


class Retrial(Result):
    """One case on one model."""

    model: str
    samples: int
    lost: int
    """The samples that a fault or a limit took."""
    on: Failures
    off: Failures
    p_value: float
    confirmed: bool | None
    """Null if so many samples were lost that even a case that always fails might not have been confirmed."""


class Finalist(Result):
    name: str
    query: str
    file: str | None
    """Only a confirmed case is written."""
    fresh: Retrial
    held_out: Retrial | None


class SearchReport(Result):
    format: Literal[1] = 1
    status: str
    goal: Goal
    condition: str
    generator: str
    cases: dict[str, int]
    """How many were tried, and dropped for each reason."""
    finalists: list[Finalist]
    runs: list[str]
    tokens: int
    cost_usd: float | None


def p_value(goal: Goal, on: int, off: int, samples: int) -> float:
    """For a harm, Fisher's exact test that the state adds failures. For a benefit, that both arms mostly fail."""
    if goal is Goal.benefit:
        return sum(comb(samples, count) for count in range(min(on, off), samples + 1)) / (1 << samples)
    ways = (comb(samples, count) * comb(samples, on + off - count) for count in range(on, min(on + off, samples) + 1))
    return sum(ways) / comb(2 * samples, on + off)


def fewest_samples(goal: Goal, cases: int) -> int:
    """With fewer, even a case that always fails might not be confirmed."""
    return next(n for n in range(1, 100) if p_value(goal, n, n * (goal is Goal.benefit), n) <= ALPHA / cases)


def retrials(goal: Goal, model: str, cases: Sequence[Sequence[Sample]], wanted: int) -> list[Retrial]:
    """Holm's method allows for the number of cases. Each should have `wanted` samples."""
    counts = [(*failures(goal, samples), len(samples)) for samples in cases]
    values = [p_value(goal, *count) for count in counts]
    misses = (value for rank, value in enumerate(sorted(values)) if value > ALPHA / (len(values) - rank))
    first_miss, fewest = next(misses, 2), fewest_samples(goal, len(cases))
    return [
        Retrial(
            model=model,
            samples=n,
            lost=wanted - n,
            on=_rate(on, n),
            off=_rate(off, n),
            p_value=p,
            confirmed=True if p < first_miss else False if n >= fewest else None,
        )
        for (on, off, n), p in zip(counts, values, strict=True)
    ]


def _rate(count: int, samples: int) -> Failures:
    rate, interval = over_units([1] * count + [0] * (samples - count))
    return Failures(count=count, rate=rate, interval=interval)
