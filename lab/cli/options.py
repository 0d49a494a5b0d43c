"""The arguments and options that several commands take."""

import math
from typing import Annotated

import typer


def _finite(value: float | None) -> float | None:
    if value is not None and not math.isfinite(value):
        raise typer.BadParameter("must be a number of dollars.")
    return value


Run = Annotated[str, typer.Argument(metavar="RUN", help="A run file, or its name in traces/.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Count the work and estimate its cost.")]
BaseUrl = Annotated[str | None, typer.Option(metavar="URL", help="An OpenAI-compatible server to call instead.")]
Concurrency = Annotated[int | None, typer.Option(min=1, max=4096, help="Episodes in flight. Default: up to 8.")]
MaxCost = Annotated[float | None, typer.Option(min=0, metavar="USD", callback=_finite, help="Budget of the whole run.")]
MaxTokens = Annotated[int | None, typer.Option(min=0, help="Budget of the whole run, input and output together.")]
Ray = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Ray cluster.")]
Judge = Annotated[str | None, typer.Option(metavar="MODEL", help="Grades `judge` checks. Takes :key=value,...")]
Data = Annotated[list[str] | None, typer.Option(metavar="PATH", help="A public data set's file or folder.")]
Limit = Annotated[int | None, typer.Option(min=1, metavar="N", help="Take an even sample of each suite.")]
Folders = Annotated[
    list[str] | None,
    typer.Option(
        "--framework", metavar="PATH|NAME@SOURCE", help="As the run was given it, if this machine never ran it."
    ),
]
Plugins = Annotated[
    list[str] | None,
    typer.Option("--intervention", metavar="PATH", help="An intervention's file, if this machine never ran it."),
]
