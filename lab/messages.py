"""Reads the text in OpenAI chat messages."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress

from lab.episodes import Message

_JSON_STRING = re.compile(r'(?<=[\[{:,]) ?("(?:[^"\\\n]|\\.)*+")')


def address(body: object) -> str:
    """The hash under which a run file keeps a message, and by which a span points at it."""
    return hashlib.sha256(json.dumps(body, sort_keys=True).encode()).hexdigest()[:24]


def text_of(message: Message) -> str:
    content = message.get("content") or ""
    return "\n".join(str(part.get("text", "")) for part in content) if isinstance(content, list) else str(content)


def without_thinking(text: str) -> str:
    """Some servers leave a model's reasoning at the head of its answer."""
    return re.sub(r"\A\s*<think>.*?</think>\s*", "", text, flags=re.DOTALL)


def tool_calls(message: Message) -> list[tuple[str, str, str]]:
    """Id, name and arguments."""
    functions = [(call.get("id", ""), call.get("function", {})) for call in message.get("tool_calls") or []]
    return [(id_, function.get("name", ""), function.get("arguments") or "") for id_, function in functions]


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
