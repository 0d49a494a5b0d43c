"""How the cost of being right differs between two conditions, on the evals that both have."""

import math
from statistics import median
from typing import NamedTuple

from lab.analysis.cost import Amount, learning_tokens, score_within
from lab.analysis.pairs import Pair
from lab.analysis.result import Result
from lab.analysis.statistics import ratios
from lab.analysis.statistics.differences import Difference, Matched, Measured, of_scores
from lab.analysis.statistics.ratios import Quotient, Ratio
from lab.analysis.statistics.strata import Sample


class CostComparison(Result):
    """All of the on arm. A ratio is null if a cost is unknown, or if a condition solved or spent nothing."""

    tokens_per_solved: Ratio | None
    usd_per_solved: Ratio | None
    learning_tokens_per_solved: Ratio | None
    budget: int | None
    """In tokens. Unless one was given, the median of both conditions' evals, rounded up to two digits."""
    within_budget: Measured | None
    """The score when an eval counts only if it took at most that many."""


class CostDifferences(NamedTuple):
    tokens_per_solved: Difference | None
    """The first three are logarithms of ratios."""
    usd_per_solved: Difference | None
    learning_tokens_per_solved: Difference | None
    within_budget: Difference | None
    budget: int | None

    @property
    def measures(self) -> list[Difference | None]:
        return [self.tokens_per_solved, self.usd_per_solved, self.learning_tokens_per_solved, self.within_budget]

    def judged(self, alpha: float) -> CostComparison:
        tokens, usd, learning = (ratios.judged(one, alpha) if one else None for one in self.measures[:3])
        return CostComparison(
            tokens_per_solved=tokens,
            usd_per_solved=usd,
            learning_tokens_per_solved=learning,
            budget=self.budget,
            within_budget=self.within_budget.judged(alpha) if self.within_budget else None,
        )


def cost_differences(evals: list[Matched[Pair]], budget: int | None = None) -> CostDifferences:
    before, after = Sample(one.before for one in evals), Sample(one.after for one in evals)
    scores, pairs = (
        [s.strata(lambda pair: pair.on) for s in (before, after)],
        [p for e in evals for p in (e.before, e.after)],
    )
    shared = any(pair.spent_on.reused_calls for pair in pairs)

    def per_solved(amount: Amount) -> Difference | None:
        if any(amount(pair) is None for pair in pairs):
            return None
        return ratios.log_ratio(
            Quotient(before.strata(amount), scores[0]), Quotient(after.strata(amount), scores[1]), shared
        )

    counts, within = [pair.spent_on.tokens for pair in pairs], None
    if counts and None not in counts:
        budget = limit = budget or _rounded_up(median(count or 0 for count in counts))
        within = of_scores(evals, lambda pair: score_within(pair.on, pair.spent_on.tokens, limit))
    tokens, usd = per_solved(lambda pair: pair.spent_on.tokens), per_solved(lambda pair: pair.spent_on.usd)
    return CostDifferences(tokens, usd, per_solved(learning_tokens), within, budget)


def _rounded_up(tokens: float) -> int:
    unit: int = 10 ** max(0, len(str(int(tokens))) - 2)
    return math.ceil(tokens / unit) * unit
