"""What the commands that run things share: finding a run's parts again, the live display, and the last words."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import typer

from lab.cli.progress import progress
from lab.cli.reading import print_report
from lab.core import settings
from lab.engine.again import models_again, parts_again
from lab.engine.agenda import Agenda
from lab.engine.coordinator import Stop, coordinate
from lab.engine.launch import Ready
from lab.engine.plan import Plan, episodes_per_seed
from lab.families.files import FamilyFile
from lab.frameworks import registry
from lab.interventions.loading import load
from lab.reports.terminal.console import say
from lab.runfile.reading import StorageError
from lab.runfile.study import Parts, Study
from lab.runfile.writing import RunWriter
from lab.tracing.otlp import exporting

_EXIT_STATUS = {"complete": 0, "stopped": 3, "interrupted": 130}


@dataclass(frozen=True)
class Again:
    """The options with which work on a run is taken up again."""

    base_url: str | None = None
    folders: Sequence[str] | None = None
    plugins: Sequence[str] | None = None
    max_cost: float | None = None
    max_tokens: int | None = None

    def study(self, run: RunWriter) -> Study:
        study = run.study.model_copy(deep=True)
        models_again(study, self.base_url)
        study.max_cost = study.max_cost if self.max_cost is None else self.max_cost
        study.max_tokens = study.max_tokens if self.max_tokens is None else self.max_tokens
        return study

    def parts(self, study: Study, any_driver: bool = False) -> list[Parts]:
        folders = [registry.find(*settings.split(spec), say) for spec in self.folders or []]
        plugins = load(self.plugins or [])
        return [parts_again(condition, folders, plugins, any_driver) for condition in study.conditions]


@dataclass(frozen=True)
class Outcome:
    status: str = "complete"
    reason: str | None = None


def work(run: RunWriter, agenda: Agenda, ready: Ready, slots: int, count: tuple[int, int], what: str) -> Stop:
    """`count` is how many there are in all, and how many are done."""
    if any(ready.spent):
        tokens, cost = run.spent()
        run.set_spent(tokens + ready.spent[0], cost + ready.spent[1])
    if ready.stop:
        return Stop(reason=ready.stop)
    servers = "".join(sorted({f", calling {model.url}" for model in run.study.models if model.own_server}))
    say(f"Running {count[0] - count[1]} {what} in the {ready.sandbox} sandbox{servers}. Run file: {run.path}")
    with exporting(run, say) as export, progress(*count, what) as show:
        return coordinate(run, agenda, ready, slots, [export, show])


def outcome(run: RunWriter, stop: Stop, failed: set[int]) -> Outcome:
    if stop.interrupted:
        return Outcome("interrupted")
    faults = [
        f"too many faults in {run.study.conditions[index].label}: {stop.last_fault[index]}" for index in sorted(failed)
    ]
    reason = stop.reason or next(iter(faults), None)
    return Outcome("stopped" if reason else "complete", reason)


def run_episodes(run: RunWriter, families: Sequence[FamilyFile], ready: Ready, slots: int) -> Outcome:
    """Runs what the run file lacks, and leaves the run's status in it."""
    study, plan = run.study, Plan(run, families)
    run.set_status("interrupted")  # what a killed coordinator leaves behind
    total = episodes_per_seed(families) * study.seeds * len(study.conditions)
    stop = work(run, plan, ready, slots, (total, run.count_finished()), "episodes")
    failed = {index for index in stop.last_fault if index in plan.given_up or not run.has_a_pair(index)}
    ended = outcome(run, stop, failed)
    with suppress(StorageError):  # on a full disk it stays interrupted
        run.set_status(ended.status, ended.reason, plan.given_up)
    return ended


def finish(path: Path, as_json: bool, ended: Outcome, command: Sequence[str]) -> NoReturn:
    """`command` is the one that goes on, after `lab`."""
    result, again = print_report(str(path), as_json), shlex.join(["lab", *command])
    if ended.status != "complete":
        higher = ", with a higher --max-cost or --max-tokens" if "budget" in (ended.reason or "") else ""
        say(f"The run was {ended.status}: {ended.reason or 'by Ctrl-C'}.\nTo go on{higher}: {again}")
    elif command[0] == "resume" and any(condition["exclusions"] for condition in result["conditions"]):
        say(f"To try the excluded pairs again: {again}")
    raise typer.Exit(
        _EXIT_STATUS["stopped" if result["unbuilt"] and command[0] == "resume" and ended == Outcome() else ended.status]
    )
