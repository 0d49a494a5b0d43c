"""One table over all the conditions of a comparison."""

from collections.abc import Callable, Iterator
from math import comb

from rich.table import Table

from lab.analysis.comparison import NAMES, Comparison, Comparisons
from lab.analysis.standings import Standing, Standings
from lab.analysis.statistics.differences import ALIKE, Verdict
from lab.analysis.statistics.intervals import Estimate
from lab.core.text import printable
from lab.reports.terminal.console import counted, out_of, table, with_range
from lab.reports.terminal.cost import spending_cell

_OPPOSITE = {"better": "worse", "worse": "better"}


def one_table(result: Comparisons, found: Standings) -> Table:
    first = next(iter(found.rows.values()))
    scored, harmed = first.on.value is not None, first.harm.value is not None
    figures: dict[str, Callable[[Standing], str]] = {}
    verdicts: dict[str, tuple[Callable[[Comparison], Verdict], Verdict]] = {}
    if scored:
        figures["score with\nmemory"] = lambda row: _figure(row.on)
        figures["gain"] = lambda row: _figure(row.gain, "+")
        figures["tokens per\nsolved task"] = lambda row: spending_cell(row.spending)
        if any(row.spending and row.spending.usd_per_solved for row in found.rows.values()):
            figures["dollars per\nsolved task"] = lambda row: spending_cell(row.spending, in_usd=True)
        verdicts["better\nthan"] = _on("on"), "better"
        verdicts["worse\nthan"] = _on("on"), "worse"
        if any(_on_cost(one) != ALIKE for one in result.comparisons):
            verdicts["ties, and is\ncheaper than"] = _on_cost, "better"
    if harmed:
        figures["harm with\nmemory"] = lambda row: _figure(row.harm)
    if any(one.differences["harm"] for one in result.comparisons):
        verdicts["more harm\nthan"] = _on("harm"), "worse"
    figures["tasks\nscored"] = lambda row: out_of(row.pairs, row.excluded)
    shown, names = table("", *figures, *verdicts, numbers=range(1, len(figures) + 1)), _names(result)
    for letter, row in found.rows.items():
        others = (", ".join(_others(result, letter, *verdict)) or "-" for verdict in verdicts.values())
        shown.add_row(printable(f"{letter} {names[letter]}"), *(cell(row) for cell in figures.values()), *others)
    return shown


def _figure(estimate: Estimate, sign: str = "") -> str:
    return with_range(*estimate, sign).replace(" ", "\n", 1)


def _names(result: Comparisons) -> dict[str, str]:
    """The list above the table has each in full."""
    models = len({about.model for about in result.conditions.values()}) > 1
    return {
        letter: " + ".join([about.framework + f" with {about.model}" * models, *about.interventions])
        for letter, about in result.conditions.items()
    }


def _on(measure: str) -> Callable[[Comparison], Verdict]:
    return lambda one: row.verdict if (row := one.differences[measure]) else ALIKE


def _on_cost(one: Comparison) -> Verdict:
    return ALIKE if one.ranking.verdict_on == one.verdict_on else one.ranking.verdict


def _others(result: Comparisons, letter: str, judge: Callable[[Comparison], Verdict], wanted: Verdict) -> Iterator[str]:
    for one in result.comparisons:
        if one.after == letter and judge(one) == wanted:
            yield one.before
        elif one.before == letter and judge(one) == _OPPOSITE[wanted]:
            yield one.after


def legend(result: Comparisons, found: Standings) -> Iterator[str]:
    yield (
        f"The figures cover the {counted(found.pairs, 'task')} that every condition has a score for, with 95% "
        "confidence intervals. The letters come from paired differences, so two can differ where their intervals "
        "overlap. A letter that is not listed is not distinguishable, which does not mean equal."
    )
    if len(result.comparisons) < comb(len(found.rows), 2):
        yield f"Only these were compared: {', '.join(f'{one.before} and {one.after}' for one in result.comparisons)}."
    for one in result.comparisons:
        lead = one.differences[one.verdict_on]
        if one.pairs != found.pairs or one.excluded.pairs or one.not_run or one.incomplete:
            yield one.conclusion
        elif one.seeds > 1 and not (lead and lead.interval):
            yield f"{one.before} and {one.after} have too few seeds for a verdict on the {NAMES[one.verdict_on]}."
    if any(one.seeds == 1 for one in result.comparisons):
        yield "One seed gives no interval, and so no verdict."
    yield from dict.fromkeys(note for one in result.comparisons for note in one.notes)
