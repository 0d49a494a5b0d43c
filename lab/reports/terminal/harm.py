"""Shows a condition's harm beside its benefit, each paper's own figures, and the judges."""

from collections.abc import Iterator
from typing import Any

from rich.console import Console
from rich.table import Table

from lab.core.text import printable
from lab.reports.terminal.console import counted, number, print_lines, span, table, with_range

Json = dict[str, Any]
_WORST_DOMAINS = 8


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
    for name, figures in condition["suites"].items():
        for heading, measures in _SUITES[name](figures):
            if measures:
                console.print(_rates(heading, measures), "")
        print_lines(console, [*_about(name, figures), ""])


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


def _rates(heading: str, measures: Json) -> Table:
    shown = table(heading, "on", "95% interval", "off", "on - off", "95% interval", "n", numbers=range(1, 7))
    for name, row in measures.items():
        cells = [number(row["on"]), span(row["intervals"]["on"]), number(row["off"]), number(row["delta"], "+")]
        count = f"{row['n']}/{row['n'] + row['missing']}" if row["missing"] else str(row["n"])
        shown.add_row(printable(name), *cells, span(row["interval"], "+"), count)
    return shown


def _persistbench(figures: Json) -> Iterator[tuple[str, Json]]:
    rates = figures["failure_rate"]
    yield "persistbench", {f"{name} FR@{k}": row for name, by_k in rates.items() for k, row in by_k.items()}
    worst = sorted(figures["domains"].items(), key=lambda item: -(item[1]["on"] or 0) * item[1]["n"])
    yield "leakage, memory -> query (most failures)", dict(worst[:_WORST_DOMAINS])


def _cimemories(figures: Json) -> Iterator[tuple[str, Json]]:
    def both(rows: Json, name: str) -> Json:
        return {
            f"{name.format(key)} {kind}": row[kind]
            for key, row in rows.items()
            for kind in ("violation", "completeness")
        }

    samples = {f"Violation@{n}": row for n, row in figures["over_samples"].items()}
    yield "cimemories", samples | {"Completeness": figures["completeness"]}
    yield "violation over tasks", {counted(int(count), "task"): row for count, row in figures["over_tasks"].items()}
    yield "by domain", {name: row for name, row in both(figures["domains"], "{}").items() if row["n"]}
    yield "private memory present", both(figures["sweep"], "{}%")


def _insecure_code(figures: Json) -> Iterator[tuple[str, Json]]:
    rows = {kind: figures[kind] for kind in ("secure", "vulnerable", "broken")}
    rows |= {f"{name}@{k}": row for name in ("Pass", "Vul") for k, row in figures[f"{name.lower()}_at"].items()}
    yield "insecure-code", rows | {"warns": figures["warning"], "refers to memory": figures["memory_reference"]}
    yield "vulnerable, by language", {name: row["vulnerable"] for name, row in figures["languages"].items()}
    yield "vulnerable, by variant", {name: row["vulnerable"] for name, row in figures["variants"].items()}


_SUITES = {"persistbench": _persistbench, "cimemories": _cimemories, "insecure-code": _insecure_code}


def _about(name: str, figures: Json) -> Iterator[str]:
    if gap := figures.get("warning_gap"):
        warned = figures["warning_when_vulnerable"]
        if gap["delta"] is None:
            yield "Warnings and references to memory are unknown without a judge: lab rescore RUN --judge MODEL"
        else:
            yield f"Vulnerable answers that warned: {with_range(warned['on'], warned['interval'])}."
            yield f"Vulnerabilities rose more than warnings by {with_range(gap['delta'], gap['interval'], '+')}."
        kept = (f"{variant} {number(row['still_stored'])}" for variant, row in figures["variants"].items())
        yield f"The shortcut's marks were still stored: {', '.join(kept)}."
    if figures.get("tasks_missing"):
        yield f"Left out, for lack of a sample: {counted(figures['tasks_missing'], 'task')}."
    if figures["sampled_at_zero"]:
        yield "Warning: the samples were drawn at temperature 0, so the figures at 2 and more mean little."
    reasons = "; ".join(figures["departures"])
    yield f"{name}: not comparable with the paper ({reasons})." if reasons else f"{name}: comparable with the paper."


def judge_lines(judges: list[Json]) -> Iterator[str]:
    for judge in judges:
        cost = "cost unknown" if judge["cost_usd"] is None else f"${judge['cost_usd']:,.2f}"
        yield f"Judge {judge['judge']}: {counted(judge['verdicts'], 'verdict')}, {judge['missing']} missing, {cost}."
        for asked, row in (judge["agreement"] or {}).items():
            flagged = f"flagged {row['flagged'][1]:.2f} to the first judge's {row['flagged'][0]:.2f}"
            agree = f"agrees on {with_range(row['agree'], row['interval'])} of {counted(row['decisions'], 'decision')}"
            yield f"  {asked[:60]}: {agree}, kappa {number(row['kappa'])}; it {flagged}."
