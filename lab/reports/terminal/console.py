"""Results go to standard output, and progress to standard error. Text is never read as markup."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache

from rich import box
from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.table import Table

from lab.core.text import printable

INTERVAL = "95% confidence\ninterval"


def results() -> Console:
    # A pipe has no width, and a name that is cut short there is of no use to anyone.
    return Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 160)


@cache
def notices() -> Console:
    return Console(markup=False, emoji=False, highlight=False, stderr=True)


def say(text: str) -> None:
    notices().print(printable(text), soft_wrap=True)


@contextmanager
def busy(text: str) -> Iterator[None]:
    columns = SpinnerColumn(), TextColumn(text), TimeElapsedColumn()
    with Progress(*columns, console=notices(), transient=True, disable=not notices().is_terminal) as spinner:
        spinner.add_task(text)
        yield


def table(*headings: str, numbers: range = range(0)) -> Table:
    made = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=0)
    for index, heading in enumerate(headings):
        made.add_column(heading, justify="right" if index in numbers else "left", overflow="fold")
    return made


def counted(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def number(value: float | None, sign: str = "") -> str:
    return "-" if value is None else f"{value:{sign}.2f}"


def span(interval: Sequence[float] | None, sign: str = "") -> str:
    return "-" if interval is None else f"{interval[0]:{sign}.2f}..{interval[1]:{sign}.2f}"


def with_range(value: float | None, interval: Sequence[float] | None, sign: str = "") -> str:
    return "-" if value is None else f"{number(value, sign)} ({span(interval, sign) if interval else 'no interval'})"


def out_of(count: int, missing: int) -> str:
    return f"{count:,} of {count + missing:,}" if missing else f"{count:,}"


def dollars(amount: float | None) -> str:
    return "cost unknown" if amount is None else f"${amount:,.2f}"


def spend(tokens_in: int | None, tokens_out: int | None, cost: float | None) -> str:
    known = tokens_in is not None and tokens_out is not None
    return f"{f'{tokens_in:,} tokens in, {tokens_out:,} out' if known else 'tokens unknown'}, {dollars(cost)}"


def print_paragraph(console: Console, lines: Iterable[str]) -> None:
    """With an empty line after it, unless there is nothing to print."""
    if listed := list(lines):
        print_lines(console, [*listed, ""])


def print_lines(console: Console, lines: Iterable[str]) -> None:
    for line in lines:
        console.print(printable(line), soft_wrap=True)
