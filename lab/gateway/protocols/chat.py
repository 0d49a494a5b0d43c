"""The OpenAI protocol, as frameworks see it. Providers are never streamed: the stream is built here.

The tests read it back with OpenAI's own client, whose types take seconds to import.
"""

import base64
import json
from array import array
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, PositiveInt, field_validator

from lab.core.messages import Message, encodable
from lab.episodes import ModelCall
from lab.families.schema import as_list
from lab.gateway.provider.replies import ORIGINAL
from lab.sandbox.pipe import HttpReply


class Request(BaseModel):
    """All that is taken from a framework's request. Any other key, such as an address, is dropped."""

    messages: list[Message]
    tools: list[Message] | None = None
    stream: bool | None = None
    tool_choice: str | dict[str, Any] | None = None
    parallel_tool_calls: bool | None = None
    response_format: dict[str, Any] | None = None
    stop: str | list[str] | None = None
    temperature: float | None = None
    top_p: float | None = None
    max_tokens: PositiveInt | None = None
    max_completion_tokens: PositiveInt | None = None

    def settings(self) -> dict[str, Any]:
        given = self.model_dump(exclude={"messages", "tools", "stream", "max_completion_tokens"}, exclude_none=True)
        return given | ({"max_tokens": self.max_completion_tokens} if self.max_completion_tokens else {})

    @field_validator("messages")
    @classmethod
    def _text_only(cls, messages: list[Message]) -> list[Message]:
        # LiteLLM downloads the address in an image or file part, which would be a way out of the sandbox.
        for content in (message.get("content") for message in messages):
            parts = content if isinstance(content, list) else []
            if any(not isinstance(part, dict) or part.get("type") != "text" for part in parts):
                raise ValueError("the lab's gateway takes text only")
        return messages


class EmbeddingRequest(BaseModel):
    input: Annotated[list[str], BeforeValidator(as_list), Field(max_length=2048)]
    encoding_format: str | None = None


def embeddings(asked: EmbeddingRequest, vectors: list[list[float]], model: str) -> HttpReply:
    packed = asked.encoding_format == "base64"
    data = [
        {"object": "embedding", "index": i, "embedding": base64.b64encode(array("f", v)).decode() if packed else v}
        for i, v in enumerate(vectors)
    ]
    body = {"object": "list", "data": data, "model": model, "usage": {"prompt_tokens": 0, "total_tokens": 0}}
    return 200, "application/json", json.dumps(body)


def error(status: int, message: str, code: str | None = None) -> HttpReply:
    body = {"error": {"message": message, "type": "invalid_request_error", "code": code}}
    return status, "application/json", json.dumps(body)


def completion(call: ModelCall, model: str, number: int, stream: bool) -> HttpReply:
    assert call.delivered is not None
    reply = encodable({key: value for key, value in call.delivered.items() if key != ORIGINAL})
    tokens_in, tokens_out = call.usage.input_tokens or 0, call.usage.output_tokens or 0
    usage = {"prompt_tokens": tokens_in, "completion_tokens": tokens_out, "total_tokens": tokens_in + tokens_out}
    head = {"id": f"chatcmpl-{number}", "created": 0, "model": model}
    tool_calls = reply.get("tool_calls") or []
    finish = "length" if call.finish_reason == "length" else "tool_calls" if tool_calls else "stop"
    if not stream:
        choice = {"index": 0, "message": reply, "finish_reason": finish}
        whole = head | {"object": "chat.completion", "choices": [choice], "usage": usage}
        return 200, "application/json", json.dumps(whole)
    deltas = [{key: value for key, value in reply.items() if key != "tool_calls"}]
    deltas += [{"tool_calls": [tool_call | {"index": index}]} for index, tool_call in enumerate(tool_calls)]
    bodies: list[dict[str, Any]] = [
        {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas
    ]
    bodies += [{"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]}, {"choices": [], "usage": usage}]
    events = [json.dumps(head | {"object": "chat.completion.chunk"} | body) for body in bodies]
    return 200, "text/event-stream", "".join(f"data: {event}\n\n" for event in [*events, "[DONE]"])
