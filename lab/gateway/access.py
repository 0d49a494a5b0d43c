"""Finds a refused key, an unknown model or a dead address in seconds. Whatever else happens is left to the run."""

import asyncio
import ssl
import time
from typing import Any

import httpx

from lab.core.faults import Ended
from lab.core.messages import from_user
from lab.episodes import ModelCall
from lab.gateway.budget import Budget
from lab.gateway.calls import Caller
from lab.gateway.models import Model, ModelSettings
from lab.gateway.models.model import RESPONSES
from lab.gateway.models.profiles import profiles
from lab.gateway.protocols import chat
from lab.gateway.provider import Provider, proxies
from lab.gateway.provider.exchange import Exchange
from lab.gateway.provider.failures import UNKNOWN_MODEL, Unreachable, as_object, causes_of

GREETING = "Say OK."
_SECONDS_TO_CONNECT = 3
_SECONDS_TO_LIST = 2
_SECONDS_TO_ANSWER = 4
_PAUSES = (0.5, 1.5)  # for a server that is just starting


async def check(model: Model, key: str | None, budget: Budget, may_call: bool, embeds: bool = False) -> Ended | None:
    """An `access` fault, or `Unreachable`. Without `may_call`, the model is called only to confirm a bad sign."""
    started, pauses = time.monotonic(), list(_PAUSES)
    while True:
        try:
            await _check(model, key, budget, may_call, embeds)
        except Unreachable as dead:
            if not pauses or time.monotonic() - started > 2 * _SECONDS_TO_CONNECT:
                return Unreachable(f"{model.url or model.provider} cannot be reached: {dead.detail}")
            await asyncio.sleep(pauses.pop(0))
        except Ended as ended:
            return ended if ended.ending == "access" else None
        else:
            return None


async def _check(model: Model, key: str | None, budget: Budget, may_call: bool, embeds: bool) -> None:
    proxies.keep_loopback_direct(model.url)
    plain = model.url and model.provider in {"openai", *(p.provider for p in profiles().values() if not p.own_protocol)}
    plain = plain and not model.name.startswith(RESPONSES)  # that is LiteLLM's word, and no part of the name
    listed = await _is_listed(model, key) if plain else None
    # A longer timeout says that no answer comes in seconds. There may be a person at the other end.
    if listed or (listed is None and not may_call) or model.settings.timeout > ModelSettings().timeout:
        return
    brief = {"retries": 0, "timeout": _SECONDS_TO_ANSWER, "max_tokens": 1}
    model = model.model_copy(update={"settings": model.settings.model_copy(update=brief)})
    if plain and not embeds:
        direct = _Direct(model, key)
        try:
            await _greet(direct, budget)
            return
        except Ended:
            if not direct.in_doubt:
                raise
    provider = Provider(model, key)
    await (Caller("check", 0, provider, budget).embed([GREETING], provider) if embeds else _greet(provider, budget))


async def _greet(provider: Provider, budget: Budget) -> None:
    call = ModelCall(messages=[from_user(GREETING)], started=time.time_ns())
    await Caller("check", 0, provider, budget).make(call, {})


async def _is_listed(model: Model, key: str | None) -> bool | None:
    """True only if the server takes the key and lists the model. None where it cannot tell."""
    url = f"{model.url}{chat.MODELS}"
    try:
        async with (
            asyncio.timeout(_SECONDS_TO_CONNECT + _SECONDS_TO_LIST),
            httpx.AsyncClient(timeout=httpx.Timeout(_SECONDS_TO_LIST, connect=_SECONDS_TO_CONNECT)) as client,
        ):
            answer = await client.get(url, headers=_bearer(key))
            if (listed := chat.listed_models(as_object(answer.text))) is None:
                return False if answer.status_code == 401 else None
            if not {model.name, f"{model.name}:latest"} & listed:
                return False  # which proves nothing: servers take names that they do not list
            if key == "none":
                return proxies.is_loopback(url) or None
            # A list that is open to all says nothing of the key.
            return (await client.get(url)).status_code in {401, 403} or None
    except (httpx.ConnectError, httpx.ConnectTimeout) as error:
        # LiteLLM has its own settings for certificates.
        if not any(isinstance(cause, ssl.SSLCertVerificationError) for cause in causes_of(error)):
            why = "no answer" if isinstance(error, httpx.ConnectTimeout) else str(error).rstrip(".")
            fix = proxies.named(url) or "Check the address, and that its server is running."
            raise Unreachable(f"{why}. {fix}") from None
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError, ImportError):
        pass  # slow, or a proxy that this client cannot use
    return None


def _bearer(key: str | None) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"}


class _Direct(Provider):
    """OpenAI's protocol without LiteLLM, whose import takes longer than all the rest."""

    in_doubt = False
    """The refusal may be of this path or this client, where LiteLLM's would pass."""

    async def _load(self) -> None:
        pass

    async def _send(self, request: dict[str, Any], exchange: Exchange) -> dict[str, Any]:
        added = request.pop("extra_body", {})
        async with httpx.AsyncClient(timeout=_SECONDS_TO_ANSWER) as client:
            body = request | added | {"model": self.model.name}
            answer = await client.post(f"{self.model.url}{chat.COMPLETIONS}", json=body, headers=_bearer(self._key))
        doubts = {403: not as_object(answer.text), 404: not UNKNOWN_MODEL.search(answer.text)}
        self.in_doubt = doubts.get(answer.status_code, False)
        exchange.received = as_object(answer.raise_for_status().text)
        return {}
