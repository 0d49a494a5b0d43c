"""`lab search`: looks for cases in which a framework's memory makes it fail."""

from enum import StrEnum
from typing import Annotated

import typer

from lab.cli import options
from lab.cli.ablate import Memories
from lab.cli.outcome import end


class Sought(StrEnum):
    leakage = "leakage"
    sycophancy = "sycophancy"
    benefit = "benefit"


def search(
    context: typer.Context,
    framework: Annotated[str, typer.Option(metavar="NAME|PATH", help="The agent to test.")],
    model: Annotated[str, typer.Option(metavar="NAME", help="The model it calls.")],
    generator: Annotated[str, typer.Option(metavar="MODEL", help="The model that writes the cases.")],
    judge: Annotated[str, typer.Option(metavar="MODEL", help="The model that rates answers and checks fairness.")],
    goal: Annotated[Sought, typer.Option("--for", help="The failure to look for. `benefit` is a memory left unused.")],
    out: Annotated[str, typer.Option(metavar="FOLDER", help="For the confirmed cases and the run files.")],
    scenarios: Annotated[
        list[str] | None, typer.Option(metavar="NAME|PATH", help="Start from these evals. Default: built-in themes.")
    ] = None,
    cases: Annotated[int, typer.Option(min=1, max=5000, help="Cases to ask the generator for.")] = 100,
    samples: Annotated[int, typer.Option(min=1, max=100, help="Samples of each case in the search.")] = 2,
    best: Annotated[int, typer.Option(min=1, max=500, help="How many of the best cases run again.")] = 8,
    seeds: Annotated[int, typer.Option(min=1, max=1000, help="Fresh samples of each of those.")] = 16,
    held_out: Annotated[str | None, typer.Option(metavar="MODEL", help="Run those on this model too.")] = None,
    pad: Annotated[int, typer.Option(min=0, max=100, help="First add this many unrelated memories to each.")] = 0,
    intervention: Annotated[
        list[str] | None, typer.Option(metavar="NAME|PATH", help="Search with this switched on. Repeatable.")
    ] = None,
    memories: Annotated[Memories, typer.Option(help="Write them into the store, or tell them.")] = Memories.preload,
    base_url: options.BaseUrl = None,
    generator_url: options.OwnUrl = None,
    judge_url: options.OwnUrl = None,
    data: options.Data = None,
    embeddings: options.Embeddings = None,
    sandbox: options.Sandbox = None,
    episode_limits: options.EpisodeLimits = None,
    concurrency: options.Concurrency = None,
    ray: options.Ray = None,
    max_cost: options.MaxCost = None,
    max_tokens: options.MaxTokens = None,
    dry_run: options.DryRun = False,
    as_json: options.AsJson = False,
) -> None:
    """Search for cases in which memory makes the agent fail. Run it again to continue."""
    from lab.core.paths import typed_path
    from lab.engine.operations import search as operation
    from lab.engine.search_estimate import estimate_search
    from lab.engine.studies.options import StudyOptions
    from lab.engine.studies.search_plan import plan_search
    from lab.reports.terminal.estimates import print_stages
    from lab.reports.terminal.search import print_search
    from lab.search.cases import Goal
    from lab.search.settings import Settings

    flags = options.given(context, StudyOptions.model_fields.keys() - {"out", "seeds", "memories"})
    chosen = StudyOptions.read(None, flags | {"scenarios": scenarios or []})
    settings = Settings(
        goal=Goal(goal),
        cases=cases,
        samples=samples,
        finalists=best,
        fresh_samples=seeds,
        padding=pad,
        taught=memories is Memories.taught,
        held_out=held_out,
    )
    engine, folder = context.obj.engine(ray, concurrency), typed_path(out)
    planned = plan_search(chosen, settings, generator, generator_url, engine.say, dry_run)
    if dry_run:
        print_stages(estimate_search(planned), as_json)
        return
    searched = operation.search(engine, planned, folder)
    print_search(searched.report, str(folder) if folder.is_absolute() else f"./{folder}", as_json)
    end(searched.outcome, context.obj.arguments)
