"""Builds what `lab compare --json` prints. `docs/comparing.md` defines every number."""

from collections.abc import Sequence
from typing import Literal

from lab.analysis import baselines, counterparts, diagnosis
from lab.analysis.baselines import Baselines
from lab.analysis.counterparts import Families, RunCondition
from lab.analysis.diagnosis import Loss
from lab.analysis.gate import Gate, gate
from lab.analysis.overlap import ExcludedPairs, Overlap
from lab.analysis.pairs import Pair
from lab.analysis.result import OMITTED, Result
from lab.analysis.statistics.differences import ALIKE, Matched, Measured, Verdict, count_tests
from lab.analysis.statistics.intervals import ALPHA
from lab.analysis.statistics.strata import tidy
from lab.core.errors import BadInput
from lab.runfile.reading import RunFile

NAMES = {
    "on": "score with memory",
    "gain": "gain",
    "mechanism": "mechanism",
    "harm": "harm with memory",
    "task": "task score where harm is checked",
    "tokens": "tokens per episode",
    "cost": "cost per episode",
}
_LOWER_IS_BETTER = {"harm", "tokens", "cost"}


class ComparedCondition(Result):
    run: str
    condition: int
    framework: str
    framework_version: str
    model: str
    base_url: str | None
    interventions: list[str]
    baselines: Baselines | None = OMITTED


class EvalResult(Result):
    id: int
    on: int | float
    """The score, or for harm 1 or 0."""
    lost: list[Loss]


class ChangedEval(Result):
    family: str
    seed: int
    episode: str
    harm: str | None
    direction: Literal["better", "worse"]
    before: EvalResult
    after: EvalResult


class Comparison(Result):
    before: str
    after: str
    verdict: Verdict
    verdict_on: str
    differences: dict[str, Measured | None]
    seeds: int
    pairs: int
    excluded: ExcludedPairs
    not_run: int
    incomplete: bool
    families: Families
    notes: list[str]
    conclusion: str
    changed: list[ChangedEval] | None = OMITTED


class Comparisons(Result):
    format: Literal[1] = 1
    conditions: dict[str, ComparedCondition]
    corrected_for: int
    level: float
    comparisons: list[Comparison]
    notes: list[str]
    gate: Gate | None


def compare(runs: Sequence[RunFile], changed: bool = False, margin: float | None = None) -> Comparisons:
    """With a margin, the two runs are also put through the gate."""
    read = counterparts.read(runs)
    conditions = [one for run in read for one in run]
    every = [Overlap(*two) for two in counterparts.contrasts(read, margin is not None)]
    if not (overlaps := [one for one in every if one.steps]):
        raise BadInput(
            "These runs share no family with an eval: the names differ, or the files were edited between the runs. "
            "Run both with the same --scenarios."
        )
    notes = [f"{one.before.name} and {one.after.name} share no family with an eval." for one in every if not one.steps]
    alone = [which for which in conditions if not any(which in (one.before, one.after) for one in every)]
    notes += [f"{one.name} has no counterpart in another run, and is not compared." for one in alone]
    notes += [f"{name} could not be built, and is not in {run.path}." for run in runs for name in run.study.unbuilt]
    tests = count_tests(found for one in overlaps for found in one.measured.values())
    alpha = ALPHA / max(1, tests)
    about = {one.name: _about(one, baselines.in_comparison(one, conditions, alpha)) for one in conditions}
    notes += [one.baselines.conclusion for one in about.values() if one.baselines]
    return Comparisons(
        conditions=about,
        corrected_for=tests,
        level=tidy(1 - alpha),
        comparisons=[_comparison(one, alpha, changed) for one in overlaps],
        notes=notes,
        gate=None if margin is None else gate(overlaps, margin, [one for one in alone if one in read[0]]),
    )


def _about(one: RunCondition, against: Baselines | None) -> ComparedCondition:
    condition = one.condition
    return ComparedCondition(
        run=str(one.run.path),
        condition=one.index,
        framework=condition.framework,
        framework_version=condition.framework_version,
        model=condition.model.label,
        base_url=condition.model.url if condition.model.own_server else None,
        interventions=condition.intervention_labels,
        baselines=against,
    )


def _comparison(overlap: Overlap, alpha: float, changed: bool) -> Comparison:
    rows = {
        name: one.judged(alpha, name in _LOWER_IS_BETTER) if one else None for name, one in overlap.measured.items()
    }
    # A gain also grows when the off arm is made worse, so the on arm leads.
    lead = "on" if overlap.has_evals else "harm"
    return Comparison(
        before=overlap.before.name,
        after=overlap.after.name,
        verdict=row.verdict if (row := rows[lead]) else ALIKE,
        verdict_on=lead,
        differences=rows,
        seeds=overlap.seeds,
        pairs=overlap.pairs,
        excluded=overlap.excluded,
        not_run=overlap.not_run,
        incomplete=overlap.incomplete,
        families=overlap.families,
        notes=list(counterparts.notes(overlap.before, overlap.after)),
        conclusion=f"{_conclude(overlap, rows, lead)} {overlap.basis}",
        changed=_changed(overlap) if changed else None,
    )


def _conclude(overlap: Overlap, rows: dict[str, Measured | None], lead: str) -> str:
    before, after = overlap.before.name, overlap.after.name
    if (main := rows[lead]) is None:
        told = f"No eval has a score under both {before} and {after}, so nothing can be concluded."
    else:
        word = "from" if main.verdict == ALIKE else "than"
        why = "one seed gives no interval" if overlap.seeds == 1 else "a family has only one seed scored under both"
        told = f"{after} is {main.verdict} {word} {before} in {NAMES[lead]}{f', because {why}' * (not main.interval)}."
    for verdict in ("better", "worse"):
        if names := [NAMES[name] for name, row in rows.items() if name != lead and row and row.verdict == verdict]:
            told += f" It is {verdict} in {', '.join(names)}."
    if (
        (gain := rows["gain"])
        and (on := rows["on"])
        and gain.verdict == "better"
        and on.difference < gain.difference / 2
    ):
        told += " The gain grew mostly because the score without memory fell."
    return told


def _changed(overlap: Overlap) -> list[ChangedEval]:
    """The largest loss first."""
    moved = [one for one in overlap.evals + overlap.harms if tidy(one.before.on - one.after.on)]
    diagnosis.fill_in_format_1(overlap.before.run, [one.before for one in moved])
    diagnosis.fill_in_format_1(overlap.after.run, [one.after for one in moved])

    def improvement(one: Matched[Pair]) -> float:
        return (one.after.on - one.before.on) * (-1 if one.before.harm else 1)

    def result(pair: Pair) -> EvalResult:
        return EvalResult(id=pair.id, on=pair.on, lost=diagnosis.losses(pair))

    return [
        ChangedEval(
            family=one.family,
            seed=one.seed,
            episode=one.before.episode,
            harm=one.before.harm,
            direction="better" if improvement(one) > 0 else "worse",
            before=result(one.before),
            after=result(one.after),
        )
        for one in sorted(moved, key=improvement)
    ]
