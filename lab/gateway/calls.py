"""Makes and records one episode's model calls, with the run's settings and within its budget."""

import asyncio
import json
import time
import uuid
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

from lab.core.faults import Ended
from lab.episodes import ModelCall
from lab.gateway.budget import Budget, Claim, Load
from lab.gateway.embeddings import Vector, embed_here
from lab.gateway.provider import Provider
from lab.gateway.provider.caching import has_hour_mark
from lab.gateway.provider.failures import Failed, Overflow, retrying
from lab.gateway.provider.history import restored
from lab.gateway.provider.truncation import padded
from lab.gateway.reuse.lookup import Lookup

# Real text has three to five bytes to a token. A budget must err on the high side.
_BYTES_A_TOKEN = 2.5


class Caller:
    def __init__(
        self,
        owner: str,
        seed: int,
        provider: Provider,
        budget: Budget,
        own_tools: frozenset[str] = frozenset(),
        recorded: Lookup | None = None,
    ) -> None:
        self.calls: list[ModelCall] = []
        self._owner, self._seed, self._recorded = owner, seed, recorded
        self._provider, self._budget, self._own_tools = provider, budget, own_tools
        self._waiting, self._waiting_since, self._waited = 0, 0.0, 0.0

    @property
    def waited(self) -> float:
        """Seconds in which some model call was outstanding. They are not the agent's."""
        return self._waited + (time.monotonic() - self._waiting_since if self._waiting else 0)

    async def make(self, call: ModelCall, asked: dict[str, Any]) -> None:
        """Fills the call in. It has no reply if it overflowed the context. `asked` is the framework's settings."""
        call.messages = restored(call.messages, self.calls)
        self.calls.append(call)
        try:
            with self._waiting_for_model():
                await self._answer(call, asked)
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
            if self._recorded:
                self._recorded.refuse_offline("A run does not keep a provider's embeddings. Leave --embeddings out")
            call = ModelCall(messages=[], background=True, intervention=intervention, started=time.time_ns())
            call.sent = {"operation": "embeddings", "model": embedder.model.name}
            self.calls.append(call)

            async def once() -> list[Vector]:
                async with self._paying(call, embedder, _most_tokens(texts), 0):
                    return await embedder.embed(call, texts)

            try:
                return await retrying(once, embedder.model.settings.retries, embedder.model.settings.backoff)
            finally:
                call.ended = time.time_ns()

    async def _answer(self, call: ModelCall, asked: dict[str, Any]) -> None:
        options, provider = self._options(asked), self._provider
        wanted = asked.get("max_tokens", 0) * any(earlier.finish_reason == "length" for earlier in self.calls)
        call.options = options | {
            "max_tokens": max(options["max_tokens"], min(wanted, provider.model.most_tokens or wanted))
        }
        if self._recorded and self._recorded.answer(call, len(self.calls)):
            return
        read = await self._with_raised_limit(call, options, wanted)
        if (provider.model.own_server or provider.window.is_ollama) and provider.window.may_have_cut(call, read):
            longer = ModelCall(messages=padded(call.messages), tools=call.tools, started=call.started)
            try:
                provider.window.decide(call, read, await self._tries(longer, options | {"max_tokens": 1}) or None)
            except Overflow:
                pass  # a server that says so does not cut in silence
            finally:
                call.charged_tokens += longer.charged_tokens
                call.charged_usd += longer.charged_usd

    async def _with_raised_limit(self, call: ModelCall, options: dict[str, Any], wanted: int) -> int:
        """After a reply was cut off, a framework may ask for more than the default, if the provider gives it."""
        model = self._provider.model
        if wanted > options["max_tokens"]:
            room = model.settings.context - _most_tokens([call.messages, call.tools])
            if (raised := min(wanted, model.most_tokens or wanted, room)) > options["max_tokens"]:
                try:
                    return await self._tries(call, options | {"max_tokens": raised})
                except (Ended, Overflow) as error:
                    if isinstance(error, Ended) and error.ending != "request":
                        raise
        return await self._tries(call, options)

    async def _tries(self, call: ModelCall, options: dict[str, Any]) -> int:
        settings = self._provider.model.settings
        return await retrying(lambda: self._try(call, options), settings.retries, settings.backoff)

    def _options(self, asked: dict[str, Any]) -> dict[str, Any]:
        """The run's settings win over the framework's."""
        settings = self._provider.model.settings
        ours = {"temperature": settings.temperature, "top_p": settings.top_p, "reasoning_effort": settings.reasoning}
        seed = self._seed + 1  # some servers take 0 as unset
        ours |= {"seed": seed, "max_tokens": min(asked.get("max_tokens", settings.max_tokens), settings.max_tokens)}
        return asked | {key: value for key, value in ours.items() if value is not None}

    async def _try(self, call: ModelCall, options: dict[str, Any]) -> int:
        """Returns how many tokens the provider said that it read."""
        size, most = _most_tokens([call.messages, call.tools]), options["max_tokens"]
        before = call.usage.input_tokens or 0
        async with self._paying(call, self._provider, size, most) as granted:
            # The retries are made here, since each needs a claim of its own.
            await self._provider.complete(call, options | {"max_tokens": granted, "retries": 0}, self._own_tools)
        # Cut off by the budget and not by the model's own limit, so it must not be scored.
        if granted < most and call.finish_reason == "length":
            raise Ended("budget")
        return (call.usage.input_tokens or 0) - before

    @asynccontextmanager
    async def _paying(self, call: ModelCall, provider: Provider, size: int, most: int) -> AsyncIterator[int]:
        """Holds one try's place at the provider and its share of the budget, and gives its limit on output."""
        model, extra = provider.model, provider.extra_reasoning
        prices = model.settings.price_in or 0, (model.settings.price_out or 0) if most else 0
        for_an_hour = model.takes_cache_marks and has_hour_mark([*call.messages, *call.tools])
        dearest = max(prices[0], model.price_hour_write if for_an_hour else model.price_cache_write or 0)
        claim = Claim(self._owner, uuid.uuid4().hex, size, max(most, 1) + extra, dearest, prices[1], model.address)
        try:
            granted = await self._budget.reserve(claim)
        except asyncio.CancelledError:
            await asyncio.shield(self._budget.settle(claim.id, 0, 0))
            raise
        if granted <= extra:
            await asyncio.shield(self._budget.settle(claim.id, 0, 0))
            raise Ended("budget")
        before, granted, load, billed = call.usage, min(granted - extra, most), Load(), False
        try:
            yield granted
            load, billed = Load(answered=True), True
        except Failed as failed:
            load, billed = Load(overloaded=failed.overloaded, wait=failed.wait), failed.billed
            raise
        except asyncio.CancelledError:
            billed = True  # the provider may finish it all the same
            raise
        finally:
            tokens, cost = 0, 0.0
            if read := (call.usage.input_tokens or 0) - (before.input_tokens or 0):
                written = (call.usage.output_tokens or 0) - (before.output_tokens or 0)
                tokens, cost = read + written, (read * prices[0] + written * prices[1]) / 1e6
                if call.usage.cost_usd is not None:
                    cost = call.usage.cost_usd - (before.cost_usd or 0)
            elif tokens := (call.usage.unsplit_tokens or 0) - (before.unsplit_tokens or 0):
                # Output costs more, so the input is taken at its least: five bytes a token.
                read = min(size // 2, tokens)
                cost = (read * prices[0] + (tokens - read) * prices[1]) / 1e6
            elif billed or call.reply:
                # With no reply to measure, all that the try could have spent.
                written = min(_most_tokens(call.reply), granted) if call.reply else granted + extra
                tokens, cost = size + written, claim.cost(written)
            call.charged_tokens += tokens
            call.charged_usd += cost
            await asyncio.shield(self._budget.settle(claim.id, tokens, cost, load))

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
