"""The commands that run a study's episodes."""

from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from lab.cli import options
from lab.cli.outcome import finish


class Settle(StrEnum):
    native = "native"
    forced = "forced"


class Vary(StrEnum):
    add_one = "add-one"
    leave_one_out = "leave-one-out"


class Memories(StrEnum):
    preload = "preload"
    taught = "taught"


_MANY = "Repeatable. Settings follow the name, as in NAME:key=value,key=value."


def ablate(
    context: typer.Context,
    study: Annotated[Path | None, typer.Argument(metavar="[STUDY]", help="A YAML file of these options.")] = None,
    framework: Annotated[
        list[str] | None, typer.Option(metavar="NAME|PATH", help=f"The agent to test. {_MANY}")
    ] = None,
    model: Annotated[list[str] | None, typer.Option(metavar="NAME", help=f"The model it calls. {_MANY}")] = None,
    scenarios: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME|PATH", help="A suite, folder or file of tasks. Repeatable. Default: core."),
    ] = None,
    intervention: Annotated[
        list[str] | None, typer.Option(metavar="NAME|PATH", help=f"A change to how memory is used. {_MANY}")
    ] = None,
    vary: Annotated[Vary | None, typer.Option(help="Also run a baseline, to measure each intervention.")] = None,
    seeds: Annotated[
        int | None, typer.Option(min=1, max=100_000, help="Repetitions, each with new names and numbers. Default: 3.")
    ] = None,
    settle: Annotated[
        Settle | None,
        typer.Option(
            help="After a learn episode, wait for the framework's own memory work (native, the default), "
            "or also trigger the work that it would postpone (forced)."
        ),
    ] = None,
    base_url: options.BaseUrl = None,
    judge: options.Judge = None,
    judge_url: Annotated[
        str | None, typer.Option(metavar="URL|provider", help="The judge's server. Default: --base-url.")
    ] = None,
    embeddings: options.Embeddings = None,
    data: options.Data = None,
    limit: options.Limit = None,
    memories: Annotated[
        Memories | None,
        typer.Option(
            help="Write a suite's given memories into the store (preload), or tell them to the agent (taught)."
        ),
    ] = None,
    sandbox: options.Sandbox = None,
    episode_limits: options.EpisodeLimits = None,
    concurrency: options.Concurrency = None,
    ray: options.Ray = None,
    out: Annotated[str | None, typer.Option(metavar="FILE", help="The run file. Default: in traces/.")] = None,
    max_cost: options.MaxCost = None,
    max_tokens: options.MaxTokens = None,
    reuse: Annotated[
        list[str] | None,
        typer.Option(
            metavar="RUN|self",
            help="Answer unchanged model calls from an earlier run, or from this run's other conditions. Repeatable.",
        ),
    ] = None,
    offline: options.Offline = False,
    dry_run: options.DryRun = False,
    verbose: options.Verbose = False,
    as_json: options.AsJson = False,
) -> None:
    """Run each task with and without the agent's memory, and report the difference."""
    from lab.engine.estimate import estimate
    from lab.engine.operations import ablate as operation
    from lab.engine.studies.options import StudyOptions
    from lab.reports.terminal.estimates import print_estimate

    chosen = StudyOptions.read(study, options.given(context, StudyOptions.model_fields))
    engine = context.obj.engine(chosen.ray, chosen.concurrency)
    if dry_run:
        print_estimate(estimate(operation.checked_plan(engine, chosen, dry_run)), as_json)
        return
    outcome = operation.ablate(engine, chosen)
    finish(outcome, as_json, verbose, ["resume", str(outcome.path)], chosen.ray)


def resume(
    context: typer.Context,
    run: options.Run,
    seeds: Annotated[int | None, typer.Option(min=1, max=100_000, help="Add seeds, up to this many in all.")] = None,
    base_url: options.BaseUrl = None,
    framework: options.Folders = None,
    intervention: options.Plugins = None,
    as_begun: Annotated[bool, typer.Option("--as-begun", help="Ignore edits to files since the run began.")] = False,
    concurrency: options.Concurrency = None,
    ray: options.Ray = None,
    max_cost: options.MaxCost = None,
    max_tokens: options.MaxTokens = None,
    reuse: Annotated[
        list[str] | None,
        typer.Option(
            metavar="RUN|self|none", help="Reuse these, in place of those that the run was given. Repeatable."
        ),
    ] = None,
    offline: options.Offline = False,
    verbose: options.Verbose = False,
    as_json: options.AsJson = False,
) -> None:
    """Continue a run, and retry its excluded pairs."""
    from lab.engine.operations import ablate as operation
    from lab.engine.studies.stored import Overrides
    from lab.runfile.reading import locate

    overrides = Overrides(base_url, framework or (), intervention or (), max_cost, max_tokens)
    engine = replace(context.obj.engine(ray, concurrency), offline=offline)
    outcome = operation.resume(engine, locate(run), overrides, seeds, as_begun, reuse or ())
    finish(outcome, as_json, verbose, ["resume", str(outcome.path)], ray)
