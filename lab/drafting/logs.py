"""Reads logged conversations: OpenAI-style messages or ShareGPT, as JSON Lines or JSON."""

import hashlib
import json
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from lab.core.errors import BadInput
from lab.core.messages import encodable
from lab.core.reasoning import without_thinking
from lab.core.yamlfile import fold, read_text
from lab.suites.rows import MAX_BYTES, json_values

Speaker = Literal["system", "user", "assistant", "tool call", "tool result"]
_NAMES: dict[Speaker, tuple[str, ...]] = {
    "system": ("system", "developer"),
    "user": ("user", "human", "customer"),
    "assistant": ("assistant", "gpt", "chatgpt", "ai", "model", "bot", "agent", "bing", "bard"),
    "tool call": ("function_call", "tool_call"),
    "tool result": ("tool", "function", "observation", "tool_response", "function_response", "ipython"),
}
_SPEAKERS = {name: speaker for speaker, names in _NAMES.items() for name in names}
_LISTS = ("messages", "conversations", "conversation", "items", "input")
_THREADS = [f"{name}{end}" for name in ("conversation", "session", "thread", "chat") for end in ("_id", "id")]
_MOST_ERRORS = 5
_SHAPE = 'Give {"messages": [{"role": ..., "content": ...}]} or {"conversations": [{"from": ..., "value": ...}]}'


class Turn(NamedTuple):
    speaker: Speaker
    text: str


@dataclass(frozen=True)
class Conversation:
    line: int
    number: int | None
    """Its place in the file, if it shares its line with another."""
    turns: list[Turn]


class Logs(NamedTuple):
    conversations: list[Conversation]
    repeats: int
    """Those that another one holds whole, as when every request of a chat is logged."""
    silent: int
    """Those in which the user says nothing."""


class _Malformed(Exception):
    pass


def read(path: Path) -> Logs:
    """The whole file is read before anything is sent, and one bad line refuses it."""
    text = unicodedata.normalize("NFC", read_text(path, MAX_BYTES))
    found: dict[object, Conversation] = {}
    errors = []
    for number, (line, list_number, value) in enumerate(_records(path, text), 1):
        try:
            record = _keys(value, "this")
            # A message that stands alone belongs with the others of its list and thread.
            alone = _is_message(record) and not _holder(record)
            key = (list_number, *(str(record.get(name)) for name in _THREADS)) if alone else number
            turns = list(_turns(record) if alone else _conversation(record))
            found.setdefault(key, Conversation(line, len(found) + 1, [])).turns.extend(turns)
        except (_Malformed, RecursionError) as error:
            cause = str(error) if isinstance(error, _Malformed) else "it is nested too deeply"
            errors.append(f"{path}:{line}: {f'item {number}: ' * (line == 1 and number > 1)}{cause}.")
            if len(errors) == _MOST_ERRORS:
                break
    if errors:
        raise BadInput("\n".join([*errors, "Correct or remove such lines. Nothing was sent."]))
    spoken = [one for one in found.values() if any(turn.speaker == "user" for turn in one.turns)]
    if not spoken:
        raise BadInput(f"{path} has no conversation in which a user speaks. {_SHAPE}, one a line.")
    on_line = Counter(one.line for one in found.values())
    whole = [one if on_line[one.line] > 1 else replace(one, number=None) for one in _without_repeats(spoken)]
    return Logs(whole, len(spoken) - len(whole), len(found) - len(spoken))


def _records(path: Path, text: str) -> Iterator[tuple[int, int, Any]]:
    for line, list_number, value in json_values(path, text):
        yield from ((line, list_number, item) for item in _wrapped(value) or [value] if item is not None)


def _wrapped(value: Any) -> list[Any]:
    """The conversations in {"data": [...]}. A message's parts, or a list beside a row's messages, are none."""
    record = _keys(value, "") if isinstance(value, dict) else {}
    if _is_message(record) and not _holder(record):
        return []
    holder = _holder(record)
    lists = [holder[_list_in(holder)]] if holder else record.values()
    return [
        item for items in lists if isinstance(items, list) and items and _is_conversation(items[0]) for item in items
    ]


def _is_conversation(value: Any) -> bool:
    return isinstance(value, dict) and not _is_message(record := _keys(value, "")) and bool(_holder(record))


def _keys(value: Any, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise _Malformed(f"{what} should be a JSON object")
    return {fold(key): item for key, item in value.items() if item is not None}


def _is_message(record: dict[str, Any]) -> bool:
    return "role" in record or "from" in record


def _holder(record: dict[str, Any]) -> dict[str, Any] | None:
    """The record, or the request inside it, that has the list of messages."""
    inside = (_keys(record[key], key) for key in ("request", "body") if isinstance(record.get(key), dict))
    return next((one for one in (record, *inside) if one.keys() & _LISTS), None)


def _list_in(holder: dict[str, Any]) -> str:
    return next(key for key in _LISTS if key in holder)


def _conversation(record: dict[str, Any]) -> Iterator[Turn]:
    if not (holder := _holder(record)):
        raise _Malformed(f"there is no list of messages here. {_SHAPE}")
    key = _list_in(holder)
    if isinstance(messages := holder[key], str):  # a database's column, exported as it stood
        with suppress(ValueError):
            messages = json.loads(messages, strict=False)
    if not isinstance(messages, list):
        raise _Malformed(f"`{key}` should be a list of messages")
    yield from _content("system", holder.get("system") or holder.get("instructions"))
    for number, message in enumerate([*messages, *_reply(record.get("response", record))], 1):
        try:
            yield from _turns(_keys(message, "it"))
        except _Malformed as error:
            raise _Malformed(f"message {number}: {error}") from None


def _reply(response: Any) -> list[Any]:
    match response:
        case {"choices": [{"message": dict(message)}, *_]}:
            return [{"role": "assistant"} | message]
        case {"output": [{"type": _}, *_] as items}:
            return list(items)
        case {"body": dict(body)}:  # of a batch
            return _reply(body)
        case {"role": "assistant", "content": _}:
            return [response]
        case str():
            return [{"role": "assistant", "content": response}]
    return []


def _turns(message: dict[str, Any]) -> Iterator[Turn]:
    if not _is_message(message):
        if not str(message.get("type")).endswith(("_call", "_output", "reasoning", "_reference")):
            raise _Malformed("it has no `role` or `from`")
        yield from _part("assistant", message)  # an item of the Responses API
        return
    name = str(message.get("role", message.get("from")))
    if not (speaker := _SPEAKERS.get(fold(name))):
        raise _Malformed(f"the speaker {name[:40]!r} is unknown. Use user, assistant, system or tool")
    content = next((message[key] for key in ("content", "value", "text", "parts") if key in message), None)
    if content is None and speaker == "user":
        raise _Malformed("the user's turn has no `content` or `value`")
    yield from _content(speaker, content)
    for key in ("tool_calls", "function_call"):
        calls = message.get(key) or []
        for call in calls if isinstance(calls, list) else [calls]:
            yield from _content("tool call", call)


def _content(speaker: Speaker, content: Any) -> Iterator[Turn]:
    if speaker == "tool call":
        yield from _call(content)
    elif speaker == "tool result" and not _is_parts(content):
        yield from _said(speaker, content)
    else:
        turns = [
            turn for part in (content if isinstance(content, list) else [content]) for turn in _part(speaker, part)
        ]
        yield from _said(speaker, "\n".join(turn.text for turn in turns if turn.speaker == speaker))
        yield from (turn for turn in turns if turn.speaker != speaker)


def _is_parts(content: Any) -> bool:
    """A tool's result may also be a list of its own rows."""
    kinds = ("text", "input_text", "image", "image_url", "input_image")
    return isinstance(content, list) and all(isinstance(part, dict) and part.get("type") in kinds for part in content)


def _part(speaker: Speaker, part: Any) -> Iterator[Turn]:
    """Pictures, sound, files and reasoning are left out."""
    if not isinstance(part, dict):
        yield from _said(speaker, part)
        return
    part = _keys(part, "")
    kind = fold(str(part.get("type", "text")))
    if kind in {"tool_use", "function_call"}:
        yield from _call(part)
    elif kind in {"tool_result", "function_call_output"}:
        yield from _content("tool result", part.get("content", part.get("output")))
    elif kind.endswith("text"):
        text = part.get("text", part.get("parts"))
        yield from _content(speaker, text.get("value") if isinstance(text, dict) else text)


def _call(call: Any) -> Iterator[Turn]:
    match _decoded(call):
        case {"function": dict(inner)}:
            yield from _call(inner)
        case {"name": name, **rest}:
            arguments = _decoded(rest.get("arguments", rest.get("input")))
            yield from _said("tool call", f"{name}({json.dumps(arguments or {}, ensure_ascii=False)})")
        case _:
            yield from _said("tool call", call)


def _decoded(value: Any) -> Any:
    with suppress(ValueError, TypeError):
        return json.loads(value, strict=False)
    return value


def _said(speaker: Speaker, value: Any) -> Iterator[Turn]:
    text = value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
    text = unicodedata.normalize("NFC", encodable(text)).replace("\r\n", "\n")
    if text := (without_thinking(text) if speaker == "assistant" else text).strip():
        yield Turn(speaker, text)


def _without_repeats(conversations: Sequence[Conversation]) -> list[Conversation]:
    chains = [list(_beginnings(one.turns)) for one in conversations]
    held, kept = {link for chain in chains for link in chain[:-1]}, []
    for conversation, chain in zip(conversations, chains, strict=True):
        if chain[-1] not in held:
            held.add(chain[-1])
            kept.append(conversation)
    return kept


def _beginnings(turns: Sequence[Turn]) -> Iterator[bytes]:
    """A hash up to each turn. The system prompt is left out, since it may hold the time of each request."""
    so_far = hashlib.sha256()
    for turn in (turn for turn in turns if turn.speaker != "system"):
        so_far.update(json.dumps(turn).encode())
        yield so_far.digest()
