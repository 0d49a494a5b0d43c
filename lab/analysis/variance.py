"""How the gain moves from seed to seed, and what more seeds would buy. `docs/comparing.md` defines the numbers."""

import math
import shlex
from collections import Counter
from statistics import stdev

from lab.analysis.statistics import intervals
from lab.analysis.statistics.intervals import ALPHA, BETWEEN, POWER, Stratum
from lab.analysis.statistics.strata import Row, grouped, strata, tidy
from lab.runfile.reading import RunFile

_COLUMNS = ("on", "off", "delta")
_NAMED = 5
# `lab compare` corrects for five measures when it sets two conditions side by side on a suite without harm.
_COMPARED = ALPHA / 5


def variance(evals: list[Row]) -> Row | None:
    """The pairs are one condition's. Null with fewer than two seeds."""
    seeds = dict(sorted(grouped(evals, "seed").items()))
    if len(seeds) < 2:
        return None
    # In the order of `strata`.
    names = [name for kin in grouped(evals, "capability").values() for name in grouped(kin, "family")]
    by_seed: list[Row] = [
        {"seed": seed}
        | {name: tidy(intervals.mean(strata(pairs, name))) for name in _COLUMNS}
        | {"incomplete": len({pair["family"] for pair in pairs}) < len(names)}
        for seed, pairs in seeds.items()
    ]
    # A seed that lacks a family is a mean of other tasks, and would pass that off as noise.
    whole = [row for row in by_seed if not row["incomplete"]]
    gains = strata(evals, "delta")
    sizes = {question: intervals.detectable(*test) for question, test in _questions(gains).items()}
    return {
        "by_seed": by_seed,
        "spread": {name: tidy(stdev(row[name] for row in whole)) if len(whole) > 1 else None for name in _COLUMNS},
        "families": _contributions(dict(zip(names, gains, strict=True))),
        "pass_every_seed": _steady(evals, len(seeds)),
        "detectable": {question: size and tidy(size) for question, size in sizes.items()},
        "power": POWER,
    }


def _questions(gains: list[Stratum]) -> dict[str, tuple[list[Stratum], float, float]]:
    """The strata, floor and alpha for telling the gain from 0, and from that of another condition as noisy."""
    doubled: list[Stratum] = [(weight, [math.sqrt(2) * gain for gain in clusters]) for weight, clusters in gains]
    return {"gain": (gains, 2, ALPHA), "between_conditions": (doubled, BETWEEN, _COMPARED)}


def _contributions(families: dict[str, Stratum]) -> list[Row]:
    spreads = {name: tidy(intervals.sample_variance(clusters)) for name, (_, clusters) in families.items()}
    parts = {name: weight**2 * spreads[name] for name, (weight, _) in families.items() if spreads[name]}
    total, most = sum(parts.values()), sorted(parts, key=lambda name: (-parts[name], name))[:_NAMED]
    return [{"family": name, "share": tidy(parts[name] / total), "spread": math.sqrt(spreads[name])} for name in most]


def _steady(evals: list[Row], seeds: int) -> Row:
    """An eval that lacks a seed is left out, since fewer tries are easier to pass."""
    tried = Counter((pair["family"], pair["episode"]) for pair in evals)
    passed = Counter((pair["family"], pair["episode"]) for pair in evals if passes(pair["on"]))
    counts = [passed[name] for name, tries in tried.items() if tries == seeds]
    return {
        "share": counts.count(seeds) / len(counts) if counts else None,
        "always": counts.count(seeds),
        "never": counts.count(0),
        "evals": len(counts),
        "left_out": len(tried) - len(counts),
    }


def passes(score: float) -> bool:
    return tidy(score) == 1


def detect(run: RunFile, evals: list[Row], steps: list[Row], report: Row, difference: float) -> Row:
    """The seeds that would detect a difference in every condition, since `lab resume` adds them to all."""
    gains = [strata(pairs, "delta") for pairs in grouped(evals, "condition").values()]
    known = len(gains) == len(run.study.conditions) and all(map(intervals.has_spread, gains))
    found: Row = {"difference": difference, "power": POWER, "spread_known": known}
    for question in ("gain", "between_conditions"):
        tests = [_questions(one)[question] for one in gains if known]
        counts = [intervals.seeds_to_detect(families, difference, floor, alpha) for families, floor, alpha in tests]
        seeds = max(filter(None, counts)) if counts and all(counts) else None
        found[question] = {"seeds": seeds} | dict.fromkeys(("episodes", "tokens", "cost_usd", "command"))
        if seeds:
            found[question] |= _bill(run, steps, report, seeds)
    return found


def _bill(run: RunFile, steps: list[Row], report: Row, seeds: int) -> Row:
    """What is still to run, at the mean price of an episode so far."""
    a_seed = sum(1 if step["role"] == "learn" else 2 for step in steps)
    usages = [condition["usage"] for condition in report["conditions"]]
    # `lab resume` takes no seed away, so it would also finish those that were planned.
    target = max(seeds, run.study.seeds)
    enough = all(usage["episodes"] >= seeds * a_seed for usage in usages)
    left = [0 if enough else max(0, target * a_seed - usage["episodes"]) for usage in usages]
    done = [usage["episodes"] for usage in usages]

    def total(spent: list[float | None], judged: str) -> float | None:
        bills = [*zip(spent, left, done, strict=True), *((j[judged], sum(left), sum(done)) for j in report["judges"])]
        if any(so_far is None and more for so_far, more, _ in bills):
            return None
        return tidy(sum((so_far or 0) * more / had for so_far, more, had in bills))

    counts = [(usage["input_tokens"], usage["output_tokens"]) for usage in usages]
    tokens = total([None if None in both else sum(both) for both in counts], "tokens")
    return {
        "episodes": sum(left),
        "tokens": None if tokens is None else round(tokens),
        "cost_usd": total([usage["cost_usd"] for usage in usages], "cost_usd"),
        "command": resume_command(run, target) if any(left) else None,
    }


def resume_command(run: RunFile, seeds: int | None = None) -> str:
    more = ["--seeds", str(seeds)] if seeds and seeds > run.study.seeds else []
    return shlex.join(["lab", "resume", str(run.path), *more])
