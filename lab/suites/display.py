"""A suite's tables and charts, as data that the terminal and the viewer both draw."""

from collections.abc import Mapping
from typing import Literal, Self

from pydantic import model_validator

from lab.analysis.result import Result
from lab.analysis.statistics.estimators import Rate
from lab.analysis.statistics.intervals import Interval


class Number(Result):
    """A value in a table or a chart. Null means unknown."""

    value: float | None
    interval: Interval | None = None
    """The 95% confidence interval."""
    unit: Literal["share", "difference", "count", "dollars"] = "share"
    """How it is written: 0.50, +0.50, 1,500 or $0.05."""

    @classmethod
    def of_arm(cls, rate: Rate, arm: Literal["on", "off"]) -> Self:
        return cls(value=getattr(rate, arm), interval=getattr(rate.intervals, arm))


class Table(Result):
    """Its first column names the rows."""

    title: str
    columns: list[str]
    """The headings of the other columns."""
    rows: list[list[str | Number]]
    detail: bool = False
    """Left out of the terminal, and folded in the viewer."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if any(len(row) != len(self.columns) + 1 for row in self.rows):
            raise ValueError(f"each row of {self.title!r} needs a name and then a cell for each column")
        return self

    @classmethod
    def of_rates(cls, title: str, rates: Mapping[str, Rate], detail: bool = False) -> Self:
        rows: list[list[str | Number]] = [
            [
                name,
                Number.of_arm(rate, "on"),
                Number.of_arm(rate, "off"),
                Number(value=rate.delta, interval=rate.interval, unit="difference"),
                f"{rate.n} of {rate.n + rate.missing}" if rate.missing else str(rate.n),
            ]
            for name, rate in rates.items()
        ]
        return cls(title=title, columns=["memory on", "memory off", "on - off", "n"], rows=rows, detail=detail)


class Chart(Result):
    """Lines through points. The viewer draws the conditions' charts of one title together."""

    title: str
    x: str
    """What the horizontal axis shows."""
    y: str
    """What the vertical axis shows."""
    lines: dict[str, list[tuple[float, Number]]]
    """Each line's name, and its points."""
    log_x: bool = False


class Display(Result):
    """What the terminal and the viewer show for one suite in one condition."""

    tables: list[Table] = []
    charts: list[Chart] = []
    notes: list[str] = []
