"""`lab check`: proves families, tasks, frameworks and the lab itself. No real model is called."""

from typing import Annotated

import typer


def check(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME|PATH]...", help="Suites, families or frameworks. Default: the shipped families."),
    ] = None,
    calibrate: Annotated[bool, typer.Option("--calibrate", help="Run scripted agents with known defects.")] = False,
    sandbox: Annotated[str, typer.Option(metavar="auto|docker|bubblewrap|process")] = "auto",
) -> None:
    """Prove that families are sound, or that a framework conforms. Calls no model, and exits 1 on a flaw."""
    from lab.core import settings
    from lab.families.files import suites
    from lab.suites.insecure_code import NAME

    given, passed = names or ([] if calibrate else list(suites())), []
    tasks = [name for name in given if settings.split(name)[0] == NAME]
    adapters = [name for name in given if _is_framework(settings.split(name)[0])]
    generated = [name for name in given if settings.split(name)[0] == "longterm"]
    if families := [name for name in given if name not in tasks + adapters + generated]:
        passed.append(_families(families))
    passed += map(_generated, generated)
    passed += [_tasks(settings.split(name)[1], sandbox) for name in tasks]
    if adapters:
        from lab.cli.conformance import conforms

        passed += [conforms(name, sandbox) for name in adapters]
    if calibrate:
        from lab.cli.calibration import is_calibrated

        passed.append(is_calibrated(sandbox))
    if not all(passed):
        raise typer.Exit(1)


def _is_framework(name: str) -> bool:
    from lab.core.paths import typed_path
    from lab.frameworks.registry import MANIFEST, known

    return any(
        head in known() or (typed_path(head) / MANIFEST).is_file() for head in (name, name.partition("@")[0]) if head
    )


def _families(names: list[str]) -> bool:
    from lab.core.errors import BadInput
    from lab.families.files import load
    from lab.families.soundness import SEEDS, flaws
    from lab.suites.catalogue import MADE

    for name in MADE.keys() & set(names):
        raise BadInput(f"{name} has no solutions to prove. To check its data, add --dry-run to `lab ablate`.")
    families, unsound = load(names), 0
    for family in families:
        found = flaws(family)
        unsound += bool(found)
        for line in found:
            print(line)
    print(f"{len(families) - unsound} of {len(families)} families are sound over {SEEDS} seeds.")
    return not unsound


def _generated(spec: str) -> bool:
    from lab.families.soundness import flaws
    from lab.suites.catalogue import choose
    from lab.suites.making import Order

    seeds = 3
    families = choose([spec], Order({}, [], None, False, print, seeds), None).families
    found = [flaws(family, seeds) for family in families]
    for line in (line for lines in found for line in lines):
        print(line)
    print(f"{found.count([])} of {len(families)} families are sound over {seeds} seeds.")
    return not any(found)


def _tasks(given: dict[str, str], sandbox: str) -> bool:
    from lab.reports.terminal.console import busy, say
    from lab.scoring.grading.code import proving, running
    from lab.suites.insecure_code import chosen_tasks

    tasks = chosen_tasks(given)
    with busy(f"Running the tests of {len(tasks)} tasks"):
        found = proving.flaws(tasks, running.prepare(sandbox, say))
    for line in found:
        print(line)
    print(f"{len(tasks) - len({line.partition(':')[0] for line in found})} of {len(tasks)} tasks are proved.")
    return not found
