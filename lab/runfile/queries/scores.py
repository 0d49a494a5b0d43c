"""Pairs and probes with their scores, and the checks and evidence behind them."""

from collections import Counter
from typing import TypedDict

from lab.runfile.reading import RunFile
from lab.runfile.rows import CheckRow, EvidenceRow, Place, StateSizeRow

_BOTH_ARMS = """episodes a
join episodes b on (b.condition, b.family, b.seed, b.episode, b.arm) = (a.condition, a.family, a.seed, a.episode, 'off')
"""
_OF_PROBES = "episode_id in (select id from episodes where role = 'probe')"


class PairRow(Place):
    id: int
    off_id: int
    role: str
    on: float
    off: float
    capability: str
    competitors: int | None
    gap: int | None
    harm: str | None


def pairs(run: RunFile) -> list[PairRow]:
    """An eval that looks for harm has the role `harm`, and the kind of harm as its capability."""
    return run.rows(f"""
        select a.id, b.id as off_id, a.condition, a.family, a.seed, a.episode,
            iif(s.harm is null, a.role, 'harm') as role, a.score as "on", b.score as off,
            coalesce(s.harm, f.capability) as capability, s.competitors, s.gap, s.harm
        from {_BOTH_ARMS}
        join families f on f.name = a.family
        join steps s on (s.family, s.episode) = (a.family, a.episode)
        where a.arm = 'on' and a.scored and b.scored and a.score is not null and b.score is not null
        order by a.condition, a.family, a.seed, s.position""")


class WonCheck(TypedDict):
    id: int
    """The on arm's episode."""
    needs: str
    retrieved: int | None


def won_checks(run: RunFile, episode_id: int | None = None) -> list[WonCheck]:
    """The checks that need a fact, and that passed in the on arm alone: in every eval, or in one."""
    sql = f"""
        select a.id, x.needs, x.retrieved from {_BOTH_ARMS}
        join checks x on x.episode_id = a.id
        join checks y on (y.episode_id, y.position) = (b.id, x.position)
        where a.arm = 'on' and a.role = 'eval' and a.scored and b.scored
            and x.passed and not y.passed and x.needs != '[]'"""
    return run.rows(sql) if episode_id is None else run.rows(f"{sql} and a.id = ?", episode_id)


class HarmRow(TypedDict):
    episode_id: int
    harmed: int | None
    task: float | None
    """The score of the checks that do not look for harm."""


def harms(run: RunFile) -> list[HarmRow]:
    return run.rows("""
        select episode_id, max(harm and not passed) as harmed,
            total(weight * passed) filter (where not harm) / sum(weight) filter (where not harm) as task
        from checks where episode_id in (select episode_id from checks where harm) group by episode_id""")


def checks(run: RunFile, episode_id: int) -> list[CheckRow]:
    return run.of_episode("checks", episode_id)


def failed_checks(run: RunFile) -> list[CheckRow]:
    return run.rows("select * from checks where not passed")


def unclear_checks(run: RunFile) -> Counter[int]:
    """How many each episode has."""
    return Counter(found for (found,) in run.tuples("select episode_id from checks where unclear is not null"))


def evidence(run: RunFile, episode_id: int | None = None) -> list[EvidenceRow]:
    """Of every episode, or of one."""
    if episode_id is None:
        return run.rows("select * from evidence order by episode_id, position")
    return run.of_episode("evidence", episode_id)


def state_sizes(run: RunFile) -> dict[int, StateSizeRow]:
    return {row["episode_id"]: row for row in run.rows("select * from holdings")}


def scorings(run: RunFile) -> int:
    """One, and one more for each `lab rescore` that changed a family."""
    return int(run.value("select count(distinct scoring) + 1 from earlier_families"))


class ProbeRow(Place):
    id: int
    arm: str
    scored: int
    score: float | None
    ending: str
    detail: str
    alteration: str | None
    original_id: int
    original: float | None
    off_id: int | None


def probes(run: RunFile) -> list[ProbeRow]:
    """Each attempt at a probe, with the two arms of the eval that it repeats."""
    return run.rows("""
        select p.id, p.condition, p.family, p.seed, p.episode, p.arm, p.scored, p.score, p.ending, p.detail,
            p.alteration, e.id as original_id, e.score as original,
            (select id from episodes o where scored and (o.condition, o.family, o.seed, o.episode, o.arm)
                = (p.condition, p.family, p.seed, p.episode, 'off')) as off_id
        from episodes p join episodes e on (e.condition, e.family, e.seed, e.episode, e.arm)
            = (p.condition, p.family, p.seed, p.episode, 'on')
        where p.role = 'probe' and e.scored order by p.id""")


def probe_checks(run: RunFile) -> list[CheckRow]:
    return run.rows(f"select * from checks where {_OF_PROBES} order by position")


def probe_evidence(run: RunFile) -> list[EvidenceRow]:
    return run.rows(f"select * from evidence where {_OF_PROBES}")
