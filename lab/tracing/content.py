"""Puts each model call's messages on its span, in the GenAI conventions' form, as the span is exported."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from lab.core.errors import BadInput
from lab.core.messages import Message, answered_call, encodable, offered, role_of, text_of, tool_calls
from lab.episodes import ModelCall, Span
from lab.tracing import names

VARIABLE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
_ON, _OFF = {"true", "span_only", "span_and_event"}, {"", "false", "no_content"}
_FINISH_REASONS = {"tool_calls": "tool_call"}


def wanted() -> bool:
    given = os.environ.get(VARIABLE, "").strip()
    if given.lower() not in _ON | _OFF:
        raise BadInput(
            f"{VARIABLE} is {given!r}, and the lab puts messages only on spans. Set SPAN_ONLY or NO_CONTENT."
        )
    return given.lower() in _ON


def call_numbers(spans: Sequence[Span], calls: Sequence[ModelCall]) -> dict[str, int]:
    """From 1, by the id of the call's span."""
    operations = names.CHAT, names.EMBEDDINGS
    own = sorted((s for s in spans if s.attributes.get(names.OPERATION) in operations), key=lambda span: span.started)
    numbers = sorted(range(1, len(calls) + 1), key=lambda number: calls[number - 1].started)
    return {span.span_id: number for span, number in zip(own, numbers, strict=False)}


def with_messages(spans: Sequence[Span], calls: Sequence[ModelCall]) -> Iterator[Span]:
    numbers = call_numbers(spans, calls)
    for span in spans:
        if span.span_id in numbers and span.attributes[names.OPERATION] == names.CHAT:
            content = _content(calls[numbers[span.span_id] - 1])
            texts = {name: json.dumps(encodable(value), ensure_ascii=False) for name, value in content.items() if value}
            span = span.model_copy(update={"attributes": span.attributes | texts})
        yield span


def _content(call: ModelCall) -> dict[str, list[dict[str, Any]]]:
    """A system prompt is among the messages: the conventions keep it apart only where the protocol does."""
    finish = _FINISH_REASONS.get(call.finish_reason or "", call.finish_reason or "stop")
    return {
        names.INPUT_MESSAGES: list(map(_message, call.messages)),
        names.OUTPUT_MESSAGES: [_message(call.reply) | {"finish_reason": finish}] if call.reply else [],
        names.TOOL_DEFINITIONS: [{"type": "function", **tool._asdict()} for tool in offered(call.tools)],
    }


def _message(message: Message) -> dict[str, Any]:
    return {"role": role_of(message), "parts": list(_parts(message))}


def _parts(message: Message) -> Iterator[dict[str, Any]]:
    if role_of(message) == "tool":
        yield {"type": "tool_call_response", "id": answered_call(message), "response": text_of(message)}
        return
    if isinstance(thought := message.get("reasoning_content") or message.get("reasoning"), str) and thought:
        yield {"type": "reasoning", "content": thought}
    if text := text_of(message):
        yield {"type": "text", "content": text}
    for id_, name, arguments in tool_calls(message):
        yield {"type": "tool_call", "id": id_, "name": name, "arguments": _parsed(arguments)}


def _parsed(arguments: str) -> object:
    with suppress(ValueError, TypeError, RecursionError):
        return json.loads(arguments)
    return arguments
