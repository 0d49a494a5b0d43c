"""Builds what `lab compare --json` prints. `docs/comparing.md` defines every number."""

from collections.abc import Sequence
from typing import Any

from lab.analysis import baselines, comparands, diagnosis, gate
from lab.analysis.comparands import Side
from lab.analysis.pairs import is_trial
from lab.analysis.statistics import differences, intervals
from lab.analysis.statistics.differences import ALIKE, Both, matched
from lab.analysis.statistics.intervals import ALPHA
from lab.analysis.statistics.strata import Row, strata, tidy
from lab.analysis.variance import resume_command
from lab.core.errors import BadInput
from lab.runfile.reading import RunFile

Json = dict[str, Any]
NAMES = {
    "on": "on-arm score",
    "gain": "gain",
    "mechanism": "mechanism",
    "harm": "on-arm harm",
    "task": "task score beside harm",
    "tokens": "tokens an episode",
    "cost": "cost an episode",
}


class _Shared:
    """What two sides both ran."""

    def __init__(self, before: Side, after: Side) -> None:
        self.before, self.after = before, after
        self.families = comparands.families(before, after)
        self.seeds, names = min(before.seeds, after.seeds), set(self.families["shared"])
        scored = (step for step in before.steps if step["role"] in {"eval", "harm"} and not is_trial(step))
        self.steps = [step for step in scored if step["family"] in names]
        pairs = [both for both in matched(before.pairs, after.pairs) if both[0]["family"] in names]
        main = [both for both in pairs if not is_trial(both[0])]
        self.evals, self.harms = ([both for both in main if both[0]["role"] == role] for role in ("eval", "harm"))
        spent = [both for both in matched(before.spent, after.spent) if both[0]["family"] in names]
        self.measured = differences.measure(self.evals, self.harms, spent)

    def counts(self) -> Json:
        wanted = {(step["family"], seed, step["episode"]) for step in self.steps for seed in range(self.seeds)}
        have = {_place(pair) for pair, _ in self.evals + self.harms}
        ours, theirs = (set(map(_place, side.left_out)) & wanted - have for side in (self.before, self.after))
        return {
            "seeds": self.seeds,
            "pairs": len(have),
            "excluded": {"pairs": len(ours | theirs), "before": len(ours), "after": len(theirs)},
            "not_run": len(wanted - have - ours - theirs),
            "incomplete": bool({step["family"] for step in self.steps} - {family for family, _, _ in have}),
        }

    def gap(self, margin: float, alpha: float) -> str | None:
        """Why the evals that both sides scored could hide a loss as large as the margin, if they could."""
        have, steps = {_place(pair) for pair, _ in self.evals}, [s for s in self.steps if s["role"] == "eval"]
        if absent := sorted({step["family"] for step in steps} - {family for family, _, _ in have}):
            return f"{absent[0]}{f' and {len(absent) - 1} more have' if absent[1:] else ' has'} no pair on both sides"
        wanted = (step | {"seed": seed} for step in steps for seed in range(self.seeds))
        weight = tidy(intervals.mean(strata((row | {"lacks": _place(row) not in have} for row in wanted), "lacks")))
        interval = self.measured["on"] and self.measured["on"].interval(alpha)
        # As if each missing pair had lost its whole score.
        worst = (1 - weight) * (interval[0] if interval else 0) - weight
        hides = weight and worst <= -margin
        return f"the missing pairs weigh {weight:.2f} of the score, enough to hide one" if hides else None


def _place(row: Row) -> tuple[str, int, str]:
    return row["family"], row["seed"], row["episode"]


def compare(runs: Sequence[RunFile], changed: bool = False, margin: float | None = None) -> Json:
    """With a margin, the two runs are also put through the gate."""
    read = comparands.read(runs)
    everyone = [side for run in read for side in run]
    every = [_Shared(*two) for two in comparands.contrasts(read, margin is not None)]
    if not (shared := [one for one in every if one.steps]):
        raise BadInput(
            "These runs share no family with an eval: the names differ, or the files were edited between the runs. "
            "Run both with the same --scenarios."
        )
    notes = [f"{one.before.name} and {one.after.name} share no family with an eval." for one in every if not one.steps]
    alone = [side for side in everyone if not any(side in (one.before, one.after) for one in every)]
    notes += [f"{side.name} has no counterpart in another run, and is not compared." for side in alone]
    notes += [f"{name} could not be built, and is not in {run.path}." for run in runs for name in run.study.unbuilt]
    judged, tests = differences.judge([one.measured for one in shared])
    about = {side.name: _about(side) for side in everyone}
    for side in everyone:
        if standing := baselines.in_comparison(side, everyone, ALPHA / max(1, tests)):
            about[side.name]["baselines"] = standing.as_json()
            notes.append(standing.conclusion)
    return {
        "format": 1,
        "conditions": about,
        "corrected_for": tests,
        "level": tidy(1 - ALPHA / max(1, tests)),
        "comparisons": [_comparison(one, rows, changed) for one, rows in zip(shared, judged, strict=True)],
        "notes": notes,
        "gate": None if margin is None else _gate(shared, margin, [side for side in alone if side in read[0]]),
    }


def _about(side: Side) -> Json:
    condition = side.condition
    return {
        "run": str(side.run.path),
        "condition": side.index,
        "framework": condition.framework,
        "framework_version": condition.framework_version,
        "model": condition.model.label,
        "base_url": condition.model.url if condition.model.own_server else None,
        "interventions": condition.intervention_labels,
    }


def _comparison(shared: _Shared, rows: Row, changed: bool) -> Json:
    # A gain also grows when the off arm is made worse, so the on arm leads.
    lead = "on" if any(step["role"] == "eval" for step in shared.steps) else "harm"
    found = {
        "before": shared.before.name,
        "after": shared.after.name,
        "verdict": rows[lead]["verdict"] if rows[lead] else ALIKE,
        "verdict_on": lead,
        "differences": rows,
        **shared.counts(),
        "families": shared.families,
        "notes": list(comparands.notes(shared.before, shared.after)),
    }
    return found | {"conclusion": _conclude(found)} | ({"changed": _changed(shared)} if changed else {})


def _conclude(found: Json) -> str:
    before, after, rows, lead = (found[key] for key in ("before", "after", "differences", "verdict_on"))
    if rows[lead] is None:
        told = f"No eval has a score under both {before} and {after}, so nothing can be concluded."
    else:
        word = "from" if found["verdict"] == ALIKE else "than"
        why = "one seed gives no interval" if found["seeds"] == 1 else "a family has only one seed scored on both sides"
        because = "" if rows[lead]["interval"] else f", because {why}"
        told = f"{after} is {found['verdict']} {word} {before} in {NAMES[lead]}{because}."
    for verdict in ("better", "worse"):
        if names := [NAMES[name] for name, row in rows.items() if name != lead and row and row["verdict"] == verdict]:
            told += f" It is {verdict} in {', '.join(names)}."
    if (gain := rows["gain"]) and gain["verdict"] == "better" and rows["on"]["difference"] < gain["difference"] / 2:
        told += " The gain grew mostly because the off arm fell."
    return f"{told} {_basis(found)}"


def _basis(found: Json) -> str:
    """Goes with every verdict, so that none rests on a few surviving pairs in silence."""
    excluded, wanted = found["excluded"], found["pairs"] + found["excluded"]["pairs"] + found["not_run"]
    sides = f"{excluded['before']:,} in {found['before']}, {excluded['after']:,} in {found['after']}"
    lacking = {
        f"{excluded['pairs']:,} excluded by faults ({sides})": excluded["pairs"],
        f"{found['not_run']:,} not run": found["not_run"],
        "a family has no pair": found["incomplete"],
    }
    why = "; ".join(text for text, holds in lacking.items() if holds) or "none excluded"
    return f"Pairs compared: {found['pairs']:,} of {wanted:,}; {why}."


def _changed(shared: _Shared) -> list[Json]:
    """The largest loss first."""
    moved: Both = [(a, b) for a, b in shared.evals + shared.harms if tidy(a["on"] - b["on"])]
    for index, side in enumerate((shared.before, shared.after)):
        diagnosis.attach(side.run, [both[index] for both in moved])

    def good(both: tuple[Row, Row]) -> float:
        return float((both[1]["on"] - both[0]["on"]) * (-1 if both[0]["harm"] else 1))

    def arm(pair: Row) -> Json:
        lost = diagnosis.diagnosis([pair] if pair["role"] == "eval" else [])["lost"]
        facts = [{key: fact[key] for key in ("fact", "cause", "at", "sentence")} for fact in lost]
        return {"id": pair["id"], "on": pair["on"], "lost": facts}

    return [
        {key: a[key] for key in ("family", "seed", "episode", "harm")}
        | {"direction": "better" if good((a, b)) > 0 else "worse", "before": arm(a), "after": arm(b)}
        for a, b in sorted(moved, key=good)
    ]


def _gate(shared: list[_Shared], margin: float, dropped: list[Side]) -> Json:
    if not any(step["role"] == "eval" for step in shared[0].steps):
        raise BadInput(
            "The gate judges the on-arm score, and every eval that these runs share looks for harm. "
            "Add a suite such as core to both, or compare them without --fail-on-regression."
        )
    alpha = ALPHA / len(shared)
    rows: list[Row] = []
    for one in shared:
        row = gate.decide(one.measured["on"], margin, alpha, one.seeds, one.gap(margin, alpha))
        names = {"before": one.before.name, "after": one.after.name}
        rows.append(names | row | {"reason": f"{row['reason']} {_basis(names | one.counts())}"})
    unmatched = gate.decide(None, margin, alpha, 0) | {"reason": "The second run lacks this condition."}
    rows += [{"before": side.name, "after": None} | unmatched for side in dropped]
    result = gate.overall([row["result"] for row in rows])
    seeds = max((row["seeds"] for row in rows if row["seeds"]), default=None) if result == "undecided" else None

    def unfinished(run: RunFile) -> bool:
        faults = any(side.left_out for one in shared for side in (one.before, one.after) if side.run is run)
        return faults or run.status().status != "complete" or run.study.seeds < (seeds or 0)

    runs = filter(unfinished, (shared[0].before.run, shared[0].after.run) if result == "undecided" else ())
    return {
        "result": result,
        "status": gate.STATUS[result],
        "margin": margin,
        "level": tidy(1 - alpha),
        "seeds": seeds,
        "commands": list(dict.fromkeys(resume_command(run, seeds) for run in runs)),
        "conditions": rows,
    }
