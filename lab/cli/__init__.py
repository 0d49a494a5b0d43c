"""The `lab` command. Commands import what they need when they run, so that `lab --help` is quick."""

import gc
import io
import signal
import sys
from typing import Annotated

import typer

from lab.cli import (
    ablate,
    authoring,
    checking,
    comparing,
    follow_ups,
    generating,
    labelling,
    machine,
    node,
    reading,
    replaying,
    searching,
    tuning,
    viewing,
)
from lab.cli.invocation import Invocation
from lab.core.errors import BadInput
from lab.core.text import printable


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"lab {version('ablation-lab')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    pass


def build() -> typer.Typer:
    app = typer.Typer(
        help="Measure whether an agent's memory helps, where it loses facts, and what harm it does.",
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    runs = ablate.ablate, ablate.resume, follow_ups.probe, follow_ups.rescore, replaying.replay, labelling.label
    readers = reading.report, comparing.compare, viewing.view, reading.trace, viewing.export
    for command in (
        *runs,
        searching.search,
        tuning.tune,
        generating.generate,
        *readers,
        checking.check,
        authoring.new,
        node.node,
    ):
        app.command()(command)
    app.command("list")(machine.list_all)
    app.command()(machine.doctor)
    return app


def main(invocation: Invocation | None = None) -> None:
    if invocation is None:
        invocation = Invocation(sys.argv[1:])
        gc.set_threshold(20_000)  # imports make many lasting objects, which the collector would keep walking
    # A shell's background job starts with SIGINT ignored, and then no script could stop it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal's encoding may lack what a model wrote
    try:
        build()(args=list(invocation.arguments), prog_name="lab", obj=invocation)
    except BadInput as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
