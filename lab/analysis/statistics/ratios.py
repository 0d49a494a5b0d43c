"""A mean cost divided by a mean score, with an interval on the logarithmic scale. `docs/cost.md` gives the formula."""

import math
from collections.abc import Callable
from typing import NamedTuple

from lab.analysis.result import Result
from lab.analysis.statistics import intervals
from lab.analysis.statistics.differences import Difference, Verdict, verdict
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
        # The score's own floor, as a share of the score.
        ends = intervals.interval(self.logarithm(), (-math.inf, math.inf), 2 / self.score**2)
        return Estimate(tidy(self.cost / self.score), unlogged(ends))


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


def log_ratio(before: Quotient, after: Quotient) -> Difference | None:
    """Paired by cluster. Null unless both spent something and solved something."""
    if not (before.cost and before.score and after.cost and after.score):
        return None
    changes = _combined(before.logarithm(), after.logarithm(), lambda old, new: new - old)
    floor = BETWEEN / min(before.score, after.score) ** 2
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
