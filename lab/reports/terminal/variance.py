"""Shows how a gain moves between seeds, and how many seeds a difference would take."""

from collections.abc import Iterator
from typing import Any

from lab.analysis.statistics.intervals import MOST_SEEDS
from lab.reports.terminal.console import counted, number

Json = dict[str, Any]
_SEEDS_SHOWN = 20


def variance_lines(variance: Json | None) -> Iterator[str]:
    if variance is None:
        return
    seeds, spread = variance["by_seed"], variance["spread"]
    gains = [number(row["delta"], "+") + "*" * row["incomplete"] for row in seeds[:_SEEDS_SHOWN]]
    rest = f", and {len(seeds) - len(gains)} more in --json" if len(seeds) > len(gains) else ""
    yield f"Gain, seed by seed: {' '.join(gains)}{rest}."
    if lacking := sum(row["incomplete"] for row in seeds):
        yield f"  *: lacks a family. The spread leaves out {counted(lacking, 'such seed')}."
    if spread["delta"] is not None:
        sizes = f"gain {spread['delta']:.2f}, on {spread['on']:.2f}, off {spread['off']:.2f}"
        yield f"Spread between seeds (standard deviation): {sizes}."
    if most := ", ".join(f"{row['family']} {row['share']:.0%}" for row in variance["families"]):
        yield f"Largest shares of the variance: {most}."
    if (steady := variance["pass_every_seed"])["evals"]:
        always = f"{steady['always']} of {counted(steady['evals'], 'eval')} ({steady['share']:.0%})"
        left_out = f" Left out, for lack of a seed: {steady['left_out']}." if steady["left_out"] else ""
        yield f"With the state on, {always} passed on every seed, and {steady['never']} on none.{left_out}"
    if (sizes := variance["detectable"])["gain"] is not None:
        gain, between = (
            "none" if sizes[name] > most else f"{sizes[name]:.2f}"
            for name, most in (("gain", 1), ("between_conditions", 2))
        )
        yield (
            f"Smallest difference that this run could detect, with {variance['power']:.0%} power: "
            f"{gain} between on and off, {between} between two such conditions."
        )
    yield ""


def detect_lines(detect: Json, conditions: int) -> Iterator[str]:
    wanted = f"a difference of {detect['difference']:g} with {detect['power']:.0%} power"
    if not detect["spread_known"]:
        yield (
            f"The seeds that would detect {wanted} are unknown: that takes evals with two scored seeds in each "
            "family. `lab resume RUN --seeds 3` adds seeds, and `lab resume RUN` tries excluded pairs again."
        )
        return
    yield f"To detect {wanted}, if the spread stays as it is:"
    other = " The other condition needs as many." if conditions == 1 else ""
    for name, what, also in (("gain", "on and off", ""), ("between_conditions", "two such conditions", other)):
        plan = detect[name]
        if plan["seeds"] is None:
            yield f"  Between {what}: more than {MOST_SEEDS:,} seeds."
        elif plan["command"] is None:
            yield f"  Between {what}: {plan['seeds']:,} seeds, which this run has.{also}"
        else:
            tokens = "tokens unknown" if plan["tokens"] is None else f"about {plan['tokens']:,} tokens"
            cost = "cost unknown" if plan["cost_usd"] is None else f"about ${plan['cost_usd']:,.2f}"
            more = f"{counted(plan['episodes'], 'more episode')}, {tokens}, {cost}"
            yield f"  Between {what}: {plan['seeds']:,} seeds ({more}).{also}"
            yield f"    {plan['command']}"
