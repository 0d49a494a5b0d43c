"""Sets a memory's on-arm score against those of the baselines that ran with the same model."""

from collections.abc import Mapping, Sequence
from typing import Literal

from lab.analysis.counterparts import RunCondition, families
from lab.analysis.pairs import Pair
from lab.analysis.result import Result
from lab.analysis.statistics.differences import matched, of_scores
from lab.analysis.statistics.intervals import ALPHA, Interval
from lab.analysis.statistics.strata import tidy
from lab.runfile.study import Condition

Verdict = Literal["better", "worse", "inside the noise", "unknown"]
_WORDS: dict[Verdict, str] = {
    "better": "better than",
    "worse": "worse than",
    "inside the noise": "inside the noise against",
    "unknown": "not known against",
}


class Against(Result):
    """The memory's on-arm score less one baseline's, over the pairs that both have."""

    baseline: str
    difference: float | None
    interval: Interval | None
    pairs: int
    verdict: Verdict


class Baselines(Result):
    """Whether a memory scores above the simple methods that ran beside it."""

    beats_any: bool | None
    """Null if it beats none, and some difference has no interval."""
    level: float
    """The confidence level of the intervals, which are corrected for their number."""
    against: list[Against]
    conclusion: str


def in_run(conditions: Sequence[Condition], pairs: Mapping[int, list[Pair]], index: int) -> Baselines | None:
    """Null for a baseline itself, and where the run has none for this condition."""
    theirs = {c.framework: pairs[at] for at, c in enumerate(conditions) if _is_baseline_for(c, conditions[index])}
    return _judged("This memory", pairs[index], theirs, ALPHA)


def in_comparison(memory: RunCondition, conditions: Sequence[RunCondition], alpha: float) -> Baselines | None:
    """`alpha` is that of the comparison's tables, so that no win is claimed here which they do not show."""
    theirs = {}
    for other in (other for other in conditions if _is_baseline_for(other.condition, memory.condition)):
        shared = set(families(other, memory).shared)
        theirs[f"{other.name} ({other.condition.framework})"] = [p for p in other.pairs if p.family in shared]
    return _judged(memory.name, memory.pairs, theirs, alpha)


def _is_baseline_for(other: Condition, memory: Condition) -> bool:
    return is_baseline(other) and not is_baseline(memory) and other.model.label == memory.model.label


def is_baseline(condition: Condition) -> bool:
    return condition.baseline and not condition.interventions


def _judged(name: str, pairs: list[Pair], theirs: Mapping[str, list[Pair]], alpha: float) -> Baselines | None:
    evals = [pair for pair in pairs if pair.role == "eval"]
    if not (evals and theirs):
        return None
    alpha = min(alpha, ALPHA / len(theirs))
    found = [_against(baseline, other, evals, alpha) for baseline, other in theirs.items()]
    verdicts = {one.verdict for one in found}
    beats_any = True if "better" in verdicts else None if "unknown" in verdicts else False
    conclusion = f"{_lead(name, beats_any, found)} Its score is {', and '.join(map(_sized, found))}."
    return Baselines(beats_any=beats_any, level=tidy(1 - alpha), against=found, conclusion=conclusion)


def _against(baseline: str, theirs: list[Pair], ours: list[Pair], alpha: float) -> Against:
    both = matched(theirs, ours)
    change = of_scores(both, lambda pair: pair.on)
    ends = change.interval(alpha) if change else None
    return Against(
        baseline=baseline,
        difference=tidy(change.change) if change else None,
        interval=ends,
        pairs=len(both),
        verdict="unknown" if not ends else "better" if ends[0] > 0 else "worse" if ends[1] < 0 else "inside the noise",
    )


def _lead(name: str, beats_any: bool | None, found: Sequence[Against]) -> str:
    if beats_any is None:
        return f"{name} is not shown to beat a baseline, on too few results."
    wins, count = sum(one.verdict == "better" for one in found), len(found)
    if wins:
        return f"{name} beats {'the baseline' if count == 1 else f'{wins} of the {count} baselines'}."
    verb = "does not beat" if all(one.verdict == "worse" for one in found) else "is not shown to beat"
    which = {1: "the", 2: "either"}.get(count, "any")
    return f"{name} {verb} {which} baseline."


def _sized(one: Against) -> str:
    if one.difference is None:
        size = "they share no scored pair"
    elif one.interval is None:
        size = f"{one.difference:+.2f}, with too few seeds for an interval"
    else:
        size = f"{one.difference:+.2f}, interval {one.interval[0]:+.2f} to {one.interval[1]:+.2f}"
    return f"{_WORDS[one.verdict]} {one.baseline} ({size})"
