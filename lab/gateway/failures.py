"""Says what a failed try means, from what the provider really sent, and tries again where that may help."""

import asyncio
import json
import os
import random
import re
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar

from lab.faults import Ended

_Value = TypeVar("_Value")
_LONGEST_BACKOFF = 120
_LONGEST_WAIT = 900
_OVERFLOW = re.compile(
    r"exceed_context_size|context[ _](length|window|size)|prompt (is too long|exceeds max length)|model token limit",
    re.IGNORECASE,
)
_NO_ACCESS = re.compile(
    r"insufficient[ _](quota|balance|credit)|credit[ _]balance|exceeded_current_quota|billing_error|invalid_api_key"
    r"|(usage|spend)[ _]limit[ _](reached|exceeded)|reached your .{0,30}usage limit|authentication_error",
    re.IGNORECASE,
)
# The reply's own limit leaves no room for a request, which is the set-up's doing and not the agent's.
_NO_ROOM = re.compile(r"max_(completion_)?tokens\W.{0,40}too large", re.IGNORECASE)
_SIZES = re.compile(
    r"maximum context length is (\d{1,12}) tokens.{0,100}?\b(\d{1,20}) (?:output tokens|in the (?:completion|output))",
    re.DOTALL,
)
# The status that a provider's own code stands for, whichever status it came with.
_MINIMAX = {1004: 401, 2049: 401, 1008: 402, 2056: 402, 1002: 429, 1039: 429, 1041: 429, 1026: 400, 2013: 400}
_ZAI = {1113: 402, 1304: 402, 1308: 402, 1309: 402, 1310: 402, 1302: 429, 1305: 429, 1261: 400}
_NEVER_CONNECTED = {"ClientConnectorError", "ConnectionRefusedError", "gaierror"}


class Overflow(Exception):
    """The request is larger than the model's context. That is the agent's doing, and no fault."""


class Useless(Exception):
    """A reply that LiteLLM passed, and that holds no answer."""


class Failed(Ended):
    """One try failed, and another may succeed."""

    def __init__(self, detail: str, wait: float = 0, crowded: bool = False, billed: bool = False) -> None:
        super().__init__("provider", detail)
        self.wait, self.crowded = wait, crowded
        self.billed = billed
        """The model may have done the work, though no answer came of it."""


async def retrying(once: Callable[[], Awaitable[_Value]], retries: int, backoff: float) -> _Value:
    for number in range(retries):
        try:
            return await once()
        except Failed as failed:
            wait = max(failed.wait, min(backoff * 2**number * random.uniform(0.75, 1.25), _LONGEST_BACKOFF))
        await asyncio.sleep(wait)
    return await once()


def declare(error: Exception, received: Mapping[str, Any], key: str | None) -> Ended | Overflow:
    """`received` is the body of a 200, if one came. LiteLLM's own statuses and messages lose too much."""
    causes = list(_causes(error))
    # The last is the real one. LiteLLM makes up responses for its own errors.
    refusals = [getattr(cause, "response", None) for cause in causes if type(cause).__name__ == "HTTPStatusError"]
    text = (str(error) or type(error).__name__).partition("Traceback")[0].strip()
    if refusal := refusals[-1] if refusals else None:
        sent, said = refusal.status_code, f"{text} {_text(refusal)}"
        status = _meant(as_object(_text(refusal))) or sent
    elif received:
        # The error alone: the rest is the model's, and may speak of anything.
        said = json.dumps(inside) if (inside := error_in(received)) else ""
        sent, status, text = 200, _meant(received) or 200, said or text
    else:
        sent, status, said = None, _number(getattr(error, "status_code", None)), text
    detail = f"{f'HTTP {sent}: ' if sent else ''}{_without_keys(text, key)[:500]}"
    if status in {401, 402, 403, 404} or _NO_ACCESS.search(said):
        return Ended("access", detail)
    sizes = _SIZES.search(said)
    if status == 400 and (_NO_ROOM.search(said) or (sizes and 2 * int(sizes[2]) > int(sizes[1]))):
        return Ended("request", f"{detail} Give the model a smaller max_tokens=.")
    overflow = type(error).__name__ == "ContextWindowExceededError" or _OVERFLOW.search(said)
    if overflow and status in {200, 400, 413, 422}:
        return Overflow(detail)
    # LiteLLM also gives 422 to an error inside a 200.
    if status in {400, 413} or sent == 422:
        return Ended("request", detail)
    if (wait := _retry_after(refusal.headers) if refusal else 0) > _LONGEST_WAIT:
        return Ended("access", f"The provider takes no call for {wait:.0f} s. Resume the run after that. {detail}")
    crowded = status in {429, 503, 529} or "overloaded" in said.lower()
    connected = not any(kind.__name__ in _NEVER_CONNECTED for cause in causes for kind in type(cause).__mro__)
    return Failed(detail, wait, crowded, billed=connected and not crowded and sent in {None, 200, 408, 504, 524})


def error_in(body: Mapping[str, Any]) -> object:
    """MiniMax puts `base_resp` in every reply, with a code of zero where all is well."""
    base = body.get("base_resp")
    return base if isinstance(base, dict) and base.get("status_code") else body.get("error")


def as_object(body: object) -> dict[str, Any]:
    with suppress(ValueError):
        body = json.loads(body) if isinstance(body, str) else body
    return body if isinstance(body, dict) else {}


def _meant(body: Mapping[str, Any]) -> int | None:
    if not isinstance(error := error_in(body), dict):
        return None
    if error == body.get("base_resp"):
        return _MINIMAX.get(_number(error.get("status_code")))
    code = _number(error.get("code"))
    return code if 400 <= code < 600 else _ZAI.get(code)


def _number(code: object) -> int:
    return int(str(code)) if str(code).isdecimal() else 0


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(20):  # a chain may loop
        if error is None:
            return
        yield error
        error = error.__context__ or error.__cause__


def _text(response: Any) -> str:
    with suppress(RuntimeError):  # it broke off before its body was read
        return str(response.text)
    return ""


def _without_keys(text: str, key: str | None) -> str:
    """Providers echo a key that they refuse, and LiteLLM may have found one for itself."""
    secrets = {value.strip() for name, value in os.environ.items() if re.search("KEY|TOKEN|SECRET|PASSWORD", name)}
    # A cluster's worker is handed the key, and does not have it in its environment.
    for secret in {secret for secret in secrets if len(secret) >= 8} | ({key} if key and key != "none" else set()):
        text = text.replace(secret, "<key>")
    return text


def _retry_after(headers: Mapping[str, str]) -> float:
    for name, unit in ("retry-after-ms", 0.001), ("retry-after", 1):
        with suppress(ValueError):
            return max(0.0, float(headers.get(name, "")) * unit)
    with suppress(ValueError, TypeError):
        return max(0.0, (parsedate_to_datetime(headers.get("retry-after", "")) - datetime.now(UTC)).total_seconds())
    return 0
