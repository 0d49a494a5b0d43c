"""Gives a request that came by Responses or Messages the form that its provider takes.

A provider of the same protocol gets that protocol's own fields back. Any other gets plain chat, since these
frameworks send runs of system and user messages that many chat templates refuse.
"""

import json
from itertools import takewhile
from typing import Any

from lab.core.messages import (
    Call,
    Message,
    answered_call,
    call_entries,
    call_in,
    encodable,
    is_system,
    offered,
    role_of,
    text_of,
    with_calls,
    with_text,
)
from lab.gateway.models import Model
from lab.gateway.provider import caching
from lab.gateway.provider.replies import as_input

PROTOCOL = "protocol"
"""The option that says how the request came. A chat request has none."""
RESPONSES, MESSAGES = "responses", "messages"
CUSTOM = "custom"
"""The key of a function that stands for a custom tool, which takes free text. It holds that tool's `format`."""
INPUT = "input"
"""That function's one argument."""
IS_ERROR = "is_error"
"""Messages' flag on the result of a call that failed."""
LABEL = "error_label"
"""The key of such a result in the lab. It holds what was put before the text, since no other protocol has the flag."""


def wrapped(text: str) -> str:
    return json.dumps({INPUT: text}, ensure_ascii=False)


def unwrapped(arguments: str) -> str:
    """Anything but the one argument stays as the model wrote it, for the framework to deal with."""
    text = as_input(arguments).get(INPUT)
    return text if isinstance(text, str) else arguments


def by_responses(model: Model, protocol: str | None) -> bool:
    return protocol == RESPONSES and model.speaks_responses


def as_chat(request: dict[str, Any], model: Model) -> dict[str, Any]:
    """Claude has each text as a block of its own, so that its marks stay where they were."""
    plain = {key: value for key, value in request.items() if key != "verbosity"}
    # LiteLLM would move a later system message to the start, and each new one would then spoil the cache.
    opening, rest = _opening(plain["messages"])
    plain["messages"] = [*opening, *(message | {"role": "user"} if is_system(message) else message for message in rest)]
    plain["messages"] = [_result(message, model) if LABEL in message else message for message in plain["messages"]]
    if "tools" in plain:
        plain["tools"] = list(map(_function, plain["tools"]))
    if model.takes_cache_marks:
        return plain
    plain = caching.unmarked(plain)
    return plain | {"messages": _joined(plain["messages"])}


def _result(failed: Message, model: Model) -> Message:
    plain = {key: value for key, value in failed.items() if key != LABEL}
    if model.provider != "anthropic":
        return plain
    return with_text(plain, text_of(plain).removeprefix(failed[LABEL])) | {IS_ERROR: True}


def failed_calls(request: dict[str, Any]) -> set[str | None]:
    return {answered_call(message) for message in request["messages"] if message.get(IS_ERROR) is True}


def flag_failures(sent: dict[str, Any], failed: set[str | None]) -> None:
    """In the Messages request that LiteLLM is about to send, since it drops the flag."""
    blocks = (block for turn in sent["messages"] if isinstance(turn.get("content"), list) for block in turn["content"])
    for block in blocks:
        if block.get("type") == "tool_result" and block["tool_use_id"] in failed:
            block[IS_ERROR] = True


def _function(tool: Message) -> Message:
    function = {key: value for key, value in tool.get("function", {}).items() if key != "strict" or value}
    return {key: value for key, value in tool.items() if key != CUSTOM} | {"function": function}


def _opening(messages: list[Message]) -> tuple[list[Message], list[Message]]:
    """The system messages at the start, and all that follows them."""
    opening = list(takewhile(is_system, messages))
    return opening, messages[len(opening) :]


def _joined(messages: list[Message]) -> list[Message]:
    """With no two system messages in a row, and no two of the user's."""
    runs: list[list[Message]] = []
    for message in messages:
        if runs and role_of(message) == role_of(runs[-1][0]) and role_of(message) in {"system", "user"}:
            runs[-1].append(message)
        else:
            runs.append([message])
    return [with_text(run[0], "\n\n".join(map(text_of, run))) if run[1:] else run[0] for run in runs]


def as_responses(request: dict[str, Any]) -> dict[str, Any]:
    """In the words that LiteLLM turns into a Responses request. The provider stores nothing, so reasoning travels."""
    custom = _custom(request.get("tools", []))

    def tool(entry: Message) -> Message:
        if CUSTOM not in entry:
            return entry
        (function,) = offered([entry])
        return {"type": CUSTOM, CUSTOM: {"name": function.name, "description": function.description} | entry[CUSTOM]}

    def call(entry: Message) -> Message:
        id_, name, text = call_in(entry)
        return {"id": id_, "type": CUSTOM, CUSTOM: {"name": name, INPUT: unwrapped(text)}} if name in custom else entry

    # LiteLLM would run the opening system messages together, with only a space between them.
    opening, rest = _opening(request["messages"])
    messages = [*_joined(opening), *rest]
    own = {"messages": [with_calls(one, list(map(call, call_entries(one)))) for one in messages]}
    if "tools" in request:
        own["tools"] = list(map(tool, request["tools"]))
    if isinstance(choice := request.get("tool_choice"), dict) and choice["function"]["name"] in custom:
        request = request | {"tool_choice": {"type": CUSTOM, CUSTOM: choice["function"]}}
    kept = {"store": False, "include": ["reasoning.encrypted_content"]}
    return request | own | {"extra_body": request.get("extra_body", {}) | kept}


def from_responses(reply: Message, received: dict[str, Any]) -> Message:
    """LiteLLM gives a custom tool's text as if it were a function's arguments, and keeps the phase apart."""
    kinds = {"function_call", "custom_tool_call"}
    items = [item for item in received.get("output") or [] if item.get("type") in kinds]
    calls = [
        entry | Call(*call_in(entry)[:2], wrapped(item[INPUT])).entry() if INPUT in item else entry
        for entry, item in zip(call_entries(reply), items, strict=False)
    ]
    phases = [item["phase"] for item in received.get("output") or [] if item.get("phase")]
    return encodable(with_calls(reply, calls) | ({"phase": phases[-1]} if phases else {}))


def _custom(tools: list[Message]) -> set[str]:
    return {tool.name for tool in offered([entry for entry in tools if CUSTOM in entry])}
