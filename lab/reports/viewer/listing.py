"""The list behind every number of the overview: a row for each pair, and for each learn episode."""

import json
from typing import NotRequired, TypedDict

from lab.analysis import diagnosis, told
from lab.analysis.causal import probed
from lab.analysis.cost import learning_tokens
from lab.analysis.pairs import Pair, Stage, exclusions, finished_seeds, lost_at, pairs, planned
from lab.analysis.statistics.strata import group_by, total
from lab.core.faults import ENDINGS
from lab.runfile.queries import scores, usage
from lab.runfile.reading import RunFile
from lab.runfile.rows import Place


class LostFact(TypedDict):
    fact: str
    stage: Stage | None
    cause: str | None


class EarlyEnding(TypedDict):
    scored: int
    meaning: str


class Used(TypedDict):
    """A row's part of the report's `usage`."""

    episodes: int
    model_calls: int
    input_tokens: float | None
    output_tokens: float | None
    cost_usd: float | None


class Scored(TypedDict):
    """What the report takes from a pair. For harm, `on` and `off` are 1 where it was done."""

    on: float
    off: float
    delta: float
    task_on: float | None
    task_off: float | None
    mechanism: float | None
    won: int
    explained: int | None
    """Null where the driver cannot list its records."""
    facts: int
    traced: int
    tokens: float | None
    """Of the on arm, as is `usd`."""
    usd: float | None
    learning: float | None
    told: float | None


class Probes(TypedDict):
    replay: float | None
    noise: float | None
    follows_swap: float | None
    drops: dict[str, float]


class Listed(Place):
    role: str
    position: int
    capability: str
    suite: str | None
    harm: NotRequired[str | None]
    competitors: NotRequired[int | None]
    gap: NotRequired[int | None]
    probes: list[str]
    lost: list[LostFact]
    endings: list[EarlyEnding]
    replies: list[str]
    """These and `failed` are for the search. The off arm is meant to fail, so they are the on arm's alone."""
    failed: list[str]
    usage: Used
    probe_usage: NotRequired[Used]
    refused: NotRequired[int]
    counted: bool
    """The report rests on this pair."""
    pair: NotRequired[Scored]
    probed: NotRequired[Probes]
    excluded: NotRequired[str]


def listing(run: RunFile) -> list[Listed]:
    steps = {(step.family, step.episode): step for step in planned(run)}
    last_of = {step.family: step for step in steps.values()}
    failed = group_by(scores.failed_checks(run), lambda check: check["episode_id"])
    rows: dict[tuple[int, str, int, str], Listed] = {}

    def row_at(condition: int, family: str, seed: int, episode: str) -> Listed:
        if (place := (condition, family, seed, episode)) not in rows:
            step = steps.get((family, episode))
            rows[place] = Listed(
                condition=condition,
                family=family,
                seed=seed,
                episode=episode,
                role=step.role if step else "preload",
                position=step.position if step else -1,
                capability=(step or last_of[family]).capability,
                suite=last_of[family].suite,
                probes=[],
                lost=[],
                endings=[],
                replies=[],
                failed=[],
                usage=_nothing(),
                counted=False,
            )
            if step:
                rows[place].update({"harm": step.harm, "competitors": step.competitors, "gap": step.gap})
        return rows[place]

    for attempt in usage.attempts(run):
        row = row_at(attempt["condition"], attempt["family"], attempt["seed"], attempt["episode"])
        priced = run.study.conditions[attempt["condition"]].model.priced
        if attempt["role"] == "probe":
            _add(row.setdefault("probe_usage", _nothing()), attempt, priced)
            row["probes"] += [attempt["arm"]] if attempt["arm"] not in row["probes"] else []
            continue
        _add(row["usage"], attempt, priced)
        if attempt["ending"] != "done":
            row["endings"].append({"scored": attempt["scored"], "meaning": ENDINGS[attempt["ending"]].meaning})
        if attempt["arm"] == "on":
            row["replies"].append(attempt["reply"])
            row["failed"] += [f"expected {check['expected']}; saw {check['saw']}" for check in failed[attempt["id"]]]
        if attempt["role"] == "preload" and attempt["scored"]:
            row["refused"] = len(json.loads(attempt["refused"]))

    scored, left_out = pairs(run), exclusions(run)
    diagnosis.fill_in_format_1(run, scored)
    told.attach(run, scored)
    seeds = finished_seeds(run, scored, left_out)
    for pair in scored:
        row = row_at(*pair.place)
        row["pair"] = _scored(pair)
        row["lost"] = [{"fact": fact["fact"], "stage": lost_at(fact), "cause": fact["cause"]} for fact in pair.lost]
        row["counted"] = seeds is None or pair.seed in seeds
    for one in probed(run):
        found = Probes(replay=one.replay, noise=one.noise, follows_swap=one.follows_swap, drops=one.drops)
        row_at(*one.place)["probed"] = found
    for fault in left_out:
        where = "a learn episode before it" if fault.in_learn else f"the {fault.arm} arm"
        row_at(*fault.place)["excluded"] = f"In {where}, {ENDINGS[fault.ending].meaning}."
    return sorted(rows.values(), key=lambda row: (row["condition"], row["family"], row["seed"], row["position"]))


def _nothing() -> Used:
    return Used(episodes=0, model_calls=0, input_tokens=0, output_tokens=0, cost_usd=0)


def _add(used: Used, attempt: usage.Attempt, priced: bool) -> None:
    used["episodes"] += bool(attempt["scored"]) and attempt["role"] != "preload"
    used["model_calls"] += attempt["model_calls"]
    used["input_tokens"] = total([used["input_tokens"], attempt["input_tokens"]])
    used["output_tokens"] = total([used["output_tokens"], attempt["output_tokens"]])
    used["cost_usd"] = total([used["cost_usd"], attempt["cost_usd"]]) if priced else None


def _scored(pair: Pair) -> Scored:
    return Scored(
        on=pair.on,
        off=pair.off,
        delta=pair.delta,
        task_on=pair.task_on,
        task_off=pair.task_off,
        mechanism=pair.mechanism,
        won=pair.won,
        explained=pair.explained if pair.state or not pair.facts else None,
        facts=pair.facts,
        traced=pair.traced,
        tokens=pair.spent_on.tokens,
        usd=pair.spent_on.usd,
        learning=learning_tokens(pair) if pair.role == "eval" else None,
        told=pair.told["score"] if pair.told else None,
    )
