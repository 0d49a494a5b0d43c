"""What being right cost, for any set of pairs. `docs/cost.md` defines the numbers."""

from bisect import bisect_left
from collections.abc import Callable, Sequence

from lab.analysis.pairs import Pair
from lab.analysis.result import Result
from lab.analysis.statistics.estimators import ArmIntervals
from lab.analysis.statistics.intervals import Estimate, Interval, Stratum
from lab.analysis.statistics.ratios import Quotient
from lab.analysis.statistics.strata import Sample, tidy

Amount = Callable[[Pair], float | None]
# The same for every run, so that curves can be set side by side. Each is about 1.6 times the last.
_BUDGETS = [step * 10**power for power in range(9) for step in (10, 15, 25, 40, 60)]


class SpendingIntervals(Result):
    tokens_per_solved: Interval | None
    usd_per_solved: Interval | None


class Spending(Result):
    """Means that are weighted as the score is. Tokens are input and output together."""

    tokens_per_eval: float | None
    usd_per_eval: float | None
    tokens_per_solved: float | None
    """Tokens per eval, divided by the score. Null if nothing was solved."""
    usd_per_solved: float | None
    intervals: SpendingIntervals


class BudgetPoint(Result):
    """The score when an eval counts only if it took at most this many tokens."""

    tokens: int
    on: float | None
    off: float | None
    intervals: ArmIntervals


class Cost(Result):
    """What the evals cost, set against their score."""

    on: Spending
    off: Spending
    learning: Spending
    """The learn episodes, shared among their family's evals and set against the on arm's score. Not part of `on`."""
    within_budget: list[BudgetPoint] | None
    """From a budget that no eval fits to one that all do. Null if an eval's tokens are unknown."""


def cost(pairs: Sequence[Pair]) -> Cost | None:
    """Of the evals among one condition's pairs, without those that look for harm. Null if there is none."""
    if not (evals := [pair for pair in pairs if pair.role == "eval"]):
        return None
    sample = Sample(evals)
    on, off = sample.strata(lambda pair: pair.on), sample.strata(lambda pair: pair.off)

    def per_solved(amount: Amount, scores: list[Stratum]) -> tuple[float | None, Estimate]:
        if any(amount(pair) is None for pair in evals):
            return None, Estimate(None, None)
        quotient = Quotient(sample.strata(amount), scores)
        return tidy(quotient.cost), quotient.estimate()

    def spending(tokens: Amount, usd: Amount, scores: list[Stratum]) -> Spending:
        (tokens_each, in_tokens), (usd_each, in_usd) = per_solved(tokens, scores), per_solved(usd, scores)
        return Spending(
            tokens_per_eval=tokens_each,
            usd_per_eval=usd_each,
            tokens_per_solved=in_tokens.value,
            usd_per_solved=in_usd.value,
            intervals=SpendingIntervals(tokens_per_solved=in_tokens.interval, usd_per_solved=in_usd.interval),
        )

    counts = [spent.tokens for pair in evals for spent in (pair.spent_on, pair.spent_off)]
    return Cost(
        on=spending(lambda pair: pair.spent_on.tokens, lambda pair: pair.spent_on.usd, on),
        off=spending(lambda pair: pair.spent_off.tokens, lambda pair: pair.spent_off.usd, off),
        learning=spending(learning_tokens, _learning_usd, on),
        within_budget=None if None in counts else [_point(sample, n) for n in _budgets([n or 0 for n in counts])],
    )


def learning_tokens(pair: Pair) -> float | None:
    return pair.learning.tokens and pair.learning.tokens / pair.family_evals


def _learning_usd(pair: Pair) -> float | None:
    return pair.learning.usd and pair.learning.usd / pair.family_evals


def score_within(score: float, tokens: float | None, budget: int) -> float | None:
    return None if tokens is None else score if tokens <= budget else 0


def _budgets(counts: list[float]) -> list[int]:
    return _BUDGETS[max(0, bisect_left(_BUDGETS, min(counts)) - 1) : bisect_left(_BUDGETS, max(counts)) + 1]


def _point(sample: Sample[Pair], budget: int) -> BudgetPoint:
    on = sample.share(lambda pair: score_within(pair.on, pair.spent_on.tokens, budget))
    off = sample.share(lambda pair: score_within(pair.off, pair.spent_off.tokens, budget))
    return BudgetPoint(
        tokens=budget, on=on.value, off=off.value, intervals=ArmIntervals(on=on.interval, off=off.interval)
    )
