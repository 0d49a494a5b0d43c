"""Averages pairs into clusters, and weighs the families that they belong to."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from statistics import fmean
from typing import Any, TypeVar

from lab.analysis.statistics import intervals
from lab.analysis.statistics.intervals import Estimate

_T = TypeVar("_T")
_K = TypeVar("_K")
Row = dict[str, Any]
_Tree = list[list[list[list[Row]]]]
"""Rows by capability, family and seed."""


def group_by(items: Iterable[_T], key: Callable[[_T], _K]) -> defaultdict[_K, list[_T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def grouped(rows: Iterable[Mapping[str, Any]], column: str) -> defaultdict[Any, list[Row]]:
    groups: defaultdict[Any, list[Any]] = defaultdict(list)
    for row in rows:
        groups[row[column]].append(row)
    return groups


def strata(rows: Iterable[Row], column: str) -> list[intervals.Stratum]:
    """Capabilities weigh alike, as do the families of one capability and the clusters of one family. Nulls drop out."""
    return _weighed(_tree(rows), column)


def _tree(rows: Iterable[Row]) -> _Tree:
    families = (grouped(kin, "family").values() for kin in grouped(rows, "capability").values())
    return [[list(grouped(family, "seed").values()) for family in kin] for kin in families]


def _weighed(tree: _Tree, column: str) -> list[intervals.Stratum]:
    def means(clusters: list[list[Row]]) -> list[float]:
        known = ([value for row in cluster if (value := row.get(column)) is not None] for cluster in clusters)
        return [math.fsum(values) / len(values) for values in known if values]

    present = [kin for kin in ([found for found in map(means, kin) if found] for kin in tree) if kin]
    return [(1 / len(present) / len(kin), clusters) for kin in present for clusters in kin]


def estimate(families: list[intervals.Stratum], bounds: tuple[float, float], floor: float = 2) -> Estimate:
    """The mean and its interval, each null where there is none."""
    interval = intervals.interval(families, bounds, floor)
    return Estimate(
        tidy(intervals.mean(families)) if families else None, interval and (tidy(interval[0]), tidy(interval[1]))
    )


def estimates(rows: list[Row], shares: Iterable[str], differences: Iterable[str] = ()) -> tuple[Row, Row]:
    """The means and the intervals of some columns. A share lies from 0 to 1, and a difference from -1 to 1."""
    bounds = dict.fromkeys(shares, (0, 1)) | dict.fromkeys(differences, (-1, 1))
    tree = _tree(rows)
    found = {name: estimate(_weighed(tree, name), ends) for name, ends in bounds.items()}
    return {name: mean for name, (mean, _) in found.items()}, {name: span for name, (_, span) in found.items()}


def plain_mean(values: list[float | None]) -> float | None:
    """Null if there is no value, or if one is unknown."""
    known = [value for value in values if value is not None]
    return tidy(fmean(known)) if known and len(known) == len(values) else None


def tidy(number: float) -> float:
    """Without the last bits of floating-point error, or a minus on zero."""
    return round(number, 12) + 0.0
