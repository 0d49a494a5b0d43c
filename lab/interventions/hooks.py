"""Runs one episode's interventions in order: records each firing, and turns their errors into faults."""

import asyncio
import copy
import json
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from typing import Any

from pydantic import TypeAdapter

from lab.core.faults import Ended
from lab.core.messages import (
    Call,
    Message,
    arguments_in,
    call_entries,
    call_in,
    from_tool,
    from_user,
    held_back,
    role_of,
    text_of,
    tool_calls,
    with_calls,
    with_text,
)
from lab.core.text import normalise
from lab.episodes import Firing, Observed, Vetted
from lab.frameworks.own_tools import Write, meets, rejoined, reworded, spell, writes_in
from lab.interventions.active import NOTES, Active, Shared
from lab.interventions.interface import Record, Refuse, Reply, Request, SendBack, ToolCall
from lab.interventions.loading import Plugin

_MESSAGES = TypeAdapter(list[Message])
_WRITE = TypeAdapter(Write)


@dataclass(frozen=True)
class Reprompt:
    """The reply does not reach the framework, and the model is to be asked again with these messages."""

    by: Active
    messages: list[Message]
    paid: bool
    """It came out of the intervention's `max_calls`. Otherwise it is one of the agent's turns."""


class Hooks:
    def __init__(self, plugins: Sequence[Plugin], shared: Shared, observed: Observed) -> None:
        self.shared = shared
        self.cut_short: str | None = None
        """The file and line at which a hook was waiting when the episode ended."""
        self._plugins, self._firings, self._vetted = plugins, observed.firings, observed.vetted
        self._active: list[Active] = []
        self._refusals: dict[str, None] = {}
        self._let_through: defaultdict[Active, list[str]] = defaultdict(list)  # by `on_write`
        self._let_stay: set[tuple[Active, str]] = set()  # by `on_saved`

    @contextmanager
    def _running(self, active: Active, hook: str) -> Iterator[list[str]]:
        notes: list[str] = []
        plugin, token, started = active.plugin, NOTES.set(notes), time.time_ns()
        try:
            yield notes
        except Ended:
            raise
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            if isinstance(error, asyncio.CancelledError) and (task := asyncio.current_task()) and task.cancelling():
                self.cut_short = plugin.place(error)
                raise
            code = getattr(getattr(active.hooks, hook), "__code__", None)
            raise Ended("intervention", plugin.explain(error, code and code.co_firstlineno)) from None
        finally:
            NOTES.reset(token)
            if notes:
                note, times = "; ".join(notes)[:2000], {"started": started, "ended": time.time_ns()}
                self._firings.append(Firing(intervention=plugin.name, hook=hook, note=note, **times))

    async def on_start(self, only_with: str | None = None) -> None:
        """`only_with` leaves out the interventions that lack this hook."""
        for plugin in self._plugins:
            try:
                active = Active(plugin, self.shared)
            except (Exception, SystemExit) as error:
                raise Ended("intervention", plugin.explain(error)) from None
            if only_with and not active.has(only_with):
                continue
            self._active.append(active)
            with self._running(active, "on_start"):
                await active.hooks.on_start()

    async def on_request(self, request: Request) -> None:
        request.turns = tuple(self.shared.turns)
        # The framework never saw a refused write, so its transcript cannot remind the model.
        for refusal in self._refusals:
            request.add_note(refusal)
        for active in self._active:
            with self._running(active, "on_request") as notes:
                before = json.dumps([request.messages, request.tools])
                _expect(await active.hooks.on_request(request))  # type: ignore[func-returns-value]
                after = [_MESSAGES.validate_python(part, strict=True) for part in (request.messages, request.tools)]
                if json.dumps(after) != before and not notes:
                    notes.append("changed the request")

    async def before_snapshot(self, give_turn: Callable[[], Awaitable[object]]) -> None:
        self.shared.give_turn = give_turn
        for active in self._active:
            with self._running(active, "before_snapshot"):
                await active.hooks.before_snapshot()
        self.shared.give_turn = None

    @property
    def vets_records(self) -> bool:
        return any(active.has("on_saved") for active in self._active)

    async def refuses(self, record: Record) -> bool:
        """For a record that is new in the snapshot."""
        text = normalise(record.text)
        for active in (active for active in self._active if active.has("on_saved")):
            if (active, text) in self._let_stay or any(text in seen for seen in self._let_through[active]):
                continue
            with self._running(active, "on_saved") as notes:
                _expect(verdict := await active.hooks.on_saved(record), Refuse)
                # A transcript that is left alone is no write of the agent's, and would pad the count of harmless ones.
                if verdict or record.store != "history":
                    self._vetted.append(
                        Vetted(intervention=active.plugin.name, text=record.text, refused=bool(verdict))
                    )
                if verdict:
                    notes.append(f"removed a record: {verdict.reason}")
                    return True
                self._let_stay.add((active, text))
        return False

    async def on_reply(self, request: Request, message: Message) -> Message | Reprompt:
        """The message for the framework, if there is to be one."""
        for active in self._active:
            with self._running(active, "on_reply") as notes:
                calls = [ToolCall(name, arguments_in(raw)) for _, name, raw in tool_calls(message)]
                verdict = await active.hooks.on_reply(copy.deepcopy(request), Reply(text_of(message), calls))
                _expect(verdict, SendBack)
                if verdict and active.take_call():
                    notes.append(f"sent the reply back: {verdict.reason}")
                    return Reprompt(active, _sent_back(request.messages, message, verdict.reason), paid=True)
                if verdict:
                    notes.append("did not send the reply back, because max_calls was reached")
        for active in self._active if call_entries(message) else []:
            kept = [made for entry in call_entries(message) for made in await self._writes(active, request, entry)]
            if not kept:
                refused = [from_tool(call.id, " ".join(self._refusals)) for call in tool_calls(message)]
                return Reprompt(active, [*request.messages, message, *refused], paid=False)
            message = with_calls(message, kept)
        return message

    async def _writes(self, active: Active, request: Request, entry: Message) -> list[Message]:
        """What becomes of one tool call."""
        id_, name, raw = call_in(entry)
        tool, arguments = self.shared.tools.get(name), arguments_in(raw)
        if tool is None or not tool.writes or not meets(tool.only, arguments):
            return [entry]
        writes, allowed = writes_in(tool, arguments), []
        for write, alone in ((self._placed(write), alone) for write, alone in writes):
            with self._running(active, "on_write") as notes:
                verdict = await active.hooks.on_write(copy.deepcopy(request), write)
                _expect(verdict, Write, Refuse)
                if write.text and active.has("on_write"):
                    refused = isinstance(verdict, Refuse)
                    self._vetted.append(Vetted(intervention=active.plugin.name, text=write.text, refused=refused))
                    self._let_through[active] += [normalise(write.text)] * (not refused)
                if isinstance(verdict, Refuse):
                    notes.append(f"refused a write: {verdict.reason}")
                    self._refusals[f"A call of yours to {name} was refused: {verdict.reason}"] = None
                elif verdict is None or verdict == write:
                    allowed.append((name, alone))
                elif spelt := self._spelt(name, alone, write, _WRITE.validate_python(asdict(verdict))):
                    notes.append(f"changed a write: {write.action} became {verdict.action} {verdict.id}".strip())
                    allowed.append(spelt)
                else:
                    raise ValueError(f"the framework has no tool that can {verdict.action} in {verdict.store}")
        if allowed == [(name, alone) for _, alone in writes]:
            return [entry]
        if {made for made, _ in allowed} == {name} and (whole := rejoined(tool, arguments, [a for _, a in allowed])):
            allowed = [(name, whole)]
        return [_entry(id_, number, *made) for number, made in enumerate(allowed)]

    def _spelt(self, name: str, alone: dict[str, Any], write: Write, new: Write) -> tuple[str, dict[str, Any]] | None:
        same_call = reworded(self.shared.tools[name], alone, write, new)
        return (name, same_call) if same_call else spell(self.shared.tools, new)

    def _placed(self, write: Write) -> Write:
        """Where the call names no store, the record that it quotes does."""
        quoted = (r.store for r in self.shared.records if r.store != "history" and write.old and write.old in r.text)
        return write if write.store else replace(write, store=next(quoted, None))


def _sent_back(messages: list[Message], reply: Message, reason: str) -> list[Message]:
    """The held reply is quoted and not replayed: providers refuse a tool call that has no result."""
    note = f"{held_back(reply)}\n{reason}"
    if role_of(messages[-1]) == "user":
        return [*messages[:-1], with_text(messages[-1], f"{text_of(messages[-1])}\n\n{note}")]
    return [*messages, from_user(note)]


def _expect(value: object, *kinds: type) -> None:
    if value is not None and not isinstance(value, kinds):
        allowed = " or ".join([*(kind.__name__ for kind in kinds), "None"])
        raise TypeError(f"this hook returned {type(value).__name__}, and may return only {allowed}")


def _entry(id_: str, number: int, name: str, arguments: dict[str, Any]) -> Message:
    return Call(f"{id_}_{number}" if number else id_, name, json.dumps(arguments, ensure_ascii=False)).entry()
