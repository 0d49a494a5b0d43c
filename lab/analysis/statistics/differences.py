"""The differences between two conditions, on the rows that both have, with intervals corrected for their number."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from lab.analysis.statistics import intervals
from lab.analysis.statistics.intervals import ALPHA, BETWEEN, Stratum
from lab.analysis.statistics.strata import Row, grouped, strata, tidy

Both = list[tuple[Row, Row]]
"""The same pair, or the same episode, before and after."""

ALIKE = "not distinguishable"
_LOWER_IS_BETTER = {"harm", "tokens", "cost"}


class Difference(NamedTuple):
    """After minus before."""

    before: float
    strata: list[Stratum]
    most: float
    floor: float = BETWEEN

    def interval(self, alpha: float) -> list[float] | None:
        found = intervals.interval(self.strata, (-self.most, self.most), self.floor, alpha)
        return list(map(tidy, found)) if found else None


def matched(before: list[Row], after: list[Row]) -> Both:
    earlier = {(row["family"], row["seed"], row["episode"], row.get("arm")): row for row in before}
    found = ((earlier.get((row["family"], row["seed"], row["episode"], row.get("arm"))), row) for row in after)
    return [(old, new) for old, new in found if old]


def of_scores(both: Both, column: str, most: float = 1) -> Difference | None:
    """Weighed like the gain. A pair counts only where the value is known on both sides."""
    rows = [
        {"capability": a["capability"], "family": a["family"], "seed": a["seed"], "was": was, "change": now - was}
        for a, b in both
        if (was := a.get(column)) is not None and (now := b.get(column)) is not None
    ]
    return Difference(intervals.mean(strata(rows, "was")), strata(rows, "change"), most) if rows else None


def of_spending(both: Both, column: str) -> Difference | None:
    """For an episode. A bill does not weigh capabilities alike, so a family weighs as many episodes as it has."""
    if not both or any(row[column] is None for rows in both for row in rows):
        return None
    rows = [{"family": a["family"], "seed": a["seed"], "was": a[column], "now": b[column]} for a, b in both]
    families = [(len(some) / len(rows), grouped(some, "seed").values()) for some in grouped(rows, "family").values()]
    was, now = (
        [(weight, [fmean([row[side] for row in cluster]) for cluster in seeds]) for weight, seeds in families]
        for side in ("was", "now")
    )
    changes: list[Stratum] = [
        (weight, [b - a for a, b in zip(old, new, strict=True)])
        for (weight, old), (_, new) in zip(was, now, strict=True)
    ]
    # Spending has no range, so the floor is in units of the dearer side's mean.
    unit = max(intervals.mean(was), intervals.mean(now))
    return Difference(intervals.mean(was), changes, math.inf, BETWEEN * unit**2)


def measure(evals: Both, harms: Both, spent: Both) -> dict[str, Difference | None]:
    return {
        "on": of_scores(evals, "on"),
        "gain": of_scores(evals, "delta", 2),
        "mechanism": of_scores(evals, "mechanism"),
        "harm": of_scores(harms, "on"),
        "task": of_scores(harms, "task_on"),
        "tokens": of_spending(spent, "tokens"),
        "cost": of_spending(spent, "cost"),
    }


def judge(measured: Sequence[dict[str, Difference | None]]) -> tuple[list[Row], int]:
    """Each comparison's rows, and the number of intervals that Bonferroni's correction shares the 5% among."""
    tests = sum(intervals.has_spread(found.strata) for one in measured for found in one.values() if found)
    alpha = ALPHA / max(1, tests)
    return [{name: found and _row(name, found, alpha) for name, found in one.items()} for one in measured], tests


def _row(name: str, found: Difference, alpha: float) -> Row:
    change, interval = intervals.mean(found.strata), found.interval(alpha)
    verdict = ALIKE
    if interval and not interval[0] <= 0 <= interval[1]:
        verdict = "better" if (change < 0) == (name in _LOWER_IS_BETTER) else "worse"
    return {
        "before": tidy(found.before),
        "after": tidy(found.before + change),
        "difference": tidy(change),
        "interval": interval,
        "uncorrected": found.interval(ALPHA),
        "verdict": verdict,
    }
