"""Decides whether the on-arm score regressed. `docs/comparing.md` gives the rules."""

from lab.analysis.statistics import intervals
from lab.analysis.statistics.differences import Difference
from lab.analysis.statistics.strata import Row, tidy

STATUS = {"pass": 0, "fail": 1, "undecided": 4}


def decide(on: Difference | None, margin: float, alpha: float, seeds: int, gap: str | None = None) -> Row:
    """`gap` says why the pairs that are there cannot stand for the suite. Such pairs can fail, and never pass."""
    if on is None:
        reason = "No eval has a score on both sides."
        return {"result": "undecided", "difference": None, "interval": None, "seeds": None, "reason": reason}
    change, interval = tidy(intervals.mean(on.strata)), on.interval(alpha)
    found = {"result": "undecided", "difference": change, "interval": interval, "seeds": None}
    if interval and interval[0] > -margin:
        ruled_out = f"The interval rules out a loss of {margin:g}"
        return found | (
            {"reason": f"{ruled_out}, but {gap}."} if gap else {"result": "pass", "reason": f"{ruled_out}."}
        )
    if interval and interval[1] < 0:
        return found | {"result": "fail", "reason": f"The interval shows a loss, which may be {margin:g} or more."}
    if interval is None and seeds > 1:
        return found | {"reason": "There is no interval, because a family has only one seed scored on both sides."}
    # Either end can decide: the lower by clearing the margin, or the upper by falling below 0.
    needed = intervals.seeds_to_detect(on.strata, max(change + margin, -change), on.floor, alpha)
    if needed is None:
        return found | {"reason": f"More than {intervals.MOST_SEEDS:,} seeds would be needed. Widen the margin."}
    if interval is None:
        needed = max(needed, 3)
        reason = f"One seed gives no interval. At least {needed:,} seeds would decide, and more if the seeds disagree."
    else:
        needed = max(needed, seeds if gap else seeds + 1)
        reason = (
            f"The interval neither rules out a loss of {margin:g} nor shows a loss. "
            f"About {needed:,} seeds would decide, if the difference and the spread stay as they are."
        )
    return found | {"seeds": needed, "reason": reason}


def overall(results: list[str]) -> str:
    return next((result for result in ("fail", "undecided") if result in results), "pass")
