"""Shows what being right cost."""

from collections.abc import Iterator

from rich.console import Console

from lab.analysis.cost import Cost, Spending
from lab.analysis.statistics.intervals import Interval
from lab.reports.schema import ConditionReport
from lab.reports.terminal.console import INTERVAL, number, span, table


def tokens(amount: float | None) -> str:
    return "-" if amount is None else f"{amount:,.0f}"


def usd(amount: float | None) -> str:
    return "-" if amount is None else f"${amount:,.{2 if amount >= 1 or not amount else 4 if amount >= 0.001 else 6}f}"


def _with_interval(spending: Spending, in_usd: bool = False, unit: str = "") -> str:
    value, write = (spending.usd_per_solved, usd) if in_usd else (spending.tokens_per_solved, tokens)
    ends: Interval | None = spending.intervals.usd_per_solved if in_usd else spending.intervals.tokens_per_solved
    return "-" if value is None else f"{write(value)}{unit} ({'..'.join(map(write, ends)) if ends else 'no interval'})"


def per_solved_cell(cost: Cost | None) -> str:
    return spending_cell(cost.on if cost else None)


def spending_cell(spending: Spending | None, in_usd: bool = False) -> str:
    return _with_interval(spending, in_usd).replace(" ", "\n", 1) if spending else "-"


def cost_summary(condition: ConditionReport) -> Iterator[str]:
    if not (cost := condition.cost) or cost.on.tokens_per_solved is None:
        return
    money = f" or {_with_interval(cost.on, in_usd=True)}" if cost.on.usd_per_solved else ""
    learning = cost.learning.tokens_per_solved
    apart = f", plus {tokens(learning)} tokens of learning" if learning else ""
    yield f"Cost per solved task, with memory: {_with_interval(cost.on, unit=' tokens')}{money}{apart}."
    if sources := condition.token_sources:
        yield (
            f"  About {sources.standing_prompt:.0%} of a task's tokens are the system prompt and tool definitions, "
            f"and {sources.state:.0%} came out of the memory."
        )


def print_cost(console: Console, cost: Cost) -> None:
    shown = table(
        "cost", "tokens\nper task", "tokens per\nsolved task", "dollars per\nsolved task", numbers=range(1, 4)
    )
    for name, row in (("with memory", cost.on), ("without", cost.off), ("learning", cost.learning)):
        shown.add_row(name, tokens(row.tokens_per_eval), _with_interval(row), _with_interval(row, in_usd=True))
    console.print(shown, "")
    if cost.within_budget:
        headings = "tokens allowed\nper task", "score with\nmemory", INTERVAL, "score\nwithout"
        shown = table(*headings, numbers=range(4))
        for point in cost.within_budget:
            shown.add_row(tokens(point.tokens), number(point.on), span(point.intervals.on), number(point.off))
        console.print(shown, "")
