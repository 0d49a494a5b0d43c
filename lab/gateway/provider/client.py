"""Calls a provider through LiteLLM, and records what was sent and what came back."""

import asyncio
import json
import os
import re
import warnings
from collections.abc import Awaitable, Callable
from functools import cache, partial
from types import ModuleType
from typing import Any, TypeVar

from lab.core.faults import Ended
from lab.core.messages import encodable, text_of
from lab.episodes import ModelCall, Usage
from lab.gateway.local import adapter
from lab.gateway.models import LITELLM_ENV, Model
from lab.gateway.models.model import RESPONSES
from lab.gateway.provider import proxies, translated
from lab.gateway.provider.exchange import Exchange, listen, watched
from lab.gateway.provider.failures import NoAnswer, Overflow, Route, classify, error_in, retrying
from lab.gateway.provider.replies import Completion, has_reasoning
from lab.gateway.provider.request import chat_request, fitted
from lab.gateway.provider.truncation import Window

_Value = TypeVar("_Value")
_ASKS_FOR_REASONING = re.compile(r'"(?!reasoning_split")\w*(reason|think|effort)\w*":', re.IGNORECASE)


@cache
def load_litellm() -> ModuleType:
    os.environ.update(LITELLM_ENV)
    import litellm

    litellm.suppress_debug_info = True
    # Of replies that do not fit OpenAI's types, which are read here all the same.
    warnings.filterwarnings("ignore", "Pydantic serializer warnings")
    listen()
    return litellm


def count_tokens(text: str) -> int:
    """By the tokenizer that LiteLLM ships. Given a model's name, it might download another."""
    return int(load_litellm().token_counter(text=text))


class Provider:
    def __init__(self, model: Model, key: str | None) -> None:
        self.model = model
        self._key = key
        self._loaded = False
        self.window = Window()
        self.extra_reasoning = 0
        """The most reasoning that a reply had outside its completion. `max_tokens` may not bound that."""

    async def complete(self, call: ModelCall, options: dict[str, Any], own_tools: frozenset[str]) -> None:
        """Fills in the call's reply, usage and what was sent. The option `retries` replaces the model's setting."""
        options, body = self.model.in_own_form(options)
        retries = options.pop("retries", self.model.settings.retries)
        request = chat_request(call, options)
        sent = fitted(self.model, request, own_tools)
        if body := body | sent.pop("extra_body", {}):
            sent["extra_body"] = body
        if translated.by_responses(self.model, options.get(translated.PROTOCOL)):
            sent["model"] = f"openai/{RESPONSES}{self.model.name.removeprefix(RESPONSES)}"

        once = partial(self._try, call, partial(self._chat, call, sent))
        await retrying(once, retries, self.model.settings.backoff)
        self._check_reasoning(call)
        if self.model.local_size and call.reply:
            call.reply = adapter.from_plain(text_of(call.reply), request)

    async def embed(self, call: ModelCall, texts: list[str]) -> list[list[float]]:
        """One try."""

        async def ask(_: Exchange) -> list[list[float]]:
            answer = await load_litellm().aembedding(input=texts, **self._where())
            if tokens := answer.usage and answer.usage.prompt_tokens:
                self._count(call, Usage(input_tokens=tokens, output_tokens=0))
            vectors = [item["embedding"] for item in sorted(answer.data, key=lambda item: item["index"])]
            if len(vectors) != len(texts) or not all(vectors):
                raise NoAnswer("the reply lacked some embeddings")
            return vectors

        try:
            return await self._try(call, ask)
        except Overflow as error:
            raise Ended("request", str(error)) from None

    async def _try(self, call: ModelCall, ask: Callable[[Exchange], Awaitable[_Value]]) -> _Value:
        await self._load()
        proxies.keep_loopback_direct(self.model.url)
        call.tries += 1
        with watched() as exchange:
            try:
                return await asyncio.wait_for(ask(exchange), self.model.settings.timeout)
            except Ended:
                raise
            except Exception as error:
                route = Route(self.model, self._key, self.model.url or exchange.url)
                raise classify(error, exchange.received, route) from None

    async def _load(self) -> None:
        if not self._loaded:
            await asyncio.to_thread(load_litellm)
            self._loaded = True

    def _where(self) -> dict[str, Any]:
        where = {"model": self.model.litellm_name, "api_base": self.model.url, "api_key": self._key}
        return where | {"timeout": self.model.settings.timeout, "max_retries": 0}

    async def _send(self, request: dict[str, Any], exchange: Exchange) -> dict[str, Any]:
        """LiteLLM's reading of the reply."""
        litellm = load_litellm()
        # Or it drops `max_retries` for some, Z.ai among them, and OpenAI's client retries behind the budget's back.
        if self.model.provider in litellm.openai_compatible_providers:
            request["allowed_openai_params"] = ["max_retries"]
        response = await litellm.acompletion(drop_params=True, **self._where() | request)
        return dict(response.model_dump())

    async def _chat(self, call: ModelCall, request: dict[str, Any], exchange: Exchange) -> None:
        converted: dict[str, Any] = {}
        failure: Exception = NoAnswer("the response had no message")
        if self.model.provider == "anthropic" and (failed := translated.failed_calls(request)):
            exchange.amend = partial(translated.flag_failures, failed=failed)
        try:
            converted = await self._send(encodable(request), exchange)  # a copy, which LiteLLM edits
        except Exception as error:
            if not exchange.received:
                raise
            failure = error
        finally:
            call.sent = exchange.sent
        completion = Completion(exchange.received, converted)
        self._count(call, usage := completion.usage)  # a reply that is of no use is paid for all the same
        self.extra_reasoning = max(self.extra_reasoning, completion.extra_reasoning)
        self.window.is_ollama = "ollama" in f"{self.model.provider} {exchange.received.get('system_fingerprint')}"
        if completion.filtered:
            raise Ended("filtered", f"The provider's safety filter stopped the reply ({completion.filtered}).")
        if error_in(exchange.received) or not (reply := completion.message(call.messages)):
            raise failure
        if completion.aborted:
            raise NoAnswer(f"the provider aborted the reply: {completion.aborted}")
        if "model" in request:  # it went by Responses
            reply = translated.from_responses(reply, exchange.received)
        finish = completion.finish_reason(reply, request.get("max_tokens"))
        # A model that says nothing still spends a token on stopping. That silence is its answer.
        if not (text_of(reply) or finish != "stop" or usage.output_tokens or has_reasoning(reply)):
            raise NoAnswer("the reply was empty")
        call.reply, call.finish_reason = reply, finish

    def _count(self, call: ModelCall, usage: Usage) -> None:
        usage.cost_usd = self.model.cost(usage)
        call.usage = _added(call.usage, usage)

    def _check_reasoning(self, call: ModelCall) -> None:
        """A level that is dropped or ignored would make two conditions the same under different names."""
        level, label = self.model.settings.reasoning, self.model.label
        if level == "none" and (call.usage.reasoning_tokens or has_reasoning(call.reply or {})):
            raise Ended("request", f"{label} reasoned although reasoning=none. Leave that setting out.")
        if level not in {None, "none"} and call.sent and not _ASKS_FOR_REASONING.search(json.dumps(call.sent)):
            raise Ended("request", f"LiteLLM does not send reasoning={level} to {label}. Leave that setting out.")


def _added(one: Usage, other: Usage) -> Usage:
    known = {name: [n for n in (value, getattr(other, name)) if n is not None] for name, value in one}
    return Usage(**{name: sum(numbers) for name, numbers in known.items() if numbers})
