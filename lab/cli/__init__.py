"""The `lab` command. Commands import what they need when they run, so that `lab --help` is quick."""

import io
import signal
import sys

import typer

from lab.cli import authoring, checking, comparing, labelling, machine, node, reading, revisiting, running, viewing
from lab.core.errors import BadInput
from lab.core.text import printable


def build() -> typer.Typer:
    app = typer.Typer(
        help="Measure whether an agent's memory helps, and whether the help travelled through it.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    runs = running.ablate, running.resume, revisiting.probe, revisiting.rescore, labelling.label
    readers = reading.report, comparing.compare, viewing.view, reading.trace, viewing.export
    for command in (*runs, *readers, checking.check, authoring.new, node.node):
        app.command()(command)
    app.command("list")(machine.list_all)
    app.command()(machine.doctor)
    return app


def main() -> None:
    # A shell's background job starts with SIGINT ignored, and then neither a script nor `lab.ablate` could stop it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal's encoding may lack what a model wrote
    try:
        build()()
    except BadInput as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
