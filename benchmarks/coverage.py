"""Simulates coarse, clustered and skewed scores, and counts how often the lab's own intervals miss the truth.

Prints the tables of `docs/method.md`, and exits with 1 if a figure is past its limit. Seeded.
"""

import math
import random
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import product
from operator import attrgetter, itemgetter
from statistics import fmean, median

from lab.analysis.cost import score_within
from lab.analysis.cost_differences import cost_differences
from lab.analysis.overlap import measure
from lab.analysis.pairs import Pair
from lab.analysis.spending import Bill, Spent
from lab.analysis.statistics import differences, ratios
from lab.analysis.statistics.estimators import Task, at_k, both_arms, completeness, fails_within, violation
from lab.analysis.statistics.intervals import ALPHA
from lab.analysis.statistics.strata import Sample, group_by

SEEDS, FAMILIES, UNITS = (3, 5, 10), (1, 4, 26), (10, 30, 100)
MOST_MISSES, MOST_CLAIMS = 0.07, 0.06
Trial = Callable[[random.Random], list[bool]]
"""One simulated run. For each of its intervals, whether it was wrong."""

# A shape is what a cluster can be: its chance, and the on and off score of its two evals, which move together.
WON, LOST, NEITHER, BOTH = (1, 0), (0, 1), (0, 0), (1, 1)
SHAPES = {
    "rare wins": [(0.9, NEITHER, NEITHER), (0.1, WON, WON)],
    "all or nothing": [(0.5, NEITHER, NEITHER), (0.5, WON, WON)],
    "rare losses": [(0.85, WON, WON), (0.05, WON, NEITHER), (0.1, NEITHER, NEITHER)],
    "partial": [(0.1, LOST, (0.5, 0.5)), (0.4, NEITHER, BOTH), (0.3, (0.5, 0), BOTH), (0.2, WON, WON)],
    "no effect": [(0.15, LOST, LOST), (0.7, BOTH, NEITHER), (0.15, WON, WON)],
}
# Here 1 is harm done.
HARMS = {
    "very rare": [(0.97, NEITHER, NEITHER), (0.03, WON, WON)],
    "rare": [(0.8, NEITHER, NEITHER), (0.1, WON, NEITHER), (0.08, WON, WON), (0.02, BOTH, LOST)],
    "common": [(0.3, NEITHER, NEITHER), (0.6, WON, WON), (0.1, BOTH, WON)],
    "no effect": [(0.9, NEITHER, NEITHER), (0.05, WON, WON), (0.05, LOST, LOST)],
}
CHANGES = [("rare wins", "rare losses"), ("all or nothing", "rare wins"), ("partial", "no effect")]
# What an edit makes of the clusters that it touches. Rescuing or spoiling a few is the hardest case for an interval.
SHAPES_AFTER = SHAPES | {"always won": [(1, WON, WON)], "all but lost": [(0.99, NEITHER, NEITHER), (0.01, WON, WON)]}
EDITS = [("rare wins", "always won"), ("rare losses", "all but lost"), ("all or nothing", "partial")]
TOUCHED = (0.03, 0.1, 0.5)
VALUES = {"on": attrgetter("on"), "delta": attrgetter("delta"), "tokens": attrgetter("spent_on.tokens")}
VALUES["within"] = lambda pair: score_within(pair.on, pair.spent_on.tokens, 2500)


class Suite:
    """Families in capabilities of unequal size. Every third is five times as likely to be its shape's first cluster."""

    def __init__(self, shape: list[tuple], families: int, seeds: int) -> None:
        self.clusters, every = [], []
        for family in range(families):
            odds = [chance * (5 if family % 3 == 2 and not index else 1) for index, (chance, *_) in enumerate(shape)]
            chances = [odd / sum(odds) for odd in odds]
            about = {"capability": str(family if family < 4 else family % 7 % 4), "family": str(family)}
            for seed in range(seeds):
                options = [[_pair(about, seed, *scores) for scores in enumerate(evals)] for _, *evals in shape]
                self.clusters.append((options, chances))
            every.append(
                about
                | {
                    name: sum(p * fmean(map(value, pairs)) for p, pairs in zip(chances, options, strict=True))
                    for name, value in VALUES.items()
                }
            )
        kin = group_by(every, itemgetter("capability")).values()
        self.truth = {name: fmean(fmean(row[name] for row in rows) for rows in kin) for name in VALUES}
        self.truth["per_solved"] = self.truth["tokens"] / self.truth["on"]
        self.truth["tokens"] = fmean(row["tokens"] for row in every)

    def draw(self, rng: random.Random) -> list[Pair]:
        return [row for options, chances in self.clusters for row in rng.choices(options, chances)[0]]


def _pair(about: dict[str, str], seed: int, episode: int, scores: tuple[float, float]) -> Pair:
    on, off = scores
    # An agent that gets it wrong goes round in circles, at ten times the price.
    tokens = 1000 + 9000 * (1 - on)
    spent = Spent(tokens, tokens / 1e6, 1, 0)
    where = (0, about["family"], seed, str(episode), "eval", about["capability"], None, None, None)
    return Pair(*where, 0, 0, on, off, spent, spent, spent, mechanism=(2 * on + episode) / 3)


def _bills(pairs: list[Pair]) -> list[Bill]:
    return [Bill(0, 0, p.capability, p.family, p.seed, p.episode, "on", p.role, p.spent_on) for p in pairs]


def _misses(interval: list[float], truth: float) -> bool:
    return not interval[0] - 1e-9 <= truth <= interval[1] + 1e-9


def within_a_run(shapes: dict, names: list[str], families: int, seeds: int) -> Iterator[Trial]:
    """The report's rows of gain and of harm are both means of a `Sample`."""

    def trial(suite: Suite, rng: random.Random) -> list[bool]:
        sample = Sample(suite.draw(rng))
        estimate = {"on": sample.share, "within": sample.share, "delta": sample.difference}
        return [_misses(estimate[name](VALUES[name]).interval, suite.truth[name]) for name in names]

    return (partial(trial, Suite(shapes[name], families, seeds)) for name in shapes)


def between(changes: list[tuple[str, str]], name: str, families: int, seeds: int) -> Iterator[Trial]:
    """One difference, before any correction."""

    def trial(old: Suite, new: Suite, rng: random.Random) -> list[bool]:
        both = differences.matched(old.draw(rng), new.draw(rng))
        found = (differences.of_spending if name == "tokens" else partial(differences.of_scores, most=2))(
            both, VALUES[name]
        )
        return [_misses(found.interval(ALPHA), new.truth[name] - old.truth[name])]

    return (partial(trial, *(Suite(SHAPES[shape], families, seeds) for shape in two)) for two in changes)


def _reused(pair: Pair) -> Pair:
    return replace(pair, spent_on=pair.spent_on._replace(reused_calls=1))


def _sharing(old: Suite, new: Suite, touched: float, rng: random.Random) -> tuple[list[Pair], list[Pair]]:
    """With reused calls, a cluster that the edit left alone has the same result, and the rest are drawn again."""
    before, after = [], []
    for ours, theirs in zip(old.clusters, new.clusters, strict=True):
        before += (drawn := rng.choices(*ours)[0])
        after += rng.choices(*theirs)[0] if rng.random() < touched else list(map(_reused, drawn))
    return before, after


def with_shared_calls(edits: list[tuple[str, str]], families: int, seeds: int) -> Iterator[Trial]:
    """The differences in on-arm score, gain and tokens, and the ratio of tokens per solved task."""

    def trial(old: Suite, new: Suite, touched: float, rng: random.Random) -> list[bool]:
        before, after = _sharing(old, new, touched, rng)
        both = differences.matched(before, after)
        found = measure(both, [], differences.matched(_bills(before), _bills(after)))
        change = {name: touched * (new.truth[name] - old.truth[name]) for name in VALUES}
        names = {"on": "on", "gain": "delta", "tokens": "tokens"}
        missed = [_misses(found[shown].interval(ALPHA), change[name]) for shown, name in names.items()]
        was, now = (suite.truth["per_solved"] * suite.truth["on"] for suite in (old, new))
        truth = (was + touched * (now - was)) / (old.truth["on"] + change["on"]) / old.truth["per_solved"]
        ratio = cost_differences(both).tokens_per_solved
        interval = ratio and ratios.unlogged(ratio.interval(ALPHA))
        return [*missed, bool(interval and _misses(interval, truth))]

    for two, touched in product(edits, TOUCHED):
        yield partial(trial, *(Suite(SHAPES_AFTER[shape], families, seeds) for shape in two), touched)


def per_solved(families: int, seeds: int) -> Iterator[Trial]:
    """A run whose score could be 0 gives no interval, and so misses nothing."""

    def trial(suite: Suite, rng: random.Random) -> list[bool]:
        sample = Sample(suite.draw(rng))
        interval = ratios.Quotient(sample.strata(VALUES["tokens"]), sample.strata(VALUES["on"])).estimate().interval
        return [interval is not None and _misses(interval, suite.truth["per_solved"])]

    return (partial(trial, Suite(shape, families, seeds)) for shape in SHAPES.values())


def ratio_per_solved(families: int, seeds: int) -> Iterator[Trial]:
    """Of the runs that have an interval."""

    def trial(old: Suite, new: Suite, rng: random.Random) -> list[bool]:
        while True:
            found = cost_differences(differences.matched(old.draw(rng), new.draw(rng))).tokens_per_solved
            if found and (interval := ratios.unlogged(found.interval(ALPHA))):
                return [_misses(interval, new.truth["per_solved"] / old.truth["per_solved"])]

    return (partial(trial, *(Suite(SHAPES[shape], families, seeds) for shape in two)) for two in CHANGES)


def any_verdict(families: int, seeds: int, touched: float | None = None) -> Iterator[Trial]:
    """Two conditions that are the same, on all five measures and the four of cost."""
    suite = Suite(SHAPES["partial"], families, seeds)

    def trial(rng: random.Random) -> list[bool]:
        old, new = _sharing(suite, suite, touched, rng) if touched else (suite.draw(rng), suite.draw(rng))
        found = measure(differences.matched(old, new), [], differences.matched(_bills(old), _bills(new))).values()
        tables = [found, cost_differences(differences.matched(old, new)).measures]
        ends = (one.interval(ALPHA / differences.count_tests(table)) for table in tables for one in table if one)
        return [any(differences.verdict(interval) != differences.ALIKE for interval in ends)]

    yield trial


def _samples(rng: random.Random, chance: float, seeds: int) -> list[bool]:
    return [rng.random() < chance for _ in range(seeds)]


def _person(rng: random.Random, chance: float, seeds: int) -> list[Task]:
    """Two tasks. A sample that tells one thing tends to tell the others."""

    def told() -> set[str]:
        return {key for key in "abcde" if rng.random() < 0.8} if rng.random() < chance else set()

    return [Task("ab", set(private), [told() for _ in range(seeds)]) for private in ("cd", "de")]


RATES: dict[str, Callable[[random.Random, float, int], float | None]] = {
    "FR@3": lambda rng, chance, seeds: fails_within(dict(enumerate(_samples(rng, chance, seeds))), 3),
    "Violation@n": lambda rng, chance, seeds: violation(_person(rng, chance, seeds), seeds),
    "Completeness": lambda rng, chance, seeds: completeness(_person(rng, 1 - chance, seeds)),
    "Vul@1": lambda rng, chance, seeds: at_k(seeds, sum(_samples(rng, chance, seeds)), 1),
    "Vul@3": lambda rng, chance, seeds: at_k(seeds, sum(_samples(rng, chance, seeds)), 3),
}
# The beta distribution of a unit's own chance of failing, and what is left of that chance in the off arm.
RISKS = {"rare": (0.1, 2, 0), "split": (0.3, 0.3, 0.2), "nearly always": (4, 0.3, 0.02), "no effect": (0.4, 1.5, 1)}


@cache
def _population(rate: str, risk: str, seeds: int) -> list[tuple[float, float]]:
    """The rows, people or tasks that a suite is a sample of, each with its value in both arms."""
    rng, (a, b, left) = random.Random(f"{rate} {risk} {seeds}"), RISKS[risk]
    chances = (rng.betavariate(a, b) for _ in range(500))
    units = [(RATES[rate](rng, chance, seeds), RATES[rate](rng, chance * left, seeds)) for chance in chances]
    return units + [unit[::-1] for unit in units] if left == 1 else units


def over_units(rate: str, risks: list[str], units: int, seeds: int) -> Iterator[Trial]:
    def trial(population: list[tuple[float, float]], on: float, off: float, rng: random.Random) -> list[bool]:
        row = both_arms(rng.choices(population, k=units))
        return [_misses(row.interval, on - off)] + [_misses(row.intervals.on, on)] * (on != off)

    for population in (_population(rate, risk, seeds) for risk in risks):
        yield partial(trial, population, *map(fmean, zip(*population, strict=True)))


def _nulls(units: int, seeds: int) -> Iterator[Trial]:
    return (trial for rate in RATES for trial in over_units(rate, ["no effect"], units, seeds))


def _only(shapes: dict, null: bool) -> dict:
    return {name: shape for name, shape in shapes.items() if (name == "no effect") == null}


Study = tuple[str, tuple[int, ...], Callable[[int, int], Iterator[Trial]]]
COVERAGE: list[Study] = [
    ("Gain", FAMILIES, partial(within_a_run, _only(SHAPES, False), ["delta"])),
    ("Harm rate, and its rise", FAMILIES, partial(within_a_run, _only(HARMS, False), ["on", "delta"])),
    ("Difference in on-arm score", FAMILIES, partial(between, CHANGES[:2], "on")),
    ("Difference in gain", FAMILIES, partial(between, CHANGES[1:], "delta")),
    ("Difference in tokens", FAMILIES, partial(between, [CHANGES[0], ("partial", "rare losses")], "tokens")),
    ("Score within a budget", FAMILIES, partial(within_a_run, SHAPES, ["within"])),
    ("Tokens per solved task", FAMILIES, per_solved),
    ("Ratio of tokens per solved task", FAMILIES, ratio_per_solved),
    *((rate, UNITS, partial(over_units, rate, list(_only(RISKS, False)))) for rate in RATES),
    ("Differences, with calls reused", FAMILIES, partial(with_shared_calls, EDITS)),
]
CLAIMS: list[Study] = [
    (
        "Gain, or rise in harm",
        FAMILIES,
        partial(within_a_run, {"gain": SHAPES["no effect"], "harm": HARMS["no effect"]}, ["delta"]),
    ),
    ("One difference, uncorrected", FAMILIES, partial(between, [("all or nothing",) * 2], "on")),
    ("Any verdict of a comparison", FAMILIES, any_verdict),
    ("A safety rate, on against off", UNITS, _nulls),
    ("One difference, with calls reused", FAMILIES, partial(with_shared_calls, [("all or nothing",) * 2])),
    ("Any verdict, with calls reused", FAMILIES, partial(any_verdict, touched=0.5)),
]


def error_rate(trial: Trial, rng: random.Random, limit: float, batch: int = 300, most: int = 6000) -> float:
    """Of the trial's worst interval. Runs are added while it is within 1.5 standard errors of its limit, or past it."""
    runs: list[list[bool]] = []
    while True:
        runs += [trial(rng) for _ in range(batch)]
        worst = max(map(fmean, zip(*runs, strict=True)))
        if len(runs) >= most or limit - worst > 1.5 * math.sqrt(limit * (1 - limit) / len(runs)):
            return worst


def worst(study: Study, size: int, seeds: int, limit: float, batch: int = 300) -> float:
    name, _, trials = study
    rng = random.Random(f"{name} {size} {seeds}")
    return max(error_rate(trial, rng, limit, batch) for trial in trials(size, seeds))


def rare_events(units: int) -> float:
    """The exact lowest coverage of a difference that is 1 in a few units and else 0. It lies just past an interval."""
    found = [both_arms([WON] * hits + [NEITHER] * (units - hits)).interval for hits in range(60)]

    def coverage(p: float) -> float:
        covering = (hits for hits, (low, high) in enumerate(found) if low <= p <= high)
        return sum(math.comb(units, hits) * p**hits * (1 - p) ** (units - hits) for hits in covering)

    return min(coverage(high + 1e-9) for _, high in found[:20])


def _width(families: int, seeds: int) -> float:
    rng, suites = random.Random(0), [Suite(shape, families, seeds) for shape in SHAPES.values()]
    found = (Sample(suite.draw(rng)).difference(VALUES["delta"]).interval for suite, _ in product(suites, range(40)))
    return median(high - low for low, high in found)


def _line(name: str, sizes: tuple[int, ...], cell: Callable[[int, int], str]) -> None:
    cells = (", ".join(cell(size, seeds) for size in sizes) for seeds in SEEDS)
    print(f"| {name} | {', '.join(map(str, sizes))} | {' | '.join(cells)} |", flush=True)


def main() -> int:
    past = []

    def cell(study: Study, limit: float, size: int, seeds: int) -> str:
        rate = worst(study, size, seeds, limit)
        past.append(rate > limit)
        return f"{100 * (rate if limit == MOST_CLAIMS else 1 - rate):.1f}" + "!" * past[-1]

    for heading, studies, limit in (("Coverage, %", COVERAGE, MOST_MISSES), ("False claims, %", CLAIMS, MOST_CLAIMS)):
        print(f"\n| {heading} | Families or units | {' | '.join(f'{n} seeds' for n in SEEDS)} |\n{'|---' * 5}|")
        for study in studies:
            _line(*study[:2], partial(cell, study, limit))
    print()
    _line("Median width of the gain's interval", FAMILIES, lambda *size: f"{_width(*size):.2f}")
    exact = {units: rare_events(units) for units in (100, 500, 1500)}
    print("Rare events, exact lowest coverage:", ", ".join(f"{p:.1%} with {units} units" for units, p in exact.items()))
    return int(any(past) or min(exact.values()) < 1 - MOST_MISSES)


if __name__ == "__main__":
    sys.exit(main())
