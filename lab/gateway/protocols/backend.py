"""What passes between a protocol and the gateway. None of it depends on which protocol the framework speaks."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Protocol

from lab.core.messages import Message, address
from lab.episodes import Usage
from lab.gateway.models import Model
from lab.sandbox.pipe import HttpReply


@dataclass(frozen=True)
class Prompt:
    messages: list[Message]
    tools: list[Message]
    settings: dict[str, Any]
    """Under LiteLLM's names, such as `max_tokens`, and the protocol unless that is chat."""


@dataclass(frozen=True)
class Answer:
    message: Message
    model: str
    number: int
    """Of the call in its episode. An id made from it is the same in both arms."""
    usage: Usage
    cut_off: bool = False

    @property
    def id(self) -> str:
        """Claude Code joins replies that share one, so the number alone would not do for a resumed session."""
        return address([self.number, self.message])


class Backend(Protocol):
    @property
    def model(self) -> Model: ...

    async def count(self, prompt: Prompt) -> int:
        """An estimate of its tokens. No provider is asked."""

    async def complete(self, prompt: Prompt) -> Answer | None:
        """None if the prompt exceeds the model's context."""

    async def embed(self, texts: list[str]) -> tuple[str, list[list[float]]]:
        """The model's name, and a vector for each text."""


Endpoint = Callable[[Backend, str], Awaitable[HttpReply]]
"""Reads a request's body, and writes the response."""
