"""The figures of several conditions on the pairs that all of them have, so that one table can hold them."""

from collections.abc import Sequence

from lab.analysis.cost import Spending, cost
from lab.analysis.counterparts import RunCondition
from lab.analysis.pairs import Pair, is_variant
from lab.analysis.result import Result
from lab.analysis.statistics.intervals import Estimate
from lab.analysis.statistics.strata import Sample


class Standing(Result):
    on: Estimate
    gain: Estimate
    harm: Estimate
    spending: Spending | None
    pairs: int
    """Its own, shared or not."""
    excluded: int


class Standings(Result):
    rows: dict[str, Standing]
    """By the condition's letter."""
    pairs: int
    """Those that every condition has."""


def standings(conditions: Sequence[RunCondition]) -> Standings | None:
    """Null if no pair is common to all."""
    own = {one: [p for p in one.pairs if p.role in {"eval", "harm"} and not is_variant(p)] for one in conditions}
    # A family whose file was edited sets other tasks under the same name.
    tasks = [{(one.hashes[pair.family], pair.task) for pair in pairs} for one, pairs in own.items()]
    if not (common := {task for _, task in set.intersection(*tasks)}):
        return None
    rows = {one.name: _row(one, len(pairs), [p for p in pairs if p.task in common]) for one, pairs in own.items()}
    return Standings(rows=rows, pairs=len(common))


def _row(condition: RunCondition, own: int, shared: list[Pair]) -> Standing:
    evals, harms = (Sample(pair for pair in shared if pair.role == role) for role in ("eval", "harm"))
    spent = cost(shared)
    left_out = {one.task for one in condition.left_out if one.role in {"eval", "harm"} and not is_variant(one)}
    return Standing(
        on=evals.share(lambda pair: pair.on),
        gain=evals.difference(lambda pair: pair.delta),
        harm=harms.share(lambda pair: pair.on),
        spending=spent.on if spent else None,
        pairs=own,
        excluded=len(left_out),
    )
