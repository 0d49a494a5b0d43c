"""What the model was sent, for many episodes at once."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from lab.core.messages import Message, answered_call, is_system, role_of, text_of, tool_calls
from lab.runfile.reading import RunFile

_AMONG = "in (select value from json_each(?))"


class Outline(NamedTuple):
    """A message without its text."""

    digest: str
    role: str
    length: int
    calls: tuple[tuple[str, str], ...]
    """The id and the name of each tool call."""
    answers: str | None
    """The id of the call whose result it is."""


def _outline(digest: str, message: Message) -> Outline:
    calls, role = tool_calls(message), "system" if is_system(message) else role_of(message)
    length = len(text_of(message)) + sum(len(name) + len(arguments) for _, name, arguments in calls)
    return Outline(digest, role, length, tuple((id_, name) for id_, name, _ in calls), answered_call(message))


class Request(NamedTuple):
    messages: list[Outline]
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
    messages = {digest: _outline(digest, json.loads(body)) for digest, body in bodies}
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
