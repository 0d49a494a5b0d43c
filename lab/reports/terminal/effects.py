"""Shows what each intervention changed."""

from collections.abc import Iterator, Mapping
from itertools import groupby

from rich.console import Console
from rich.table import Table

from lab.analysis.effects import AcrossModels, Change, Effect, Extra
from lab.core.text import printable
from lab.reports.schema import Report
from lab.reports.terminal.console import number, print_lines, span, table


def _name(effect: Effect | AcrossModels) -> str:
    added = " + ".join(effect.interventions)
    return printable(f"{added}, added to the rest" if effect.baseline else added)


def _change(change: Change | None) -> str:
    return f"{number(change.effect, '+')}\n{span(change.interval, '+')}" if change else "-\n-"


def _extra(spent: Extra) -> str:
    forms = {"{:+,.0f} tokens": spent.tokens, "{:+.1f} calls": spent.model_calls, "{:+.1f} s": spent.seconds}
    tokens, *rest = ("-" if amount is None else form.format(amount) for form, amount in forms.items())
    return f"{tokens}\n{', '.join(rest)}"


def print_effects(console: Console, report: Report) -> None:
    if not report.effects and any(condition.interventions for condition in report.conditions):
        console.print("No condition ran without these interventions. For their effects, add --vary add-one.")
    for (framework, model), group in groupby(report.effects, lambda effect: (effect.framework, effect.model)):
        effects, title = list(group), f"Effects on {framework} with {model}, with 95% confidence intervals\n"
        console.print(printable(title), style="bold")
        for shown in _tables(effects):
            console.print(shown, "")
        for effect in effects:
            console.print(f"{_name(effect)}: {effect.conclusion}", soft_wrap=True)
        if len(effects) > 1:
            console.print(f"The intervals are not corrected for there being {len(effects)} comparisons.")
        console.print()
    print_lines(console, map(_across_models, report.across_models))


def _on_the_score(effect: Effect) -> dict[str, str]:
    changes = {"score with memory": effect.on, "gain": effect.delta, "mechanism": effect.mechanism}
    cells, ratio = {heading: _change(change) for heading, change in changes.items()}, "-\n-"
    if effect.cost and (tokens := effect.cost.tokens_per_solved):
        ratio = f"{tokens.ratio - 1:+.0%}\n{'..'.join(f'{end - 1:+.0%}' for end in tokens.interval or ()) or '-'}"
    return cells | {"tokens per\nsolved task": ratio}


def _on_the_harm(effect: Effect) -> dict[str, str]:
    changes = {"harm with memory": effect.harm, "task score": effect.task, "benefit": effect.benefit}
    return {heading: _change(change) for heading, change in changes.items()}


def _tables(effects: list[Effect]) -> Iterator[Table]:
    """One for the score and one for the harm, since together they are too wide for a terminal."""
    has_harm = any(effect.harm for effect in effects)
    has_score = any(effect.pairs for effect in effects) or not has_harm
    for position, cells in enumerate([_on_the_score] * has_score + [_on_the_harm] * has_harm):
        with_cost = position == 0
        shown = table("", *cells(effects[0]), *["per episode"] * with_cost, numbers=range(1, 6))
        for effect in effects:
            cost = [_extra(effect.extra_per_episode)] * with_cost
            shown.add_row(_name(effect) + "*" * effect.incomplete, *cells(effect).values(), *cost)
        yield shown


def _across_models(same: AcrossModels) -> str:
    def listed(verdicts: Mapping[str, str]) -> str:
        return "; ".join(f"{model}, {verdict}" for model, verdict in verdicts.items())

    holds = "holds with each model" if same.holds_on_each else "is not shown to hold with each model"
    harm = f" That is the score with memory. The harm: {listed(same.harm)}." if same.harm else ""
    return f"On {same.framework}, the effect of {_name(same)} {holds}: {listed(same.models)}.{harm}"
