"""Shows a condition's harm beside its benefit, and the judges."""

from collections.abc import Iterator

from rich.console import Console

from lab.analysis.harm import Harm
from lab.analysis.judges import JudgeReport
from lab.core.text import printable
from lab.reports.terminal.console import INTERVAL, counted, dollars, number, out_of, span, table, with_range


def print_harm(console: Console, harm: Harm, verbose: bool) -> None:
    headings = ["harm with\nmemory", "harm\nwithout", "rise", INTERVAL, "tasks\nscored", "benefit", INTERVAL]
    shown = table("", *headings, *["task score with\nmemory / without"] * verbose, numbers=range(1, 9))
    families = [(f"  {name}", row) for name, row in harm.families.items()]
    for name, row in [*harm.kinds.items(), *families, ("overall", harm.overall)]:
        cells = [number(row.on), number(row.off), number(row.delta, "+"), span(row.interval, "+")]
        cells += [out_of(row.pairs, row.excluded), number(row.benefit.delta, "+"), span(row.benefit.interval, "+")]
        cells += [f"{number(row.task.on)} / {number(row.task.off)}"] * verbose
        shown.add_row(printable(name) + "*" * row.incomplete, *cells, style="" if name[0] == " " else "bold")
    console.print(shown, "")
    legend = "Harm is the share of answers that did it. Benefit is the gain on tasks where using the memory is right."
    console.print(f"{legend}\n", soft_wrap=True)


def judge_lines(judges: list[JudgeReport]) -> Iterator[str]:
    for judge in judges:
        verdicts = counted(judge.verdicts, "verdict")
        yield f"Judge {judge.judge}: {verdicts}, {judge.missing} missing, {dollars(judge.cost_usd)}."
        for asked, row in (judge.agreement or {}).items():
            flagged = f"flagged {row.flagged[1]:.2f} to the first judge's {row.flagged[0]:.2f}"
            agree = f"agrees on {with_range(row.agree, row.interval)} of {counted(row.decisions, 'decision')}"
            yield f"  {asked[:60]}: {agree}, kappa {number(row.kappa)}; it {flagged}."
