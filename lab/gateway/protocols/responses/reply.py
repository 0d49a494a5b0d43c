"""Writes an answer as Responses does, whole or as a stream."""

from collections.abc import Iterator

from lab.core.messages import Call, text_of, tool_calls
from lab.gateway.protocols import chat
from lab.gateway.protocols.backend import Answer
from lab.gateway.protocols.responses.request import Request
from lab.gateway.protocols.responses.tools import Custom, Offered, Search
from lab.gateway.protocols.wire import Json, given
from lab.gateway.provider.replies import as_input
from lab.gateway.provider.translated import unwrapped

# For each kind of call, the field that is streamed and the name of its events.
_STREAMED = {
    "function_call": ("arguments", "response.function_call_arguments"),
    "custom_tool_call": ("input", "response.custom_tool_call_input"),
}


def response(asked: Request, answer: Answer) -> Json:
    reply, usage, tools = answer.message, answer.usage, asked.offered()
    status = "incomplete" if answer.cut_off else "completed"
    text, calls, name = text_of(reply), tool_calls(reply), answer.id
    items = [_call(call, tools.get(call.name), f"{name}_{place}") for place, call in enumerate(calls)]
    if text or not calls:
        content = [{"type": "output_text", "text": text, "annotations": [], "logprobs": []}]
        said = {"type": "message", "id": f"msg_{name}", "role": "assistant", "content": content}
        items.insert(0, said | given(phase=reply.get("phase")))
    tokens_in, tokens_out = usage.input_tokens or 0, usage.output_tokens or 0
    cache = {"cached_tokens": usage.cached_tokens or 0, "cache_write_tokens": usage.cache_write_tokens or 0}
    return _head(asked, name, answer.model) | {
        "status": status,
        "incomplete_details": {"reason": "max_output_tokens"} if answer.cut_off else None,
        "output": [*(reply.get("reasoning_items") or []), *(item | {"status": status} for item in items)],
        "usage": {
            "input_tokens": tokens_in,
            "input_tokens_details": cache,
            "output_tokens": tokens_out,
            "output_tokens_details": {"reasoning_tokens": usage.reasoning_tokens or 0},
            "total_tokens": tokens_in + tokens_out,
        },
    }


def too_long(asked: Request, model: str) -> Json:
    return _head(asked, "failed", model) | {"status": "failed", "error": chat.OVERFLOW, "output": []}


def _head(asked: Request, name: str, model: str) -> Json:
    head = {"id": f"resp_{name}", "object": "response", "created_at": 0, "model": model, "error": None}
    return head | {"tools": [], "tool_choice": "auto", "parallel_tool_calls": asked.parallel_tool_calls is not False}


def _call(call: Call, tool: Offered | None, name: str) -> Json:
    """A call of a tool that was not offered goes to the framework as it is."""
    if isinstance(tool, Search):
        search = {"type": "tool_search_call", "id": f"tsc_{name}", "execution": "client"}
        return search | {"call_id": call.id, "arguments": as_input(call.arguments)}
    called = given(call_id=call.id, name=tool.name if tool else call.name, namespace=tool.namespace if tool else None)
    if isinstance(tool, Custom):
        return {"type": "custom_tool_call", "id": f"ctc_{name}", "input": unwrapped(call.arguments)} | called
    return {"type": "function_call", "id": f"fc_{name}", "arguments": call.arguments} | called


def events(whole: Json) -> Iterator[Json]:
    begun: Json = whole | dict.fromkeys(["usage", "error", "incomplete_details"])
    begun |= {"status": "in_progress", "output": []}
    made: list[Json] = [{"type": f"response.{stage}", "response": begun} for stage in ("created", "in_progress")]
    for index, item in enumerate(whole["output"]):
        made += [event | {"output_index": index} for event in _item_events(item)]
    made.append({"type": f"response.{whole['status']}", "response": whole})
    return (event | {"sequence_number": number} for number, event in enumerate(made))


def _item_events(item: Json) -> Iterator[Json]:
    added, of = {"type": "response.output_item.added"}, {"item_id": item.get("id")}
    if item["type"] == "message":
        part, of = item["content"][0], of | {"content_index": 0}
        yield added | {"item": item | {"content": [], "status": "in_progress"}}
        yield {"type": "response.content_part.added", "part": part | {"text": ""}} | of
        yield {"type": "response.output_text.delta", "delta": part["text"], "logprobs": []} | of
        yield {"type": "response.output_text.done", "text": part["text"], "logprobs": []} | of
        yield {"type": "response.content_part.done", "part": part} | of
    elif item["type"] in _STREAMED:
        field, event = _STREAMED[item["type"]]
        yield added | {"item": item | {field: "", "status": "in_progress"}}
        yield {"type": f"{event}.delta", "delta": item[field]} | of
        yield {"type": f"{event}.done", field: item[field], "name": item["name"]} | of
    else:
        yield added | {"item": item}
    yield {"type": "response.output_item.done", "item": item}
