"""Averages pairs into clusters, and weighs the families that they belong to."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from statistics import fmean
from typing import Any, Generic, Protocol, TypeVar

from lab.analysis.statistics import intervals
from lab.analysis.statistics.intervals import Estimate, Stratum


class Clustered(Protocol):
    """Anything that belongs to one family and seed."""

    @property
    def capability(self) -> str: ...
    @property
    def family(self) -> str: ...
    @property
    def seed(self) -> int: ...


_T = TypeVar("_T")
_K = TypeVar("_K")
_Item = TypeVar("_Item", bound=Clustered)


def group_by(items: Iterable[_T], key: Callable[[_T], _K]) -> defaultdict[_K, list[_T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


class Sample(Generic[_Item]):
    """Capabilities weigh alike, as do the families of one capability and the clusters of one family."""

    def __init__(self, items: Iterable[_Item]) -> None:
        capabilities = group_by(items, attrgetter("capability")).values()
        families = (group_by(kin, attrgetter("family")).values() for kin in capabilities)
        self._tree = [[list(group_by(family, attrgetter("seed")).values()) for family in kin] for kin in families]

    @property
    def families(self) -> list[str]:
        """In the order of the strata, where no value is null."""
        return [family[0][0].family for kin in self._tree for family in kin]

    def strata(self, value: Callable[[_Item], float | None]) -> list[Stratum]:
        """Nulls drop out."""

        def means(clusters: list[list[_Item]]) -> list[float]:
            found = []
            for cluster in clusters:
                values: list[Any] = list(map(value, cluster))
                if None in values:
                    values = [one for one in values if one is not None]
                if values:
                    found.append(math.fsum(values) / len(values))
            return found

        present = [kin for kin in ([found for found in map(means, kin) if found] for kin in self._tree) if kin]
        return [(1 / len(present) / len(kin), clusters) for kin in present for clusters in kin]

    def mean(self, value: Callable[[_Item], float | None]) -> float:
        return tidy(intervals.mean(self.strata(value)))

    def share(self, value: Callable[[_Item], float | None]) -> Estimate:
        """Of a value from 0 to 1."""
        return estimate(self.strata(value), (0, 1))

    def difference(self, value: Callable[[_Item], float | None]) -> Estimate:
        """Of a value from -1 to 1."""
        return estimate(self.strata(value), (-1, 1))


def estimate(families: list[Stratum], bounds: tuple[float, float], floor: float = 2) -> Estimate:
    """The mean and its interval, each null where there is none."""
    interval = intervals.interval(families, bounds, floor)
    return Estimate(
        tidy(intervals.mean(families)) if families else None, interval and (tidy(interval[0]), tidy(interval[1]))
    )


def plain_mean(values: Sequence[float | None]) -> float | None:
    """Null if there is no value, or if one is unknown."""
    known = [value for value in values if value is not None]
    return tidy(fmean(known)) if known and len(known) == len(values) else None


def total(values: Iterable[float | None]) -> float | None:
    """Null if one is unknown."""
    listed = list(values)
    return None if None in listed else sum(filter(None, listed))


def minus(one: float | None, other: float | None) -> float | None:
    return None if one is None or other is None else one - other


def tidy(number: float) -> float:
    """Without the last bits of floating-point error, or a minus on zero."""
    return round(number, 12) + 0.0
