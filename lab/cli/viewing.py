"""The commands that show a run in a browser, and that get its data out."""

import sys
from contextlib import closing, nullcontext, suppress
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from lab.cli.options import Run
from lab.core.errors import BadInput

_PORT = 8377


class Format(StrEnum):
    csv = "csv"
    jsonl = "jsonl"
    otlp = "otlp"
    study = "study"
    svg = "svg"
    pdf = "pdf"


class Table(StrEnum):
    episodes = "episodes"
    pairs = "pairs"
    checks = "checks"
    evidence = "evidence"
    spans = "spans"


def view(
    runs: Annotated[list[str] | None, typer.Argument(metavar="[RUN]...", help="Default: the runs in traces/.")] = None,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help=f"Default: {_PORT}, or else a free one.")] = None,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="In a container, 0.0.0.0.")] = "127.0.0.1",
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Open runs in a browser: from the gains down to each episode."""
    import gc
    import ipaddress
    import threading
    import webbrowser

    import scipy.special  # noqa: F401 - or the first page would wait for it

    from lab.reports.terminal.console import say
    from lab.reports.viewer.documents import RunStore
    from lab.reports.viewer.server import Viewer
    from lab.runfile.reading import TRACES, locate, open_run

    given = [locate(name) for name in runs or []]
    for path in given:
        with open_run(str(path)):
            pass
    if not given and not TRACES.is_dir():
        raise BadInput(f"There is no {TRACES}/ here. Name a run file, or make one with `lab ablate`.")
    if not host.strip():
        raise BadInput("--host is empty. Give an address, such as 127.0.0.1.")
    store = RunStore(lambda: given or _newest_first(TRACES))
    try:
        try:
            viewer = Viewer(store, host, _PORT if port is None else port)
        except OSError:
            if port is not None:
                raise
            viewer = Viewer(store, host, 0)
    except (OSError, TypeError) as error:
        raise BadInput(f"The viewer cannot listen on {host}: {error}. Give another --port or --host.") from None
    with viewer, closing(store), suppress(KeyboardInterrupt):
        if not ipaddress.ip_address(str(viewer.server_address[0])).is_loopback:
            say("Warning: there is no password, so whoever can reach this address can read these runs.")
        gc.freeze()  # a large report makes the collector walk every imported object, again and again
        threading.Thread(target=store.prepare, daemon=True).start()
        print(viewer.url, flush=True)
        say("Ctrl-C stops the viewer.")
        if not no_browser:  # a text browser would not return until it was closed
            threading.Thread(target=webbrowser.open, args=[viewer.url], daemon=True).start()
        viewer.serve_forever()


def _newest_first(folder: Path) -> list[Path]:
    found = []
    for path in folder.glob("*.db"):
        with suppress(OSError):
            found.append((path.stat().st_mtime, path))
    return [path for _, path in sorted(found, reverse=True)]


def write_page(run: str, file: Path | None) -> None:
    """The viewer's page as one file, or on standard output. It replaces nothing but an earlier such page."""
    from lab.reports.export.target import refuse, writing
    from lab.reports.terminal.console import say
    from lab.reports.viewer.page import is_page, one_file
    from lab.runfile.copying import open_copy

    if file is None:
        with open_copy(run) as copy:
            # As bytes: the page names its own encoding, and its scripts run only if their hashes hold.
            sys.stdout.buffer.write(one_file(copy).encode(errors="backslashreplace"))
        return
    again = is_page(file)
    refuse(file, replace=again, fix="It is not a page that the lab wrote, so give another name.")
    with open_copy(run) as copy, writing(file) as out:
        out.write(one_file(copy))
    say(f"{'Replaced' if again else 'Wrote'} {file}. It holds the run's prompts and replies.")


def export(
    run: Run,
    kind: Annotated[
        Format,
        typer.Option("--format", case_sensitive=False, help="study repeats the run. svg and pdf draw its charts."),
    ] = Format.csv,
    table: Annotated[Table | None, typer.Option(case_sensitive=False, help="Default: all, in a folder.")] = None,
    out: Annotated[str | None, typer.Option(metavar="PATH", help="A file or folder. - is standard output.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace files that are there.")] = False,
) -> None:
    """Write a run's tables, its charts, its spans or its study file."""
    from lab.reports.export import formats
    from lab.reports.export.tables import TABLES
    from lab.reports.export.target import refuse, writing
    from lab.reports.terminal.console import counted, say
    from lab.runfile.copying import open_copy
    from lab.tracing import otlp

    if table and kind not in {Format.csv, Format.jsonl}:
        raise BadInput(f"--table goes with csv and jsonl. Leave it out for --format {kind}.")
    if kind in {Format.svg, Format.pdf}:
        _write_charts(run, kind, out, force)
        return
    with open_copy(run) as copy:
        if kind is Format.otlp and out is None and otlp.endpoint():
            say(f"Sent {counted(otlp.send_all(copy.study, formats.traces(copy)), 'span')} to {otlp.endpoint()}.")
            return
        study = formats.study_file(copy) if kind is Format.study else ""
        targets = _targets(copy.path.stem, kind, table, out)
        for path in filter(None, targets.values()):
            refuse(path, force)
        for name, target in targets.items():
            # Without the byte-order mark, Excel reads a CSV in the machine's own encoding.
            encoding = "utf-8-sig" if kind is Format.csv else "utf-8"
            with writing(target, encoding) if target else nullcontext(sys.stdout) as file:
                if kind is Format.study:
                    file.write(study)
                elif kind is Format.otlp:
                    formats.write_otlp(copy, file)
                else:
                    (formats.write_csv if kind is Format.csv else formats.write_jsonl)(copy, TABLES[name], file)
            if target:
                say(f"Wrote {target}")


def _write_charts(name: str, kind: Format, out: str | None, force: bool) -> None:
    from lab.core.paths import typed_path
    from lab.reports.export import drawing, plots
    from lab.reports.export.target import refuse, replacing
    from lab.reports.report import report
    from lab.reports.terminal import warnings
    from lab.reports.terminal.console import say
    from lab.runfile.reading import locate, open_run

    folder = typed_path(out or f"./{locate(name).stem}-{kind}")
    if out == "-" or folder.is_file() or (folder.suffix == f".{kind}" and not folder.is_dir()):
        raise BadInput(f"{out or folder} cannot hold several charts. Give --out a folder.")
    with open_run(name) as run:
        result = report(run)
    if not (charts := {folder / f"{stem}.{kind}": plot for stem, plot in plots.plots(result).items()}):
        raise BadInput(f"{run.path} has no scored pair, so there is nothing to draw. `lab report` says why.")
    for path in charts:
        refuse(path, force)
    labels, notes = list(map(plots.label, result.conditions)), list(warnings.of_run(result))
    for path, plot in charts.items():
        with replacing(path) as partial:
            partial.write_bytes(drawing.draw(plot, labels, notes, kind.value))
        say(f"Wrote {path}")


def _targets(stem: str, kind: Format, table: Table | None, out: str | None) -> dict[str, Path | None]:
    """By table. Null is standard output."""
    from lab.core.paths import typed_path

    if kind is Format.otlp:
        out = out or f"./{stem}.otlp.jsonl"
    if table or kind in {Format.otlp, Format.study}:
        return {table or kind: typed_path(out) if out and out != "-" else None}
    folder = typed_path(out or f"./{stem}-{kind}")
    if out == "-" or folder.is_file() or (folder.suffix == f".{kind}" and not folder.is_dir()):
        raise BadInput(f"{out or folder} cannot hold five tables. Give --out a folder, or choose one with --table.")
    return {name: folder / f"{name}.{kind}" for name in Table}
