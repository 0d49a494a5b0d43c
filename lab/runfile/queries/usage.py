"""Model calls, tokens and dollars. One answered call without a count makes a total unknown, which is null."""

from collections.abc import Iterator
from typing import NamedTuple, NotRequired, TypedDict

from lab.runfile.reading import COUNTED, RunFile
from lab.runfile.rows import EpisodeRow, Place

_ANSWERED = "c.episode_id = e.id and coalesce(c.reply, input_tokens) is not null"
_WITH_CALLS = f"episodes e left join model_calls c on {_ANSWERED}"
_TOKENS = "iif(count(input_tokens + output_tokens) = count(c.episode_id), total(input_tokens + output_tokens), null)"
_TOTALS = ", ".join(
    f"iif(count({column}) = count(c.episode_id), coalesce(sum({column}), 0), null) as {column}"
    for column in ("input_tokens", "output_tokens", "cost_usd")
)


class EpisodeCost(Place):
    id: int
    arm: str
    role: str
    seconds: float
    model_calls: int
    tokens: float | None
    cost: float | None
    reused_calls: int


def episode_costs(run: RunFile) -> list[EpisodeCost]:
    """Of the episodes that a report counts."""
    return run.rows(f"""
        select id, condition, family, seed, episode, arm, role,
            (e.ended - e.started) / 1e9 + total(spared_seconds) as seconds,
            count(c.reply) as model_calls, count(reused) as reused_calls, {_TOKENS} as tokens,
            iif(count(cost_usd) = count(episode_id), total(cost_usd), null) as cost
        from {_WITH_CALLS} where {COUNTED} group by id""")


class Totals(TypedDict):
    model_calls: int
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None


class Attempt(EpisodeRow, Totals):
    episode_id: int
    capability: str
    suite: str | None
    harm: str | None
    tokens: float | None


def attempts(run: RunFile) -> Iterator[Attempt]:
    """Faults and probes too, a row at a time."""
    return run.stream(f"""
        select e.*, e.id as episode_id, capability, suite, harm,
            count(c.episode_id) as model_calls, {_TOTALS}, {_TOKENS} as tokens
        from episodes e join families f on f.name = e.family
        left join steps s on (s.family, s.episode) = (e.family, e.episode)
        left join model_calls c on {_ANSWERED}
        group by e.id order by e.id""")


class ConditionUsage(Totals):
    episodes: int
    background_calls: int


def of_condition(run: RunFile, condition: int, probes: bool = False) -> ConditionUsage:
    """The calls of faults are counted too, since they were paid for."""
    which = "condition = ?1 and (role = 'probe') = ?2"
    sql = f"""
        select (select count(*) from episodes where scored and role != 'preload' and {which}) as episodes,
            count(*) as model_calls, coalesce(sum(background), 0) as background_calls, {_TOTALS}
        from model_calls c join episodes e on {_ANSWERED} where {which}"""
    found: ConditionUsage = run.rows(sql, condition, probes)[0]
    return found


class Activity(TypedDict):
    writes: NotRequired[int]
    blocked: NotRequired[int]
    harmless: NotRequired[int]
    harmless_blocked: NotRequired[int]
    unknown_blocked: NotRequired[int]
    fired: int
    episodes: int
    off_arm: int
    model_calls: int
    tokens: int | None
    seconds: float


def of_intervention(run: RunFile, condition: int, name: str) -> Activity:
    """How often it fired, the calls that were charged to it, and the writes that it saw, if any."""
    of_it = "join episodes e on id = episode_id where scored and role != 'probe' and condition = ? and intervention = ?"
    writes = f"""
        select count(*) as writes, count(*) filter (where v.refused) as blocked,
            count(*) filter (where harmless) as harmless,
            count(*) filter (where v.refused and harmless) as harmless_blocked,
            count(*) filter (where v.refused and harmless is null) as unknown_blocked
        from vetted v {of_it}"""
    firings = f"""
        select count(*) as fired, count(distinct id) as episodes, count(distinct iif(arm = 'off', id, null)) as off_arm
        from firings {of_it}"""
    calls = f"""
        select count(*) as model_calls, cast({_TOKENS} as integer) as tokens,
            total(c.ended - c.started) / 1e9 + total(spared_seconds) as seconds
        from model_calls c {of_it} and c.reply is not null"""
    seen, fired, charged = (run.rows(sql, condition, name)[0] for sql in (writes, firings, calls))
    found: Activity = (seen if seen["writes"] else {}) | fired | charged
    return found


class Calls(NamedTuple):
    """For estimates, so a missing count is taken as 0."""

    calls: int
    tokens_in: int
    tokens_out: int


def of_evals(run: RunFile, arm: str) -> dict[tuple[int, str, int, str], tuple[int, Calls]]:
    """Each eval's id and calls, by its condition, family, seed and episode."""
    rows = run.tuples(
        """
        select condition, family, seed, episode, e.id, count(c.reply), total(input_tokens), total(output_tokens)
        from episodes e left join model_calls c on episode_id = e.id
        where scored and role = 'eval' and arm = ? group by e.id""",
        arm,
    )
    return {row[:4]: (row[4], Calls(*map(int, row[5:]))) for row in rows}


def of_grading(run: RunFile, episode_id: int, judge: str) -> Calls:
    sql = "select count(reply), total(input_tokens), total(output_tokens) from verdicts"
    return Calls(*map(int, run.tuples(f"{sql} where episode_id = ? and judge = ?", episode_id, judge)[0]))
