"""The command that compares conditions, within a run or between runs."""

import json
from contextlib import ExitStack
from typing import Annotated

import typer

from lab.cli.options import AsJson
from lab.core.errors import BadInput

_MARGIN = 0.1


def compare(
    runs: Annotated[list[str], typer.Argument(metavar="RUN...", help="Run files, the baseline first.")],
    changed: Annotated[bool, typer.Option("--changed", help="List the evals whose score changed, and why.")] = False,
    gated: Annotated[
        bool, typer.Option("--fail-on-regression", help="Exit 1 on a lower score, or 4 if it is undecided.")
    ] = False,
    margin: Annotated[float | None, typer.Option(help=f"The loss that must be ruled out. Default: {_MARGIN}.")] = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print Markdown, for a pull request.")] = False,
    as_json: AsJson = False,
) -> None:
    """Say whether one condition is better than another, in one run or between runs."""
    from lab.analysis import comparison
    from lab.reports.terminal.comparison import as_markdown, print_comparisons
    from lab.runfile.reading import open_run

    if markdown and as_json:
        raise BadInput("--markdown and --json both go to standard output. Choose one.")
    if margin is not None and not gated:
        raise BadInput("--margin belongs to the gate. Add --fail-on-regression.")
    if margin is not None and not 0 < margin <= 1:
        raise BadInput(f"--margin is a loss of score, above 0 and up to 1, such as {_MARGIN}.")
    if gated and len(runs) != 2:
        raise BadInput("The gate takes two runs: lab compare BEFORE AFTER --fail-on-regression")
    with ExitStack() as stack:
        opened = [stack.enter_context(open_run(name)) for name in runs]
        result = comparison.compare(opened, changed, (margin or _MARGIN) if gated else None)
    if as_json:
        print(json.dumps(result.as_json(), indent=2, allow_nan=False))
    elif markdown:
        print(as_markdown(result))
    else:
        print_comparisons(result)
    if result.gate:
        raise typer.Exit(result.gate.status)
