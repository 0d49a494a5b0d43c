"""`lab label`: has a model make the labels that CIMemories lacks."""

import json
from typing import Annotated

import typer

from lab.cli import options
from lab.core.errors import BadInput


def label(
    context: typer.Context,
    model: Annotated[str, typer.Option(metavar="NAME", help="The model that labels.")],
    data: options.Data = None,
    limit: options.Limit = None,
    votes: Annotated[int | None, typer.Option(min=1, max=100, help="Votes per persona. Default: 10.")] = None,
    out: Annotated[str | None, typer.Option(metavar="FILE", help="Default: cimemories-labels.jsonl.")] = None,
    base_url: options.BaseUrl = None,
    concurrency: Annotated[int, typer.Option(min=1, max=1024, help="Model calls to make at once.")] = 8,
    max_cost: Annotated[float | None, typer.Option(min=0, metavar="USD", help="Budget for the whole file.")] = None,
    max_tokens: Annotated[int | None, typer.Option(min=0, help="Token budget for the whole file.")] = None,
    dry_run: options.DryRun = False,
    as_json: options.AsJson = False,
) -> None:
    """Have a model label the cimemories data. Run it again to continue."""
    from lab.cli.asking import BudgetedModel
    from lab.core.paths import typed_path
    from lab.engine.estimate import labelling
    from lab.gateway.models import resolve
    from lab.reports.terminal.console import busy, say
    from lab.reports.terminal.estimates import about
    from lab.suites import Options, loading
    from lab.suites.labels import MissingLabels

    labeller = resolve(model, base_url)
    given = Options(data=[typed_path(name) for name in data or []], limit=limit, dry_run=dry_run, say=say)
    labels = loading.known()["cimemories"].suite.label_file(given, labeller.label, votes, out)
    path = labels.path
    if labeller.local_size:
        raise BadInput("The local model cannot list 150 keys in one reply. Name a larger model.")
    budgeted = BudgetedModel(labeller, max_tokens, max_cost)
    if labeller.settings.temperature == 0:
        say(f"Warning: {labeller.label} has temperature 0, so a persona's votes are not independent.")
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
        with labels.writing(), busy(f"Asking for {lacking.calls:,} votes"):
            ending = budgeted.ask(labels.questions(), labels.spent(), concurrency)
    except OSError as error:
        raise BadInput(f"{path} cannot be written: {error.strerror}. Choose another --out.") from None
    left = sum(1 for _ in labels.questions())
    told = {"format": 1, "file": str(path), **labels.summary(), "missing": left}
    print(json.dumps(told) if as_json else f"{path}: {told['given']:,} votes, model-labelled by {labeller.label}.")
    if left:
        ending.unfinished(f"{left:,} votes are missing", context.obj)
