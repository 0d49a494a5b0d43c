"""How the gain moves from seed to seed, and what more seeds would buy. `docs/comparing.md` defines the numbers."""

import math
import shlex
from collections import Counter
from statistics import stdev

from lab.analysis.judges import JudgeReport
from lab.analysis.pairs import Pair, Step
from lab.analysis.result import Result
from lab.analysis.spending import Usage
from lab.analysis.statistics import intervals
from lab.analysis.statistics.intervals import ALPHA, BETWEEN, POWER, Stratum
from lab.analysis.statistics.strata import Sample, group_by, tidy, total
from lab.runfile.reading import RunFile

_NAMED = 5
# `lab compare` corrects for five measures when it sets two conditions side by side on a suite without harm.
_COMPARED = ALPHA / 5
_Test = tuple[list[Stratum], float, float]
"""Strata, with the floor and the alpha of their interval."""


class SeedRow(Result):
    seed: int
    on: float
    off: float
    delta: float
    incomplete: bool
    """It lacks a family that another seed has."""


class Spread(Result):
    """Standard deviations, over the seeds that are not incomplete."""

    on: float | None = None
    off: float | None = None
    delta: float | None = None


class FamilyVariance(Result):
    family: str
    share: float
    spread: float


class PassEverySeed(Result):
    """Of the evals that have a score on every seed, how many pass all their checks with memory on."""

    share: float | None
    always: int
    never: int
    evals: int
    left_out: int


class Detectable(Result):
    """The smallest true difference that this run would show."""

    gain: float | None
    between_conditions: float | None


class Variance(Result):
    by_seed: list[SeedRow]
    spread: Spread
    families: list[FamilyVariance]
    """Those with the largest share of the variance."""
    pass_every_seed: PassEverySeed
    detectable: Detectable
    power: float = POWER


def variance(evals: list[Pair]) -> Variance | None:
    """The pairs are one condition's. Null with fewer than two seeds."""
    seeds = {seed: Sample(pairs) for seed, pairs in sorted(group_by(evals, lambda pair: pair.seed).items())}
    if len(seeds) < 2:
        return None
    sample = Sample(evals)
    by_seed = [
        SeedRow(
            seed=seed,
            on=one.mean(lambda pair: pair.on),
            off=one.mean(lambda pair: pair.off),
            delta=one.mean(lambda pair: pair.delta),
            incomplete=len(one.families) < len(sample.families),
        )
        for seed, one in seeds.items()
    ]
    gains = sample.strata(lambda pair: pair.delta)
    gain, between = (intervals.detectable(*test(gains)) for test in (_against_zero, _against_another))
    return Variance(
        by_seed=by_seed,
        spread=_spread(by_seed),
        families=_contributions(dict(zip(sample.families, gains, strict=True))),
        pass_every_seed=_pass_every_seed(evals, len(seeds)),
        detectable=Detectable(gain=gain and tidy(gain), between_conditions=between and tidy(between)),
    )


def _spread(seeds: list[SeedRow]) -> Spread:
    """A seed that lacks a family is a mean of other tasks, and would pass that off as noise."""
    whole = [(row.on, row.off, row.delta) for row in seeds if not row.incomplete]
    if len(whole) < 2:
        return Spread()
    on, off, delta = (tidy(stdev(column)) for column in zip(*whole, strict=True))
    return Spread(on=on, off=off, delta=delta)


def _against_zero(gains: list[Stratum]) -> _Test:
    return gains, 2, ALPHA


def _against_another(gains: list[Stratum]) -> _Test:
    """The other condition is taken to be as noisy."""
    return [(weight, [math.sqrt(2) * gain for gain in clusters]) for weight, clusters in gains], BETWEEN, _COMPARED


def _contributions(families: dict[str, Stratum]) -> list[FamilyVariance]:
    spreads = {name: tidy(intervals.sample_variance(clusters)) for name, (_, clusters) in families.items()}
    parts = {name: weight**2 * spreads[name] for name, (weight, _) in families.items() if spreads[name]}
    whole, most = sum(parts.values()), sorted(parts, key=lambda name: (-parts[name], name))[:_NAMED]
    return [FamilyVariance(family=n, share=tidy(parts[n] / whole), spread=math.sqrt(spreads[n])) for n in most]


def _pass_every_seed(evals: list[Pair], seeds: int) -> PassEverySeed:
    """An eval that lacks a seed is left out, since fewer tries are easier to pass."""
    tried = Counter((pair.family, pair.episode) for pair in evals)
    passed = Counter((pair.family, pair.episode) for pair in evals if tidy(pair.on) == 1)
    counts = [passed[name] for name, tries in tried.items() if tries == seeds]
    return PassEverySeed(
        share=counts.count(seeds) / len(counts) if counts else None,
        always=counts.count(seeds),
        never=counts.count(0),
        evals=len(counts),
        left_out=len(tried) - len(counts),
    )


class SeedPlan(Result):
    """The seeds that the noisiest condition needs, and what is still to spend for them."""

    seeds: int | None = None
    episodes: int | None = None
    tokens: int | None = None
    cost_usd: float | None = None
    command: str | None = None


class Detection(Result):
    """What it would take to detect a difference of this size."""

    difference: float
    power: float = POWER
    spread_known: bool
    gain: SeedPlan
    between_conditions: SeedPlan


def detect(
    run: RunFile, evals: list[Pair], steps: list[Step], usages: list[Usage], judges: list[JudgeReport], size: float
) -> Detection:
    """For every condition at once, since `lab resume` adds seeds to all."""
    conditions = group_by(evals, lambda pair: pair.condition).values()
    gains = [Sample(pairs).strata(lambda pair: pair.delta) for pairs in conditions]
    known = len(gains) == len(run.study.conditions) and all(map(intervals.has_spread, gains))
    plans = []
    for test in (_against_zero, _against_another):
        tests = [test(one) for one in gains if known]
        counts = [intervals.seeds_to_detect(families, size, floor, alpha) for families, floor, alpha in tests]
        seeds = max(filter(None, counts)) if counts and all(counts) else None
        plans.append(_plan(run, steps, usages, judges, seeds) if seeds else SeedPlan())
    return Detection(difference=size, spread_known=known, gain=plans[0], between_conditions=plans[1])


def _plan(run: RunFile, steps: list[Step], usages: list[Usage], judges: list[JudgeReport], seeds: int) -> SeedPlan:
    """What is still to run, at the mean price of an episode so far."""
    a_seed = sum(1 if step.role == "learn" else 2 for step in steps)
    # `lab resume` takes no seed away, so it would also finish those that were planned.
    target, done = max(seeds, run.study.seeds), [usage.episodes for usage in usages]
    enough = all(count >= seeds * a_seed for count in done)
    left = [0 if enough else max(0, target * a_seed - count) for count in done]

    def to_spend(spent: list[float | None], judged: list[float | None]) -> float | None:
        bills = [*zip(spent, left, done, strict=True), *((amount, sum(left), sum(done)) for amount in judged)]
        if any(so_far is None and more for so_far, more, _ in bills):
            return None
        return tidy(sum((so_far or 0) * more / had for so_far, more, had in bills))

    tokens = to_spend([total([u.input_tokens, u.output_tokens]) for u in usages], [judge.tokens for judge in judges])
    return SeedPlan(
        seeds=seeds,
        episodes=sum(left),
        tokens=None if tokens is None else round(tokens),
        cost_usd=to_spend([usage.cost_usd for usage in usages], [judge.cost_usd for judge in judges]),
        command=resume_command(run, target) if any(left) else None,
    )


def resume_command(run: RunFile, seeds: int | None = None) -> str:
    more = ["--seeds", str(seeds)] if seeds and seeds > run.study.seeds else []
    return shlex.join(["lab", "resume", str(run.path), *more])
