"""Writes an answer as Messages does, whole or as a stream."""

import json
from collections.abc import Iterator

from lab.core.messages import text_of, tool_calls
from lab.gateway.protocols.backend import Answer
from lab.gateway.protocols.wire import Json
from lab.gateway.provider.replies import as_input

# Clients know it by its first words, and then shorten the conversation.
TOO_LONG = {"type": "error", "error": {"type": "invalid_request_error", "message": "prompt is too long for the model"}}


def message(answer: Answer) -> Json:
    calls, usage = tool_calls(answer.message), answer.usage
    content = list(_thoughts(answer.message.get("thinking_blocks") or []))
    if text := text_of(answer.message):
        content.append({"type": "text", "text": text})
    content += [{"type": "tool_use", "id": id_, "name": name, "input": as_input(raw)} for id_, name, raw in calls]
    read, written = usage.cached_tokens or 0, usage.cache_write_tokens or 0
    return {
        "id": f"msg_{answer.id}",
        "type": "message",
        "role": "assistant",
        "model": answer.model,
        "content": content,
        "stop_reason": "max_tokens" if answer.cut_off else "tool_use" if calls else "end_turn",
        "stop_sequence": None,
        "usage": {
            "input_tokens": max((usage.input_tokens or 0) - read - written, 0),
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": written,
            "output_tokens": usage.output_tokens or 0,
        },
    }


def _thoughts(blocks: list[Json]) -> Iterator[Json]:
    """The signed ones. Any other reasoning is put back by the gateway, where the provider needs it."""
    for block in blocks:
        if block.get("data"):
            yield {"type": "redacted_thinking", "data": block["data"]}
        elif block.get("signature"):
            yield {"type": "thinking", "thinking": block.get("thinking") or "", "signature": block["signature"]}


def events(whole: Json) -> Iterator[Json]:
    begun = {"content": [], "stop_reason": None, "usage": whole["usage"] | {"output_tokens": 0}}
    yield {"type": "message_start", "message": whole | begun}
    for index, block in enumerate(whole["content"]):
        empty, deltas = _in_pieces(block)
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": ending, "usage": whole["usage"]}
    yield {"type": "message_stop"}


def _in_pieces(block: Json) -> tuple[Json, list[Json]]:
    """The fields that are empty when it starts, and the deltas that fill them."""
    if block["type"] == "tool_use":
        return {"input": {}}, [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
    fields = [field for field in ("text", "thinking", "signature") if field in block]
    return dict.fromkeys(fields, ""), [{"type": f"{field}_delta", field: block[field]} for field in fields]
