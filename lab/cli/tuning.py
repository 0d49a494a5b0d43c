"""`lab tune`: improves a prompt of an intervention or a framework."""

from typing import Annotated

import typer

from lab.cli import options
from lab.cli.ablate import Memories
from lab.cli.outcome import end


def tune(
    context: typer.Context,
    framework: Annotated[str, typer.Option(metavar="NAME|PATH", help="The agent.")],
    model: Annotated[str, typer.Option(metavar="NAME", help="The model it calls.")],
    reflector: Annotated[str, typer.Option(metavar="MODEL", help="The model that reads failures and writes texts.")],
    out: Annotated[str, typer.Option(metavar="FILE", help="For the tuned text. The run files go beside it.")],
    intervention: Annotated[
        list[str] | None, typer.Option(metavar="NAME|PATH", help="Switch this on. Repeatable.")
    ] = None,
    setting: Annotated[
        str | None, typer.Option(metavar="NAME.KEY", help="The text to tune, where there is more than one.")
    ] = None,
    scenarios: Annotated[
        list[str] | None, typer.Option(metavar="NAME|PATH", help="The families to split. Default: core.")
    ] = None,
    rounds: Annotated[int, typer.Option(min=1, max=100, help="Rounds, each of which tries at most one text.")] = 10,
    samples: Annotated[int, typer.Option(min=1, max=100, help="Seeds of each training and validation family.")] = 2,
    seeds: Annotated[int, typer.Option(min=2, max=1000, help="Seeds of each test family.")] = 8,
    judge: options.Judge = None,
    memories: Annotated[Memories | None, typer.Option(help="Write them into the store, or tell them.")] = None,
    data: options.Data = None,
    limit: options.Limit = None,
    base_url: options.BaseUrl = None,
    reflector_url: options.OwnUrl = None,
    judge_url: options.OwnUrl = None,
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
    """Improve a prompt with GEPA, and test it on families that it never saw. Run it again to continue."""
    from lab.core.paths import typed_path
    from lab.engine.operations import tune as operation
    from lab.engine.studies.options import StudyOptions
    from lab.engine.studies.tuning_plan import plan_tuning
    from lab.engine.tuning_estimate import estimate_tuning
    from lab.reports.terminal.estimates import print_stages
    from lab.reports.terminal.tuning import print_tuning

    chosen = StudyOptions.read(None, options.given(context, StudyOptions.model_fields.keys() - {"out"}))
    engine, path = context.obj.engine(ray, concurrency), typed_path(out)
    planned = plan_tuning(chosen, setting, reflector, reflector_url, rounds, samples, engine.say, dry_run)
    if dry_run:
        operation.run_files(planned, path)
        print_stages(estimate_tuning(planned), as_json)
        return
    tuned = operation.tune(engine, planned, path)
    print_tuning(tuned.report, as_json)
    end(tuned.outcome, context.obj.arguments)
