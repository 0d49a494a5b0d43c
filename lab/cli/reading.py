"""The commands that read a run file."""

import gc
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from lab.cli.options import AsJson, Latex, Markdown, Run, Verbose, one_form
from lab.cli.viewing import write_page
from lab.core.errors import BadInput

if TYPE_CHECKING:
    from lab.reports.schema import Report


def report(
    run: Run,
    detect: Annotated[
        float | None,
        typer.Option(metavar="SIZE", help="Say how many seeds would detect this difference, and the cost."),
    ] = None,
    html: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write the viewer as one file, or - to print.")
    ] = None,
    verbose: Verbose = False,
    markdown: Markdown = False,
    latex: Latex = False,
    as_json: AsJson = False,
) -> None:
    """Print whether memory helped in a run, and what to fix first."""
    from lab.core.paths import typed_path

    one_form(markdown=markdown, latex=latex, json=as_json)
    if detect is not None and not 0 < detect <= 1:
        raise BadInput("--detect is a difference of score, above 0 and up to 1, such as 0.02.")
    if html == "-" and (as_json or markdown or latex or detect or verbose):
        raise BadInput("--html - and the report both go to standard output. Give --html a file's name.")
    if html is not None:
        write_page(run, None if html == "-" else typed_path(html))
    if markdown or latex:
        _print_document(run, latex, verbose, detect)
    elif html is None or as_json or detect or verbose:
        print_report(run, as_json, verbose, detect=detect)


@contextmanager
def _without_collecting() -> Iterator[None]:
    """A report makes many objects and frees few, so the collector would only walk them again and again."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@_without_collecting()
def _print_document(name: str, as_latex: bool, verbose: bool, detect: float | None) -> None:
    from lab.reports import report
    from lab.reports.documents import blocks, latex, markdown
    from lab.reports.terminal import report as terminal
    from lab.runfile.reading import open_run

    with open_run(name) as run:
        result = report.report(run, detect)
    terminal.print_report(result, verbose, console=(collected := blocks.Collector()))
    print((latex if as_latex else markdown).document(collected.blocks))


@_without_collecting()
def print_report(
    name: str, as_json: bool, verbose: bool = False, probes: bool = False, detect: float | None = None
) -> "Report":
    from lab.reports import report
    from lab.reports.terminal import report as terminal
    from lab.runfile.reading import open_run

    with open_run(name) as run:
        result = report.report(run, detect)
    if as_json:
        print(json.dumps(result.as_json(), indent=2, allow_nan=False))
    else:
        terminal.print_report(result, verbose, probes)
    return result


def trace(
    run: Run,
    episode: Annotated[
        str | None, typer.Argument(help="Its number, or FAMILY/SEED/EPISODE/ARM. Part of that name narrows the list.")
    ] = None,
    messages: Annotated[bool, typer.Option("--messages", help="Also show every message, each once, in full.")] = False,
    call: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Print only this request, as JSON, with its tools.")
    ] = None,
) -> None:
    """List a run's episodes, or show what happened in one."""
    from lab.reports.terminal.console import results, say
    from lab.reports.terminal.request import request
    from lab.reports.terminal.trace import show
    from lab.runfile.reading import open_run

    if call is not None:
        if episode is None or messages:
            raise BadInput(f"--call needs an episode, and no --messages: lab trace {run} EPISODE --call {call}")
        with open_run(run) as opened:
            body, notes = request(opened, episode, call)
        print(body)
        for note in notes:
            say(note)
        return
    with open_run(run) as opened:
        shown = show(opened, episode, messages)
    # Printed once the file is closed: a pager that waits must not hold up the run's writer.
    results().print(shown)
