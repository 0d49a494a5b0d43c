"""The framework's side. Each protocol's endpoints translate to and from the `Backend`."""

from lab.gateway.protocols import chat, listing, messages, responses
from lab.gateway.protocols.backend import Backend
from lab.sandbox.pipe import HttpReply


class Server:
    """For one episode."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._endpoints = chat.ENDPOINTS | messages.ENDPOINTS | responses.Responses().endpoints

    async def serve(self, path: str, body: str) -> HttpReply:
        # Anthropic's clients add a /v1 of their own to the address.
        path = path.removeprefix("/v1").removeprefix("/v1").rstrip("/")
        if f"{path}/".startswith(f"{chat.MODELS}/"):
            return listing.models(self._backend.model, whole=path == chat.MODELS)
        if endpoint := self._endpoints.get(path):
            return await endpoint(self._backend, body)
        served = ", ".join(f"/v1{known}" for known in [*self._endpoints, chat.MODELS])
        return chat.error(404, f"The lab's gateway serves only {served}.")
