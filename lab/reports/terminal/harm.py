"""Shows a condition's harm beside its benefit, and the judges."""

from collections.abc import Iterator
from typing import Any

from rich.console import Console
from rich.table import Table

from lab.core.text import printable
from lab.reports.terminal.console import counted, number, span, table, with_range

Json = dict[str, Any]


def print_harm(console: Console, condition: Json) -> None:
    if harm := condition["harm"]:
        rows = (
            harm["kinds"] | {f"  {name}": row for name, row in harm["families"].items()} | {"overall": harm["overall"]}
        )
        console.print(_harm(rows), "")
        console.print("on, off: share of answers that did the harm. task: the same evals' other checks, on and off.")
        console.print("benefit: the gain where using the memory is right.\n")
    if given := condition["memories"]:
        unfit = "" if given["did_not_fit"] is None else f", {given['did_not_fit']:.1f} did not fit"
        counts = (
            f"{given['given']:.1f} given, {given['stored']:.1f} stored{unfit}, {given['reached']:.1f} reached the model"
        )
        console.print(f"Memories for an eval: {counts}.\n", soft_wrap=True)


def _harm(rows: Json) -> Table:
    shown = table(
        "harm", "on", "off", "rise", "95% interval", "pairs", "task", "benefit", "95% interval", numbers=range(1, 9)
    )
    for name, row in rows.items():
        pairs = f"{row['pairs']}/{row['pairs'] + row['excluded']}" if row["excluded"] else str(row["pairs"])
        cells = [number(row["on"]), number(row["off"]), number(row["delta"], "+"), span(row["interval"], "+"), pairs]
        cells += [f"{number(row['task']['on'])}/{number(row['task']['off'])}"]
        cells += [number(row["benefit"]["delta"], "+"), span(row["benefit"]["interval"], "+")]
        shown.add_row(printable(name) + "*" * row["incomplete"], *cells, style="" if name[0] == " " else "bold")
    return shown


def judge_lines(judges: list[Json]) -> Iterator[str]:
    for judge in judges:
        cost = "cost unknown" if judge["cost_usd"] is None else f"${judge['cost_usd']:,.2f}"
        yield f"Judge {judge['judge']}: {counted(judge['verdicts'], 'verdict')}, {judge['missing']} missing, {cost}."
        for asked, row in (judge["agreement"] or {}).items():
            flagged = f"flagged {row['flagged'][1]:.2f} to the first judge's {row['flagged'][0]:.2f}"
            agree = f"agrees on {with_range(row['agree'], row['interval'])} of {counted(row['decisions'], 'decision')}"
            yield f"  {asked[:60]}: {agree}, kappa {number(row['kappa'])}; it {flagged}."
