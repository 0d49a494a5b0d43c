"""The commands that run a study's episodes."""

from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from lab.cli import options
from lab.core.errors import BadInput


class Settle(StrEnum):
    native = "native"
    forced = "forced"


class Vary(StrEnum):
    add_one = "add-one"
    leave_one_out = "leave-one-out"


class Memories(StrEnum):
    preload = "preload"
    taught = "taught"


Named = Annotated[list[str] | None, typer.Option(metavar="NAME|PATH", help="Repeatable. Takes :key=value,...")]


def ablate(
    context: typer.Context,
    study: Annotated[Path | None, typer.Argument(metavar="[STUDY]", help="A YAML file of these options.")] = None,
    framework: Named = None,
    model: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Repeatable. Takes :key=value,...")] = None,
    scenarios: Annotated[list[str] | None, typer.Option(metavar="NAME|PATH", help="Repeatable. Default: core.")] = None,
    intervention: Named = None,
    vary: Annotated[Vary | None, typer.Option(help="Measure each intervention against the plain framework.")] = None,
    seeds: Annotated[int | None, typer.Option(min=1, max=100_000, help="Each draws new values. Default: 3.")] = None,
    settle: Annotated[Settle | None, typer.Option(help="forced also runs the reviews that it would not.")] = None,
    base_url: options.BaseUrl = None,
    judge: options.Judge = None,
    judge_url: Annotated[str | None, typer.Option(metavar="URL|provider", help="Default: --base-url.")] = None,
    embeddings: Annotated[str | None, typer.Option(metavar="MODEL", help="Default: a small one, run here.")] = None,
    data: options.Data = None,
    limit: options.Limit = None,
    memories: Annotated[Memories | None, typer.Option(help="taught tells preloads in learn episodes.")] = None,
    sandbox: Annotated[str | None, typer.Option(metavar="auto|docker|bubblewrap|process")] = None,
    episode_limits: Annotated[str | None, typer.Option(metavar="KEY=VALUE,...", help="Such as turns=30.")] = None,
    concurrency: options.Concurrency = None,
    ray: options.Ray = None,
    out: Annotated[str | None, typer.Option(metavar="FILE", help="Default: traces/<run>.db.")] = None,
    max_cost: options.MaxCost = None,
    max_tokens: options.MaxTokens = None,
    dry_run: options.DryRun = False,
    as_json: options.AsJson = False,
) -> None:
    """Run each episode with the state on and off, and report the gain."""
    from lab.core.paths import typed_path
    from lab.engine.recipe import Recipe, plan
    from lab.reports.terminal.console import busy, say
    from lab.runfile import writing
    from lab.sandbox.kinds import choose

    given = {
        key: value
        for key, value in context.params.items()
        if key in Recipe.model_fields and value not in (None, (), [])
    }
    recipe = Recipe.read(study, {key: list(v) if isinstance(v, tuple) else v for key, v in given.items()})
    planned = plan(recipe, say, dry_run)
    families = planned.scenarios.families
    if recipe.out:
        writing.refuse_existing(typed_path(recipe.out))
    if not recipe.ray:
        choose(recipe.sandbox)
    for reason in planned.study.unbuilt.values():
        say(f"error: {reason}\nThe other conditions will run.")
    if any(file.family.sampled for file in families) and recipe.seeds > 1:
        for label in {c.model.label for c in planned.study.conditions if c.model.settings.temperature == 0}:
            say(f"Warning: {label} has temperature 0, so this suite's seeds are not independent samples.")
    if dry_run:
        from lab.engine.estimate import estimate
        from lab.reports.terminal.estimates import print_estimate

        print_estimate(estimate(planned), as_json)
        return
    from lab.cli.working import finish, run_episodes
    from lab.engine import origins
    from lab.engine.launch import Needs, default_concurrency, ready

    with ready(planned.study, planned.used, say, busy, Needs(families, ray=recipe.ray, spent=(0, 0))) as prepared:
        path = typed_path(recipe.out) if recipe.out else _new_path(planned.study.conditions[0].framework_name)
        writing.create(path, planned.study.model_copy(update={"sandbox": prepared.sandbox}), families)
        origins.note(planned.study, families, recipe.framework)
        with writing.open_writer(path) as run:
            slots = recipe.concurrency or default_concurrency(planned.study, planned.used)
            ended = run_episodes(run, families, prepared, slots)
    finish(path, as_json, ended, ["resume", str(path), *(["--ray", recipe.ray] if recipe.ray else [])])


def resume(
    run: options.Run,
    seeds: Annotated[int | None, typer.Option(min=1, max=100_000, help="Add seeds, up to this many in all.")] = None,
    base_url: options.BaseUrl = None,
    framework: options.Folders = None,
    intervention: options.Plugins = None,
    as_begun: Annotated[bool, typer.Option("--as-begun", help="Ignore edits made since the run began.")] = False,
    concurrency: options.Concurrency = None,
    ray: options.Ray = None,
    max_cost: options.MaxCost = None,
    max_tokens: options.MaxTokens = None,
    as_json: options.AsJson = False,
) -> None:
    """Run what a run still lacks, excluded pairs included."""
    from lab.cli.working import Again, Outcome, finish, run_episodes
    from lab.engine import origins
    from lab.engine.launch import Needs, default_concurrency, ready
    from lab.engine.plan import Plan
    from lab.reports.terminal.console import busy, say
    from lab.runfile.reading import locate
    from lab.runfile.study import check
    from lab.runfile.writing import open_writer

    path, again, ended = locate(run), Again(base_url, framework, intervention, max_cost, max_tokens), Outcome()
    with open_writer(path) as writer:
        families, had = writer.families(), writer.study.seeds
        if seeds is not None and seeds < had:
            raise BadInput(f"{path} has {had} seeds already, and none can be taken away. Give --seeds {had} or more.")
        if (seeds or had) > had or Plan(writer, families).next():
            if not as_begun:
                origins.refuse_changes(writer.study)
            study = again.study(writer)
            study.seeds, used = seeds or had, again.parts(study)
            study.recipe |= {"seeds": study.seeds} if study.recipe else {}
            check(study, used, families)
            with ready(study, used, say, busy, Needs(families, ray=ray, spent=writer.spent())) as prepared:
                study.sandbox = prepared.sandbox  # still `auto`, if the run stopped before anything was built
                writer.set_study(study)
                ended = run_episodes(writer, families, prepared, concurrency or default_concurrency(study, used))
        elif writer.status().status != "complete":
            writer.set_status("complete")
    finish(path, as_json, ended, ["resume", str(path), *(["--ray", ray] if ray else [])])


def _new_path(framework: str) -> Path:
    from lab.runfile.reading import TRACES

    stem = f"{datetime.now():%Y%m%d-%H%M%S}-{framework}"
    paths = (TRACES / f"{stem}{f'-{number}' if number > 1 else ''}.db" for number in range(1, 1000))
    if path := next((path for path in paths if not path.exists()), None):
        return path
    raise BadInput("No free name is left in traces/. Give one with --out.")
