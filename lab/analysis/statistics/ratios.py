"""A mean cost divided by a mean score, and the ratio of two such. `docs/cost.md` gives the intervals."""

import math
from collections.abc import Callable
from typing import NamedTuple

from lab.analysis.result import Result
from lab.analysis.statistics import intervals
from lab.analysis.statistics.differences import RUNAWAY, Difference, Verdict, floor_when_shared, verdict
from lab.analysis.statistics.intervals import ALPHA, BETWEEN, Estimate, Interval, Stratum
from lab.analysis.statistics.strata import tidy

# Where the upper end would be over a million times the lower, too little was solved to give an interval.
_WIDEST = math.log(1e6)


class Quotient(NamedTuple):
    """The cost and the score of the same clusters."""

    costs: list[Stratum]
    scores: list[Stratum]

    @property
    def cost(self) -> float:
        return intervals.mean(self.costs)

    @property
    def score(self) -> float:
        return intervals.mean(self.scores)

    def logarithm(self) -> list[Stratum]:
        """Clusters whose mean is the quotient's logarithm, and which vary as it does: the delta method."""
        cost, score = self.cost, self.score
        centre = math.log(cost / score)
        return _combined(self.costs, self.scores, lambda spent, solved: centre + spent / cost - solved / score)

    def estimate(self) -> Estimate:
        """Null if nothing was solved."""
        if not self.score:
            return Estimate(None, None)
        if not self.cost:
            return Estimate(0, (0, 0) if intervals.has_spread(self.costs) else None)
        return Estimate(tidy(self.cost / self.score), self._interval())

    def _interval(self) -> Interval | None:
        """Fieller's: each cost / q for which the clusters' `score - q * cost / mean cost` could have a mean of 0."""
        cost, score = self.cost, self.score

        def residuals(q: float) -> list[Stratum]:
            return _combined(self.costs, self.scores, lambda spent, solved: solved - q * spent / cost)

        if not (around := intervals.interval(residuals(score), (-math.inf, math.inf))):
            return None
        t_squared = ((around[1] - around[0]) / 2) ** 2 / intervals.variance_of_mean(residuals(score))
        # The variance is quadratic in q, so three values give it, and (score - q)^2 = t^2 * variance has two roots.
        below, middle, above = (t_squared * intervals.variance_of_mean(residuals(q)) for q in (-1, 0, 1))
        a, b, c = 1 - (above + below) / 2 + middle, score + (above - below) / 4, score**2 - middle
        # The share of failures that so few clusters could have missed altogether: the interval's floor.
        unseen = math.sqrt(t_squared * intervals.variance_of_mean([(w, [0] * len(v)) for w, v in self.scores]))
        if c <= 0:
            return None  # the score could be 0, so the cost has no upper end
        far = b + math.sqrt(max(0, b * b - a * c))
        with_unseen = cost / score * (1 + RUNAWAY * unseen / (1 - unseen))
        return tidy(cost * max(0, a) / far), tidy(max(cost * far / c, with_unseen))


class Ratio(Result):
    """One cost per solved task under two conditions."""

    before: float
    after: float
    ratio: float
    """After divided by before."""
    interval: Interval | None
    """Of the ratio."""
    uncorrected: Interval | None
    verdict: Verdict


def log_ratio(before: Quotient, after: Quotient, shared: bool = False) -> Difference | None:
    """Paired by cluster. Null unless both spent something and solved something."""
    if not (before.cost and before.score and after.cost and after.score):
        return None
    changes = _combined(before.logarithm(), after.logarithm(), lambda old, new: new - old)
    floor = BETWEEN / min(before.score, after.score) ** 2
    floor += floor_when_shared(_combined(before.costs, after.costs, lambda old, new: new - old)) if shared else 0
    return Difference(math.log(before.cost / before.score), changes, math.inf, floor)


def judged(found: Difference, alpha: float) -> Ratio:
    """Of a `log_ratio`. Less is better."""
    return Ratio(
        before=_exp(found.before),
        after=_exp(found.before + found.change),
        ratio=_exp(found.change),
        interval=unlogged(found.interval(alpha)),
        uncorrected=unlogged(found.interval(ALPHA)),
        verdict=verdict(found.interval(alpha), lower_is_better=True),
    )


def unlogged(ends: Interval | None) -> Interval | None:
    return (_exp(ends[0]), _exp(ends[1])) if ends and ends[1] - ends[0] <= _WIDEST else None


def _exp(value: float) -> float:
    return float(f"{math.exp(value):.10g}")


def _combined(first: list[Stratum], second: list[Stratum], join: Callable[[float, float], float]) -> list[Stratum]:
    return [(weight, list(map(join, ours, theirs))) for (weight, ours), (_, theirs) in zip(first, second, strict=True)]
