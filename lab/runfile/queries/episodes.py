"""Which families and episodes a run has, and how the episodes ended."""

import json
from collections.abc import Iterator
from typing import Any, Literal, TypedDict

from lab.core.faults import ENDINGS
from lab.runfile.reading import COUNTED, RunFile
from lab.runfile.rows import EpisodeRow, Place, StepRow


def family_hashes(run: RunFile) -> dict[str, str]:
    return dict(run.tuples("select name, hash from families"))


def families_of_suite(run: RunFile, suite: str) -> list[str]:
    return [name for (name,) in run.tuples("select name from families where suite = ?", suite)]


def steps(run: RunFile) -> list[StepRow]:
    return run.rows("select steps.*, capability, suite from steps join families on name = family order by position")


def clusters(run: RunFile) -> list[tuple[int, str, int]]:
    """Each condition, family and seed that has an episode."""
    return run.tuples("select distinct condition, family, seed from episodes")


def attempts(run: RunFile, condition: int, family: str, seed: int) -> list[EpisodeRow]:
    sql = "select * from episodes where (condition, family, seed) = (?, ?, ?) order by id"
    return run.rows(sql, condition, family, seed)


def attempts_in_family_order(run: RunFile) -> list[EpisodeRow]:
    return run.rows("""
        select e.* from episodes e left join steps s on (s.family, s.episode) = (e.family, e.episode)
        order by e.condition, e.family, e.seed, s.position, e.arm desc, e.id""")


def reply(run: RunFile, episode_id: int) -> str:
    return str(run.value("select reply from episodes where id = ?", episode_id))


def output(run: RunFile, episode_id: int) -> str:
    """The end of what the framework printed."""
    return "".join(text for (text,) in run.tuples("select text from outputs where episode_id = ?", episode_id))


def traces(run: RunFile) -> list[tuple[int, str, int]]:
    """Each attempt's id, trace id and condition."""
    return run.tuples("select id, trace_id, condition from episodes order by id")


def root_span(run: RunFile, trace_id: str) -> str | None:
    sql = "select span_id from spans join episodes on id = episode_id where trace_id = ? and parent_id is null"
    return next((span_id for (span_id,) in run.tuples(sql, trace_id)), None)


def with_their_episode(run: RunFile, table: Literal["checks", "evidence", "spans"]) -> Iterator[dict[str, Any]]:
    """Every column of a table, and those that name the episode, a row at a time: for exports."""
    return run.stream(f"""
        select t.*, e.condition, e.family, e.seed, e.episode, e.arm, e.role, trace_id
        from {table} t join episodes e on e.id = episode_id order by episode_id, position""")


class Fault(Place):
    arm: str
    ending: str
    detail: str


def faults(run: RunFile) -> list[Fault]:
    """The episodes whose last attempt or grading ended in a fault. One that stopped the run is only unfinished."""
    sql = """
        select condition, family, seed, episode, arm, ending, detail from episodes where not scored and id in (
            select max(id) from episodes where role != 'probe' and ending not in (select value from json_each(?1))
            group by condition, family, seed, episode, arm
        )
        union all
        select condition, family, seed, episode, arm, v.ending, max(v.detail)
        from episodes e join verdicts v on episode_id = e.id
        where score is null and role in ('eval', 'control') and v.value is null
            and v.ending not in (select value from json_each(?1)) group by e.id"""
    return run.rows(sql, json.dumps([name for name, ending in ENDINGS.items() if ending.stops]))


def ever_ended_in(run: RunFile, ending: str) -> list[tuple[int, str, int, str, str, int]]:
    """The key of each episode that has had this fault, and then 1 if it was in the grading."""
    sql = """
        select condition, family, seed, episode, arm, 0 from episodes where not scored and ending = ?1
        union
        select condition, family, seed, episode, arm, 1 from episodes
        where id in (select episode_id from verdicts v where v.ending = ?1)"""
    return run.tuples(sql, ending)


def cut_short(run: RunFile) -> set[int]:
    """The episodes that a limit ended."""
    return {found for (found,) in run.tuples("select id from episodes where scored and ending != 'done'")}


class LimitExceeded(TypedDict):
    role: str
    arm: str
    limit: str
    episodes: int
    example: str


def limits_exceeded(run: RunFile, condition: int) -> list[LimitExceeded]:
    # SQLite takes `detail` from the row that has the maximum.
    sql = f"""
        select role, arm, ending as "limit", episodes, detail as example from (
            select role, arm, ending, count(*) as episodes, detail, max(id) from episodes
            where {COUNTED} and ending != 'done' and condition = ? group by role, arm, ending
        ) order by role, arm, ending"""
    return run.rows(sql, condition)


class CutOff(TypedDict):
    role: str
    arm: str
    replies: int
    episodes: int


def cut_off(run: RunFile, condition: int) -> list[CutOff]:
    """The replies that ended at `max_tokens`."""
    sql = f"""
        select role, arm, count(*) as replies, count(distinct id) as episodes from episodes join model_calls
        where id = episode_id and {COUNTED} and finish_reason = 'length' and condition = ? group by role, arm"""
    return run.rows(sql, condition)


class RefusedRecord(TypedDict):
    family: str
    seed: int
    store: str
    text: str
    reason: str


def refused_preloads(run: RunFile, condition: int) -> list[RefusedRecord]:
    sql = "select family, seed, refused from episodes where scored and refused != '[]' and condition = ?"
    rows = run.tuples(f"{sql} order by family, seed", condition)
    return [{"family": family, "seed": seed} | one for family, seed, refused in rows for one in json.loads(refused)]
