"""The lab's one form of a message, and the functions that read and make one.

It is the form of OpenAI's chat protocol, whichever protocol the framework speaks. A message stays a plain dictionary:
its hash is stored, interventions are given it, and a provider needs its own keys back.
"""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

if TYPE_CHECKING:  # importing openai takes most of a second
    from openai.types import chat

Message = dict[str, Any]

_JSON_STRING = re.compile(r'(?<=[\[{:,]) ?("(?:[^"\\\n]|\\.)*+")')
_Json = TypeVar("_Json")
_sorted_json = json.JSONEncoder(sort_keys=True).encode
_HALF_A_PAIR = re.compile("[\ud800-\udfff]")


class Call(NamedTuple):
    """A model's call to a tool."""

    id: str
    name: str
    arguments: str
    """JSON text, unless the model broke it."""

    def entry(self) -> Message:
        """As a message holds it."""
        entry: chat.ChatCompletionMessageFunctionToolCallParam = {
            "id": self.id,
            "type": "function",
            "function": {"name": self.name, "arguments": self.arguments},
        }
        return dict(entry)


class Tool(NamedTuple):
    """A tool that a request offers."""

    name: str
    description: str
    parameters: dict[str, Any]

    def entry(self) -> Message:
        """As a request holds it."""
        entry: chat.ChatCompletionFunctionToolParam = {
            "type": "function",
            "function": {"name": self.name, "description": self.description, "parameters": self.parameters},
        }
        return dict(entry)


def from_system(text: str) -> Message:
    return {"role": "system", "content": text}


def from_user(text: str) -> Message:
    return {"role": "user", "content": text}


def from_assistant(text: str | None, calls: Sequence[Call] = ()) -> Message:
    return with_calls({"role": "assistant", "content": text}, [call.entry() for call in calls])


def from_tool(call_id: str, text: str) -> Message:
    return {"role": "tool", "tool_call_id": call_id, "content": text}


def with_text(message: Message, text: str) -> Message:
    return message | {"content": text}


def rewritten(message: Message, change: Callable[[str], str]) -> Message:
    """Its text changed, part by part if it has parts."""
    if isinstance(content := message.get("content"), list):
        return message | {"content": [part | {"text": change(str(part.get("text", "")))} for part in content]}
    return with_text(message, change(content)) if isinstance(content, str) else message


def with_calls(message: Message, entries: list[Message]) -> Message:
    return message | {"tool_calls": entries} if entries else {k: v for k, v in message.items() if k != "tool_calls"}


def role_of(message: Message) -> str:
    return str(message.get("role", ""))


def is_system(message: Message) -> bool:
    return role_of(message) in {"system", "developer"}


def text_of(message: Message) -> str:
    content = message.get("content") or ""
    return "\n".join(str(part.get("text", "")) for part in content) if isinstance(content, list) else str(content)


def answered_call(message: Message) -> str | None:
    """The id of the call whose result this is."""
    return message.get("tool_call_id")


def call_entries(message: Message) -> list[Message]:
    """Its tool calls with all their keys, such as a provider's signature."""
    return message.get("tool_calls") or []


def call_in(entry: Message) -> Call:
    function = entry.get("function", {})
    return Call(entry.get("id", ""), function.get("name", ""), function.get("arguments") or "")


def arguments_in(raw: str) -> dict[str, Any]:
    try:
        arguments = json.loads(raw)
    except ValueError:
        return {"unreadable": raw}
    return arguments if isinstance(arguments, dict) else {"unreadable": raw}


def tool_calls(message: Message) -> list[Call]:
    return list(map(call_in, call_entries(message)))


def offered(tools: Sequence[Message]) -> list[Tool]:
    functions = (tool["function"] for tool in tools if "function" in tool)
    return [Tool(f.get("name", ""), str(f.get("description") or ""), f.get("parameters") or {}) for f in functions]


def address(body: object) -> str:
    """The hash under which a run file keeps a message, and by which a span points at it."""
    return hashlib.sha256(_sorted_json(body).encode()).hexdigest()[:24]


def encodable(value: _Json) -> _Json:
    """A copy that UTF-8 and JSON can hold. A model can write half of a surrogate pair."""
    text = _HALF_A_PAIR.sub("\ufffd", json.dumps(value, ensure_ascii=False))
    return cast(_Json, json.loads(text, parse_constant=lambda _: None))


def said(message: Message) -> str:
    """Its text and its tool calls."""
    return " ".join([text_of(message), *(f"{name}({arguments})" for _, name, arguments in tool_calls(message))]).strip()


def held_back(reply: Message) -> str:
    """How a request quotes a reply that an intervention sent back."""
    return f"[Your reply was held back, and nothing in it was sent or done: {said(reply)}]"


def readings(text: str) -> Iterator[str]:
    """The text as it stands, and the JSON strings in it decoded: an escape must not hide a mark."""
    yield text
    for literal in _JSON_STRING.findall(text) if "\\" in text else []:
        if "\\" in literal:
            with suppress(ValueError):
                yield from readings(json.loads(literal))
