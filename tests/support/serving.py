"""One episode's gateway on loopback, for a real client to talk to, with a stand-in for the provider."""

import asyncio
from contextlib import asynccontextmanager
from dataclasses import dataclass

from harness import family
from standin import StandIn

from lab.episodes import Job, Key, Limits, Snapshot
from lab.frameworks.registry import Manifest
from lab.gateway.budget import Ledger
from lab.gateway.models import resolve
from lab.gateway.provider import Provider
from lab.gateway.session import Gateway, Rules
from lab.sandbox.inside import web

GREETING = family(episodes=[{"id": "greet", "role": "eval", "user": "Hi.", "checks": [{"reply": "Hello."}]}])


@dataclass
class Served:
    url: str
    gateway: Gateway
    provider: StandIn

    @property
    def calls(self):
        return self.gateway.caller.calls


def gateway_to(model, **manifest):
    job = Job(Key(0, "trial", 0, "greet", "on"), "eval", GREETING.scenes(0)[0], Snapshot())
    described = Manifest(format=1, name="client", version="1", summary="A client.", **manifest)
    return Gateway(job, Rules(Provider(model, "a-test-key"), described, Limits(), ()), Ledger())


@asynccontextmanager
async def serving(script, spec="openai/scripted", **manifest):
    """A profile keeps its own protocol. A fault, to which an episode gets no answer, is a 400 here."""
    with StandIn(script) as provider:
        model = resolve(spec, provider.url if spec.startswith("openai/") else None)
        url = provider.url.removesuffix("/v1") if model.provider == "anthropic" else provider.url
        gateway = gateway_to(model.model_copy(update={"url": url}), **manifest)

        async def connection(reader, writer):
            _, path, body = await web.read_request(reader, 1 << 24)
            answer = asyncio.create_task(gateway.handle(path, body.decode()))
            await asyncio.wait([answer, gateway.ended], return_when=asyncio.FIRST_COMPLETED)
            answer.cancel()
            ended = gateway.ended.done() and (400, "text/plain", gateway.ended.result().detail)
            writer.write(web.response(*(ended or answer.result())))
            writer.close()

        async with await asyncio.start_server(connection, "127.0.0.1", 0) as server:
            yield Served(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1", gateway, provider)
