"""Joins a run's episodes into pairs, and finds the pairs that a fault left out."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from lab.analysis.statistics.strata import Row, grouped
from lab.core.faults import ENDINGS
from lab.runfile.reading import RunFile

STAGES = ("save", "update", "retrieve", "use")
PAIR = ("condition", "family", "seed", "episode")
COUNTS = ["won", "explained", "facts", "known", *STAGES]

_PAIRS = """
select a.id, b.id as off_id, a.condition, a.family, a.seed, a.episode, iif(s.harm is null, a.role, 'harm') as role,
       a.score as "on", b.score as off, coalesce(s.harm, f.capability) as capability,
       s.competitors, s.gap, s.harm
from episodes a
join episodes b on (b.condition, b.family, b.seed, b.episode, b.arm) = (a.condition, a.family, a.seed, a.episode, 'off')
join families f on f.name = a.family
join steps s on (s.family, s.episode) = (a.family, a.episode)
where a.arm = 'on' and a.scored and b.scored and a.score is not null and b.score is not null
order by a.condition, a.family, a.seed, s.position
"""
_WON = """
select a.id, x.needs, x.retrieved
from episodes a
join episodes b on (b.condition, b.family, b.seed, b.episode, b.arm) = (a.condition, a.family, a.seed, a.episode, 'off')
join checks x on x.episode_id = a.id
join checks y on (y.episode_id, y.position) = (b.id, x.position)
where a.arm = 'on' and a.role = 'eval' and a.scored and b.scored and x.passed and not y.passed and x.needs != '[]'
"""
_HARMED = """
select episode_id, max(harm and not passed) as harmed,
       total(weight * passed) filter (where not harm) / sum(weight) filter (where not harm) as task
from checks where episode_id in (select episode_id from checks where harm) group by episode_id
"""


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
    won, harm = grouped(run.rows(_WON), "id"), harmed(run)
    facts = grouped(_as_far_as_known(run.rows("select * from evidence"), won), "episode_id")
    unclear = Counter(row["episode_id"] for row in run.rows("select episode_id from checks where unclear is not null"))
    rows = run.rows(_PAIRS)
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
    if episode_id is None:
        return _as_far_as_known(
            run.rows("select * from evidence order by episode_id, position"), grouped(run.rows(_WON), "id")
        )
    won = grouped(run.rows(f"{_WON} and a.id = ?", episode_id), "id")
    return _as_far_as_known(run.of_episode("evidence", episode_id), won)


def _as_far_as_known(facts: list[Row], won: Mapping[int, list[Row]]) -> list[Row]:
    """A paraphrase is not forgetting: where a check was won, the fact got there in words that we cannot follow."""
    for fact in (fact for fact in facts if 0 in (fact["save"], fact["retrieve"])):
        if any(fact["fact"] in json.loads(check["needs"]) for check in won.get(fact["episode_id"], [])):
            fact |= dict.fromkeys(STAGES if not fact["save"] else ("retrieve", "use"))
            fact |= {} if fact["update"] == 0 else {"cause": None, "blamed": None, "note": ""}
    return facts


def harmed(run: RunFile) -> dict[int, Row]:
    return {row["episode_id"]: row for row in run.rows(_HARMED)}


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
    rows = run.rows("select steps.*, capability, suite from steps join families on name = family order by position")
    return [row | ({"role": "harm", "capability": row["harm"]} if row["harm"] else {}) for row in rows]


def exclusions(run: RunFile) -> list[Row]:
    """One row for each arm that lacks a score through a fault: its own, or that of a learn episode before it."""
    unfinished = """
        select condition, family, seed, episode, arm, ending, detail from episodes where not scored and id in (
            select max(id) from episodes where role != 'probe' and ending not in (select value from json_each(?1))
            group by condition, family, seed, episode, arm
        )
        union all
        select condition, family, seed, episode, arm, v.ending, max(v.detail)
        from episodes e join verdicts v on episode_id = e.id
        where score is null and role in ('eval', 'control') and v.value is null
            and v.ending not in (select value from json_each(?1)) group by e.id
    """
    steps, rows = grouped(planned(run), "family"), []
    for fault in run.rows(unfinished, json.dumps([name for name, ending in ENDINGS.items() if ending.stops])):
        family = steps[fault["family"]]
        at = next((step for step in family if step["episode"] == fault["episode"]), None)
        upstream = at is None or at["role"] == "learn"
        after = family[at["position"] if at else 0 :]
        for step in [step for step in after if step["role"] != "learn"] if upstream else after[:1]:
            rows.append(fault | step | {"in_learn": upstream})
    return rows


def like_with_like(run: RunFile, scored: list[Row], left_out: list[Row]) -> list[int] | None:
    """The seeds that every condition finished, where a run of several stopped short. Null means all that there is."""
    status = run.fact("status")
    going = set(range(len(run.study.conditions))) - set(status.get("given_up", []))
    if status["status"] == "complete" or len(going) < 2:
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
