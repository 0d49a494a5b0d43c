"""The 95% interval for a weighted mean of families. `docs/method.md` gives the formula and its coverage."""

import math
from collections.abc import Sequence
from statistics import fmean

Stratum = tuple[float, Sequence[float]]
"""A family's weight, and the means of its clusters."""


def mean(strata: Sequence[Stratum]) -> float:
    return math.fsum(weight * fmean(clusters) for weight, clusters in strata)


def interval(strata: Sequence[Stratum], bounds: tuple[float, float], floor: float = 2) -> tuple[float, float] | None:
    """Null if a family has only one cluster. `floor` keeps a few equal clusters from passing for certainty."""
    from scipy.special import stdtrit

    if not strata or any(len(clusters) < 2 for _, clusters in strata):
        return None
    parts = [(weight**2 * _variance(clusters) / len(clusters), len(clusters)) for weight, clusters in strata]
    total = sum(part for part, _ in parts) + floor * max(weight / len(clusters) for weight, clusters in strata) ** 2
    spread = sum(part**2 / (n - 1) for part, n in parts)
    freedom = min(total**2 / spread, 1e9) if spread else 1e9
    half = float(stdtrit(freedom, 0.975)) * math.sqrt(total)
    return max(bounds[0], mean(strata) - half), min(bounds[1], mean(strata) + half)


def _variance(values: Sequence[float]) -> float:
    centre = fmean(values)
    return math.fsum((value - centre) ** 2 for value in values) / (len(values) - 1)
