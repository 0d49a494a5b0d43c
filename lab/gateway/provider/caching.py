"""Marks what Claude should cache. Other providers cache a repeated prefix unasked."""

from typing import Any

from lab.core.messages import Message, call_entries, is_system, role_of, with_calls

_MARK = {"cache_control": {"type": "ephemeral"}}


def marked(request: dict[str, Any]) -> dict[str, Any]:
    """After the tools, after the system prompt, and at the end: three of the four marks that a request may have."""
    request = unmarked(request)
    messages, tools = request["messages"], request.get("tools", [])
    system = next((place for place, message in enumerate(messages) if not is_system(message)), 0) - 1
    # A write costs more than plain input, and with no tools a request is seldom continued.
    last = len(messages) - 1 if tools and messages and role_of(messages[-1]) != "assistant" else -1
    for place in {system, last} - {-1}:
        messages[place] = _with_mark(messages[place])
    return request | {"messages": messages} | ({"tools": [*tools[:-1], tools[-1] | _MARK]} if tools else {})


def unmarked(request: dict[str, Any]) -> dict[str, Any]:
    return request | {key: list(map(_unmarked, request[key])) for key in ("messages", "tools") if key in request}


def has_hour_mark(entries: list[Message]) -> bool:
    """Of messages or tools. Only a request by Messages keeps its own marks, and it has none on a part."""
    calls = (call for entry in entries for call in call_entries(entry))
    marks = (entry.get("cache_control") for entry in [*entries, *calls])
    return any(isinstance(mark, dict) and mark.get("ttl") == "1h" for mark in marks)


def _with_mark(message: Message) -> Message:
    if isinstance(parts := message.get("content"), list) and parts and role_of(message) != "tool":
        return message | {"content": [*parts[:-1], parts[-1] | _MARK]}
    return message | _MARK


def _unmarked(entry: Message) -> Message:
    """A framework's own marks could take the request past the limit."""
    kept = {key: value for key, value in entry.items() if key not in _MARK}
    if calls := call_entries(kept):
        kept = with_calls(kept, list(map(_unmarked, calls)))
    return kept | {"content": list(map(_unmarked, parts))} if isinstance(parts := kept.get("content"), list) else kept
