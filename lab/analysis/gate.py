"""Decides whether the second run regressed. `docs/comparing.md` gives the rules."""

import math
from typing import Literal, NamedTuple

from lab.analysis.counterparts import RunCondition
from lab.analysis.overlap import Overlap
from lab.analysis.result import OMITTED, Result
from lab.analysis.statistics import intervals, ratios
from lab.analysis.statistics.differences import Difference
from lab.analysis.statistics.intervals import ALPHA, Interval
from lab.analysis.statistics.strata import tidy
from lab.analysis.variance import resume_command
from lab.core.errors import BadInput
from lab.runfile.reading import RunFile

Outcome = Literal["pass", "fail", "undecided"]
_STATUS: dict[Outcome, int] = {"fail": 1, "undecided": 4, "pass": 0}
"""The worst first."""


class GateOptions(NamedTuple):
    margin: float
    """The loss of score that must be ruled out."""
    cost_margin: float
    """The rise in a cost that must be ruled out, as a share of that cost."""
    also: tuple[str, ...] = ()
    """The measures beside the score: tokens_per_solved, usd_per_solved or within_budget."""


class Decision(Result):
    """On one condition and its counterpart."""

    before: str
    after: str | None
    measure: str = "on"
    result: Outcome = "undecided"
    difference: float | None = None
    """For a cost, as a share of what it was."""
    interval: Interval | None = None
    seeds: int | None = None
    """How many would decide."""
    reason: str = ""


class Gate(Result):
    result: Outcome
    status: int
    margin: float
    cost_margin: float | None = OMITTED
    level: float
    seeds: int | None
    commands: list[str]
    conditions: list[Decision]


def gate(overlaps: list[Overlap], options: GateOptions, dropped: list[RunCondition]) -> Gate:
    """`dropped` are the conditions that only the first run has."""
    if not overlaps[0].has_evals:
        raise BadInput(
            "The gate judges the score with memory, and every eval that these runs share looks for harm. "
            "Add a suite such as core to both, or compare them without --fail-on-regression."
        )
    measures = ["on", *dict.fromkeys(options.also)]
    alpha = ALPHA / len(overlaps) / len(measures)
    rows = [_decision(one, measure, options, alpha) for one in overlaps for measure in measures]
    rows += [Decision(before=one.name, after=None, reason="The second run lacks this condition.") for one in dropped]
    result = next(result for result in _STATUS if any(row.result == result for row in rows))
    seeds = max((row.seeds for row in rows if row.seeds), default=None) if result == "undecided" else None

    def unfinished(run: RunFile) -> bool:
        faults = any(which.left_out for one in overlaps for which in (one.before, one.after) if which.run is run)
        return faults or run.status().status != "complete" or run.study.seeds < (seeds or 0)

    runs = filter(unfinished, (overlaps[0].before.run, overlaps[0].after.run) if result == "undecided" else ())
    return Gate(
        result=result,
        status=_STATUS[result],
        margin=options.margin,
        cost_margin=options.cost_margin if {*options.also} - {"within_budget"} else None,
        level=tidy(1 - alpha),
        seeds=seeds,
        commands=list(dict.fromkeys(resume_command(run, seeds) for run in runs)),
        conditions=rows,
    )


def _decision(overlap: Overlap, measure: str, options: GateOptions, alpha: float) -> Decision:
    row, cost = Decision(before=overlap.before.name, after=overlap.after.name, measure=measure), overlap.cost
    scores = {"on": overlap.measured["on"], "within_budget": cost.within_budget}
    costs = {"tokens_per_solved": cost.tokens_per_solved, "usd_per_solved": cost.usd_per_solved}
    if found := scores.get(measure):
        row.difference, row.interval = tidy(found.change), found.interval(alpha)
        row.result, row.seeds, reason = _decide(overlap, found, options.margin, alpha, "a loss", f"{options.margin:g}")
    elif found := costs.get(measure):
        ratio, rise = ratios.judged(found, alpha), options.cost_margin
        row.difference = tidy(ratio.ratio - 1)
        row.interval = ratio.interval and (tidy(ratio.interval[0] - 1), tidy(ratio.interval[1] - 1))
        saving = found._replace(strata=[(weight, [-value for value in values]) for weight, values in found.strata])
        row.result, row.seeds, reason = _decide(overlap, saving, math.log1p(rise), alpha, "a rise", f"{100 * rise:g}%")
    elif overlap.evals:
        reason = "It cannot be compared: a model call has no token count or no price, or a run solved or spent nothing."
    else:
        reason = "No eval has a score under both conditions."
    row.reason = f"{reason} {overlap.basis}"
    return row


def _decide(
    overlap: Overlap, found: Difference, margin: float, alpha: float, loss: str, size: str
) -> tuple[Outcome, int | None, str]:
    """Higher is better. Pairs that cannot stand for the suite can fail, and never pass."""
    change, interval = tidy(found.change), found.interval(alpha)
    hidden = overlap.hidden_loss(interval[0] if interval else 0, margin)
    if interval and interval[0] > -margin:
        ruled_out = f"The interval rules out {loss} of {size}"
        return ("undecided", None, f"{ruled_out}, but {hidden}.") if hidden else ("pass", None, f"{ruled_out}.")
    if interval and interval[1] < 0:
        return "fail", None, f"The interval shows {loss}, which may be {size} or more."
    if interval is None and overlap.seeds > 1:
        return "undecided", None, "There is no interval, because a family has only one seed scored in both runs."
    # Either end can decide: the lower by clearing the margin, or the upper by falling below 0.
    needed = intervals.seeds_to_detect(found.strata, max(change + margin, -change), found.floor, alpha)
    if needed is None:
        return "undecided", None, f"More than {intervals.MOST_SEEDS:,} seeds would be needed. Widen the margin."
    if interval is None:
        needed = max(needed, 3)
        reason = f"One seed gives no interval. At least {needed:,} seeds would decide, and more if the seeds disagree."
    else:
        needed = max(needed, overlap.seeds if hidden else overlap.seeds + 1)
        reason = (
            f"The interval neither rules out {loss} of {size} nor shows {loss}. "
            f"About {needed:,} seeds would decide, if the difference and the spread stay as they are."
        )
    return "undecided", needed, reason
