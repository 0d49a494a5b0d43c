"""The command that runs one episode again."""

import codecs
import sys
from typing import Annotated

import typer

from lab.cli import options
from lab.core.errors import BadInput
from lab.core.text import printable


def replay(
    run: options.Run,
    episode: Annotated[str, typer.Argument(help="Its number, or FAMILY/SEED/EPISODE/ARM. `lab trace RUN` lists them.")],
    framework: Annotated[
        str | None, typer.Option(metavar="NAME|PATH", help="Try this one, such as an edited copy of the run's.")
    ] = None,
    live: Annotated[bool, typer.Option("--live", help="Ask the model, in place of the recorded replies.")] = False,
    shell: Annotated[
        bool, typer.Option("--shell", help="Only open a shell in the sandbox, with the starting state restored.")
    ] = False,
    base_url: options.BaseUrl = None,
    sandbox: options.Sandbox = None,
) -> None:
    """Run one episode again with its recorded replies, and show the framework's output. The run is not changed."""
    from lab.cli.progress import Display
    from lab.core.faults import ENDINGS
    from lab.engine.operations import replay as operation
    from lab.reports.terminal import replay as terminal
    from lab.reports.terminal.console import say
    from lab.runfile.copying import open_copy

    if live and shell:
        raise BadInput("--shell runs no episode, so no model is asked. Leave --live out.")
    if base_url and not live:
        raise BadInput("--base-url is for --live. Without it, no model is asked.")
    changes, decoder = operation.Changes(framework, live, base_url, sandbox), codecs.getincrementaldecoder("utf-8")
    decode = decoder("replace").decode

    def show(data: bytes) -> None:
        print(printable(decode(data).replace("\r\n", "\n")), end="", file=sys.stderr, flush=True)

    with open_copy(run) as opened:
        row = terminal.one_attempt(opened, episode)
        if shell:
            raise typer.Exit(operation.open_shell(opened, row, changes, Display()))
        say(terminal.heading(opened, row, live))
        result = operation.replay(opened, row, changes, Display(), show)
    terminal.print_result(row, result)
    raise typer.Exit(0 if ENDINGS[result.ending].scored else 3)
