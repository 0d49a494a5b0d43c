"""The score of each kind of eval, and score and cost against size."""

from typing import NamedTuple

from lab.analysis.cost import Cost
from lab.suites import Chart, Number, Rate, Report, Results, Table

from .kinds import KINDS


class _PerSolved(NamedTuple):
    tokens: Number
    dollars: Number
    learning_tokens: Number


def report(results: Results) -> Report:
    sizes = {size: _at(results, size) for size in sorted({int(family.labels["facts"]) for family in results.families})}
    scores, kinds = {size: part.score() for size, part in sizes.items()}, _kinds(results)
    costs = {size: part.cost() for size, part in sizes.items()}
    kinds_at = {size: _kinds(part) for size, part in sizes.items()}
    tables = [
        Table.of_rates("score by kind", kinds),
        Table.of_rates("score by facts", {f"{size:,}": rate for size, rate in scores.items()}),
        Table(
            title="cost by facts",
            columns=["tokens per solved", "dollars per solved", "learning tokens per solved"],
            rows=[[f"{size:,}", *_per_solved(cost)] for size, cost in costs.items()],
        ),
        *(Table.of_rates(f"kinds at {size:,} facts", kinds_at[size], detail=True) for size in sizes if len(sizes) > 1),
    ]
    lines = {
        "memory on": [(size, Number.of_arm(rate, "on")) for size, rate in scores.items()],
        "memory off": [(size, Number.of_arm(rate, "off")) for size, rate in scores.items()],
    }
    tokens = {"memory on": [(size, _per_solved(cost).tokens) for size, cost in costs.items()]}
    charts = [
        Chart(title="Score against size", x="facts", y="score", lines=lines, log_x=True),
        Chart(title="Cost against size", x="facts", y="tokens per solved task", lines=tokens, log_x=True),
    ]
    notes = ["Costs are with memory on, for each solved task. Learning is not part of the first two."]
    notes += ["Some pairs are missing, so the sizes may differ in their kinds of eval."] * bool(results.missing)
    by_size = {size: {"score": scores[size], "cost": costs[size], "kinds": kinds_at[size]} for size in sizes}
    return Report({"kinds": kinds, "sizes": by_size}, tables, charts, notes)


def _per_solved(cost: Cost | None) -> _PerSolved:
    if cost is None:
        return _PerSolved(*[Number(value=None)] * 3)
    on, learning = cost.on, cost.learning
    return _PerSolved(
        Number(value=on.tokens_per_solved, interval=on.intervals.tokens_per_solved, unit="count"),
        Number(value=on.usd_per_solved, interval=on.intervals.usd_per_solved, unit="dollars"),
        Number(value=learning.tokens_per_solved, interval=learning.intervals.tokens_per_solved, unit="count"),
    )


def _at(results: Results, size: int) -> Results:
    return results.where(lambda family, _: family.labels["facts"] == str(size))


def _kinds(results: Results) -> dict[str, Rate]:
    def score(kind: str) -> Rate:
        return results.where(lambda _, episode: episode.kind == kind).score()

    return {kind: score(kind) for kind in KINDS}
