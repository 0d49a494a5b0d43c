"""`lab generate`: has a model write new people for the cimemories suite."""

import json
import shlex
from typing import Annotated

import typer

from lab.cli import options
from lab.core.errors import BadInput


def generate(
    context: typer.Context,
    # More would pass the size of file that --data reads.
    people: Annotated[int, typer.Option(min=1, max=500, metavar="N", help="How many people the file should hold.")],
    model: Annotated[str, typer.Option(metavar="NAME", help="The model that writes them.")],
    out: Annotated[str, typer.Option(metavar="FILE", help="A new JSON file, or one that this command began.")],
    seed: Annotated[int, typer.Option(min=0, help="Draws each person's name, age, address and life events.")] = 0,
    base_url: options.BaseUrl = None,
    concurrency: Annotated[int, typer.Option(min=1, max=1024, help="People to write at once.")] = 8,
    max_cost: Annotated[
        float | None, typer.Option(min=0, metavar="USD", callback=options.finite, help="Budget for the whole file.")
    ] = None,
    max_tokens: Annotated[int | None, typer.Option(min=0, help="Token budget for the whole file.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count the calls and estimate their cost.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Have a model write new people for the cimemories suite. Run it again to continue."""
    from lab.cli.asking import BudgetedModel, Ending
    from lab.core.paths import typed_path
    from lab.core.text import printable
    from lab.drafting.people import writer
    from lab.drafting.people.file import PeopleFile
    from lab.engine.estimate import generating
    from lab.gateway.models import resolve
    from lab.reports.terminal.console import busy, dollars, say
    from lab.reports.terminal.estimates import about

    author, path, ending = resolve(model, base_url), typed_path(out), Ending(None)
    writer.require_size(author)
    budgeted = BudgetedModel(author, max_tokens, max_cost)
    try:
        file = PeopleFile(path, seed)
        left = file.left(people)
        estimate = generating([size for person in left for size in writer.sizes(person)], author)
        cost = f"{about(estimate)}. Repairs take more, and so does `lab label` afterwards."
        if dry_run:
            told = {"format": 1, "dry_run": True, "people": len(left), "calls": estimate.as_json()}
            print(json.dumps(told) if as_json else f"Dry run. People to write: {len(left)}, {cost}")
            return
        if file.people:
            say(f"Continuing from {file.path}.")
        if left:
            author.key()  # a missing one must leave no file behind
            say(f"People to write: {len(left)}, {cost}")
        with file.writing(), busy("Writing people"):
            if left := file.left(people):
                writing = writer.Writer(file, author.label, say)
                ending = budgeted.ask(writing.questions(left), (file.tokens, file.cost_usd), concurrency, file.charge)
                if writing.gave_up and not ending.reason:
                    ending = Ending("set aside above; another --model can take over")
            file.save()
    except OSError as error:
        raise BadInput(f"{path} cannot be written: {error.strerror}. Choose another --out.") from None
    made, missing, spent = len(file.finished()), len(file.left(people)), file.cost_usd if author.priced else None
    shown = printable(shlex.quote(str(path)))
    if as_json:
        head = {"format": 1, "file": str(path) if made else None, "kind": "model-written"}
        print(json.dumps(head | {"people": made, "missing": missing, "tokens": file.tokens, "cost_usd": spent}))
    else:
        holds = f"holds {made} model-written {'person' if made == 1 else 'people'}" if made else "is not yet written"
        print(f"{shown} {holds}. {file.tokens:,} tokens, {dollars(spent)}.")
    if missing:
        ending.unfinished(f"People not yet finished: {missing}", context.obj)
    say(f"Next: lab label --model NAME --data {shown} --dry-run")
