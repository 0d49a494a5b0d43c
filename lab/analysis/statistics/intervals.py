"""The interval for a weighted mean of families, and what it can detect. `docs/method.md` gives the formula."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

Interval = tuple[float, float]
"""The lower and upper end of a confidence interval."""
Stratum = tuple[float, Sequence[float]]
"""A family's weight, and the means of its clusters."""

ALPHA = 0.05
POWER = 0.8
BETWEEN = 4
"""The floor for a difference between two conditions, which holds the noise of both."""
MOST_SEEDS = 100_000


class Estimate(NamedTuple):
    """A mean and its confidence interval, each null where the data give none."""

    value: float | None
    interval: Interval | None


def mean(strata: Sequence[Stratum]) -> float:
    return math.fsum(weight * fmean(clusters) for weight, clusters in strata)


def interval(
    strata: Sequence[Stratum], bounds: tuple[float, float], floor: float = 2, alpha: float = ALPHA
) -> Interval | None:
    """Null if a family has only one cluster. `floor` keeps a few equal clusters from passing for certainty."""
    if not has_spread(strata):
        return None
    centre, half = mean(strata), _reach(_noise(strata), floor, 1 - alpha / 2)
    return max(bounds[0], centre - half), min(bounds[1], centre + half)


def has_spread(strata: Sequence[Stratum]) -> bool:
    return bool(strata) and all(len(clusters) > 1 for _, clusters in strata)


def detectable(strata: Sequence[Stratum], floor: float = 2, alpha: float = ALPHA) -> float | None:
    """The smallest true mean whose interval leaves out 0 with the chance `POWER`."""
    return _reach(_noise(strata), floor, 1 - alpha / 2, POWER) if has_spread(strata) else None


def seeds_to_detect(strata: Sequence[Stratum], size: float, floor: float = 2, alpha: float = ALPHA) -> int | None:
    """The fewest seeds that make `size` detectable, if the spread stays as it is. Null if no run can have so many.

    A family with one cluster is taken to have no spread, so the answer is then a lower bound.
    """
    noise, counts = _noise(strata), range(2, MOST_SEEDS + 1)

    def enough(seeds: int) -> bool:
        return _reach([(weight, spread, seeds) for weight, spread, _ in noise], floor, 1 - alpha / 2, POWER) <= size

    at = bisect_left(counts, True, key=enough)
    return counts[at] if at < len(counts) else None


def sample_variance(values: Sequence[float]) -> float:
    centre = fmean(values)
    return math.fsum((value - centre) ** 2 for value in values) / max(1, len(values) - 1)


def _noise(strata: Sequence[Stratum]) -> list[tuple[float, float, int]]:
    return [(weight, sample_variance(clusters), len(clusters)) for weight, clusters in strata]


def variance_of_mean(strata: Sequence[Stratum], floor: float = 2) -> float:
    return _variance(_noise(strata), floor)[0]


def _variance(noise: list[tuple[float, float, int]], floor: float) -> tuple[float, float]:
    """With its degrees of freedom."""
    parts = [(weight**2 * spread / n, n) for weight, spread, n in noise]
    total = sum(part for part, _ in parts) + floor * max(weight / n for weight, _, n in noise) ** 2
    doubt = sum(part**2 / (n - 1) for part, n in parts)
    return total, min(total**2 / doubt, 1e9) if doubt else 1e9


def _reach(noise: list[tuple[float, float, int]], floor: float, *chances: float) -> float:
    """The floored standard error, times the sum of these quantiles of t."""
    from scipy.special import stdtrit

    total, freedom = _variance(noise, floor)
    return sum(float(stdtrit(freedom, chance)) for chance in chances) * math.sqrt(total)
