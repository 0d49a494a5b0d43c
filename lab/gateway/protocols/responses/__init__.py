"""OpenAI's Responses protocol."""

from lab.gateway.protocols import chat
from lab.gateway.protocols.backend import Backend, Endpoint
from lab.gateway.protocols.responses import reply
from lab.gateway.protocols.responses.request import Item, Request, items_in
from lab.gateway.protocols.wire import as_events, as_json, read, refusal
from lab.sandbox.pipe import HttpReply

_NAME = "Responses"


class Responses:
    """Keeps one episode's conversations, which a request may continue by `previous_response_id`."""

    def __init__(self) -> None:
        self.endpoints: dict[str, Endpoint] = {"/responses": self._create, "/responses/input_tokens": self._count}
        self._stored: dict[str, list[Item]] = {}

    async def _create(self, backend: Backend, body: str) -> HttpReply:
        asked = self._read(body)
        if not (prompt := asked.prompt()).messages:
            raise refusal(_NAME, "it has no message.")
        if (answer := await backend.complete(prompt)) is None:
            # Codex shortens its conversation only if the stream itself says so.
            failed = reply.too_long(asked, backend.model.name)
            return as_events(reply.events(failed)) if asked.stream else chat.error(400, **chat.OVERFLOW)
        response = reply.response(asked, answer)
        if asked.store is not False:
            self._stored[response["id"]] = [*asked.input, *items_in(response["output"])]
        return as_events(reply.events(response)) if asked.stream else as_json(response)

    async def _count(self, backend: Backend, body: str) -> HttpReply:
        tokens = await backend.count(self._read(body).prompt())
        return as_json({"object": "response.input_tokens", "input_tokens": tokens})

    def _read(self, body: str) -> Request:
        asked = read(Request, body, _NAME)
        if earlier := asked.previous_response_id:
            if earlier not in self._stored:
                why = "it names no stored response of this session. Send the earlier conversation as `input`."
                raise refusal(_NAME, f"previous_response_id: {why}")
            asked.input = [*self._stored[earlier], *asked.input]
        return asked
