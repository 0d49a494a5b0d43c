"""Calls a provider through LiteLLM, and records what was sent and what came back."""

import asyncio
import json
import os
import re
from collections.abc import Awaitable, Callable
from functools import cache, partial
from types import ModuleType
from typing import Any, TypeVar

from lab.episodes import Message, ModelCall, Usage
from lab.faults import Ended
from lab.gateway.exchange import Exchange, watched
from lab.gateway.failures import Overflow, Useless, declare, error_in, retrying
from lab.gateway.models import LITELLM_ENV, Model
from lab.local import adapter

REASONING_FIELDS = ("reasoning_content", "reasoning_details", "reasoning_items", "thinking_blocks")
_Value = TypeVar("_Value")
_ASKS_FOR_REASONING = re.compile(r'"(?!reasoning_split")\w*(reason|think|effort)\w*":', re.IGNORECASE)


@cache
def load_litellm() -> ModuleType:
    os.environ.update(LITELLM_ENV)
    import litellm

    litellm.suppress_debug_info = True
    return litellm


class Provider:
    def __init__(self, model: Model, key: str | None) -> None:
        self.model = model
        self._key = key
        self._loaded = False

    async def complete(self, call: ModelCall, options: dict[str, Any], own_tools: frozenset[str]) -> None:
        """Fills in the call's reply, usage and what was sent. The option `retries` replaces the model's setting."""
        options, body = self.model.in_own_form(options)
        retries = options.pop("retries", self.model.settings.retries)
        sent = request = {"messages": call.messages, **({"tools": call.tools} if call.tools else {}), **options}
        if self.model.local_size:
            plain = adapter.to_plain(request, own_tools)
            sent = {key: value for key, value in options.items() if key not in {"tool_choice", "parallel_tool_calls"}}
            sent["messages"] = plain.pop("messages")
            body |= plain
        sent = sent | ({"extra_body": body} if body else {})

        once = partial(self._try, call, partial(self._chat, call, sent))
        await retrying(once, retries, self.model.settings.backoff)
        self._check_reasoning(call)
        if self.model.local_size and call.reply:
            call.reply = adapter.from_plain(call.reply.get("content") or "", request)

    async def embed(self, call: ModelCall, texts: list[str]) -> list[list[float]]:
        """One try."""

        async def ask(_: Exchange) -> list[list[float]]:
            answer = await load_litellm().aembedding(input=texts, **self._where())
            if tokens := answer.usage and answer.usage.prompt_tokens:
                self._count(call, Usage(input_tokens=tokens, output_tokens=0))
            vectors = [item["embedding"] for item in sorted(answer.data, key=lambda item: item["index"])]
            if len(vectors) != len(texts) or not all(vectors):
                raise Useless("the reply lacked some embeddings")
            return vectors

        try:
            return await self._try(call, ask)
        except Overflow as error:
            raise Ended("request", str(error)) from None

    async def _try(self, call: ModelCall, ask: Callable[[Exchange], Awaitable[_Value]]) -> _Value:
        if not self._loaded:
            await asyncio.to_thread(load_litellm)
            self._loaded = True
        call.tries += 1
        with watched() as exchange:
            try:
                return await asyncio.wait_for(ask(exchange), self.model.settings.timeout)
            except Exception as error:
                raise declare(error, exchange.received, self._key) from None

    def _where(self) -> dict[str, Any]:
        where = {"model": self.model.litellm_name, "api_base": self.model.url, "api_key": self._key}
        return where | {"timeout": self.model.settings.timeout, "max_retries": 0}

    async def _chat(self, call: ModelCall, request: dict[str, Any], exchange: Exchange) -> None:
        litellm, copy = load_litellm(), json.loads(json.dumps(request))  # it edits messages in place
        # Or it drops `max_retries` for some, Z.ai among them, and OpenAI's client retries behind the budget's back.
        if self.model.litellm_name.partition("/")[0] in litellm.openai_compatible_providers:
            copy["allowed_openai_params"] = ["max_retries"]
        try:
            response = await litellm.acompletion(drop_params=True, **self._where(), **copy)
        finally:
            call.sent = exchange.sent
        answer = response.model_dump()
        usage = _usage(answer.get("usage") or {}, exchange.received)
        self._count(call, usage)  # a reply that is of no use is paid for all the same
        if not answer.get("choices"):
            raise Useless("the reply had no choices")
        if "base_resp" in exchange.received and error_in(exchange.received):
            raise Useless("the reply held an error")
        choice = answer["choices"][0]
        reply = _message(choice["message"], len(call.messages))
        # A model that says nothing still spends a token on stopping. That silence is its answer.
        if not (reply["content"] or reply.get("tool_calls") or usage.output_tokens):
            raise Useless("the reply was empty")
        stopped_by = (choice.get("provider_specific_fields") or {}).get("native_finish_reason")
        if stopped_by in {"error", "network_error", "insufficient_system_resource"}:
            raise Useless(f"the reply was cut short: {stopped_by}")
        call.reply, call.finish_reason = reply, choice.get("finish_reason")

    def _count(self, call: ModelCall, usage: Usage) -> None:
        usage.cost_usd = self.model.cost(usage)
        call.usage = _added(call.usage, usage)

    def _check_reasoning(self, call: ModelCall) -> None:
        """A level that is dropped or ignored would make two conditions the same under different names."""
        level, label = self.model.settings.reasoning, self.model.label
        if level == "none" and (call.usage.reasoning_tokens or any(f in (call.reply or {}) for f in REASONING_FIELDS)):
            raise Ended("request", f"{label} reasoned although reasoning=none. Leave that setting out.")
        if level not in {None, "none"} and call.sent and not _ASKS_FOR_REASONING.search(json.dumps(call.sent)):
            raise Ended("request", f"LiteLLM does not send reasoning={level} to {label}. Leave that setting out.")


def _usage(usage: dict[str, Any], received: dict[str, Any]) -> Usage:
    # No request is empty, so a zero is what LiteLLM puts where the provider gave no count.
    if not usage.get("prompt_tokens"):
        return Usage()
    # Where Anthropic gives no count, LiteLLM guesses one from a summary of the reasoning.
    guessed = received.get("type") == "message" and "thinking_tokens" not in str(received.get("usage"))
    cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens")
    return Usage(
        input_tokens=usage["prompt_tokens"],
        output_tokens=usage.get("completion_tokens"),
        cached_tokens=usage.get("cached_tokens") if cached is None else cached,  # Moonshot's is at the top
        reasoning_tokens=None if guessed else (usage.get("completion_tokens_details") or {}).get("reasoning_tokens"),
    )


def _added(one: Usage, other: Usage) -> Usage:
    known = {name: [n for n in (value, getattr(other, name)) if n is not None] for name, value in one}
    return Usage(**{name: sum(numbers) for name, numbers in known.items() if numbers})


def _message(given: dict[str, Any], position: int) -> Message:
    fields = (given.get("provider_specific_fields") or {}) | {key: value for key, value in given.items() if value}
    message: Message = {"role": "assistant", "content": given.get("content")}
    message |= {key: fields[key] for key in REASONING_FIELDS if fields.get(key)}
    if given.get("tool_calls"):
        message["tool_calls"] = [
            {
                "id": call.get("id") or f"call_{position}_{index}",
                "type": "function",
                "function": {"name": call["function"].get("name") or "", "arguments": call["function"]["arguments"]},
            }
            for index, call in enumerate(given["tool_calls"])
        ]
    return message
