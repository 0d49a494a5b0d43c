"""Builds what `lab compare --json` prints. `docs/comparing.md` defines every number."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from lab.analysis import baselines, counterparts, diagnosis
from lab.analysis.baselines import Baselines
from lab.analysis.cost_differences import CostComparison
from lab.analysis.counterparts import Families, RunCondition
from lab.analysis.diagnosis import Loss
from lab.analysis.gate import Gate, GateOptions, gate
from lab.analysis.overlap import ExcludedPairs, Overlap
from lab.analysis.pairs import Pair
from lab.analysis.result import OMITTED, Result
from lab.analysis.standings import Standings, standings
from lab.analysis.statistics.differences import ALIKE, Matched, Measured, Verdict, count_tests
from lab.analysis.statistics.intervals import ALPHA
from lab.analysis.statistics.ratios import Ratio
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
    "within_budget": "score within the budget",
    "tokens_per_solved": "tokens per solved task",
    "usd_per_solved": "dollars per solved task",
    "learning_tokens_per_solved": "learning tokens per solved task",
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


class Ranking(Result):
    """The comparison's verdict or, where that is a tie, the verdict on the cost per solved task."""

    verdict: Verdict
    verdict_on: str


class Comparison(Result):
    before: str
    after: str
    verdict: Verdict
    verdict_on: str
    ranking: Ranking
    differences: dict[str, Measured | None]
    cost: CostComparison | None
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
    cost_corrected_for: int
    """The intervals under `cost` are corrected for their own number."""
    cost_level: float
    comparisons: list[Comparison]
    notes: list[str]
    gate: Gate | None
    standings: Standings | None = Field(None, exclude=True)
    """For the one table over more than two conditions."""


def compare(
    runs: Sequence[RunFile], changed: bool = False, gated: GateOptions | None = None, budget: int | None = None
) -> Comparisons:
    """With `gated`, the two runs are also put through the gate."""
    return compare_conditions(counterparts.read(runs), changed, gated, budget)


def compare_conditions(
    read: list[list[RunCondition]], changed: bool = False, gated: GateOptions | None = None, budget: int | None = None
) -> Comparisons:
    """`read` has the conditions to take of each run."""
    runs = [run[0].run for run in read if run]
    conditions = [one for run in read for one in run]
    every = [Overlap(before, after, budget) for before, after in counterparts.contrasts(read, gated is not None)]
    if not (overlaps := [one for one in every if one.steps]):
        edited = any(one.families.edited for one in every)
        raise BadInput(
            "These runs share no family with an eval: the names differ, or the files were edited between the runs. "
            f"Run both with the same --scenarios.{counterparts.RESCORE_ADVICE * edited}"
        )
    notes = [f"{one.before.name} and {one.after.name} share no family with an eval." for one in every if not one.steps]
    alone = [which for which in conditions if not any(which in (one.before, one.after) for one in every)]
    notes += [f"{one.name} has no counterpart in another run, and is not compared." for one in alone]
    notes += [f"{name} could not be built, and is not in {run.path}." for run in runs for name in run.study.unbuilt]
    tests = count_tests(found for one in overlaps for found in one.measured.values())
    cost_tests = count_tests(found for one in overlaps for found in one.cost.measures)
    alpha, cost_alpha = ALPHA / max(1, tests), ALPHA / max(1, cost_tests)
    about = {one.name: _about(one, baselines.in_comparison(one, conditions, alpha)) for one in conditions}
    notes += [one.baselines.conclusion for one in about.values() if one.baselines]
    compared = [which for which in conditions if any(which in (one.before, one.after) for one in overlaps)]
    return Comparisons(
        conditions=about,
        corrected_for=tests,
        level=tidy(1 - alpha),
        cost_corrected_for=cost_tests,
        cost_level=tidy(1 - cost_alpha),
        comparisons=[_comparison(one, alpha, cost_alpha, changed) for one in overlaps],
        notes=notes,
        gate=None if gated is None else gate(overlaps, gated, [one for one in alone if one in read[0]]),
        standings=standings(compared) if len(compared) > 2 else None,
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


def _comparison(overlap: Overlap, alpha: float, cost_alpha: float, changed: bool) -> Comparison:
    rows = {
        name: one.judged(alpha, name in _LOWER_IS_BETTER) if one else None for name, one in overlap.measured.items()
    }
    # A gain also grows when the off arm is made worse, so the on arm leads.
    lead = "on" if overlap.has_evals else "harm"
    verdict = row.verdict if (row := rows[lead]) else ALIKE
    cost = overlap.cost.judged(cost_alpha) if overlap.evals else None
    ranking = (verdict == ALIKE and cost and _by_cost(cost)) or Ranking(verdict=verdict, verdict_on=lead)
    return Comparison(
        before=overlap.before.name,
        after=overlap.after.name,
        verdict=verdict,
        verdict_on=lead,
        ranking=ranking,
        differences=rows,
        cost=cost,
        seeds=overlap.seeds,
        pairs=overlap.pairs,
        excluded=overlap.excluded,
        not_run=overlap.not_run,
        incomplete=overlap.incomplete,
        families=overlap.families,
        notes=list(counterparts.notes(overlap.before, overlap.after)),
        conclusion=f"{_conclude(overlap, rows, cost, ranking, lead)} {overlap.basis}",
        changed=_changed(overlap) if changed else None,
    )


def cost_rows(cost: CostComparison) -> dict[str, Measured | Ratio | None]:
    """By the measure's name in words."""
    return {
        f"score within {cost.budget:,} tokens" if cost.budget else "score within a budget": cost.within_budget,
        NAMES["tokens_per_solved"]: cost.tokens_per_solved,
        NAMES["usd_per_solved"]: cost.usd_per_solved,
        NAMES["learning_tokens_per_solved"]: cost.learning_tokens_per_solved,
    }


def _by_cost(cost: CostComparison) -> Ranking | None:
    """Null where neither tokens nor dollars decide, or where they disagree, as they can between two models."""
    ratios = {"tokens_per_solved": cost.tokens_per_solved, "usd_per_solved": cost.usd_per_solved}
    found = [
        Ranking(verdict=one.verdict, verdict_on=name) for name, one in ratios.items() if one and one.verdict != ALIKE
    ]
    return found[0] if len({one.verdict for one in found}) == 1 else None


def _conclude(
    overlap: Overlap, rows: dict[str, Measured | None], cost: CostComparison | None, ranking: Ranking, lead: str
) -> str:
    before, after = overlap.before.name, overlap.after.name
    if (main := rows[lead]) is None:
        told = f"No eval has a score under both {before} and {after}, so nothing can be concluded."
    else:
        word = "from" if main.verdict == ALIKE else "than"
        why = "one seed gives no interval" if overlap.seeds == 1 else "a family has only one seed scored under both"
        told = f"{after} is {main.verdict} {word} {before} in {NAMES[lead]}{f', because {why}' * (not main.interval)}."
    others: dict[str, Measured | Ratio | None] = {NAMES[name]: row for name, row in rows.items() if name != lead}
    if cost:
        others |= cost_rows(cost)
    if ranking.verdict_on != lead and isinstance(deciding := others.pop(NAMES[ranking.verdict_on]), Ratio):
        place, size = "above" if ranking.verdict == "better" else "below", f"{deciding.ratio:.2f} times the"
        told += f" On cost it ranks {place} {before}, with {size} {NAMES[ranking.verdict_on]}."
    for verdict in ("better", "worse"):
        if names := [name for name, row in others.items() if row and row.verdict == verdict]:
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
