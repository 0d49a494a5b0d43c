"""Shows what each intervention changed."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from rich.console import Console
from rich.table import Table

from lab.core.text import printable
from lab.reports.terminal.console import number, print_lines, span, table

Json = dict[str, Any]
_GAIN = {"on": "on-arm score", "delta": "gain", "mechanism": "mechanism"}
_HARM = {"harm": "on-arm harm", "task": "task", "benefit": "on-arm benefit"}
_UNKNOWN = {"effect": None, "interval": None}


def _name(effect: Json) -> str:
    added = " + ".join(effect["interventions"])
    return printable(f"{added}, added to the rest" if effect["baseline"] else added)


def _change(change: Json) -> str:
    return f"{number(change['effect'], '+')}\n{span(change['interval'], '+')}"


def _extra(spent: Json) -> str:
    forms = {"tokens": "{:+,.0f} tokens", "model_calls": "{:+.1f} calls", "seconds": "{:+.1f} s"}
    tokens, *rest = ("-" if spent[name] is None else form.format(spent[name]) for name, form in forms.items())
    return f"{tokens}\n{', '.join(rest)}"


def print_effects(console: Console, report: Json) -> None:
    if not report["effects"] and any(condition["interventions"] for condition in report["conditions"]):
        console.print("No condition ran without these interventions. For their effects, add --vary add-one.")
    for (framework, model), group in groupby(report["effects"], lambda effect: (effect["framework"], effect["model"])):
        effects = list(group)
        console.print(printable(f"Effects on {framework} with {model}, with 95% intervals\n"), style="bold")
        for shown in _tables(effects):
            console.print(shown, "")
        for effect in effects:
            console.print(f"{_name(effect)}: {effect['conclusion']}", soft_wrap=True)
        if len(effects) > 1:
            console.print(f"The intervals are not corrected for there being {len(effects)} comparisons.")
        console.print()
    print_lines(console, map(_across_models, report["across_models"]))


def _tables(effects: list[Json]) -> Iterator[Table]:
    """One for the score and one for the harm, since together they are too wide for a terminal."""
    has_harm = any("harm" in effect for effect in effects)
    has_score = any(effect["pairs"] for effect in effects) or not has_harm
    for position, columns in enumerate([_GAIN] * has_score + [_HARM] * has_harm):
        with_cost = position == 0
        shown = table("", *columns.values(), *["an episode"] * with_cost, numbers=range(1, 5))
        for effect in effects:
            changes = [_change(effect.get(name, _UNKNOWN)) for name in columns]
            cost = [_extra(effect["extra_per_episode"])] * with_cost
            shown.add_row(_name(effect) + "*" * effect["incomplete"], *changes, *cost)
        yield shown


def _across_models(same: Json) -> str:
    def listed(verdicts: dict[str, str]) -> str:
        return "; ".join(f"{model}, {verdict}" for model, verdict in verdicts.items())

    holds = "holds with each model" if same["holds_on_each"] else "is not shown to hold with each model"
    harm = f" That is the on-arm score. The harm: {listed(same['harm'])}." if "harm" in same else ""
    return f"On {same['framework']}, the effect of {_name(same)} {holds}: {listed(same['models'])}.{harm}"
