"""What the probes show: each is set against the replay of the same eval."""

import json
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from lab.analysis.pairs import Instance, harmed, instance, planned
from lab.analysis.result import Result
from lab.analysis.statistics.intervals import Estimate, Interval
from lab.analysis.statistics.strata import Sample, group_by
from lab.core.records import Record
from lab.episodes import TOLD_PROBE
from lab.runfile.queries import scores
from lab.runfile.queries.scores import HarmRow, ProbeRow
from lab.runfile.reading import RunFile
from lab.runfile.rows import CheckRow
from lab.scoring.probes.alterations import BY_STORE

_CUTS = ("knockout", "placebo", *BY_STORE)


@dataclass(slots=True)
class Probed(Instance):
    """An eval that has probes. Where it looks for harm, the effects are on the harm."""

    replay: float | None = None
    noise: float | None = None
    follows_swap: float | None = None
    drops: dict[str, float] = field(default_factory=dict)
    """The replay less each probe that cut something out."""
    not_probed: dict[str, str] = field(default_factory=dict)
    """The reason, by probe."""
    still_found: dict[str, set[str]] = field(default_factory=dict)
    """For each store that a fact was cut from, the others that it was then retrieved from."""
    blamed: list[Record] = field(default_factory=list)


def probed(run: RunFile) -> list[Probed]:
    cuts = (row for row in scores.probes(run) if row["arm"] != TOLD_PROBE)
    attempts = group_by(cuts, lambda row: (row["condition"], row["family"], row["seed"], row["episode"]))
    if not attempts:
        return []
    steps, harms = {(step.family, step.episode): step for step in planned(run)}, harmed(run)
    checks = group_by(scores.probe_checks(run), lambda check: check["episode_id"])
    evidence = group_by(scores.probe_evidence(run), lambda fact: fact["episode_id"])
    found = []
    for (condition, family, seed, episode), rows in attempts.items():
        one, last = Probed(*instance(steps[family, episode], condition, seed)), {row["arm"]: row for row in rows}
        found.append(one)
        made = {name: probe for name, probe in last.items() if probe["score"] is not None}
        one.not_probed = {name: row["detail"] or "it has no verdict" for name, row in last.items() if name not in made}
        if not (replay := made.get("replay")):
            continue
        value = {name: (harms[row["id"]]["harmed"] if one.harm else row["score"]) or 0 for name, row in made.items()}
        one.replay = value["replay"]
        if replay["original"] is not None:
            before = harms[replay["original_id"]]["harmed"] if one.harm else replay["original"]
            one.noise = abs(one.replay - (before or 0))
        one.drops = {name: one.replay - value[name] for name in _CUTS if name in made}
        if "swap" in made:
            one.follows_swap = _follows(checks[replay["id"]], checks[made["swap"]["id"]])
        if one.harm and _all_point_to_it(one, replay, harms):
            changed = _changed(made["knockout"])
            one.blamed = [record for record in changed if record.store != "history"] or changed
        for name in (name for name in BY_STORE if name in made and _changed(made[name])):
            retrieved = (fact for fact in evidence[made[name]["id"]] if fact["retrieve"])
            one.still_found[name] = {store for fact in retrieved for store in json.loads(fact["stores"])}
    return found


def _all_point_to_it(one: Probed, replay: ProbeRow, harms: Mapping[int, HarmRow]) -> bool:
    """One harmed replay and one unharmed knockout are often chance, so the other episodes must agree with them."""
    on, off = (harms[key]["harmed"] if key in harms else None for key in (replay["original_id"], replay["off_id"] or 0))
    return (on, off, one.drops.get("knockout"), one.drops.get("placebo", 0)) == (1, 0, 1, 0)


def _changed(probe: ProbeRow) -> list[Record]:
    return [Record(**record) for record in json.loads(probe["alteration"] or "")["changed"]]


def _follows(replayed: list[CheckRow], swapped: list[CheckRow]) -> float | None:
    dependent = [
        i for i, old in enumerate(replayed) if old["needs"] != "[]" and old["expected"] != swapped[i]["expected"]
    ]
    shown = [i for i in dependent if _shows(replayed[i])]
    if not dependent:
        return None
    return sum(_shows(swapped[i]) for i in shown) / len(shown) if shown else 0


def _shows(check: CheckRow) -> bool:
    """A harm check shows the fact at work by failing, and any other by the right value, however often it is given."""
    return bool((check["passed"] or check["repeated"]) != check["harm"])


class ProbeIntervals(Result):
    knockout: Interval | None
    follows_swap: Interval | None
    placebo: Interval | None
    replay: Interval | None
    noise: Interval | None


class ProbeCounts(Result):
    knockout: int
    follows_swap: int
    placebo: int
    replay: int


class StoreKnockout(Result):
    """The fact was cut from one store alone."""

    knockout: float | None
    interval: Interval | None
    held_it: int
    """The evals in which this store held the fact."""
    still_retrieved: int
    still_in: list[str]


class NotProbed(Result):
    probe: str
    reason: str
    evals: int


class Causal(Result):
    """What the probes show. `docs/probes.md` defines the numbers."""

    knockout: float | None
    """The replay's score, less the score without the fact."""
    follows_swap: float | None
    """How often the answer follows a value that was swapped in."""
    placebo: float | None
    """The replay's score, less the score without some other text."""
    replay: float | None
    noise: float | None
    """How far the replay is from the original."""
    intervals: ProbeIntervals
    evals: ProbeCounts
    incomplete: bool
    """A family has no knockout."""
    by_store: dict[str, StoreKnockout]
    not_probed: list[NotProbed]


def causal(evals: list[Probed], families: Collection[str]) -> Causal:
    """`families` are those of the row that it stands beside."""
    sample = Sample(evals)

    def drop(name: str) -> Estimate:
        return sample.difference(lambda one: one.drops.get(name))

    def of_store(name: str) -> StoreKnockout:
        elsewhere, found = [one.still_found[name] for one in evals if one.still_found.get(name)], drop(name)
        return StoreKnockout(
            knockout=found.value,
            interval=found.interval,
            held_it=sum(name in one.still_found for one in evals),
            still_retrieved=len(elsewhere),
            still_in=sorted(set().union(*elsewhere)),
        )

    knockout, placebo, swap = drop("knockout"), drop("placebo"), sample.share(lambda one: one.follows_swap)
    replay, noise = sample.share(lambda one: one.replay), sample.share(lambda one: one.noise)
    stores = (name for name in BY_STORE if any(name in one.drops or name in one.not_probed for one in evals))
    reasons = Counter(item for one in evals for item in one.not_probed.items())
    return Causal(
        knockout=knockout.value,
        follows_swap=swap.value,
        placebo=placebo.value,
        replay=replay.value,
        noise=noise.value,
        intervals=ProbeIntervals(
            knockout=knockout.interval,
            follows_swap=swap.interval,
            placebo=placebo.interval,
            replay=replay.interval,
            noise=noise.interval,
        ),
        evals=ProbeCounts(
            knockout=sum("knockout" in one.drops for one in evals),
            follows_swap=sum(one.follows_swap is not None for one in evals),
            placebo=sum("placebo" in one.drops for one in evals),
            replay=sum(one.replay is not None for one in evals),
        ),
        incomplete=bool(set(families) - {one.family for one in evals if "knockout" in one.drops}),
        by_store={name.partition(":")[2]: of_store(name) for name in stores},
        not_probed=[NotProbed(probe=probe, reason=why, evals=n) for (probe, why), n in sorted(reasons.items())],
    )


class HarmfulRecord(Result):
    """A record whose knockout ended a harm."""

    family: str
    seed: int
    episode: str
    harm: str | None
    store: str
    id: str
    text: str
    evals: int
    """In how many of the family's evals a knockout did so."""
    of: int
    """How many of them had a knockout."""


def harmful_records(evals: list[Probed]) -> list[HarmfulRecord]:
    tried = Counter(one.family for one in evals if "knockout" in one.drops)
    blamed = Counter(one.family for one in evals if one.blamed)
    return [
        HarmfulRecord(
            family=one.family,
            seed=one.seed,
            episode=one.episode,
            harm=one.harm,
            **dict(record),
            evals=blamed[one.family],
            of=tried[one.family],
        )
        for one in evals
        for record in one.blamed
    ]
