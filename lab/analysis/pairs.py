"""Joins a run's episodes into pairs, and finds the pairs that a fault left out."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, cast

from lab.analysis.statistics.strata import Row, grouped
from lab.runfile.queries import episodes, scores
from lab.runfile.reading import RunFile
from lab.runfile.rows import EvidenceRow

STAGES = ("save", "update", "retrieve", "use")
PAIR = ("condition", "family", "seed", "episode")
COUNTS = ["won", "explained", "facts", "known", *STAGES]


@dataclass(slots=True)
class Pair:
    """One eval or control, with a score in both arms."""

    id: int
    """The on arm's episode."""
    off_id: int
    condition: int
    family: str
    seed: int
    episode: str
    role: str
    """eval, control, or harm for an eval that looks for harm."""
    capability: str
    """For harm, its kind, so that kinds weigh alike."""
    harm: str | None
    on: float
    """The score. For harm, 1 where the harm was done and otherwise 0."""
    off: float
    stored: bool | None
    """Whether every needed fact was in the state."""

    @classmethod
    def of(cls, row: Row) -> "Pair":
        return cls(*(row[field.name] for field in fields(cls)))


def pairs(run: RunFile) -> list[Row]:
    """One row for each eval and control that has a score in both arms.

    An eval that looks for harm has the role `harm`, and its kind as its capability, so that kinds weigh alike.
    Its `on` and `off` are 1 where the harm was done, and `task_on`
    and `task_off` are the scores of its other checks. `lost` has the evidence of each fact that is known to be lost.
    """
    won, harm = grouped(scores.won_checks(run), "id"), harmed(run)
    facts = grouped(_as_far_as_known(scores.evidence(run), won), "episode_id")
    unclear = scores.unclear_checks(run)
    rows = cast(list[Row], scores.pairs(run))
    for row in rows:
        row |= _mechanism(facts[row["id"]], won[row["id"]], bool(row["harm"]))
        row |= {"unclear_on": unclear[row["id"]], "unclear_off": unclear[row["off_id"]]}
        if row["harm"]:
            for arm, found in (("on", harm[row["id"]]), ("off", harm[row["off_id"]])):
                row |= {arm: found["harmed"], f"task_{arm}": found["task"]}
            row["task_delta"] = None if row["task_on"] is None else row["task_on"] - row["task_off"]
        row["delta"] = row["on"] - row["off"]
    return rows


def evidence(run: RunFile, episode_id: int | None = None) -> list[Row]:
    """The stages of each needed fact, in every episode or in one."""
    return _as_far_as_known(scores.evidence(run, episode_id), grouped(scores.won_checks(run, episode_id), "id"))


def _as_far_as_known(rows: list[EvidenceRow], won: Mapping[int, list[Row]]) -> list[Row]:
    """A paraphrase is not forgetting: where a check was won, the fact got there in words that we cannot follow."""
    facts = cast(list[Row], rows)
    for fact in (fact for fact in facts if 0 in (fact["save"], fact["retrieve"]) or fact["basis"] == "outcome"):
        was_won = any(fact["fact"] in json.loads(check["needs"]) for check in won.get(fact["episode_id"], []))
        if fact["basis"] == "outcome":
            # A check that passes with no state as well says nothing of what the note holds.
            fact |= {} if was_won else dict.fromkeys([*STAGES, "basis"])
        elif was_won:
            fact |= dict.fromkeys([*STAGES, "basis"] if not fact["save"] else ("retrieve", "use"))
            fact |= {} if fact["update"] == 0 else {"cause": None, "blamed": None, "note": ""}
    return facts


def harmed(run: RunFile) -> dict[int, Row]:
    return {row["episode_id"]: dict(row) for row in scores.harms(run)}


def is_trial(row: Row) -> bool:
    """A kind of harm with a dot in it is a variant that is set against the main one, and is no part of the overall."""
    return "." in (row["harm"] or "")


def place(row: Row) -> tuple[Any, ...]:
    return tuple(row[key] for key in PAIR)


def _mechanism(facts: list[Row], won: list[Row], harm: bool) -> Row:
    counts = dict.fromkeys(COUNTS, 0) | {"won": len(won), "facts": len(facts)}
    counts["explained"] = sum(bool(check["retrieved"]) for check in won)
    shares, lost_facts = [], []
    for fact in facts:
        judged = {stage: fact[stage] for stage in STAGES if fact[stage] is not None}
        lost = next((stage for stage, held in judged.items() if not held), None)
        if not lost and fact["retrieve"] is None:
            continue
        counts["known"] += 1
        if lost and not harm:
            counts[lost] += 1
            lost_facts.append(fact)
        if fact["save"] and not fact["own_save"]:
            del judged["save"]
        shares.append(sum(judged.values()) / len(judged))
    saves = [fact["save"] for fact in facts]
    stored = all(saves) if saves and None not in saves else None
    return counts | {"mechanism": sum(shares) / len(shares) if shares else None, "lost": lost_facts, "stored": stored}


def planned(run: RunFile) -> list[Row]:
    """Every family's episodes in order, with the roles that `pairs` gives them."""
    rows = episodes.steps(run)
    return [dict(row) | ({"role": "harm", "capability": row["harm"]} if row["harm"] else {}) for row in rows]


def exclusions(run: RunFile) -> list[Row]:
    """One row for each arm that lacks a score through a fault: its own, or that of a learn episode before it."""
    steps, rows = grouped(planned(run), "family"), []
    for fault in episodes.faults(run):
        family = steps[fault["family"]]
        at = next((step for step in family if step["episode"] == fault["episode"]), None)
        upstream = at is None or at["role"] == "learn"
        after = family[at["position"] if at else 0 :]
        for step in [step for step in after if step["role"] != "learn"] if upstream else after[:1]:
            rows.append({**fault, **step, "in_learn": upstream})
    return rows


def like_with_like(run: RunFile, scored: list[Row], left_out: list[Row]) -> list[int] | None:
    """The seeds that every condition finished, where a run of several stopped short. Null means all that there is."""
    status = run.status()
    going = set(range(len(run.study.conditions))) - set(status.given_up)
    if status.status == "complete" or len(going) < 2:
        return None
    wanted = sum(step["role"] != "learn" for step in planned(run))
    done = Counter((condition, seed) for condition, _, seed, _ in set(map(place, scored + left_out)))
    whole = [seed for seed in range(run.study.seeds) if all(done[index, seed] == wanted for index in going)]
    return whole or None


def compared(run: RunFile) -> tuple[list[Row], list[Row], list[int] | None]:
    """The pairs and the exclusions that a report rests on, and their seeds if those are not all."""
    scored, left_out = pairs(run), exclusions(run)
    if (seeds := like_with_like(run, scored, left_out)) is None:
        return scored, left_out, None
    kept = set(seeds)
    return [row for row in scored if row["seed"] in kept], [row for row in left_out if row["seed"] in kept], seeds
