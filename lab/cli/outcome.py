"""How a command that ran something ends: the report, how to continue, and the exit status."""

import shlex
from collections.abc import Sequence
from typing import TYPE_CHECKING, NoReturn

import typer

from lab.cli.reading import print_report

if TYPE_CHECKING:
    from lab.engine.events import Outcome

_EXIT_STATUS = {"complete": 0, "stopped": 3, "interrupted": 130}


def finish(
    outcome: "Outcome", as_json: bool, verbose: bool, command: Sequence[str], ray: str | None = None
) -> NoReturn:
    """`command` is the one that continues the work, after `lab`."""
    from lab.reports.terminal.console import say

    probes = command[0] == "probe"
    report = print_report(str(outcome.path), as_json, verbose, probes) if as_json or not outcome.is_empty else None
    arguments = [*command, *(["--ray", ray] if ray else [])]
    excluded = report and any(condition.exclusions for condition in report.conditions)
    if outcome.status == "complete" and command[0] == "resume" and excluded:
        say(f"To retry the excluded pairs: {shlex.join(['lab', *arguments])}")
    end(outcome, arguments)


def end(outcome: "Outcome", arguments: Sequence[str]) -> NoReturn:
    """`arguments` continue the work, after `lab`."""
    from lab.reports.terminal.console import say

    if outcome.status != "complete":
        higher = ", with a higher --max-cost or --max-tokens" if outcome.out_of_budget else ""
        why = f": {outcome.reason}" if outcome.reason else ""
        say(f"The run was {outcome.status}{why}.\nTo continue{higher}: {shlex.join(['lab', *arguments])}")
    raise typer.Exit(_EXIT_STATUS["stopped" if outcome.unbuilt and outcome.status == "complete" else outcome.status])
