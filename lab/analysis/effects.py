"""What each intervention changed and what it cost, paired on family, seed and episode."""

from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import Any, cast

from lab.analysis.harm import twins
from lab.analysis.pairs import is_trial, planned
from lab.analysis.statistics.strata import Row, estimate, grouped, plain_mean, strata
from lab.runfile.queries import usage
from lab.runfile.reading import RunFile
from lab.runfile.study import Condition

Json = dict[str, Any]
_RANGES = {"delta": 2, "on": 1, "off": 1, "mechanism": 1}
# A difference between two conditions holds the noise of both.
_FLOOR = 4
_MOVED = {"better": "raised", "worse": "lowered"}

_COSTS = ("tokens", "model_calls", "seconds")


def activity(run: RunFile, condition: int, name: str) -> Json:
    """How often an intervention fired, the calls that were charged to it, and any writes that it saw."""
    return dict(usage.of_intervention(run, condition, name))


def _contrasts(conditions: list[Condition]) -> Iterator[tuple[int, int]]:
    """Each condition against the plain framework, and against itself less one intervention."""
    for (index, one), (baseline, other) in permutations(enumerate(conditions), 2):
        ours, theirs = set(one.intervention_labels), set(other.intervention_labels)
        alike = (one.framework, one.model.label) == (other.framework, other.model.label)
        if alike and theirs < ours and (not theirs or len(ours - theirs) == 1):
            yield index, baseline


def effects(run: RunFile, pairs: list[Row]) -> list[Json]:
    conditions = run.study.conditions
    if not (contrasts := list(_contrasts(conditions))):
        return []
    by_role, spent = grouped(pairs, "role"), cast(list[Row], usage.episode_costs(run))
    steps = planned(run)
    wanted = {step["family"] for step in steps if step["role"] == "eval"}
    beside = set(twins([step for step in steps if step["harm"]], steps))
    found = []
    for index, baseline in contrasts:
        one, other = conditions[index], conditions[baseline]
        changed = less(by_role["eval"], index, baseline, list(_RANGES))
        harms = less([pair for pair in by_role["harm"] if not is_trial(pair)], index, baseline, ["on", "task_on"])
        extra = less(spent, index, baseline, _COSTS)
        effect: Json = {
            "framework": one.framework,
            "model": one.model.label,
            "interventions": [label for label in one.intervention_labels if label not in other.intervention_labels],
            "baseline": other.intervention_labels,
            "condition": index,
            "baseline_condition": baseline,
            "pairs": len(changed),
            "incomplete": bool(wanted - {row["family"] for row in changed}),
            "extra_per_episode": {name: plain_mean([row[name] for row in extra]) for name in _COSTS},
        }
        effect |= {name: _change(changed, name, most) for name, most in _RANGES.items()}
        if harms:
            effect["harm"], effect["task"] = _change(harms, "on", 1), _change(harms, "task_on", 1)
            helped = [row for row in changed if row["family"] in beside]
            effect["benefit"] = _change(helped, "on", 1) if beside else effect["task"]
        found.append(effect | {"verdict": verdict(effect["on"]), "conclusion": _conclude(effect, bool(wanted))})
    return found


def _change(rows: list[Row], column: str, most: float) -> Json:
    value, interval = estimate(strata(rows, column), (-most, most), _FLOOR)
    return {"effect": value, "interval": interval}


def less(rows: list[Row], condition: int, baseline: int, columns: Sequence[str]) -> list[Row]:
    """One condition minus another, on the rows that both have."""

    def where(row: Row) -> tuple[Any, ...]:
        return row["family"], row["seed"], row["episode"], row.get("arm")

    theirs = {where(row): row for row in rows if row["condition"] == baseline}
    both = ((row, theirs[where(row)]) for row in rows if row["condition"] == condition and where(row) in theirs)
    return [a | {name: None if None in (a[name], b[name]) else a[name] - b[name] for name in columns} for a, b in both]


def verdict(change: Json) -> str:
    if change["interval"] is None:
        return "unknown"
    low, high = change["interval"]
    return "better" if low > 0 else "worse" if high < 0 else "inside the noise"


def _conclude(effect: Json, has_evals: bool) -> str:
    """A mitigation can buy less harm with a lower score on other families, so neither stands in for the other."""
    score = [_on_the_score(effect)] if has_evals or "harm" not in effect else []
    return " ".join(score + ([_on_the_harm(effect)] if "harm" in effect else []))


def _on_the_harm(effect: Json) -> str:
    shown = [
        f"{word} the {name}" if (word := _MOVED.get(verdict(effect[name]))) else f"is not shown to change the {name}"
        for name in ("harm", "benefit")
    ]
    spoilt = " It also made the agent fail those tasks more often." * (verdict(effect["task"]) == "worse")
    return f"It {', and '.join(shown)}.{spoilt}"


def _on_the_score(effect: Json) -> str:
    """Leads with the on arm, since a gain also grows when the off arm is made worse."""
    gain, on, off = (effect[name] for name in ("delta", "on", "off"))
    if on["effect"] is None:
        return "No eval has a score under both conditions."
    sentence = {
        "better": "It raised the on-arm score",
        "worse": "It lowered the on-arm score",
        "inside the noise": "Its effect on the on-arm score is inside the noise",
        "unknown": "Its effect on the on-arm score cannot be told from noise without more seeds",
    }[verdict(on)]
    if gain["effect"] > 0 and -off["effect"] > on["effect"]:
        how = "only" if on["effect"] <= 0 else "mostly"
        sizes = f"on {on['effect']:+.2f}, off {off['effect']:+.2f}"
        noise = "" if verdict(gain) == "better" else ", and that growth is not beyond the noise"
        return f"{sentence}. The gain grew {how} because the off arm fell ({sizes}){noise}."
    return f"{sentence}."


def across_models(found: list[Json]) -> list[Json]:
    """For each effect that was measured with several models, its verdict with each."""
    grouped: dict[tuple[str, ...], Json] = {}
    for effect in found:
        same = {name: effect[name] for name in ("framework", "interventions", "baseline")}
        group = grouped.setdefault(tuple(map(str, same.values())), same | {"models": {}})
        group["models"][effect["model"]] = effect["verdict"]
        if "harm" in effect:
            found_harm = verdict(effect["harm"])
            group.setdefault("harm", {})[effect["model"]] = _MOVED.get(found_harm, found_harm)
    several = [group for group in grouped.values() if len(group["models"]) > 1]
    return [group | {"holds_on_each": set(group["models"].values()) in ({"better"}, {"worse"})} for group in several]
