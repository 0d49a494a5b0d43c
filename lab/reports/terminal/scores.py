"""The tables of scores with memory and without."""

from rich.table import Table

from lab.analysis.gains import GainRow
from lab.core.text import printable
from lab.reports.schema import ConditionReport
from lab.reports.terminal.console import INTERVAL, number, out_of, span, table
from lab.reports.terminal.cost import per_solved_cell

_CURVES = {"competitors": "competitors\n(similar facts)", "gap": "sessions between\nteaching and need"}
_GAIN = ("score with\nmemory", "score\nwithout", "gain", INTERVAL)


def _gain(row: GainRow) -> list[str]:
    return [number(row.on), number(row.off), number(row.delta, "+"), span(row.interval, "+")]


def _lost(row: GainRow) -> str:
    """Of the facts that could be traced."""
    return f"{sum(dict(row.lost_at).values()):,} of {round(row.traced * row.facts):,}" if row.traced else "-"


def _pairs(row: GainRow) -> str:
    return out_of(row.pairs, row.excluded)


def by_family(condition: ConditionReport, verbose: bool) -> Table:
    shown = table("", *_GAIN, "tasks\nscored", "facts\nlost", *["mechanism"] * verbose, numbers=range(1, 8))

    def add(name: str, row: GainRow, style: str = "") -> None:
        cells = [*_gain(row), _pairs(row), _lost(row), *[number(row.mechanism)] * verbose]
        shown.add_row(printable(name) + "*" * row.incomplete, *cells, style=style)

    for capability, row in condition.capabilities.items():
        add(capability, row, "bold")
        for name, family in condition.families.items():
            if family.capability == capability and not family.suite:
                add(f"  {name}", family)
    add("overall", condition.overall, "bold")
    return shown


def curve(name: str, points: dict[str, GainRow]) -> Table:
    shown = table(_CURVES[name], *_GAIN, "tasks\nscored", "facts\nlost", numbers=range(7))
    for level, row in points.items():
        shown.add_row(level + "*" * row.incomplete, *_gain(row), _pairs(row), _lost(row))
    return shown


def by_condition(conditions: list[ConditionReport]) -> Table:
    scored, harmed = any(one.families for one in conditions), any(one.harm for one in conditions)
    headings = [*[*_GAIN, "tokens per\nsolved task"] * scored, *["rise in\nharm", INTERVAL] * harmed]
    shown = table("", *headings, numbers=range(1, len(headings) + 1))
    for one in conditions:
        name, row = " + ".join([f"{one.framework} with {one.model}", *one.interventions]), one.overall
        cells, incomplete = [*_gain(row), per_solved_cell(one.cost)] * scored, row.incomplete
        if one.harm:
            cells += [number(one.harm.overall.delta, "+"), span(one.harm.overall.interval, "+")]
            incomplete |= one.harm.overall.incomplete
        shown.add_row(printable(name) + "*" * incomplete, *cells)
    return shown
