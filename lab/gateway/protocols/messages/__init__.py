"""Anthropic's Messages protocol."""

from lab.gateway.protocols.backend import Backend, Endpoint
from lab.gateway.protocols.messages import reply
from lab.gateway.protocols.messages.request import Request
from lab.gateway.protocols.wire import as_events, as_json, read, refusal
from lab.sandbox.pipe import HttpReply

_NAME = "Messages"


async def _create(backend: Backend, body: str) -> HttpReply:
    asked = read(Request, body, _NAME)
    if not (prompt := asked.prompt()).messages:
        raise refusal(_NAME, "it has no message.")
    if (answer := await backend.complete(prompt)) is None:
        return as_json(reply.TOO_LONG, 400)
    message = reply.message(answer)
    return as_events(reply.events(message)) if asked.stream else as_json(message)


async def _count(backend: Backend, body: str) -> HttpReply:
    return as_json({"input_tokens": await backend.count(read(Request, body, _NAME).prompt())})


ENDPOINTS: dict[str, Endpoint] = {"/messages": _create, "/messages/count_tokens": _count}
