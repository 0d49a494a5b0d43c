"""`lab replay`: which episode is meant, and how it went this time."""

from collections.abc import Iterator

from lab.analysis.statistics.strata import total
from lab.core.errors import BadInput
from lab.core.faults import ENDINGS
from lab.core.messages import said
from lab.episodes import EpisodeResult
from lab.reports.terminal.console import counted, dollars, print_lines, results
from lab.reports.terminal.trace import name_of, named
from lab.runfile.reading import RunFile
from lab.runfile.rows import EpisodeRow

_LONGEST_LINE = 400
_MOST_LISTED = 8
_CHECKS = {True: "passed", False: "failed", None: "undecided"}


def one_attempt(run: RunFile, wanted: str) -> EpisodeRow:
    """Of an episode with several attempts, the last."""
    last = list({(row["condition"], name_of(row)): row for row in named(run, wanted)}.values())
    if len(last) > 1:
        lines = [f"  {r['id']}  {name_of(r)}, {run.study.conditions[r['condition']].label}" for r in last]
        more = ["  ..."] * (len(last) > _MOST_LISTED)
        head = f"{wanted!r} names {len(last):,} episodes. Give the number of one:"
        raise BadInput("\n".join([head, *lines[:_MOST_LISTED], *more]))
    return last[0]


def heading(run: RunFile, row: EpisodeRow, live: bool) -> str:
    how = "asking the model" if live else "with the recorded replies"
    return f"Replaying #{row['id']} {name_of(row)} of {run.study.conditions[row['condition']].label}, {how}."


def print_result(row: EpisodeRow, result: EpisodeResult) -> None:
    print_lines(results(), _lines(row, result))


def _lines(row: EpisodeRow, result: EpisodeResult) -> Iterator[str]:
    calls = result.observed.model_calls
    for number, call in enumerate(calls, 1):
        if call.reply:
            yield f"call {number} ({'recorded' if call.reused else 'live'}): {_short(said(call.reply))}"
    for check in result.checks:
        yield f"check {_CHECKS[check.passed]}: {_short(check.expected)}\n  saw {_short(check.saw)}"
    if result.ending != "done":
        yield f"It ended because {ENDINGS[result.ending].meaning}:\n{result.detail}"
    if result.ending == "offline":
        yield "To ask the model, add --live."
    if any(check.passed is None for check in result.checks):
        yield "A replay asks no judge and runs no code task's tests, so an answer that has changed gets no verdict."
    if paid := [call for call in calls if call.tries]:
        yield f"{counted(len(paid), 'model call')}, {dollars(total(call.usage.cost_usd for call in paid))}."
    yield f"In the run: {_outcome(row['ending'], row['score'])}. Now: {_outcome(result.ending, result.score)}."


def _outcome(ending: str, score: float | None) -> str:
    if not ENDINGS[ending].scored:
        return f"no score ({ending})"
    return "finished" if score is None else f"score {score:.2f}"


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST_LINE else f"{text[:_LONGEST_LINE]}..."
