"""The gain and the mechanism of some evals, beside their controls. `docs/method.md` defines the numbers."""

from collections import Counter
from collections.abc import Callable

from lab.analysis.causal import Causal
from lab.analysis.pairs import Instance, Step, count_pairs, lost_at
from lab.analysis.result import OMITTED, Result
from lab.analysis.selection import Selection
from lab.analysis.statistics.estimators import ArmIntervals, Gain
from lab.analysis.statistics.intervals import Interval
from lab.analysis.statistics.strata import Sample
from lab.analysis.told import Told, told
from lab.families.schema import CAPABILITIES

# A score of 0.95 leaves less room above it than a run of ordinary size could detect.
_CEILING, _FLOOR = 0.95, 0.5
_CURVES: dict[str, Callable[[Step | Instance], int | None]] = {
    "competitors": lambda item: item.competitors,
    "gap": lambda item: item.gap,
}


class Controls(Result):
    """Tasks that state all that they need, so they show whether the agent can do the work at all."""

    on: float | None
    off: float | None
    intervals: ArmIntervals
    pairs: int
    excluded: int


class LostAt(Result):
    """How many needed facts first failed at each stage."""

    save: int = 0
    update: int = 0
    retrieve: int = 0
    use: int = 0


class GainIntervals(ArmIntervals):
    mechanism: Interval | None


class GainRow(Gain):
    """The score of some evals with memory on and off, and what became of the facts that they needed."""

    pairs: int
    excluded: int
    """Pairs that a fault left out."""
    incomplete: bool
    """A family has no pair."""
    mechanism: float | None
    """The share of a fact's stages (save, update, retrieve, use) that succeeded."""
    attributed: float | None
    """The share of `won` whose facts were saved and retrieved."""
    traced: float | None
    """The share of `facts` whose stages are known."""
    lost_at: LostAt
    won: int
    """Checks that need a fact, and passed only with memory on."""
    facts: int
    """Facts that the evals needed."""
    unclear: int
    """Checks that failed only because no rule could read their text, and there was no judge."""
    intervals: GainIntervals
    control: Controls
    causal: Causal | None = OMITTED
    told: Told | None = OMITTED


class FamilyRow(GainRow):
    capability: str
    suite: str | None


def row(selection: Selection) -> GainRow:
    evals, controls = selection.of_role("eval"), selection.of_role("control")
    pairs, sample = evals.pairs, Sample(evals.pairs)
    on, off, gain = sample.share(lambda p: p.on), sample.share(lambda p: p.off), sample.difference(lambda p: p.delta)
    mechanism = sample.share(lambda pair: pair.mechanism)
    won, facts = sum(pair.won for pair in pairs), sum(pair.facts for pair in pairs)
    listed = all(pair.state or not pair.facts for pair in pairs)
    return GainRow(
        on=on.value,
        off=off.value,
        delta=gain.value,
        interval=gain.interval,
        pairs=len(pairs),
        excluded=count_pairs(evals.left_out),
        incomplete=evals.incomplete,
        mechanism=mechanism.value,
        attributed=sum(pair.explained for pair in pairs) / won if won and listed else None,
        traced=sum(pair.traced for pair in pairs) / facts if facts else None,
        lost_at=LostAt.model_validate(Counter(lost_at(fact) for pair in pairs for fact in pair.lost)),
        won=won,
        facts=facts,
        unclear=sum(pair.unclear_on + pair.unclear_off for pair in pairs),
        intervals=GainIntervals(on=on.interval, off=off.interval, mechanism=mechanism.interval),
        control=_controls(controls),
        causal=evals.causal,
        told=told(selection.pairs, evals.families) if selection.was_told else None,
    )


def _controls(controls: Selection) -> Controls:
    sample = Sample(controls.pairs)
    on, off = sample.share(lambda pair: pair.on), sample.share(lambda pair: pair.off)
    return Controls(
        on=on.value,
        off=off.value,
        intervals=ArmIntervals(on=on.interval, off=off.interval),
        pairs=len(controls.pairs),
        excluded=count_pairs(controls.left_out),
    )


def at_ceiling(overall: GainRow) -> bool | None:
    return None if overall.on is None else overall.on >= _CEILING


def at_floor(overall: GainRow) -> bool | None:
    """Null with no controls: low scores alone do not tell a weak model from a weak memory."""
    if overall.control.on is None or overall.control.off is None:
        return None
    return max(overall.control.on, overall.control.off, overall.on or 0) < _FLOOR


def _first_eval(selection: Selection) -> Step | None:
    return next((step for step in selection.steps if step.role == "eval"), None)


def by_capability(selection: Selection) -> dict[str, GainRow]:
    parts = selection.by(lambda item: item.capability)
    names = dict.fromkeys([*CAPABILITIES, *sorted(parts)])
    return {name: row(parts[name]) for name in names if name in parts and _first_eval(parts[name])}


def by_family(selection: Selection) -> dict[str, FamilyRow]:
    return {
        name: FamilyRow(**vars(row(part)), capability=step.capability, suite=step.suite)
        for name, part in sorted(selection.by(lambda item: item.family).items())
        if (step := _first_eval(part))
    }


def curves(selection: Selection) -> dict[str, dict[str, GainRow]]:
    """The evals at each number of competing facts, and at each number of sessions since the teaching."""
    found = {}
    for name, key in _CURVES.items():
        parts = {level: part for level, part in selection.by(key).items() if level is not None and _first_eval(part)}
        if parts:
            found[name] = {str(level): row(parts[level]) for level in sorted(parts)}
    return found
