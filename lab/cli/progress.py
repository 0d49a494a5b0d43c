"""The live display of a run. Where standard error is no terminal, it prints a line now and then."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from lab.core.faults import ENDINGS
from lab.episodes import EpisodeResult, Result
from lab.reports.terminal.console import notices, say

_SECONDS_BETWEEN_LINES = 15


@contextmanager
def progress(total: int, done: int, what: str) -> Iterator[Callable[[Result], None]]:
    """Shows no scores: a gain without its interval invites stopping when it looks good."""
    live = notices().is_terminal
    columns = BarColumn(bar_width=24), MofNCompleteColumn(), TimeElapsedColumn(), TextColumn("{task.description}")
    tokens, faults, cost, last_line = 0, 0, 0.0, time.monotonic()
    causes: set[str] = set()

    def tell(result: Result) -> None:
        nonlocal done, tokens, faults, cost, last_line
        ending = ENDINGS[result.ending]
        if isinstance(result, EpisodeResult):
            calls, counts = result.observed.model_calls, result.role != "preload"
        else:
            calls, counts = [verdict.call for verdict in result.verdicts if verdict.call], what == "verdicts"
        before, done = done, done + (ending.scored and counts)
        tokens += sum(call.charged_tokens for call in calls)
        cost += sum(call.charged_usd for call in calls)
        if not (ending.scored or ending.stops or result.ending == "unsupported"):
            faults += 1
            if result.ending not in causes:
                causes.add(result.ending)
                say(f"Fault in {result.key.family}/{result.key.seed}/{result.key.episode}: {result.detail}")
        status = f"seed {result.key.seed}, {tokens:,} tokens{f', ${cost:.2f}' if cost else ''}, {faults} faults"
        bar.update(task, completed=done, description=status)
        if not live and (before < done == total or time.monotonic() - last_line > _SECONDS_BETWEEN_LINES):
            last_line = time.monotonic()
            say(f"{done}/{total} {what}, {status}")

    with Progress(*columns, console=notices(), disable=not live, refresh_per_second=2, redirect_stdout=False) as bar:
        task = bar.add_task("starting", total=total, completed=done)
        yield tell
