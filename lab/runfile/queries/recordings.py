"""The model calls and verdicts of a run, in the form in which another can reuse them."""

import json
from functools import cache
from typing import Any, NamedTuple

from lab.core.messages import Message
from lab.episodes import Key, ModelCall, Usage
from lab.runfile.reading import RunFile

_CLUSTER = "scored and (condition, family, seed) = (?, ?, ?)"


def finished_id(run: RunFile, key: Key) -> int | None:
    rows = run.tuples(f"select id from episodes where {_CLUSTER} and (episode, arm) = (?, ?)", *key)
    return rows[0][0] if rows else None


def longest_seconds(run: RunFile, key: Key) -> float:
    """Of this episode and the learn episodes of its family and seed."""
    sql = (
        f"select max(ended - started) from episodes where {_CLUSTER} and (role in ('learn', 'preload') or episode = ?)"
    )
    return (run.value(sql, *key[:4]) or 0) / 1e9


def answered_calls(run: RunFile, episode_id: int) -> list[ModelCall]:
    """Those with a reply, and those that overflowed the context: that is the agent's result, and no fault."""
    sql = """
        select * from model_calls where episode_id = ? and (error = 'context' or error is null and reply is not null)
        order by position"""
    return _calls(run, run.rows(sql, episode_id))


def judge_calls(run: RunFile, episode_id: int, judge: str) -> list[ModelCall]:
    """Those that gave a verdict."""
    sql = """
        select messages, reply, input_tokens, output_tokens, cost_usd, 0 as started, 'stop' as finish_reason
        from verdicts where episode_id = ? and judge = ? and value is not null and reply is not null order by id"""
    return _calls(run, run.rows(sql, episode_id, judge))


def _calls(run: RunFile, rows: list[dict[str, Any]]) -> list[ModelCall]:
    message = cache(run.message)  # each request repeats the one before it
    for row in rows:
        row |= {"messages": list(map(message, json.loads(row["messages"]))), "usage": Usage(**row), "delivered": None}
        row |= {key: message(row[key]) for key in ("tools", "reply") if row.get(key)}
        row |= {key: json.loads(row[key]) for key in ("sent", "options") if row.get(key)}
    return [ModelCall(**row) for row in rows]


def learn_ids(run: RunFile, key: Key) -> list[int]:
    return [id_ for (id_,) in run.tuples(f"select id from episodes where {_CLUSTER} and role = 'learn'", *key[:3])]


def replies(run: RunFile, episode_id: int) -> list[tuple[Message, list[str]]]:
    """Each with the hashes of its request's messages."""
    sql = "select body, c.messages from model_calls c join messages on hash = reply where episode_id = ?"
    return [(json.loads(body), json.loads(request)) for body, request in run.tuples(sql, episode_id)]


class CallsFrom(NamedTuple):
    source: str | None
    """Null for the provider."""
    calls: int
    tokens: float | None
    cost: float | None


def calls_by_source(run: RunFile) -> list[CallsFrom]:
    """The answered calls of episodes and judges."""
    answered = "select reused, input_tokens + output_tokens as tokens, cost_usd from {} where {} is not null"
    parts = (answered.format(table, "coalesce(reply, input_tokens)") for table in ("model_calls", "verdicts"))
    sums = ", ".join(f"iif(count({column}) = count(*), total({column}), null)" for column in ("tokens", "cost_usd"))
    sql = f"select reused, count(*), {sums} from ({' union all '.join(parts)}) group by reused"
    return [CallsFrom(*row) for row in run.tuples(sql)]
