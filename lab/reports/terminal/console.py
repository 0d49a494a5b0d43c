"""Results go to standard output, and progress to standard error. Text is never read as markup."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.table import Table

from lab.core.text import printable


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


def span(interval: list[float] | None, sign: str = "") -> str:
    return "-" if interval is None else f"{interval[0]:{sign}.2f}..{interval[1]:{sign}.2f}"


def with_range(value: float | None, interval: list[float] | None, sign: str = "") -> str:
    return "-" if value is None else f"{number(value, sign)} ({span(interval, sign) if interval else 'no interval'})"


def spend(usage: dict[str, Any]) -> str:
    known = usage["input_tokens"] is not None and usage["output_tokens"] is not None
    tokens = f"{usage['input_tokens']:,} tokens in, {usage['output_tokens']:,} out" if known else "tokens unknown"
    return f"{tokens}, " + ("cost unknown" if usage["cost_usd"] is None else f"${usage['cost_usd']:,.2f}")


def print_lines(console: Console, lines: Iterable[str]) -> None:
    for line in lines:
        console.print(printable(line), soft_wrap=True)
