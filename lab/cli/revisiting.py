"""The commands that add to a run without touching its episodes: probes, corrected checks and further judges."""

from collections import Counter
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from lab.cli import options
from lab.core.errors import BadInput

if TYPE_CHECKING:
    from lab.families.files import FamilyFile
    from lab.runfile.reading import RunFile
    from lab.runfile.study import Study
    from lab.runfile.writing import RunWriter


def probe(
    run: options.Run,
    family: Annotated[
        list[str] | None, typer.Option("--family", "--scenarios", metavar="NAME", help="Repeatable. Default: all.")
    ] = None,
    by_store: Annotated[bool, typer.Option("--by-store", help="Also knock out of one store at a time.")] = False,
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
    as_json: options.AsJson = False,
) -> None:
    """Replay each on-arm eval from an altered snapshot, to show whether the state caused the answer."""
    from lab.cli.working import Again, Outcome, finish, outcome, work
    from lab.engine import plan
    from lab.engine.agenda import Agenda
    from lab.engine.estimate import probing
    from lab.engine.launch import Needs, default_concurrency, ready
    from lab.reports.terminal.console import busy, say
    from lab.reports.terminal.estimates import print_probes
    from lab.runfile.reading import locate, open_run
    from lab.runfile.study import check
    from lab.runfile.writing import open_writer
    from lab.scoring.probes.alterations import chosen

    names, ended = chosen(by_store, told), Outcome()
    with open_run(run) as opened:
        families = _named(opened, family)
        estimate = probing(opened, families, names)
    if dry_run:
        print_probes(estimate, as_json)
        return
    if estimate["work"]:
        with open_writer(locate(run)) as writer:
            again = Again(base_url, framework, intervention, max_cost, max_tokens)
            study = again.study(writer)
            check(study, used := again.parts(study, any_driver=True), families)
            with ready(study, used, say, busy, Needs(families, ray=ray, spent=writer.spent())) as prepared:
                writer.set_study(study)
                agenda, slots = Agenda(writer, plan.probes(writer, families, names)), default_concurrency(study, used)
                total = sum(condition["episodes"] for condition in estimate["conditions"])
                stop = work(writer, agenda, prepared, concurrency or slots, (total, 0), "probes")
                ended = outcome(writer, stop, agenda.given_up)
    flags = [part for name in family or [] for part in ("--family", name)]
    flags += ["--by-store"] * by_store + ["--told"] * told
    finish(locate(run), as_json, ended, ["probe", run, *flags, *(["--ray", ray] if ray else [])])


def _named(run: "RunFile", names: list[str] | None) -> list["FamilyFile"]:
    from lab.core.errors import suggest
    from lab.families.files import load

    families, chosen = run.families(), set[str]()
    for name in names or []:
        found = {file.name for file in families if name in {file.name, file.family.suite, file.family.capability}}
        with suppress(BadInput):
            found = found or {file.name for file in load([name])} & {file.name for file in families}
        if not found:
            raise BadInput(f"{run.path} has no family {name!r}. {suggest(name, (file.name for file in families))}")
        chosen |= found
    return [file for file in families if file.name in chosen or not names]


def rescore(
    run: options.Run,
    scenarios: Annotated[
        list[str] | None, typer.Option(metavar="NAME|PATH", help="The corrected families. Default: the run's files.")
    ] = None,
    judge: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Add a judge, and show how far they agree.")
    ] = None,
    base_url: Annotated[
        str | None, typer.Option(metavar="URL|provider", help="The new judge's server. Default: the first judge's.")
    ] = None,
    concurrency: options.Concurrency = None,
    max_cost: options.MaxCost = None,
    max_tokens: options.MaxTokens = None,
    as_json: options.AsJson = False,
) -> None:
    """Apply corrected checks, or add a judge. The subject's model is not called, and earlier scores are kept."""
    from lab.cli.working import Outcome, finish, outcome, work
    from lab.engine import plan
    from lab.engine.again import model_again
    from lab.engine.agenda import Agenda
    from lab.engine.launch import Needs, ready
    from lab.reports.terminal.console import busy, counted, say
    from lab.runfile.queries.verdicts import was_asked
    from lab.runfile.reading import locate
    from lab.runfile.study import check
    from lab.runfile.writing import open_writer

    path, ended = locate(run), Outcome()
    with open_writer(path) as writer:
        study = writer.study  # changed in place, and stored only when there is work for it
        added = _add_judge(study, judge, base_url) if judge else None
        if scenarios or not judge:
            say(f"{counted(_correct(writer, scenarios), 'score')} changed. The earlier ones are kept in {path}.")
        families, wanted = writer.families(), sorted({0, added or 0})
        lacking = Counter(w.judge for batch in plan.verdicts(writer, families, wanted) for w in batch)
        if lacking:
            for index, found in enumerate(study.judges):
                if index in lacking and index != added:
                    found.model = model_again(found.model, None if judge else base_url)
            study.max_cost = study.max_cost if max_cost is None else max_cost
            study.max_tokens = study.max_tokens if max_tokens is None else max_tokens
            check(study, [], families)
            with ready(study, [], say, busy, Needs(families, judges=set(lacking), spent=writer.spent())) as prepared:
                writer.set_study(study)
                agenda = Agenda(writer, plan.verdicts(writer, families, wanted))
                stop = work(writer, agenda, prepared, concurrency or 8, (lacking.total(), 0), "verdicts")
                ended = outcome(writer, stop, agenda.given_up)
        elif judge and not was_asked(writer, study.judges[added or 0].label):
            raise BadInput(f"Nothing in {path} is graded by a judge. Leave --judge out.")
    flags = [*(["--judge", judge] if judge else []), *(["--base-url", base_url] if base_url else [])]
    finish(path, as_json, ended, ["rescore", run, *flags])


def _add_judge(study: "Study", spec: str, base_url: str | None) -> int:
    """Returns its place among the run's judges."""
    from lab.engine.again import model_again
    from lab.engine.recipe import judge_url
    from lab.scoring.grading.verdicts import find

    first = next((found.model.url for found in study.judges[:1] if found.model.own_server), None)
    judge = find(spec, judge_url(base_url, first))
    if not base_url:  # an address from the run file must be one that this user has given
        judge.model = model_again(judge.model, None)
    labels = [found.label for found in study.judges]
    place = labels.index(judge.label) if judge.label in labels else len(labels)
    study.judges[place : place + 1] = [judge]
    return place


def _correct(run: "RunWriter", names: list[str] | None) -> int:
    """Returns how many scores changed."""
    from lab.engine import origins
    from lab.engine.rescoring import assessed, corrected, outdated
    from lab.families.files import load
    from lab.reports.terminal.console import say
    from lab.runfile.study import check
    from lab.suites.catalogue import adopt, taught

    given = load(adopt(run.study, names) if names else origins.family_files(run.study))
    told = run.study.recipe.get("memories") == "taught"
    changed = corrected(run, [taught(file) if told else file for file in given], say)
    check(run.study, [], changed)
    families = list(({file.name: file for file in run.families()} | {file.name: file for file in changed}).values())
    count = run.rescore(changed, assessed(run, families), outdated(run, changed))
    origins.note(run.study, given)
    if pins := run.study.recipe.get("pins"):
        pins["families"] |= {file.name: file.hash for file in changed}
    run.set_study(run.study)
    return count
