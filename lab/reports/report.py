"""Aggregates pairs into the report that `--json` prints. `docs/method.md` defines every number."""

from collections.abc import Collection
from typing import Any

from lab.analysis import baselines, diagnosis, told, variance
from lab.analysis.causal import causal, probed
from lab.analysis.effects import across_models, activity, effects
from lab.analysis.harm import harm
from lab.analysis.judges import judges
from lab.analysis.pairs import STAGES, Pair, compared, place, planned
from lab.analysis.statistics.strata import Row, estimates, grouped, tidy
from lab.reports.conclusion import conclude
from lab.runfile.queries import episodes, scores, usage
from lab.runfile.reading import RunFile
from lab.suites.figures import figures

Json = dict[str, Any]
CURVES = ("competitors", "gap")
_CAPABILITIES = ("memory", "procedure", "gathering", "update")


def report(run: RunFile, detect: float | None = None) -> Json:
    """With `detect`, it also says what it would take to detect a difference of that size."""
    study, status, steps = run.study, run.status(), planned(run)
    all_pairs, all_exclusions, seeds = compared(run)
    diagnosis.attach(run, all_pairs)
    told.attach(run, all_pairs)
    groups = [grouped(rows, "condition") for rows in (all_pairs, all_exclusions, probed(run))]
    conditions = []
    for index, condition in enumerate(study.conditions):
        scored, left_out, probes = (group[index] for group in groups)
        evals = [pair for pair in scored if pair["role"] == "eval"]
        own = figures(run, condition, [Pair.of(pair) for pair in scored] if study.suites else [])
        entry = {
            "framework": condition.framework,
            "framework_version": condition.framework_version,
            "model": condition.model.label,
            "model_name": condition.model.name,
            "base_url": condition.model.url if condition.model.own_server else None,
            "interventions": condition.intervention_labels,
            "sandbox": study.sandbox,
            "settle": study.settle,
            "notes": [*condition.framework_notes, *filter(None, [condition.model.note])],
            "unsupported": condition.unsupported,
            **_rows(scored, left_out, probes, [step for step in steps if step["role"] == "eval"]),
            "variance": variance.variance(evals),
            "harm": harm(scored, left_out, probes, steps),
            "memories": diagnosis.memories(scored),
            "suites": own.values,
            "diagnosis": diagnosis.diagnosis(evals),
            "state": diagnosis.state_cost(scored),
            "exclusions": _causes(left_out),
            "limits_passed": episodes.limits_exceeded(run, index),
            "cut_off": episodes.cut_off(run, index),
            "unclear": _unclear(scored),
            "preload_refused": episodes.refused_preloads(run, index),
            "activity": {chosen.label: activity(run, index, chosen.name) for chosen in condition.interventions},
            "usage": _usage(run, index, condition.model.priced),
        }
        if own.displays:
            entry["suite_displays"] = {name: display.as_json() for name, display in own.displays.items()}
        if probes or "told" in entry["overall"]:
            entry["probe_usage"] = _usage(run, index, condition.model.priced, probes=True)
        if standing := baselines.in_run(study.conditions, groups[0], index):
            entry["baselines"] = standing.as_json()
        conditions.append(entry | {"conclusion": conclude(entry, study.seeds)})
    found = effects(run, all_pairs)
    result = {
        "format": 1,
        "run": str(run.path),
        "status": status.status,
        "reason": status.reason,
        "seeds": study.seeds,
        "seeds_compared": seeds,
        "subsets": {suite.name: suite.subset for suite in study.suites if suite.subset},
        "notes": [note for suite in study.suites for note in suite.notes],
        "unbuilt": study.unbuilt,
        "scorings": scores.scorings(run),
        "conditions": conditions,
        "effects": found,
        "across_models": across_models(found),
        "judges": judges(run),
    }
    if detect is not None:
        result["detect"] = variance.detect(run, grouped(all_pairs, "role")["eval"], steps, result, detect)
    return result


def _rows(scored: list[Row], left_out: list[Row], probes: list[Row], steps: list[Row]) -> Json:
    was_told = any("told" in pair for pair in scored)

    def made(planned: list[Row], pairs: list[Row], lacking: list[Row], altered: list[Row]) -> Json:
        names, evals = {step["family"] for step in planned}, [probe for probe in altered if probe["role"] == "eval"]
        found = row(pairs, lacking, names) | ({"causal": causal(evals, names)} if probes else {})
        return found | ({"told": told.told(pairs, names).as_json()} if was_told else {})

    def by(column: str) -> dict[str, Json]:
        planned, pairs, lacking, altered = (grouped(rows, column) for rows in (steps, scored, left_out, probes))
        values = sorted(planned.keys() - {None}, key=_CAPABILITIES.index if column == "capability" else None)
        return {str(value): made(planned[value], pairs[value], lacking[value], altered[value]) for value in values}

    about = {step["family"]: {"capability": step["capability"], "suite": step["suite"]} for step in steps}
    return {
        "overall": made(steps, scored, left_out, probes),
        "capabilities": by("capability"),
        "families": {name: found | about[name] for name, found in by("family").items()},
        "curves": {curve: points for curve in CURVES if (points := by(curve))},
    }


def row(scored: list[Row], left_out: list[Row], families: Collection[str]) -> Json:
    evals, controls = ([pair for pair in scored if pair["role"] == role] for role in ("eval", "control"))
    means, ranges = estimates(evals, ["on", "off", "mechanism"], ["delta"])
    control_means, control_ranges = estimates(controls, ["on", "off"])
    excluded = {role: len(set(map(place, rows))) for role, rows in grouped(left_out, "role").items()}
    won, explained, facts, known = (
        sum(pair[name] for pair in evals) for name in ("won", "explained", "facts", "known")
    )
    return {
        **{name: means[name] for name in ("on", "off", "delta")},
        "interval": ranges.pop("delta"),
        "pairs": len(evals),
        "excluded": excluded.get("eval", 0),
        "incomplete": bool(set(families) - {pair["family"] for pair in evals}),
        "mechanism": means["mechanism"],
        "attributed": explained / won if won and all(p["holdings"] or not p["facts"] for p in evals) else None,
        "traced": known / facts if facts else None,
        "lost_at": {stage: sum(pair[stage] for pair in evals) for stage in STAGES},
        "won": won,
        "facts": facts,
        "unclear": sum(pair["unclear_on"] + pair["unclear_off"] for pair in evals),
        "intervals": ranges,
        "control": {
            **control_means,
            "intervals": control_ranges,
            "pairs": len(controls),
            "excluded": excluded.get("control", 0),
        },
    }


def _causes(left_out: list[Row]) -> list[Json]:
    groups = grouped(
        (row | {"by": (row["role"], row["arm"], row["ending"], row["in_learn"])} for row in left_out), "by"
    )
    return [
        dict(zip(("role", "arm", "cause", "in_learn"), by, strict=True))
        | {"pairs": len(rows), "example": rows[-1]["detail"]}
        for by, rows in sorted(groups.items())
    ]


def _unclear(scored: list[Row]) -> list[Json]:
    """The episodes with a check that failed only because no rule could read its text, and there was no judge."""
    return [
        {key: pair[key] for key in ("family", "seed", "episode")} | {"arm": arm, "checks": pair[f"unclear_{arm}"]}
        for pair in scored
        for arm in ("on", "off")
        if pair[f"unclear_{arm}"]
    ]


def _usage(run: RunFile, condition: int, priced: bool, probes: bool = False) -> Json:
    used = usage.of_condition(run, condition, probes)
    return {**used, "cost_usd": tidy(used["cost_usd"]) if priced and used["cost_usd"] is not None else None}
