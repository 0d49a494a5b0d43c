"""Shows the tables and notes that a run's suites give."""

from collections.abc import Iterable

from rich.console import Console

from lab.core.text import printable
from lab.reports.terminal.console import print_lines, table
from lab.suites.display import Display, Number

_FORMATS = {"share": "{:.2f}", "difference": "{:+.2f}", "count": "{:,.0f}", "dollars": "${:,.4f}"}


def print_suites(console: Console, displays: Iterable[Display]) -> None:
    for display in displays:
        tables = [given for given in display.tables if not given.detail]
        for given in tables:
            shown = table(*map(printable, [given.title, *given.columns]), numbers=range(1, len(given.columns) + 1))
            for row in given.rows:
                shown.add_row(*map(_cell, row))
            console.print(shown, "")
        cells = (cell for given in tables for row in given.rows for cell in row)
        bracketed = any(isinstance(cell, Number) and cell.interval for cell in cells)
        if lines := ["In brackets: the 95% confidence interval."] * bracketed + display.notes:
            print_lines(console, [*lines, ""])


def _cell(cell: str | Number) -> str:
    if isinstance(cell, str):
        return printable(cell)
    if cell.value is None:
        return "-"
    write = _FORMATS[cell.unit].format
    return write(cell.value) + (f" ({'..'.join(map(write, cell.interval))})" if cell.interval else "")
