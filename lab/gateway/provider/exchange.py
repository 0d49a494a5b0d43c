"""What really passed between LiteLLM and the provider in one try."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from lab.gateway.provider.failures import as_object

_BULKY = {"messages", "system", "input", "instructions", "tools", "grammar", "extra_body", "extra_headers"}


@dataclass
class Exchange:
    sent: dict[str, Any] = field(default_factory=dict)
    """The request's settings."""
    received: dict[str, Any] = field(default_factory=dict)
    """The body of a 200."""
    url: str = ""
    amend: Callable[[dict[str, Any]], None] | None = None
    """Edits the body that LiteLLM has made, before it is sent."""


_current: ContextVar[Exchange] = ContextVar("exchange")


@contextmanager
def watched() -> Iterator[Exchange]:
    token = _current.set(exchange := Exchange())
    try:
        yield exchange
    finally:
        _current.reset(token)


@cache
def listen() -> None:
    """Not a call's own `logger_fn`, which LiteLLM loses on its way to OpenAI's Responses API."""
    import litellm
    from litellm.integrations.custom_logger import CustomLogger

    class Listener(CustomLogger):
        def log_pre_api_call(self, model: Any, messages: Any, kwargs: Any) -> None:
            sent = kwargs.get("additional_args", {}).get("complete_input_dict")
            if (exchange := _current.get(None)) and isinstance(sent, dict):
                if exchange.amend:
                    exchange.amend(sent)
                exchange.url = str(kwargs["additional_args"].get("api_base") or "")
                flat = sent | (sent.get("extra_body") or {})
                exchange.sent = json.loads(json.dumps({k: v for k, v in flat.items() if k not in _BULKY}, default=str))

        def log_post_api_call(self, kwargs: Any, response_obj: Any, start_time: Any, end_time: Any) -> None:
            if exchange := _current.get(None):
                exchange.received = as_object(kwargs.get("original_response")) or exchange.received

    litellm.input_callback.append(Listener())
