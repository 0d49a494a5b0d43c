"""OpenAI's chat protocol. Providers are never streamed: the stream is built here.

openai's classes for responses are slow to import, so the tests hold what is written here to them.
"""

import base64
import json
from array import array
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, PositiveInt, field_validator

from lab.core.messages import Message, call_entries, with_calls
from lab.families.schema import as_list
from lab.gateway.protocols.backend import Answer, Backend, Endpoint, Prompt
from lab.gateway.protocols.wire import as_json, read
from lab.sandbox.pipe import HttpReply

COMPLETIONS, EMBEDDINGS, MODELS = "/chat/completions", "/embeddings", "/models"
OVERFLOW = {"message": "The model's maximum context length was exceeded.", "code": "context_length_exceeded"}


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

    def prompt(self) -> Prompt:
        given = self.model_dump(exclude={"messages", "tools", "stream", "max_completion_tokens"}, exclude_none=True)
        limit = {"max_tokens": self.max_completion_tokens} if self.max_completion_tokens else {}
        return Prompt(self.messages, self.tools or [], given | limit)

    @field_validator("messages")
    @classmethod
    def _text_only(cls, messages: list[Message]) -> list[Message]:
        # LiteLLM downloads the address in an image or file part, which would be a way out of the sandbox.
        for content in (message.get("content") for message in messages):
            parts = content if isinstance(content, list) else []
            if any(not isinstance(part, dict) or part.get("type") != "text" for part in parts):
                raise ValueError("the lab's gateway supports text only")
        return messages


class EmbeddingRequest(BaseModel):
    input: Annotated[list[str], BeforeValidator(as_list), Field(max_length=2048)]
    encoding_format: str | None = None


async def _complete(backend: Backend, body: str) -> HttpReply:
    asked = read(Request, body, "chat")
    if (answer := await backend.complete(asked.prompt())) is None:
        return error(400, **OVERFLOW)
    return completion(answer, bool(asked.stream))


async def _embed(backend: Backend, body: str) -> HttpReply:
    asked = read(EmbeddingRequest, body, "embeddings")
    model, vectors = await backend.embed(asked.input)
    packed = asked.encoding_format == "base64"
    data = [
        {"object": "embedding", "index": i, "embedding": base64.b64encode(array("f", v)).decode() if packed else v}
        for i, v in enumerate(vectors)
    ]
    reply = {"object": "list", "data": data, "model": model, "usage": {"prompt_tokens": 0, "total_tokens": 0}}
    return as_json(reply)


ENDPOINTS: dict[str, Endpoint] = {COMPLETIONS: _complete, EMBEDDINGS: _embed}


def listed_models(body: dict[str, Any]) -> set[str] | None:
    """None if it is no list of models."""
    data = body.get("data")
    return {str(entry.get("id")) for entry in data if isinstance(entry, dict)} if isinstance(data, list) else None


def error(status: int, message: str, code: str | None = None) -> HttpReply:
    body = {"error": {"message": message, "type": "invalid_request_error", "code": code}}
    return as_json(body, status)


def completion(answer: Answer, stream: bool = False) -> HttpReply:
    reply, calls = answer.message, call_entries(answer.message)
    tokens_in, tokens_out = answer.usage.input_tokens or 0, answer.usage.output_tokens or 0
    usage = {"prompt_tokens": tokens_in, "completion_tokens": tokens_out, "total_tokens": tokens_in + tokens_out}
    head = {"id": f"chatcmpl-{answer.number}", "created": 0, "model": answer.model}
    finish = "length" if answer.cut_off else "tool_calls" if calls else "stop"
    if not stream:
        choice = {"index": 0, "message": reply, "finish_reason": finish}
        return as_json(head | {"object": "chat.completion", "choices": [choice], "usage": usage})
    deltas = [with_calls(reply, []), *({"tool_calls": [call | {"index": index}]} for index, call in enumerate(calls))]
    bodies: list[dict[str, Any]] = [
        {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas
    ]
    bodies += [{"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]}, {"choices": [], "usage": usage}]
    events = [json.dumps(head | {"object": "chat.completion.chunk"} | body) for body in bodies]
    return 200, "text/event-stream", "".join(f"data: {event}\n\n" for event in [*events, "[DONE]"])
