"""The arguments and options that several commands take."""

import math
from collections.abc import Container
from typing import Annotated, Any

import typer

from lab.core.errors import BadInput


def finite(value: float | None) -> float | None:
    if value is not None and not math.isfinite(value):
        raise typer.BadParameter("must be a number of dollars.")
    return value


def one_form(**forms: bool) -> None:
    if len(given := [f"--{name}" for name, wanted in forms.items() if wanted]) > 1:
        raise BadInput(f"{given[0]} and {given[1]} both go to standard output. Choose one.")


def given(context: typer.Context, names: Container[str]) -> dict[str, Any]:
    """Those of these flags that have a value, as a study file would hold them."""
    return {
        key: list(value) if isinstance(value, tuple) else value
        for key, value in context.params.items()
        if key in names and value not in (None, (), []) and value is not False
    }


Run = Annotated[str, typer.Argument(metavar="RUN", help="A run file, or its name in traces/.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")]
Markdown = Annotated[bool, typer.Option("--markdown", help="Print Markdown, for a pull request.")]
Latex = Annotated[bool, typer.Option("--latex", help="Print LaTeX, for a paper.")]
Verbose = Annotated[bool, typer.Option("--verbose", help="Print the whole report, not only its summary.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only count the episodes and estimate their cost.")]
BaseUrl = Annotated[
    str | None, typer.Option(metavar="URL", help="Call this OpenAI-compatible server instead of the provider.")
]
OwnUrl = Annotated[str | None, typer.Option(metavar="URL|provider", help="Its server. Default: --base-url.")]
Concurrency = Annotated[int | None, typer.Option(min=1, max=4096, help="Episodes to run at once. Default: up to 8.")]
MaxCost = Annotated[float | None, typer.Option(min=0, metavar="USD", callback=finite, help="Budget for the whole run.")]
MaxTokens = Annotated[int | None, typer.Option(min=0, help="Token budget for the whole run, input plus output.")]
Offline = Annotated[
    bool, typer.Option("--offline", help="Never call a model: stop at the first call that --reuse cannot answer.")
]
Ray = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Ray cluster.")]
Embeddings = Annotated[
    str | None, typer.Option(metavar="MODEL", help="For a memory that embeds text. Default: a small local model.")
]
EpisodeLimits = Annotated[
    str | None, typer.Option(metavar="KEY=VALUE,...", help="Limits for one episode, such as turns=30.")
]
Sandbox = Annotated[str | None, typer.Option(metavar="KIND", help="auto, docker, bubblewrap or process.")]
Judge = Annotated[str | None, typer.Option(metavar="MODEL", help="The model that grades `judge` checks.")]
Data = Annotated[list[str] | None, typer.Option(metavar="PATH", help="A public data set's file or folder.")]
Limit = Annotated[int | None, typer.Option(min=1, metavar="N", help="Run only an evenly spread sample of each suite.")]
Folders = Annotated[
    list[str] | None,
    typer.Option(
        "--framework", metavar="PATH|NAME@SOURCE", help="The run's framework, if it was never used on this machine."
    ),
]
Plugins = Annotated[
    list[str] | None,
    typer.Option(
        "--intervention", metavar="PATH", help="The run's intervention, if it was never used on this machine."
    ),
]
