"""Takes what would be printed on the terminal as headings, lines and tables, so that every form says the same."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from rich.console import Console
from rich.table import Table

_INTERVAL = re.compile(r"(\([-+]?\$?\d[\d,]*(?:\.\d+)?%?)\.\.(?=[-+]?\$?\d)")


@dataclass(frozen=True)
class Line:
    text: str
    heading: bool = False

    @property
    def indented(self) -> bool:
        return self.text.startswith(" ")


class Row(NamedTuple):
    cells: list[str]
    bold: bool


@dataclass(frozen=True)
class Grid:
    headings: list[str]
    numeric: list[bool]
    rows: list[Row]


Block = Line | Grid


class Collector(Console):
    """Keeps what it is given, and prints nothing."""

    def __init__(self) -> None:
        super().__init__(quiet=True)
        self.blocks: list[Block] = []

    def print(self, *objects: Any, **options: Any) -> None:
        for given in objects:
            if isinstance(given, Table):
                self.blocks.append(_grid(given))
            elif given.strip():
                self.blocks.append(Line(_INTERVAL.sub(r"\1 to ", given), options.get("style") == "bold"))


def _grid(table: Table) -> Grid:
    numeric = [column.justify == "right" for column in table.columns]
    columns = [
        [str(cell).replace("..", " to ") if is_numeric else str(cell) for cell in column.cells]
        for column, is_numeric in zip(table.columns, numeric, strict=True)
    ]
    rows = [Row(cells, row.style == "bold") for row, *cells in zip(table.rows, *columns, strict=True)]
    return Grid([str(column.header) for column in table.columns], numeric, rows)
