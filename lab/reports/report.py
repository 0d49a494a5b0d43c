"""Puts a run's report together."""

from collections.abc import Mapping

from lab.analysis import baselines, diagnosis, gains, incidents, told, variance
from lab.analysis.causal import probed
from lab.analysis.cost import cost
from lab.analysis.effects import Activity, across_models, effects
from lab.analysis.harm import harm
from lab.analysis.judges import judges
from lab.analysis.pairs import Pair, counted, planned
from lab.analysis.savings import savings
from lab.analysis.selection import Selection
from lab.analysis.spending import bills, usage_of
from lab.analysis.statistics.strata import group_by
from lab.analysis.token_sources import token_sources
from lab.reports.conclusion import conclude
from lab.reports.schema import ConditionReport, Report
from lab.runfile.queries import episodes, scores, usage
from lab.runfile.reading import RunFile
from lab.suites.figures import figures


def report(run: RunFile, detect: float | None = None) -> Report:
    """With `detect`, it also says what it would take to detect a difference of that size."""
    study, status, steps, paid = run.study, run.status(), planned(run), bills(run)
    pairs, left_out, seeds = counted(run, paid)
    diagnosis.fill_in_format_1(run, pairs)
    told.attach(run, pairs)
    scored, excluded = group_by(pairs, lambda one: one.condition), group_by(left_out, lambda one: one.condition)
    probes, conditions = group_by(probed(run), lambda one: one.condition), []
    for index in range(len(study.conditions)):
        was_told = any(pair.told for pair in scored[index])
        selection = Selection(steps, scored[index], excluded[index], probes[index], bool(probes[index]), was_told)
        conditions.append(_condition(run, index, selection, scored))
    changes = effects(study.conditions, steps, pairs, paid)
    found = Report(
        run=str(run.path),
        status=status.status,
        reason=status.reason,
        seeds=study.seeds,
        seeds_compared=seeds,
        subsets={suite.name: suite.subset for suite in study.suites if suite.subset},
        notes=[note for suite in study.suites for note in suite.notes],
        unbuilt=study.unbuilt,
        scorings=scores.scorings(run),
        conditions=conditions,
        effects=changes,
        across_models=across_models(changes),
        judges=judges(run),
        reuse=savings(run),
    )
    if detect is not None:
        evals, usages = [pair for pair in pairs if pair.role == "eval"], [one.usage for one in conditions]
        found.detect = variance.detect(run, evals, steps, usages, found.judges, detect)
    return found


def _condition(run: RunFile, index: int, selection: Selection, every: Mapping[int, list[Pair]]) -> ConditionReport:
    """`every` has the pairs of all the run's conditions."""
    study, condition, pairs = run.study, run.study.conditions[index], selection.pairs
    evals, own = [pair for pair in pairs if pair.role == "eval"], figures(run, index, every)
    overall = gains.row(selection)
    found = ConditionReport(
        framework=condition.framework,
        framework_version=condition.framework_version,
        model=condition.model.label,
        model_name=condition.model.name,
        base_url=condition.model.url if condition.model.own_server else None,
        interventions=condition.intervention_labels,
        sandbox=study.sandbox,
        settle=study.settle,
        notes=[*condition.framework_notes, *filter(None, [condition.model.note])],
        unsupported=condition.unsupported,
        overall=overall,
        capabilities=gains.by_capability(selection),
        families=gains.by_family(selection),
        curves=gains.curves(selection),
        ceiling=gains.at_ceiling(overall),
        floor=gains.at_floor(overall),
        cost=cost(evals),
        token_sources=token_sources(run, evals),
        variance=variance.variance(evals),
        harm=harm(selection),
        memories=diagnosis.memories(pairs),
        suites=own.values,
        suite_displays=own.displays or None,
        diagnosis=diagnosis.diagnosis(evals),
        state=diagnosis.state(pairs),
        exclusions=incidents.excluded(selection.left_out),
        limits_passed=[incidents.LimitExceeded(**row) for row in episodes.limits_exceeded(run, index)],
        cut_off=[incidents.CutOff(**row) for row in episodes.cut_off(run, index)],
        unclear=incidents.unclear(pairs),
        preload_refused=[incidents.RefusedRecord(**row) for row in episodes.refused_preloads(run, index)],
        activity={
            one.label: Activity(**usage.of_intervention(run, index, one.name)) for one in condition.interventions
        },
        usage=usage_of(run, index),
        probe_usage=usage_of(run, index, probes=True) if selection.has_probes or selection.was_told else None,
        baselines=baselines.in_run(study.conditions, every, index),
    )
    found.conclusion = conclude(found, study.seeds)
    return found
