"""Makes and records one episode's model calls, with the run's settings and within its budget."""

import asyncio
import json
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from lab.episodes import Message, ModelCall
from lab.faults import Ended
from lab.gateway.budget import Budget, Claim
from lab.gateway.embeddings import Vector, embed_here
from lab.gateway.provider import REASONING_FIELDS, Overflow, Provider
from lab.messages import tool_calls

# Real text has three to five bytes to a token. A budget must err on the high side.
_BYTES_A_TOKEN = 2.5


class Caller:
    def __init__(
        self, owner: str, seed: int, provider: Provider, budget: Budget, own_tools: frozenset[str] = frozenset()
    ) -> None:
        self.calls: list[ModelCall] = []
        self._owner, self._seed = owner, seed
        self._provider, self._budget, self._own_tools = provider, budget, own_tools
        self._waiting, self._waiting_since, self._waited = 0, 0.0, 0.0

    @property
    def waited(self) -> float:
        """Seconds in which some model call was outstanding. They are not the agent's."""
        return self._waited + (time.monotonic() - self._waiting_since if self._waiting else 0)

    async def make(self, call: ModelCall, asked: dict[str, Any]) -> None:
        """Fills the call in. It has no reply if it overflowed the context. `asked` is the framework's settings."""
        call.messages = [self._with_reasoning(message) for message in call.messages]
        self.calls.append(call)
        try:
            with self._waiting_for_model():
                await self._within_budget(call, self._options(asked))
        except Overflow:
            call.error = "context"
        except BaseException as error:
            call.error = error.ending if isinstance(error, Ended) else "cancelled"
            raise
        finally:
            call.ended = time.time_ns()

    async def embed(self, texts: list[str], embedder: Provider | None, intervention: str | None = None) -> list[Vector]:
        """With no provider, the model on this machine answers, and there is nothing to record."""
        with self._waiting_for_model():
            if embedder is None or not texts:
                return await embed_here(texts)
            call = ModelCall(messages=[], background=True, intervention=intervention, started=time.time_ns())
            call.sent = {"operation": "embeddings", "model": embedder.model.name}
            claim = Claim(
                self._owner, uuid.uuid4().hex, _most_tokens(texts), 1, embedder.model.settings.price_in or 0, 0
            )
            if not await self._budget.reserve(claim):
                raise Ended("budget")
            self.calls.append(call)
            try:
                return await embedder.embed(call, texts)
            finally:
                call.ended, call.charged_tokens = time.time_ns(), call.usage.input_tokens or claim.input_tokens
                call.charged_usd = call.charged_tokens * claim.price_in / 1e6
                await asyncio.shield(self._budget.settle(claim.id, call.charged_tokens, call.charged_usd))

    def _options(self, asked: dict[str, Any]) -> dict[str, Any]:
        """The run's settings win over the framework's."""
        settings = self._provider.model.settings
        ours = {"temperature": settings.temperature, "top_p": settings.top_p, "reasoning_effort": settings.reasoning}
        seed = self._seed + 1  # some servers take 0 as unset
        ours |= {"seed": seed, "max_tokens": min(asked.get("max_tokens", settings.max_tokens), settings.max_tokens)}
        return asked | {key: value for key, value in ours.items() if value is not None}

    async def _within_budget(self, call: ModelCall, options: dict[str, Any]) -> None:
        settings, size = self._provider.model.settings, _most_tokens([call.messages, call.tools])
        prices = settings.price_in or 0, settings.price_out or 0
        claim = Claim(self._owner, uuid.uuid4().hex, size, options["max_tokens"], *prices)
        if not (granted := await self._budget.reserve(claim)):
            raise Ended("budget")
        try:
            await self._provider.complete(call, options | {"max_tokens": granted}, self._own_tools)
        except asyncio.CancelledError:
            call.charged_tokens, call.charged_usd = size, claim.cost(0)  # it was sent, and may be billed
            raise
        finally:
            if call.usage.input_tokens is not None:
                call.charged_tokens = call.usage.input_tokens + (call.usage.output_tokens or 0)
                call.charged_usd = call.usage.cost_usd or 0
            elif call.reply:
                written = min(_most_tokens(call.reply), granted)
                call.charged_tokens, call.charged_usd = size + written, claim.cost(written)
            await asyncio.shield(self._budget.settle(claim.id, call.charged_tokens, call.charged_usd))
        # Cut off by the budget and not by the model's own limit, so it must not be scored.
        if granted < claim.output_tokens and call.finish_reason == "length":
            raise Ended("budget")

    def _with_reasoning(self, message: Message) -> Message:
        """Frameworks drop a tool call's reasoning when they do not recognise the provider, which then needs it."""
        if ids := [call[:2] for call in tool_calls(message)]:
            for reply in (call.delivered or {} for call in reversed(self.calls)):
                if [call[:2] for call in tool_calls(reply)] == ids:
                    return message | {key: reply[key] for key in REASONING_FIELDS if key in reply}
        return message

    @contextmanager
    def _waiting_for_model(self) -> Iterator[None]:
        if not self._waiting:
            self._waiting_since = time.monotonic()
        self._waiting += 1
        try:
            yield
        finally:
            self._waiting -= 1
            if not self._waiting:
                self._waited += time.monotonic() - self._waiting_since


def _most_tokens(content: object) -> int:
    return int(len(json.dumps(content, ensure_ascii=False).encode(errors="replace")) / _BYTES_A_TOKEN)
