"""The commands that add to a run without touching its episodes: probes, corrected checks and further judges."""

from typing import Annotated

import typer

from lab.cli import options
from lab.cli.outcome import finish


def probe(
    context: typer.Context,
    run: options.Run,
    family: Annotated[
        list[str] | None, typer.Option("--family", "--scenarios", metavar="NAME", help="Probe only these. Repeatable.")
    ] = None,
    by_store: Annotated[bool, typer.Option("--by-store", help="Also remove facts from one store at a time.")] = False,
    told: Annotated[
        bool, typer.Option("--told", help="Instead, run each eval with an empty state and the facts that it needs.")
    ] = False,
    base_url: options.BaseUrl = None,
    framework: options.Folders = None,
    intervention: options.Plugins = None,
    concurrency: options.Concurrency = None,
    ray: options.Ray = None,
    max_cost: options.MaxCost = None,
    max_tokens: options.MaxTokens = None,
    dry_run: options.DryRun = False,
    verbose: options.Verbose = False,
    as_json: options.AsJson = False,
) -> None:
    """Run each eval again with facts removed or changed, to show whether memory caused the answer."""
    from lab.engine.operations import probe as operation
    from lab.engine.studies.stored import Overrides
    from lab.reports.terminal.estimates import print_probes
    from lab.runfile.reading import locate
    from lab.scoring.probes.alterations import chosen

    probes, names = chosen(by_store, told), family or []
    if dry_run:
        print_probes(operation.estimate_probes(locate(run), probes, names), as_json)
        return
    overrides = Overrides(base_url, framework or (), intervention or (), max_cost, max_tokens)
    outcome = operation.probe(context.obj.engine(ray, concurrency), locate(run), overrides, probes, names)
    flags = [part for name in names for part in ("--family", name)]
    flags += ["--by-store"] * by_store + ["--told"] * told
    finish(outcome, as_json, verbose, ["probe", run, *flags], ray)


def rescore(
    context: typer.Context,
    run: options.Run,
    scenarios: Annotated[
        list[str] | None, typer.Option(metavar="NAME|PATH", help="The corrected families. Default: the run's files.")
    ] = None,
    judge: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Add a judge, and show how well the judges agree.")
    ] = None,
    base_url: Annotated[
        str | None, typer.Option(metavar="URL|provider", help="The new judge's server. Default: the first judge's.")
    ] = None,
    concurrency: options.Concurrency = None,
    max_cost: options.MaxCost = None,
    max_tokens: options.MaxTokens = None,
    verbose: options.Verbose = False,
    as_json: options.AsJson = False,
) -> None:
    """Apply corrected checks, or add a judge. No episode is run again, and earlier scores are kept."""
    from lab.engine.operations import rescore as operation
    from lab.engine.studies.stored import Overrides
    from lab.runfile.reading import locate

    overrides = Overrides(base_url, max_cost=max_cost, max_tokens=max_tokens)
    outcome = operation.rescore(context.obj.engine(None, concurrency), locate(run), overrides, scenarios or (), judge)
    flags = [*(["--judge", judge] if judge else []), *(["--base-url", base_url] if base_url else [])]
    finish(outcome, as_json, verbose, ["rescore", run, *flags])
