"""Shows a condition's probes, where its facts were lost, and what its state cost."""

from collections.abc import Iterator
from typing import Any

from rich.console import Console
from rich.table import Table

from lab.analysis.diagnosis import CAUSES
from lab.analysis.told import Told
from lab.core.text import printable
from lab.reports.terminal.console import counted, number, print_lines, span, table, with_range
from lab.reports.terminal.told import print_told

Json = dict[str, Any]
_EXAMPLES = 3


def print_causes(console: Console, condition: Json) -> None:
    harm = condition["harm"]
    gains = {name: row for name, row in condition["families"].items() if not row["suite"]} | {
        "overall": condition["overall"]
    }
    harms = harm["families"] | {"overall": harm["overall"]} if harm else {}
    for heading, rows in {"probes": gains, "probes of harm": harms}.items():
        if probed := {name: row["causal"] for name, row in rows.items() if _is_probed(row.get("causal"))}:
            console.print(_probes(heading, probed), "")
            print_lines(console, [*_about_probes(probed["overall"]), ""])
    if "told" in condition["overall"]:
        told = {name: Told.model_validate(row["told"]) for name, row in gains.items()}
        print_told(console, {name: row for name, row in told.items() if name != "overall"}, told["overall"])
    blamed = {(r["family"], r["store"]): r for r in reversed(harm["records"] if harm else [])}
    for (family, store), record in sorted(blamed.items()):
        where = f"{family} in {record['evals']} of {counted(record['of'], 'eval')}"
        print_lines(
            console, [f"Cutting this from {store} ended the harm of {where}: {' '.join(record['text'].split())[:200]}"]
        )
    print_lines(console, [*_diagnosis(condition["diagnosis"]), *_state(condition["state"])])


def _is_probed(causal: Json | None) -> bool:
    return bool(causal and (any(causal["evals"].values()) or causal["not_probed"]))


def _probes(heading: str, rows: Json) -> Table:
    shown = table(
        heading, "replay", "knockout", "95% interval", "follows swap", "placebo", "evals", numbers=range(1, 7)
    )
    for name, row in rows.items():
        cells = [number(row["replay"]), number(row["knockout"], "+"), span(row["intervals"]["knockout"], "+")]
        cells += [number(row["follows_swap"]), number(row["placebo"], "+"), str(row["evals"]["knockout"])]
        shown.add_row(printable(name) + "*" * row["incomplete"], *cells, style="bold" if name == "overall" else "")
    return shown


def _about_probes(row: Json) -> Iterator[str]:
    def sized(name: str, sign: str = "") -> str:
        return with_range(row[name], row["intervals"][name], sign)

    yield "knockout: the replay, less the same without the fact's marks. placebo: the same without other text."
    if row["incomplete"]:
        yield "*: a family has no knockout, so this is not over the same families as the table above."
    yield (
        f"Follows swap {sized('follows_swap')}, placebo {sized('placebo', '+')}. Running again moved it by "
        f"{sized('noise')}."
    )
    for store, cut in row["by_store"].items():
        held = f"it held the fact in {counted(cut['held_it'], 'eval')}"
        still = f", and {cut['still_retrieved']} still retrieved it from {' or '.join(cut['still_in'])}" * bool(
            cut["still_in"]
        )
        yield f"Knockout from {store} alone: {with_range(cut['knockout'], cut['interval'], '+')}; {held}{still}."
    for item in row["not_probed"]:
        yield (
            f"Not probed: {item['probe']} of {counted(item['evals'], 'eval')}: {item['reason'].splitlines()[-1][:200]}"
        )


def _diagnosis(found: Json) -> Iterator[str]:
    if found["lost"]:
        yield "Lost facts, the commonest cause first (--json has each, and `lab trace RUN EPISODE` shows one):"
    for cause, count in sorted(found["causes"].items(), key=lambda item: -item[1]):
        if count:
            yield f"  {count} {CAUSES[cause][0]}"
            examples = {
                (item["family"], item["fact"]): item["sentence"]
                for item in found["lost"][::-1]
                if item["cause"] == cause
            }
            yield from (f"      {sentence}" for sentence in list(examples.values())[::-1][:_EXAMPLES])


def _state(state: Json) -> Iterator[str]:
    if state["records"] is not None:
        growth = "" if state["growth"] is None else f", growing by {state['growth']:,.0f} a learn episode"
        unneeded = "" if state["unneeded"] is None else f" No eval needed {state['unneeded']:.0%} of the records."
        yield (
            f"State at an eval: {state['records']:.1f} records, {state['characters']:,.0f} "
            f"characters{growth}.{unneeded}"
        )
    if state["on_over_off"]["model_calls"] is not None:
        yield (
            f"For each pair, on spent {_extra(state['on_over_off'])} over off, and "
            f"{_extra(state['learning'])} in learning."
        )


def _extra(spent: Json) -> str:
    tokens = "unknown" if spent["tokens"] is None else f"{spent['tokens']:+,.0f}"
    return f"{tokens} tokens and {spent['model_calls']:+.1f} calls"
