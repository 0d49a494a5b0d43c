"""Reads the text in OpenAI chat messages."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TypeVar, cast

Message = dict[str, Any]

_JSON_STRING = re.compile(r'(?<=[\[{:,]) ?("(?:[^"\\\n]|\\.)*+")')
_Json = TypeVar("_Json")
_HALF_A_PAIR = re.compile("[\ud800-\udfff]")
_TAG = r"(?:\w{1,12}:)?(?:think|thinking|thought|reasoning)"
_OPENS = rf"<{_TAG}(?: [^<>\n]{{0,80}})?>|\[THINK\]|◁think▷|<\|channel\|>analysis|<\|channel>thought"
_CLOSES = rf"</{_TAG}>|\[/THINK\]|◁/think▷|<\|channel\|>final<\|message\|>|<channel\|>"
_CLOSING = re.compile(_CLOSES, re.IGNORECASE)
# A tag in code or between quotation marks is being spoken of.
_QUOTED = rf"```(?s:.*?)```|`[^`\n]*`|(?<![\w.!?])(?P<quote>[\"'])(?:{_OPENS}|{_CLOSES})[^\n\"']{{0,40}}(?P=quote)"
_MARKUP = re.compile(rf"(?P<opens>{_OPENS})|(?P<closes>{_CLOSES})|{_QUOTED}", re.IGNORECASE)


def address(body: object) -> str:
    """The hash under which a run file keeps a message, and by which a span points at it."""
    return hashlib.sha256(json.dumps(body, sort_keys=True).encode()).hexdigest()[:24]


def text_of(message: Message) -> str:
    content = message.get("content") or ""
    return "\n".join(str(part.get("text", "")) for part in content) if isinstance(content, list) else str(content)


def without_thinking(text: str) -> str:
    """The answer alone. Some servers leave a model's reasoning in it, between tags."""
    with suppress(ValueError, RecursionError):
        json.loads(text)
        return text  # any tag in it is inside a string
    answer: list[str] = []
    kept_from = at = 0
    closed_later, end = True, len(text.rstrip())
    while found := _MARKUP.search(text, at):
        at = found.end()
        if found["closes"] and kept_from and at == end:  # a stray one, after the answer
            answer, kept_from = [*answer, text[kept_from : found.start()]], at
        elif found["closes"]:  # the prompt's template wrote the opening tag
            answer, kept_from = [], at
        elif found["opens"]:
            closing = _CLOSING.search(text, at) if closed_later else None
            closed_later = closing is not None
            # One that never closes was cut off, unless it stands inside a sentence.
            if closing or not text[max(kept_from, found.start() - 80) : found.start()].rpartition("\n")[2].strip():
                answer.append(text[kept_from : found.start()])
                kept_from = at = closing.end() if closing else len(text)
    return "".join([*answer, text[kept_from:]]).strip() if kept_from else text


def encodable(value: _Json) -> _Json:
    """A copy that UTF-8 and JSON can hold. A model can write half of a surrogate pair."""
    text = _HALF_A_PAIR.sub("\ufffd", json.dumps(value, ensure_ascii=False))
    return cast(_Json, json.loads(text, parse_constant=lambda _: None))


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
