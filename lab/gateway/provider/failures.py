"""Says what a failed try means, from what the provider really sent, and tries again where that may help."""

import asyncio
import json
import os
import random
import re
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar

from lab.core.faults import Ended
from lab.gateway.models import Model
from lab.gateway.provider import proxies

_Value = TypeVar("_Value")
_LONGEST_BACKOFF = 120
_LONGEST_WAIT = 900
_OVERFLOW = re.compile(
    r"exceed_context_size|context[ _](length|window|size)|prompt (is too long|exceeds max length)|model token limit"
    r"|maximum prompt length|input token count.{0,30}exceeds|input is too long|reduce the length of the messages",
    re.IGNORECASE,
)
_NO_CREDIT = re.compile(
    r"insufficient[ _](quota|balance|credit)|credit[ _]balance|exceeded_current_quota|billing_error"
    r"|(usage|spend)[ _]limit[ _](reached|exceeded)|reached your .{0,30}usage limit",
    re.IGNORECASE,
)
_BAD_KEY = re.compile(
    r"(invalid|incorrect)[ _]api[ _]key|api[ _]key[ _](not valid|invalid|expired)|authentication_error", re.IGNORECASE
)
UNKNOWN_MODEL = re.compile(
    r"(unknown|no such) model\b|invalid model(:| name| id)|model_not_found|not a valid model|not found the model"
    r"|\bmodel\b:? (\S{1,200} )?(does not exist|not exist|(is |was )?not found)",
    re.IGNORECASE,
)
_FILTERED = re.compile(
    r"content[_-]filter(ed)?\b|content[ _](policy[ _]violation|management policy|filtering policy|exists risk)"
    r"|ResponsibleAIPolicyViolation|ContentPolicyViolationError|prohibited_content|new_sensitive|moderation_blocked"
    r"|flagged_input|(input|prompt|content) was flagged|our safety system|for safety reasons|violates usage guidelines"
    r"|data_?inspection_?failed|inappropriate content|unsafe or sensitive content|considered high risk"
    r"|request blocked: prompt injection|SensitiveContentDetected|cyber_policy",
    re.IGNORECASE,
)
# The reply's own limit leaves no room for a request, which is the set-up's doing and not the agent's.
_NO_ROOM = re.compile(r"max_(completion_)?tokens\W.{0,40}too large", re.IGNORECASE)
_SIZES = re.compile(
    r"maximum context length is (\d{1,12}) tokens.{0,100}?\b(\d{1,20}) (?:output tokens|in the (?:completion|output))",
    re.DOTALL,
)
# Groq's codes for a reply that it could not parse.
_UNPARSED = ("tool_use_failed", "json_validate_failed", "output_parse_failed")
_BY_A_FILTER = 451
# The status that a provider's own code stands for, whichever status it came with.
_MINIMAX = {1004: 401, 2049: 401, 1008: 402, 2056: 402, 1002: 429, 1039: 429, 1041: 429, 2013: 400}
_MINIMAX |= {1026: _BY_A_FILTER, 1027: _BY_A_FILTER}
_ZAI = {1113: 402, 1304: 402, 1308: 402, 1309: 402, 1310: 402, 1211: 404, 1302: 429, 1305: 429, 1261: 400}
_ZAI |= {1301: _BY_A_FILTER}
_NEVER_CONNECTED = {"ClientConnectorError", "ConnectionRefusedError", "gaierror"}


class Overflow(Exception):
    """The request is larger than the model's context. That is the agent's doing, and no fault."""


class NoAnswer(Exception):
    """A reply that LiteLLM passed, and that holds no answer."""


class Failed(Ended):
    """One try failed, and another may succeed."""

    def __init__(self, detail: str, wait: float = 0, overloaded: bool = False, billed: bool = False) -> None:
        super().__init__("provider", detail)
        self.wait, self.overloaded = wait, overloaded
        self.billed = billed
        """The model may have done the work, though no answer came of it."""


class Unreachable(Failed):
    """Nothing took the connection."""


@dataclass(frozen=True)
class Route:
    """How a call was made."""

    model: Model
    key: str | None
    url: str


async def retrying(once: Callable[[], Awaitable[_Value]], retries: int, backoff: float) -> _Value:
    for number in range(retries):
        try:
            return await once()
        except Failed as failed:
            wait = max(failed.wait, min(backoff * 2**number * random.uniform(0.75, 1.25), _LONGEST_BACKOFF))
        await asyncio.sleep(wait)
    return await once()


def classify(error: Exception, received: Mapping[str, Any], route: Route) -> Ended | Overflow:
    """`received` is the body of a 200, if one came. LiteLLM's own statuses and messages lose too much."""
    causes = list(causes_of(error))
    # The last is the real one. LiteLLM makes up responses for its own errors.
    refusals = [getattr(cause, "response", None) for cause in causes if type(cause).__name__ == "HTTPStatusError"]
    body = received
    text = (str(error) or type(error).__name__).partition("Traceback")[0].strip()
    if refusal := refusals[-1] if refusals else None:
        sent, said, body = refusal.status_code, f"{text} {_text(refusal)}", as_object(_text(refusal))
        # Providers' own codes overlap: one's refused key is another's rate limit.
        status = sent if sent == 401 else _real_status(body) or sent
        text = _words(error_in(body) or body) or _text(refusal).strip() or text
    elif received:
        # The error alone: the rest is the model's, and may speak of anything.
        said = json.dumps(inside) if (inside := error_in(received)) else ""
        sent, status, text = 200, _real_status(received) or 200, _words(inside) or text
    else:
        sent, status, said = None, _number(getattr(error, "status_code", None)), text
    detail = f"{f'HTTP {sent}: ' if sent else ''}{_without_keys(text, route.key)[:500]}"
    # These two come first, since they may quote the reply or the request, which may speak of anything.
    if "failed_generation" in (fields := as_object(error_in(body))) or fields.get("code") in _UNPARSED:
        return Ended("request", detail)
    if _BY_A_FILTER in {sent, status} or (status not in {401, 429} and _FILTERED.search(said)):
        return Ended("filtered", detail)
    detail = _followed(detail, proxies.named(route.url))
    if status in {401, 403} or _BAD_KEY.search(said):
        return Ended("access", _followed(detail, route.model.if_refused))
    if status == 404 or (status in {200, 400, 422} and UNKNOWN_MODEL.search(said)):
        return Ended("access", _followed(detail, f"Check the name {route.model.name}, and the address."))
    if status in {402, 407} or _NO_CREDIT.search(said):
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
        return Ended("access", f"The provider's rate limit lasts {wait:.0f} s. Resume the run after that. {detail}")
    overloaded = status in {429, 503, 529} or "overloaded" in said.lower()
    if any(kind.__name__ in _NEVER_CONNECTED for cause in causes for kind in type(cause).__mro__):
        return Unreachable(detail)
    return Failed(detail, wait, overloaded, billed=not overloaded and sent in {None, 200, 408, 504, 524})


def error_in(body: Mapping[str, Any]) -> object:
    """MiniMax puts `base_resp` in every reply, with a code of zero where all is well. Others put an empty `error`."""
    base, choices = body.get("base_resp"), body.get("choices")
    if isinstance(base, dict) and base.get("status_code"):
        return base
    error = body.get("error") or (as_object(choices).get("error") if isinstance(choices, list) else None)
    return error if not isinstance(error, dict) or any(error.values()) else None


def as_object(body: object) -> dict[str, Any]:
    """Gemini puts an error in a list."""
    with suppress(ValueError):
        body = json.loads(body) if isinstance(body, str) else body
    body = body[0] if isinstance(body, list) and body else body
    return body if isinstance(body, dict) else {}


def _followed(detail: str, advice: str) -> str:
    return f"{detail.rstrip('.')}. {advice}" if advice else detail


def _words(error: object) -> str:
    """An error's message and code, or else all of it."""
    if not isinstance(error, dict):
        return str(error or "")
    message, code = error.get("message") or error.get("status_msg"), error.get("code") or error.get("status_code")
    # OpenRouter's own message says little, and the host's is beside it.
    if not isinstance(message, str) or "metadata" in error:
        return json.dumps(error, ensure_ascii=False) if error else ""
    return f"{message} ({code})" if code and str(code) not in message else message


def _real_status(body: Mapping[str, Any]) -> int | None:
    if not isinstance(error := error_in(body), dict):
        return None
    code = _number(error.get("code") or error.get("status_code"))
    # Outside `base_resp`, MiniMax's code ends the message.
    ending = re.search(r"\((\d{4})\)\s*$", str(error.get("message")))
    own = _ZAI.get(code) or _MINIMAX.get(code) or (_MINIMAX.get(int(ending[1])) if ending else None)
    return own or (code if 400 <= code < 600 else None)


def _number(code: object) -> int:
    return int(str(code)) if str(code).isdecimal() else 0


def causes_of(error: BaseException | None) -> Iterator[BaseException]:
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
    return re.sub(r"(?<=://)[^/\s@]{1,500}@", "", text)  # a proxy's password


def _retry_after(headers: Mapping[str, str]) -> float:
    for name, unit in ("retry-after-ms", 0.001), ("retry-after", 1):
        with suppress(ValueError):
            return max(0.0, float(headers.get(name, "")) * unit)
    with suppress(ValueError, TypeError):
        return max(0.0, (parsedate_to_datetime(headers.get("retry-after", "")) - datetime.now(UTC)).total_seconds())
    return 0
