"""Calls a provider through LiteLLM, retries what may pass, and declares the faults."""

import asyncio
import json
import os
import random
import re
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from types import ModuleType
from typing import Any, TypeVar

from lab.episodes import Message, ModelCall, Usage
from lab.faults import Ended
from lab.gateway.models import LITELLM_ENV, Model
from lab.local import adapter

REASONING_FIELDS = ("reasoning_content", "reasoning_details", "thinking_blocks")
_Value = TypeVar("_Value")
_LONGEST_WAIT = 120
_OVERFLOW = re.compile(r"exceed_context_size|context[ _](length|window|size)|prompt is too long", re.IGNORECASE)
_NO_CREDIT = re.compile(r"insufficient[ _](quota|balance)|credit balance", re.IGNORECASE)
# The reply's own limit leaves no room for a request, which is the set-up's doing and not the agent's.
_NO_ROOM = re.compile(r"max_(completion_)?tokens\W.{0,40}too large", re.IGNORECASE)


class Overflow(Exception):
    """The request is larger than the model's context. That is the agent's doing, and no fault."""


class _Empty(Exception):
    """A reply with nothing in it."""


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
        """Fills in the call's reply, usage and what was sent."""
        request = {"messages": call.messages, **({"tools": call.tools} if call.tools else {}), **options}
        sent, body = request, dict(self.model.body)
        if self.model.local_size:
            plain = adapter.to_plain(request, own_tools)
            sent = {key: value for key, value in options.items() if key not in {"tool_choice", "parallel_tool_calls"}}
            sent["messages"] = plain.pop("messages")
            body |= plain
        await self._retrying(call, lambda: self._once(call, sent, body))
        if self.model.local_size and call.reply:
            call.reply = adapter.from_plain(call.reply.get("content") or "", request)

    async def embed(self, call: ModelCall, texts: list[str]) -> list[list[float]]:
        async def once() -> list[list[float]]:
            model = self.model
            where = {"model": model.litellm_name, "api_base": model.url, "api_key": self._key, "max_retries": 0}
            answer = await load_litellm().aembedding(input=texts, timeout=model.settings.timeout, **where)
            if len(answer.data) != len(texts):
                raise _Empty("the reply lacked some embeddings")
            call.usage = Usage(input_tokens=answer.usage.prompt_tokens or None, output_tokens=0)
            call.usage.cost_usd = model.cost(call.usage)
            return [item["embedding"] for item in sorted(answer.data, key=lambda item: item["index"])]

        try:
            return await self._retrying(call, once)
        except Overflow as error:
            raise Ended("request", str(error)) from None

    async def _retrying(self, call: ModelCall, once: Callable[[], Awaitable[_Value]]) -> _Value:
        if not self._loaded:
            await asyncio.to_thread(load_litellm)
            self._loaded = True
        settings = self.model.settings
        while True:
            call.tries += 1
            try:
                return await asyncio.wait_for(once(), settings.timeout)
            except Exception as error:
                self._give_up_on(error, last=call.tries > settings.retries)
                backoff = settings.backoff * 2 ** (call.tries - 1) * random.uniform(0.75, 1.25)
                await asyncio.sleep(min(max(backoff, _retry_after(error)), _LONGEST_WAIT))

    async def _once(self, call: ModelCall, request: dict[str, Any], body: dict[str, Any]) -> None:
        def note(details: dict[str, Any]) -> None:
            sent = details.get("additional_args", {}).get("complete_input_dict")
            if isinstance(sent, dict):
                flat = sent | (sent.get("extra_body") or {})
                bulky = {
                    "messages",
                    "system",
                    "input",
                    "instructions",
                    "tools",
                    "grammar",
                    "extra_body",
                    "extra_headers",
                }
                call.sent = json.loads(json.dumps({k: v for k, v in flat.items() if k not in bulky}, default=str))

        response = await load_litellm().acompletion(
            model=self.model.litellm_name,
            api_base=self.model.url,
            api_key=self._key,
            timeout=self.model.settings.timeout,
            max_retries=0,
            drop_params=True,
            logger_fn=note,
            # A copy, since LiteLLM edits messages in place.
            **json.loads(json.dumps(request | ({"extra_body": body} if body else {}))),
        )
        answer = response.model_dump()
        if not answer.get("choices"):
            raise _Empty("the reply had no choices")
        choice, usage = answer["choices"][0], _usage(answer.get("usage") or {})
        usage.cost_usd = self.model.cost(usage)
        call.usage = _added(call.usage, usage)  # a reply that is of no use is paid for all the same
        reply = _message(choice["message"], len(call.messages))
        # A model that says nothing still spends a token on stopping. That silence is its answer.
        if not (reply["content"] or reply.get("tool_calls") or usage.output_tokens):
            raise _Empty("the reply was empty")
        stopped_by = (choice.get("provider_specific_fields") or {}).get("native_finish_reason")
        if stopped_by in {"error", "network_error", "insufficient_system_resource"}:
            raise _Empty(f"the reply was cut short: {stopped_by}")
        call.reply, call.finish_reason = reply, choice.get("finish_reason")

    def _give_up_on(self, error: Exception, last: bool) -> None:
        """Raises, unless another try may succeed."""
        status = getattr(error, "status_code", None)
        text = str(error) or type(error).__name__
        # Providers echo a key that they refuse, and LiteLLM may have found one for itself.
        for name, value in os.environ.items():
            if re.search("KEY|TOKEN|SECRET|PASSWORD", name) and (len(value) >= 8 or value.strip() == self._key):
                text = text.replace(value.strip() or "<key>", "<key>")
        detail = f"{f'HTTP {status}: ' if status else ''}{text.partition('Traceback')[0].strip()[:500]}"
        everything = f"{text} {_bodies(error)}"
        if status in {401, 402, 403, 404} or _NO_CREDIT.search(everything):
            raise Ended("access", detail) from None
        if status == 400 and _NO_ROOM.search(text):
            raise Ended("request", f"{detail} Give the model a smaller max_tokens=.") from None
        overflow = isinstance(error, load_litellm().ContextWindowExceededError) or _OVERFLOW.search(everything)
        if overflow and status in {400, 413, 422}:
            raise Overflow(detail) from None
        # Not 422, which is also how LiteLLM reports an error inside a 200.
        if status in {400, 413}:
            raise Ended("request", detail) from None
        if last:
            raise Ended("provider", detail) from None


def _bodies(error: BaseException | None) -> str:
    """LiteLLM's message leaves out the type and code of the provider's error, which the errors behind it keep."""
    return f"{getattr(error, 'body', '')} {_bodies(error.__context__)}" if error else ""


def _retry_after(error: Exception) -> float:
    headers: Mapping[str, str] = getattr(error, "litellm_response_headers", None) or getattr(
        getattr(error, "response", None), "headers", {}
    )
    value = headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(value))
    with suppress(ValueError, TypeError):
        return (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds()
    return 0


def _usage(usage: dict[str, Any]) -> Usage:
    # No request is empty, so a zero is what LiteLLM puts where the provider gave no count.
    if not usage.get("prompt_tokens"):
        return Usage()
    return Usage(
        input_tokens=usage["prompt_tokens"],
        output_tokens=usage.get("completion_tokens"),
        cached_tokens=(usage.get("prompt_tokens_details") or {}).get("cached_tokens"),
        reasoning_tokens=(usage.get("completion_tokens_details") or {}).get("reasoning_tokens"),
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
