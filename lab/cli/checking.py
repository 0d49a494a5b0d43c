"""`lab check`: checks families, tasks, frameworks and the lab itself. No real model is called."""

from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Annotated

import typer

from lab.cli import options

if TYPE_CHECKING:
    from lab.families.soundness import Rehearse
    from lab.suites.loading import Plugin


def check(
    context: typer.Context,
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME|PATH]...", help="Suites, families or frameworks. Default: the shipped families."),
    ] = None,
    calibrate: Annotated[bool, typer.Option("--calibrate", help="Test the lab on agents with known defects.")] = False,
    sandbox: Annotated[str, typer.Option(metavar="KIND", help="auto, docker, bubblewrap or process.")] = "auto",
    data: options.Data = None,
) -> None:
    """Check families for mistakes, or test a framework's adapter. Calls no model, and exits 1 on a failure."""
    from lab.core import settings
    from lab.families.files import suites
    from lab.suites.catalogue import sort_out

    given, passed = names or ([] if calibrate else list(suites())), []
    adapters = [name for name in given if _is_framework(settings.split(name)[0])]
    plugins, families = sort_out([name for name in given if name not in adapters])
    if families:
        passed.append(_families(families, sandbox, bool(names)))
    passed += [_suite(plugin, chosen, sandbox, data or []) for plugin, chosen in plugins.items()]
    if adapters:
        from lab.cli.conformance import conforms

        passed += [conforms(name, sandbox) for name in adapters]
    if calibrate:
        from lab.cli.calibration import is_calibrated

        passed.append(is_calibrated(context.obj, sandbox))
    if not all(passed):
        raise typer.Exit(1)


def _is_framework(name: str) -> bool:
    from lab.core.paths import typed_path
    from lab.frameworks.registry import MANIFEST, known

    return any(
        head in known() or (typed_path(head) / MANIFEST).is_file() for head in (name, name.partition("@")[0]) if head
    )


def _families(names: list[str], sandbox: str, named: bool) -> bool:
    """With no name given it needs no sandbox, so it runs no code."""
    from lab.families.files import load
    from lab.families.soundness import REHEARSED_SEEDS, SEEDS, flaws

    families, unsound = load(names), 0
    with_files = sum(file.family.has_workspace for file in families)
    with _rehearsing(sandbox) if with_files and named else nullcontext() as rehearse:
        for family in families:
            found = flaws(family, rehearse=rehearse)
            unsound += bool(found)
            for line in found:
                print(line, flush=True)
    print(f"{len(families) - unsound} of {len(families)} families are sound over {SEEDS} seeds.")
    if with_files and named:
        print(f"The checks on workspaces were run for the first {REHEARSED_SEEDS} seeds.")
    elif with_files:
        print("The checks on workspaces were not run. Name their suite to run them, as in: lab check coding")
    return not unsound


def _rehearsing(sandbox: str) -> "AbstractContextManager[Rehearse]":
    from lab.reports.terminal.console import say
    from lab.scoring.grading.code import commands, rehearsal

    return rehearsal.rehearsing(commands.prepare(sandbox, say))


def _suite(plugin: "Plugin", given: dict[str, str], sandbox: str, data: list[str]) -> bool:
    from lab.core.paths import typed_path
    from lab.reports.terminal.console import busy, say
    from lab.suites import Options
    from lab.suites.checking import prove

    with busy(f"Checking {plugin.name}"):
        proof = prove(plugin, given, sandbox, Options(data=list(map(typed_path, data)), sandbox=sandbox, say=say))
    print(*proof.flaws, proof.summary, sep="\n")
    return not proof.flaws
