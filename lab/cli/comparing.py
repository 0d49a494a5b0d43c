"""The command that compares conditions, within a run or between runs."""

import json
import math
from contextlib import ExitStack
from enum import StrEnum
from typing import Annotated

import typer

from lab.cli.options import AsJson, Latex, Markdown, one_form
from lab.core.errors import BadInput

_MARGIN = 0.1
_COST_MARGIN = 0.25


class Measure(StrEnum):
    tokens_per_solved = "tokens-per-solved"
    usd_per_solved = "usd-per-solved"
    within_budget = "within-budget"


def compare(
    runs: Annotated[list[str], typer.Argument(metavar="RUN...", help="Run files, the baseline first.")],
    changed: Annotated[bool, typer.Option("--changed", help="List the evals whose score changed, and why.")] = False,
    gated: Annotated[
        bool, typer.Option("--fail-on-regression", help="Exit 1 on a lower score, or 4 if it is undecided.")
    ] = False,
    margin: Annotated[float | None, typer.Option(help=f"The loss that must be ruled out. Default: {_MARGIN}.")] = None,
    gate_on: Annotated[
        list[Measure] | None, typer.Option(help="Have --fail-on-regression judge this too. Repeatable.")
    ] = None,
    cost_margin: Annotated[
        float | None,
        typer.Option(help=f"The rise in cost that must be ruled out, as a share. Default: {_COST_MARGIN}."),
    ] = None,
    budget: Annotated[
        int | None,
        typer.Option(min=1, metavar="TOKENS", help="Per eval, for the score within it. Default: the median."),
    ] = None,
    verbose: Annotated[bool, typer.Option("--verbose", help="With over two conditions, also show each pair.")] = False,
    markdown: Markdown = False,
    latex: Latex = False,
    as_json: AsJson = False,
) -> None:
    """Say whether one condition is better than another, in one run or between runs."""
    from lab.analysis import comparison
    from lab.analysis.gate import GateOptions
    from lab.reports.documents.blocks import Collector
    from lab.reports.documents.latex import document
    from lab.reports.terminal.comparison import as_markdown, print_comparisons
    from lab.runfile.reading import open_run

    one_form(markdown=markdown, latex=latex, json=as_json)
    if margin is not None and not gated:
        raise BadInput("--margin belongs to the gate. Add --fail-on-regression.")
    if margin is not None and not 0 < margin <= 1:
        raise BadInput(f"--margin is a loss of score, above 0 and up to 1, such as {_MARGIN}.")
    also = tuple(measure.name for measure in gate_on or [])
    if also and not gated:
        raise BadInput("--gate-on belongs to the gate. Add --fail-on-regression.")
    if "within_budget" in also and budget is None:
        raise BadInput("--gate-on within-budget needs the tokens that an eval may take, such as --budget 25000.")
    if cost_margin is not None and not {*also} - {"within_budget"}:
        raise BadInput("--cost-margin belongs to a gate on cost. Add --gate-on tokens-per-solved or usd-per-solved.")
    if cost_margin is not None and not 0 < cost_margin < math.inf:
        raise BadInput(f"--cost-margin is a share above 0, such as {_COST_MARGIN} for a rise of 25%.")
    if gated and len(runs) != 2:
        raise BadInput("The gate takes two runs: lab compare BEFORE AFTER --fail-on-regression")
    with ExitStack() as stack:
        opened = [stack.enter_context(open_run(name)) for name in runs]
        options = GateOptions(margin or _MARGIN, cost_margin or _COST_MARGIN, also) if gated else None
        result = comparison.compare(opened, changed, options, budget)
    if as_json:
        print(json.dumps(result.as_json(), indent=2, allow_nan=False))
    elif markdown:
        print(as_markdown(result, verbose))
    elif latex:
        print_comparisons(result, verbose, collected := Collector())
        print(document(collected.blocks))
    else:
        print_comparisons(result, verbose)
    if result.gate:
        raise typer.Exit(result.gate.status)
