"""Makes a framework's messages into ones that a strict provider accepts."""

import json
import re
from collections.abc import Iterator, Sequence

from lab.core.messages import (
    Message,
    answered_call,
    call_entries,
    from_system,
    from_user,
    is_system,
    role_of,
    text_of,
    tool_calls,
    with_calls,
)
from lab.episodes import ModelCall
from lab.gateway.provider.replies import CARRIED_FIELDS, ORIGINAL, as_arguments, as_input, is_object, unused

_EMPTY = "(empty)"


def restored(messages: list[Message], earlier: Sequence[ModelCall]) -> list[Message]:
    """Puts reasoning and signatures back on tool calls. Frameworks drop them, and the provider then needs them."""
    known: dict[tuple[str, ...], tuple[Message, Message]] = {}
    for call in earlier:
        reply = call.reply or {}
        as_made = {made["id"]: made for made in call_entries(reply)}
        for given in tool_calls(call.delivered or reply):
            known |= dict.fromkeys(_keys(*given), (reply, as_made.get(given[0], {})))

    def restore(message: Message) -> Message:
        message = {key: value for key, value in message.items() if key != ORIGINAL}
        found = [next((known[key] for key in _keys(*given) if key in known), ({}, {})) for given in tool_calls(message)]
        if not (reply := next((reply for reply, _ in found if reply), None)):
            return message
        calls = [made | given for (_, made), given in zip(found, call_entries(message), strict=True)]
        return with_calls(message | {key: reply[key] for key in CARRIED_FIELDS if key in reply}, calls)

    return [restore(message) for message in messages]


def _keys(id_: str, name: str, arguments: object) -> list[tuple[str, ...]]:
    """The surest first. Some frameworks write the arguments afresh, and some the id."""
    text = as_arguments(arguments)
    text = json.dumps(json.loads(text), sort_keys=True) if is_object(text) else text
    return [(id_, name, text), (id_, name), ("", name, text)]


def acceptable(messages: list[Message], one_system_message: bool) -> list[Message]:
    """A well-formed conversation comes out as it went in."""
    if one_system_message and (system := [text_of(m) for m in messages if is_system(m)]):
        merged = from_system("\n\n".join(filter(None, system)))
        messages = [merged, *(message for message in messages if not is_system(message))]
    turns: list[list[Message]] = [[]]
    for message in messages:
        if role_of(message) == "assistant":
            turns.append([])
        turns[-1].append(message)
    taken: set[str] = set()
    mended = [message for turn in turns for message in _paired(turn, taken)]
    return [_filled(message) for message in mended if not is_system(message) or text_of(message).strip()]


def with_parameters(tools: list[Message]) -> list[Message]:
    nothing = {"parameters": {"type": "object", "properties": {}}}
    return [
        tool | {"function": tool["function"] | nothing}
        if "function" in tool and not tool["function"].get("parameters")
        else tool
        for tool in tools
    ]


def _paired(turn: list[Message], taken: set[str]) -> Iterator[Message]:
    """An assistant's message and what follows it, with one result straight after each call."""
    rest = list(turn)
    if turn and (asked := call_entries(turn[0])):
        first, calls, results = rest.pop(0), [], []
        for call in asked:
            id_ = unused(str(call.get("id") or "call"), taken)
            calls.append(call | {"id": id_, "type": "function", "function": _function(call.get("function") or {})})
            answers = (n for n, m in enumerate(rest) if role_of(m) == "tool" and _answers(m, call))
            at = next(answers, None)
            results.append(({"role": "tool"} if at is None else rest.pop(at)) | {"tool_call_id": id_})
        yield with_calls(first, calls)
        yield from results
    for message in rest:
        if role_of(message) == "tool":
            yield from_user(f"A tool returned: {text_of(message)}")
        else:
            yield with_calls(message, [])


def _answers(result: Message, call: Message) -> bool:
    return (answered_call(result) or "") == (call.get("id") or "")


def _function(given: Message) -> Message:
    text = as_arguments(given.get("arguments"))
    return given | {
        "name": re.sub(r"[^\w.-]", "_", given.get("name") or "unnamed", flags=re.ASCII),
        "arguments": text if is_object(text) else json.dumps(as_input(text), ensure_ascii=False),
    }


def _filled(message: Message) -> Message:
    message = dict(message)
    if original := message.pop(ORIGINAL, None):
        message["content"] = original
    elif not text_of(message).strip():
        if not call_entries(message):
            message["content"] = _EMPTY
        elif isinstance(message.get("content"), list):
            message["content"] = None
    return message
