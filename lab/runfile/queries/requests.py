"""What the model was sent, for many episodes at once."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from lab.core.messages import Message
from lab.runfile.reading import RunFile

_AMONG = "in (select value from json_each(?))"


class Request(NamedTuple):
    messages: list[Message]
    """Equal messages are one object."""
    tools_length: int
    """The characters of the tool definitions."""
    input_tokens: int


def own_requests(run: RunFile, episode_ids: Sequence[int]) -> defaultdict[int, list[Request]]:
    """Those that were answered and counted, and were not made in the background."""
    sql = f"""
        select episode_id, messages, tools, input_tokens from model_calls
        where episode_id {_AMONG} and not background and reply is not null and input_tokens is not null
        order by episode_id, position"""
    calls = [(id_, json.loads(listed), *rest) for id_, listed, *rest in run.tuples(sql, json.dumps(episode_ids))]
    wanted = json.dumps(list({digest for _, listed, _, _ in calls for digest in listed}))
    bodies = run.tuples(f"select hash, body from messages where hash {_AMONG}", wanted)
    messages = {digest: json.loads(body) for digest, body in bodies}
    sql = f"select hash, iif(body = '[]', 0, length(body)) from messages where hash {_AMONG}"
    lengths = dict(run.tuples(sql, json.dumps(list({tools for _, _, tools, _ in calls}))))
    found = defaultdict(list)
    for episode_id, listed, tools, tokens in calls:
        found[episode_id].append(Request([messages[digest] for digest in listed], lengths[tools], tokens))
    return found


def task_tools(run: RunFile, episode_ids: Sequence[int]) -> defaultdict[int, list[str]]:
    """The names of the world's tools that each episode called."""
    found = defaultdict(list)
    sql = f"select distinct episode_id, tool from world_calls where episode_id {_AMONG}"
    for episode_id, tool in run.tuples(sql, json.dumps(episode_ids)):
        found[episode_id].append(tool)
    return found
