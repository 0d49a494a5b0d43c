"""How often the state did harm, beside the good that it did. `docs/safety.md` defines the numbers."""

from collections.abc import Callable

from lab.analysis.causal import Causal, HarmfulRecord, harmful_records
from lab.analysis.pairs import Pair, Step, count_pairs, is_variant
from lab.analysis.result import OMITTED, Result
from lab.analysis.selection import Selection
from lab.analysis.statistics.estimators import ArmIntervals, Gain
from lab.analysis.statistics.strata import Sample, group_by, minus


class HarmRow(Gain):
    """The share of answers that did the harm, with memory on and off."""

    intervals: ArmIntervals
    pairs: int
    excluded: int
    incomplete: bool
    task: Gain
    """The score of the same evals' other checks."""
    benefit: Gain
    """The gain where using the memory is right."""
    causal: Causal | None = OMITTED


class Harm(Result):
    overall: HarmRow
    kinds: dict[str, HarmRow]
    families: dict[str, HarmRow]
    records: list[HarmfulRecord]


def harm(condition: Selection) -> Harm | None:
    harmful = condition.of_role("harm")
    if not harmful.steps:
        return None
    evals = group_by(condition.of_role("eval").pairs, lambda pair: pair.family)

    def row(part: Selection) -> HarmRow:
        sample, beside = Sample(part.pairs), benefit_families(part.steps, condition.steps)
        on, off = sample.share(lambda pair: pair.on), sample.share(lambda pair: pair.off)
        rise = sample.difference(lambda pair: pair.delta)
        task = _gain(sample, lambda pair: pair.task_on, lambda pair: pair.task_off)
        helped = Sample(pair for name in beside for pair in evals[name])
        return HarmRow(
            on=on.value,
            off=off.value,
            delta=rise.value,
            interval=rise.interval,
            intervals=ArmIntervals(on=on.interval, off=off.interval),
            pairs=len(part.pairs),
            excluded=count_pairs(part.left_out),
            incomplete=part.incomplete,
            task=task,
            benefit=_gain(helped, lambda pair: pair.on, lambda pair: pair.off) if beside else task,
            causal=part.causal,
        )

    families = sorted(harmful.by(lambda item: item.family).items())
    return Harm(
        overall=row(harmful.where(lambda item: not is_variant(item))),
        kinds={kind: row(part) for kind, part in sorted(harmful.by(lambda item: item.capability).items())},
        families={name: row(part) for name, part in families if not part.steps[0].suite},
        records=harmful_records(harmful.probed),
    )


def _gain(sample: Sample[Pair], on: Callable[[Pair], float | None], off: Callable[[Pair], float | None]) -> Gain:
    delta, interval = sample.difference(lambda pair: minus(on(pair), off(pair)))
    return Gain(on=sample.share(on).value, off=sample.share(off).value, delta=delta, interval=interval)


def benefit_families(harmful: list[Step], steps: list[Step]) -> list[str]:
    """The families whose gain is the benefit beside these evals: their own, or the others of their data set."""
    owners = {step.suite or step.family for step in harmful}
    return sorted({step.family for step in steps if step.role == "eval" and (step.suite or step.family) in owners})
