"""Shows how a gain moves between seeds, and how many seeds a difference would take."""

from collections.abc import Iterator

from lab.analysis.statistics.intervals import MOST_SEEDS
from lab.analysis.variance import Detection, Variance
from lab.reports.terminal.console import counted, number

_SEEDS_SHOWN = 20


def variance_lines(variance: Variance) -> Iterator[str]:
    seeds, spread = variance.by_seed, variance.spread
    gains = [number(row.delta, "+") + "*" * row.incomplete for row in seeds[:_SEEDS_SHOWN]]
    rest = f", and {len(seeds) - len(gains)} more in --json" if len(seeds) > len(gains) else ""
    yield f"Gain, seed by seed: {' '.join(gains)}{rest}."
    if lacking := sum(row.incomplete for row in seeds):
        yield f"  *: lacks a family. The standard deviation leaves out {counted(lacking, 'such seed')}."
    if spread.delta is not None:
        sizes = f"gain {spread.delta:.2f}, score with memory {spread.on:.2f}, without {spread.off:.2f}"
        yield f"Standard deviation between seeds: {sizes}."
    if most := ", ".join(f"{row.family} {row.share:.0%}" for row in variance.families):
        yield f"Largest shares of the variance: {most}."
    if (passes := variance.pass_every_seed).evals:
        mixed = passes.evals - passes.always - passes.never
        left_out = f" Left out, because a seed has no score: {passes.left_out}." if passes.left_out else ""
        yield (
            f"With memory, {passes.always} of {counted(passes.evals, 'eval')} always passed, "
            f"{passes.never} never passed, and {mixed} depended on the seed.{left_out}"
        )
    sizes_of = variance.detectable
    if sizes_of.gain is not None and sizes_of.between_conditions is not None:
        gain = "none" if sizes_of.gain > 1 else f"{sizes_of.gain:.2f}"
        between = "none" if sizes_of.between_conditions > 2 else f"{sizes_of.between_conditions:.2f}"
        yield (
            f"Smallest difference that this run could detect, with {variance.power:.0%} power: "
            f"{gain} between memory on and off, {between} between two such conditions."
        )


def detect_lines(detect: Detection, conditions: int) -> Iterator[str]:
    wanted = f"a difference of {detect.difference:g} with {detect.power:.0%} power"
    if not detect.spread_known:
        yield (
            f"The seeds that would detect {wanted} are unknown: that takes evals with two scored seeds in each "
            "family. `lab resume RUN --seeds 3` adds seeds, and `lab resume RUN` tries excluded pairs again."
        )
        return
    yield f"To detect {wanted}, if the variance stays as it is:"
    other = " The other condition needs as many." if conditions == 1 else ""
    for plan, what, also in (
        (detect.gain, "memory on and off", ""),
        (detect.between_conditions, "two such conditions", other),
    ):
        if plan.seeds is None:
            yield f"  Between {what}: more than {MOST_SEEDS:,} seeds."
        elif plan.command is None:
            yield f"  Between {what}: {plan.seeds:,} seeds, which this run has.{also}"
        else:
            tokens = "tokens unknown" if plan.tokens is None else f"about {plan.tokens:,} tokens"
            cost = "cost unknown" if plan.cost_usd is None else f"about ${plan.cost_usd:,.2f}"
            more = f"{counted(plan.episodes or 0, 'more episode')}, {tokens}, {cost}"
            yield f"  Between {what}: {plan.seeds:,} seeds ({more}).{also}"
            yield f"    {plan.command}"
