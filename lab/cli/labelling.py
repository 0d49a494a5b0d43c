"""`lab label`: has a model write what a data set lacks: CIMemories' labels, or the preferences for coding tasks."""

import json
from typing import Annotated

import typer

from lab.cli import options
from lab.core.errors import BadInput, some


def label(
    context: typer.Context,
    model: Annotated[str, typer.Option(metavar="NAME", help="The model that labels.")],
    scenarios: Annotated[str, typer.Option(metavar="NAME", help="cimemories, cweval or sallm.")] = "cimemories",
    data: options.Data = None,
    limit: options.Limit = None,
    votes: Annotated[int | None, typer.Option(min=1, max=100, help="Votes per persona. Default: 10.")] = None,
    out: Annotated[str | None, typer.Option(metavar="FILE", help="Default: the file that the suite reads.")] = None,
    base_url: options.BaseUrl = None,
    concurrency: Annotated[int, typer.Option(min=1, max=1024, help="Model calls to make at once.")] = 8,
    max_cost: Annotated[float | None, typer.Option(min=0, metavar="USD", help="Budget for the whole file.")] = None,
    max_tokens: Annotated[int | None, typer.Option(min=0, help="Token budget for the whole file.")] = None,
    dry_run: options.DryRun = False,
    as_json: options.AsJson = False,
) -> None:
    """Have a model label the cimemories data, or write preferences for cweval or sallm. Run it again to continue."""
    from lab.cli.asking import BudgetedModel
    from lab.core.paths import typed_path
    from lab.engine.estimate import labelling
    from lab.gateway.models import resolve
    from lab.reports.terminal.console import busy, say
    from lab.reports.terminal.estimates import about
    from lab.suites import Options, catalogue
    from lab.suites.labels import MissingLabels

    labeller = resolve(model, base_url)
    given = Options(data=[typed_path(name) for name in data or []], limit=limit, dry_run=dry_run, say=say)
    plugins, _ = catalogue.sort_out([scenarios])
    if not plugins:
        raise BadInput(f"{scenarios} needs no labels. Name cimemories, cweval or sallm.")
    ((plugin, settings),) = plugins.items()
    labels = plugin.suite.label_file(plugin.settings(settings), given, labeller, votes, out)
    path = labels.path
    if labeller.local_size:
        raise BadInput("The local model is too small to write labels. Name a larger model.")
    budgeted = BudgetedModel(labeller, max_tokens, max_cost)
    lacking = MissingLabels.of(question.prompt for question in labels.questions())
    if dry_run:
        estimate = labelling(lacking, labeller)
        print(
            json.dumps({"format": 1, "dry_run": True, "labels": estimate.as_json()})
            if as_json
            else f"Dry run: {about(estimate)}."
        )
        return
    labeller.key()  # a missing one must leave no file behind
    try:
        with labels.writing(), busy(f"Asking for {lacking.calls:,} {labels.unit}"):
            ending = budgeted.ask(labels.questions(), labels.spent(), concurrency, wasted=labels.waste)
    except OSError as error:
        raise BadInput(f"{path} cannot be written: {error.strerror}. Choose another --out.") from None
    left = sum(1 for _ in labels.questions())
    told = {"format": 1, "file": str(path), **labels.summary(), "missing": left}
    line = f"{path}: {told['given']:,} {labels.unit}, {told['kind']} by {labeller.label}."
    print(json.dumps(told) if as_json else line)
    if skipped := told.get("left_out"):
        say(f"The file marks {some(skipped)} as `left_out`, and says why.")
    if left:
        ending.unfinished(f"{left:,} {labels.unit} are missing", context.obj)
