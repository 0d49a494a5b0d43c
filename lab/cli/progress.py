"""Shows the engine's events on standard error. Where that is no terminal, it prints a line now and then."""

import time
from contextlib import ExitStack

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from lab.core.faults import ENDINGS
from lab.engine.events import Event, Finished, Notice, ResultSaved, StepStarted, WorkStarted
from lab.episodes import EpisodeResult, QueryResult, Result
from lab.reports.terminal.console import busy, notices, say

_SECONDS_BETWEEN_LINES = 15


class Display:
    def __init__(self) -> None:
        self._shown = ExitStack()

    def __call__(self, event: Event) -> None:
        match event:
            case Notice(text):
                say(text)
            case StepStarted(name):
                self._shown.enter_context(busy(name))
            case WorkStarted(path, unit, total, done, sandbox, servers):
                calling = "".join(f", calling {url}" for url in servers)
                say(f"Running {total - done} {unit} in the {sandbox} sandbox{calling}. Run file: {path}")
                self._bar = _Bar(event)
                self._shown.enter_context(self._bar.progress)
            case ResultSaved(result):
                self._bar.add(result)
            case Finished():
                self._shown.close()


class _Bar:
    """Shows no scores: a gain without its interval invites stopping when it looks good."""

    def __init__(self, work: WorkStarted) -> None:
        self._work, self._done, self._live = work, work.done, notices().is_terminal
        self._tokens, self._faults, self._cost, self._last_line = 0, 0, 0.0, time.monotonic()
        self._seed, self._causes = 0, set[str]()
        columns = BarColumn(bar_width=24), MofNCompleteColumn(), TimeElapsedColumn(), TextColumn("{task.description}")
        self.progress = Progress(
            *columns, console=notices(), disable=not self._live, refresh_per_second=2, redirect_stdout=False
        )
        self._task = self.progress.add_task("starting", total=work.total, completed=work.done)

    def add(self, result: Result) -> None:
        ending, key, total = ENDINGS[result.ending], result.key, self._work.total
        if isinstance(result, EpisodeResult):
            calls, counts = result.observed.model_calls, result.role != "preload"
        elif isinstance(result, QueryResult):
            calls, counts = [result.call] if result.call else [], False
        else:
            calls, counts = [v.call for v in result.verdicts if v.call], self._work.unit == "verdicts"
        before, self._done = self._done, self._done + (ending.scored and counts)
        self._tokens += sum(call.charged_tokens for call in calls)
        self._cost += sum(call.charged_usd for call in calls)
        if not (ending.scored or ending.stops or result.ending == "unsupported"):
            self._faults += 1
            if result.ending not in self._causes:
                self._causes.add(result.ending)
                say(f"Fault in {key.family}/{key.seed}/{key.episode}: {result.detail}")
        cost = f", ${self._cost:.2f}" if self._cost else ""
        self._seed = self._seed if isinstance(result, QueryResult) else key.seed
        status = f"seed {self._seed}, {self._tokens:,} tokens{cost}, {self._faults} faults"
        self.progress.update(self._task, completed=self._done, description=status)
        is_due = before < self._done == total or time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES
        if is_due and not self._live:
            self._last_line = time.monotonic()
            say(f"{self._done}/{total} {self._work.unit}, {status}")
