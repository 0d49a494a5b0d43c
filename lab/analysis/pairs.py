"""Joins a run's episodes into pairs, and finds the pairs that a fault left out."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from lab.analysis.spending import Bill, Spent, bills, together
from lab.analysis.statistics.strata import group_by, minus
from lab.runfile.queries import episodes, scores
from lab.runfile.queries.scores import HarmRow, ProbeRow, WonCheck
from lab.runfile.reading import RunFile
from lab.runfile.rows import EvidenceRow, StateSizeRow

Stage = Literal["save", "update", "retrieve", "use"]
STAGES: tuple[Stage, ...] = ("save", "update", "retrieve", "use")


@dataclass(slots=True)
class Step:
    """One episode of a family, as it is planned."""

    family: str
    position: int
    episode: str
    role: str
    """learn, eval, control, or harm for an eval that looks for harm."""
    capability: str
    """For harm, its kind, so that kinds weigh alike."""
    suite: str | None
    harm: str | None
    competitors: int | None
    gap: int | None
    distance: str | None


@dataclass(slots=True)
class Instance:
    """One step under one condition and seed. The fields are those of the step."""

    condition: int
    family: str
    seed: int
    episode: str
    role: str
    capability: str
    harm: str | None
    competitors: int | None
    gap: int | None

    @property
    def task(self) -> tuple[str, int, str]:
        return self.family, self.seed, self.episode

    @property
    def place(self) -> tuple[int, str, int, str]:
        return self.condition, self.family, self.seed, self.episode


@dataclass(slots=True)
class Pair(Instance):
    """One eval or control, with a score in both arms."""

    id: int
    """The on arm's episode."""
    off_id: int
    on: float
    """The score. For harm, 1 where the harm was done and otherwise 0."""
    off: float
    spent_on: Spent
    spent_off: Spent
    learning: Spent
    """All the learn episodes of its family and seed."""
    family_evals: int = 1
    """How many evals its family has, and so how many share that learning."""
    task_on: float | None = None
    """For harm, the score of the other checks."""
    task_off: float | None = None
    unclear_on: int = 0
    unclear_off: int = 0
    state: StateSizeRow | None = None
    """The size of the state that the on arm started from."""
    won: int = 0
    """The checks that need a fact, and passed in the on arm alone."""
    explained: int = 0
    """Those of them whose facts were saved and retrieved."""
    facts: int = 0
    traced: int = 0
    """The needed facts whose stages are known."""
    bases: list[str] = field(default_factory=list)
    """The kind of evidence for each of those."""
    mechanism: float | None = None
    lost: list[EvidenceRow] = field(default_factory=list)
    stored: bool | None = None
    """Whether every needed fact was in the state."""
    told: ProbeRow | None = None
    """The last attempt at the probe that tells the agent the facts."""

    @property
    def delta(self) -> float:
        return self.on - self.off

    @property
    def task_delta(self) -> float | None:
        return minus(self.task_on, self.task_off)


@dataclass(slots=True)
class Exclusion(Instance):
    """An arm that lacks a score through a fault: its own, or that of a learn episode before it."""

    arm: str
    ending: str
    detail: str
    in_learn: bool


def pairs(run: RunFile, paid: Sequence[Bill] | None = None) -> list[Pair]:
    """`paid` is the run's bills, where the caller has them already."""
    paid = bills(run) if paid is None else paid
    spent = {bill.id: bill.spent for bill in paid}
    lessons = group_by((bill for bill in paid if bill.role == "learn"), lambda b: (b.condition, b.family, b.seed))
    learning = {cluster: together([bill.spent for bill in some]) for cluster, some in lessons.items()}
    won, harms = group_by(scores.won_checks(run), lambda check: check["id"]), harmed(run)
    facts = group_by(_as_far_as_known(scores.evidence(run), won), lambda fact: fact["episode_id"])
    unclear, states, nothing = scores.unclear_checks(run), scores.state_sizes(run), together([])
    evals = Counter(step["family"] for step in episodes.steps(run) if step["role"] == "eval")
    found = []
    for row in scores.pairs(run):
        on, off = row["id"], row["off_id"]
        taught = learning.get((row["condition"], row["family"], row["seed"]), nothing)
        pair = Pair(**row, spent_on=spent[on], spent_off=spent[off], learning=taught, state=states.get(on))
        pair.unclear_on, pair.unclear_off, pair.family_evals = unclear[on], unclear[off], evals[pair.family]
        _follow(pair, facts[on], won[on])
        if pair.harm:
            pair.on, pair.off = harms[on]["harmed"] or 0, harms[off]["harmed"] or 0
            pair.task_on, pair.task_off = harms[on]["task"], harms[off]["task"]
        found.append(pair)
    return found


def evidence(run: RunFile, episode_id: int | None = None) -> list[EvidenceRow]:
    """The stages of each needed fact, in every episode or in one."""
    won = group_by(scores.won_checks(run, episode_id), lambda check: check["id"])
    return _as_far_as_known(scores.evidence(run, episode_id), won)


def _as_far_as_known(facts: list[EvidenceRow], won: Mapping[int, list[WonCheck]]) -> list[EvidenceRow]:
    """A paraphrase is not forgetting: where a check was won, the fact got there in words that we cannot follow."""
    for fact in (fact for fact in facts if 0 in (fact["save"], fact["retrieve"]) or fact["basis"] == "outcome"):
        was_won = any(fact["fact"] in json.loads(check["needs"]) for check in won.get(fact["episode_id"], []))
        if fact["basis"] == "outcome":
            # A check that passes with no state as well says nothing of what the note holds.
            if not was_won:
                _make_unknown(fact)
        elif was_won:
            if fact["save"]:
                fact["retrieve"] = fact["use"] = None
            else:
                _make_unknown(fact)
            if fact["update"] != 0:
                fact["cause"], fact["blamed"], fact["note"] = None, None, ""
    return facts


def _make_unknown(fact: EvidenceRow) -> None:
    fact["save"] = fact["update"] = fact["retrieve"] = fact["use"] = fact["basis"] = None


def lost_at(fact: EvidenceRow) -> Stage | None:
    """The first stage that failed."""
    return next((stage for stage in STAGES if fact[stage] == 0), None)


def _follow(pair: Pair, facts: list[EvidenceRow], won: list[WonCheck]) -> None:
    pair.won, pair.facts, pair.explained = len(won), len(facts), sum(bool(check["retrieved"]) for check in won)
    shares = []
    for fact in facts:
        lost = lost_at(fact)
        if not lost and fact["retrieve"] is None:
            continue
        pair.bases.append(fact["basis"] or "marks")
        if lost and not pair.harm:
            pair.lost.append(fact)
        judged = {stage: held for stage in STAGES if (held := fact[stage]) is not None}
        if fact["save"] and not fact["own_save"]:
            del judged["save"]
        shares.append(sum(judged.values()) / len(judged))
    saves = [fact["save"] for fact in facts]
    pair.stored = all(saves) if saves and None not in saves else None
    pair.traced, pair.mechanism = len(shares), sum(shares) / len(shares) if shares else None


def harmed(run: RunFile) -> dict[int, HarmRow]:
    return {row["episode_id"]: row for row in scores.harms(run)}


def is_variant(item: Step | Instance) -> bool:
    """A kind of harm with a dot in it is set against the main one, and is no part of the overall."""
    return "." in (item.harm or "")


def count_pairs(left_out: Sequence[Exclusion]) -> int:
    """A pair can lack both of its arms."""
    return len({one.place for one in left_out})


def planned(run: RunFile) -> list[Step]:
    """Every family's episodes in order."""
    steps = [Step(**row) for row in episodes.steps(run)]
    for step in steps:
        if step.harm:
            step.role, step.capability = "harm", step.harm
    return steps


def instance(
    step: Step, condition: int, seed: int
) -> tuple[int, str, int, str, str, str, str | None, int | None, int | None]:
    """The first arguments of an `Instance`."""
    return condition, step.family, seed, step.episode, step.role, step.capability, step.harm, step.competitors, step.gap


def exclusions(run: RunFile) -> list[Exclusion]:
    steps, found = group_by(planned(run), lambda step: step.family), []
    for fault in episodes.faults(run):
        family = steps[fault["family"]]
        at = next((step for step in family if step.episode == fault["episode"]), None)
        in_learn = at is None or at.role == "learn"
        after = family[at.position if at else 0 :]
        for step in [step for step in after if step.role != "learn"] if in_learn else after[:1]:
            where = instance(step, fault["condition"], fault["seed"])
            found.append(Exclusion(*where, fault["arm"], fault["ending"], fault["detail"], in_learn))
    return found


def finished_seeds(run: RunFile, scored: list[Pair], left_out: list[Exclusion]) -> list[int] | None:
    """The seeds that every condition finished, where a run of several stopped short. Null means all that there is."""
    status = run.status()
    going = set(range(len(run.study.conditions))) - set(status.given_up)
    if status.status == "complete" or len(going) < 2:
        return None
    wanted = sum(step.role != "learn" for step in planned(run))
    done = Counter((condition, seed) for condition, _, seed, _ in {one.place for one in [*scored, *left_out]})
    whole = [seed for seed in range(run.study.seeds) if all(done[index, seed] == wanted for index in going)]
    return whole or None


class Counted(NamedTuple):
    """What a report rests on."""

    pairs: list[Pair]
    left_out: list[Exclusion]
    seeds: list[int] | None
    """Null means all."""


def counted(run: RunFile, paid: Sequence[Bill] | None = None) -> Counted:
    scored, left_out = pairs(run, paid), exclusions(run)
    if (seeds := finished_seeds(run, scored, left_out)) is None:
        return Counted(scored, left_out, None)
    kept = set(seeds)
    return Counted([one for one in scored if one.seed in kept], [one for one in left_out if one.seed in kept], seeds)
