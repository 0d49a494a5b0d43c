"""One intervention in one episode: its bound on calls, and the session that it is given."""

import copy
from collections.abc import Awaitable, Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from datetime import date

from lab.frameworks.own_tools import OwnTool, OwnTools
from lab.interventions.interface import Intervention, Record, redactor
from lab.interventions.loading import Plugin

# What the hook now running has done. Background requests run their hooks alongside the agent's.
NOTES: ContextVar[list[str]] = ContextVar("notes")
_MOST_REFUSED_ASKS = 1000


@dataclass
class Shared:
    """What all the interventions of an episode have in common."""

    records: Sequence[Record]
    today: date
    tools: dict[str, OwnTool]
    ask: Callable[[str, str], Awaitable[str | None]]
    """Takes the intervention's name and the prompt."""
    embed: Callable[[str, list[str]], Awaitable[list[list[float]]]]
    turns: list[str] = field(default_factory=list)
    give_turn: Callable[[], Awaitable[object]] | None = None
    telling: "Active | None" = None
    told: str = ""


class Active:
    def __init__(self, plugin: Plugin, shared: Shared) -> None:
        self.plugin = plugin
        self.hooks = plugin.make()
        self.hooks.session = _Session(self, shared)
        self.calls_left = self.hooks.settings.max_calls

    def has(self, hook: str) -> bool:
        return getattr(type(self.hooks), hook) is not getattr(Intervention, hook)

    def take_call(self) -> bool:
        self.calls_left -= 1
        return self.calls_left >= 0


class _Session:
    def __init__(self, active: Active, shared: Shared) -> None:
        self._active, self._shared = active, shared
        self.today, self.tools = shared.today, OwnTools(copy.deepcopy(shared.tools))

    @property
    def records(self) -> Sequence[Record]:
        return tuple(self._shared.records)

    @property
    def turns(self) -> Sequence[str]:
        return tuple(self._shared.turns)

    def note(self, text: str) -> None:
        NOTES.get().append(str(text))

    def hide(self, records: Sequence[Record]) -> None:
        if records:
            self.note(f"hid {len(records)} records")
            hidden, redacted = set(records), redactor(records)
            kept = (record for record in self._shared.records if record not in hidden)
            self._shared.records = [replace(r, text=redacted(r.text)) if r.store == "history" else r for r in kept]

    async def ask(self, prompt: str) -> str | None:
        if self._active.take_call():
            self.note("asked the model")
            return await self._shared.ask(self._active.plugin.name, str(prompt))
        # A loop that waits for an answer would otherwise never let go of the worker.
        if self._active.calls_left < -_MOST_REFUSED_ASKS:
            raise RuntimeError("ask() is being called in a loop, and returns None once max_calls are spent")
        return None

    async def embed(self, texts: Sequence[str]) -> list[list[float]]:
        return await self._shared.embed(self._active.plugin.name, [str(text) for text in texts])

    async def tell(self, text: str) -> None:
        if self._shared.give_turn is None or self._shared.telling:
            raise RuntimeError("tell() works only in before_snapshot")
        if self._active.calls_left > 0:
            self.note("gave the agent a turn")
            self._shared.telling, self._shared.told = self._active, str(text)
            try:
                await self._shared.give_turn()
            finally:
                self._shared.telling = None
