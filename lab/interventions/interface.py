"""What an intervention is given, and what it may do. None of it names a fact, a check, a role or the arm."""

import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Any, Protocol

from pydantic import BaseModel, ConfigDict, Field

from lab.core.messages import answered_call, from_system, is_system, readings, rewritten, role_of, text_of, tool_calls
from lab.core.quotes import Quotes, quoted
from lab.core.text import normalise
from lab.families.schema import Store
from lab.frameworks.own_tools import OwnTools, Write


@dataclass(frozen=True, kw_only=True)
class Record:
    store: Store
    id: str
    text: str
    written: date | None
    """The date of the session that left it in this form. None if it was there before any session."""


def redactor(records: Sequence[Record]) -> Callable[[str], str]:
    """Search results quote records inside up to two layers of JSON. A very short one could be any text's phrase."""
    forms = {record.text for record in records if len(record.text) >= 12}
    for _ in range(2):
        forms |= {json.dumps(form, ensure_ascii=ascii_)[1:-1] for form in forms for ascii_ in (True, False)}
    return partial(Quotes(forms).replace, by="[withheld]")


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Reply:
    text: str
    calls: Sequence[ToolCall]


@dataclass(frozen=True)
class SendBack:
    """The framework never sees the reply. The model is asked again, with the reason."""

    reason: str


@dataclass(frozen=True)
class Refuse:
    """The write is never made. The model is told the reason, and the rest of its reply goes through."""

    reason: str


@dataclass
class Request:
    """A request on its way to the model. Changes last for this request alone: the framework does not keep them."""

    messages: list[dict[str, Any]]
    """In OpenAI's chat format, as are the tools."""
    tools: list[dict[str, Any]]
    background: bool
    """It is the framework's own housekeeping, or comes after the user's last turn. Changing this changes nothing."""
    turns: Sequence[str] = ()
    """What the user has said. The rest of the user's messages is the framework's."""

    def add_note(self, text: str) -> None:
        """Appends to the system prompt."""
        if self.messages and is_system(self.messages[0]):
            self.messages[0]["content"] = f"{text_of(self.messages[0])}\n\n{text}"
        else:
            self.messages.insert(0, from_system(text))

    def redact(self, records: Sequence[Record], tools: Collection[str]) -> None:
        """Takes the records' text out of the system prompt, the user's messages, and what these tools returned.

        A record that the user has quoted stays in the user's messages, so that their own words are never cut.
        """
        ids = {id_ for message in self.messages for id_, name, _ in tool_calls(message) if name in tools}
        said = set(quoted(records, self.turns, None))
        redacted = redactor(records)
        unless_said = redactor([record for record in records if record not in said]) if said else redacted
        for message in self.messages:
            if is_system(message) or answered_call(message) in ids:
                message["content"] = redacted(text_of(message))
            elif role_of(message) == "user":
                message.update(rewritten(message, unless_said))

    def shows(self, text: str) -> bool:
        """Whether the model will find this text in the request, whatever its case and spacing."""
        wanted = normalise(text)
        return any(wanted in normalise(part) for message in self.messages for part in readings(text_of(message)))

    def shown(self, records: Sequence[Record], whole: bool = True) -> list[Record]:
        """Those that it `shows`, in one pass. Unless `whole`, one line of a transcript or a skill is enough."""
        return quoted(records, map(text_of, self.messages), None if whole else 12)


class Session(Protocol):
    @property
    def records(self) -> Sequence[Record]:
        """The state that the session began with, in the framework's order."""

    @property
    def turns(self) -> Sequence[str]:
        """What the user has said so far. The last is the request in hand."""

    @property
    def today(self) -> date: ...

    @property
    def tools(self) -> OwnTools: ...

    async def ask(self, prompt: str) -> str | None:
        """Asks the condition's model, aside from the agent. None once `max_calls` are spent, or if it does not fit."""

    async def embed(self, texts: Sequence[str]) -> list[list[float]]:
        """A vector for each text, from the run's embedding model."""

    async def tell(self, text: str) -> None:
        """Gives the agent one more turn, and waits for it. Only in `before_snapshot`."""

    def hide(self, records: Sequence[Record]) -> None:
        """Takes these out of `records` for every intervention, and their text out of the transcripts there."""

    def note(self, text: str) -> None:
        """Says in the trace what the current hook did."""


class Settings(BaseModel):
    """Subclass it to add settings. Each needs a default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    max_calls: int = Field(2, ge=0, le=100)
    """The most questions, send-backs and calls in turns that it gave, together, in one episode."""


class Intervention:
    """Override the hooks that you need. The file is loaded afresh for each episode, so nothing carries over."""

    settings: Settings = Settings()
    """A subclass sets this to its own defaults."""
    session: Session

    @classmethod
    def lacks(cls, tools: OwnTools) -> str | None:
        """What a framework with these tools lacks, if anything. The run is then refused before it starts."""
        return None

    async def on_start(self) -> None:
        """Before the first turn."""

    async def on_request(self, request: Request) -> None:
        """May change the request in place."""

    async def on_reply(self, request: Request, reply: Reply) -> SendBack | None:
        """None lets the reply pass. So does anything else, once `max_calls` are spent."""
        return None

    async def on_write(self, request: Request, write: Write) -> Write | Refuse | None:
        """Called for each write in a reply, background ones too. None lets it pass."""
        return None

    async def on_saved(self, record: Record) -> Refuse | None:
        """Called for each new record that `on_write` did not see, such as a preloaded one. `Refuse` removes it."""
        return None

    async def before_snapshot(self) -> None:
        """After the last turn and before the framework settles, in episodes whose state is kept or checked."""
