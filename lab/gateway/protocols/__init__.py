"""The framework's side. Each protocol is one module, whose endpoints translate to and from the `Backend`."""

from lab.gateway.protocols import chat
from lab.gateway.protocols.backend import Backend, Endpoint
from lab.sandbox.pipe import HttpReply

_ENDPOINTS: dict[str, Endpoint] = {**chat.ENDPOINTS}


async def serve(backend: Backend, path: str, body: str) -> HttpReply:
    endpoint = _ENDPOINTS.get(path.removeprefix("/v1"))
    return await endpoint(backend, body) if endpoint else chat.error(404, "Not found.")
