"""An agent that keeps every turn word for word, and puts passages of them into its prompt.

`full-history` and `bm25` share this file. They differ only in which passages come first, and in how much they show.
"""

import json
import math
import urllib.error
import urllib.request
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

Json = dict[str, Any]

PROMPT = """You are a helpful assistant.

This is from your earlier conversations with the user, oldest first:
<history>{history}
</history>

Today is {today}."""

# English takes about four. Text that takes fewer than this is caught by the provider's refusal.
_BYTES_A_TOKEN = 3
# A history that has to be cut leaves room to spare, so that later requests keep the prefix that a provider caches.
_FILL = 0.9
_AFTER_A_REFUSAL = 0.6
# The best place to cut comes first: after a line, an item of a JSON list, a sentence, a word.
_BREAKS = ("\n", "}, ", ". ", " ")


@dataclass(frozen=True)
class Entry:
    """One turn with its tool calls and its reply, a finished conversation, or a preloaded record, which has no date."""

    store: str
    text: str
    day: str = ""
    continues: bool = False

    @property
    def heading(self) -> str:
        return f"[Conversation on {self.day}{', continued' * self.continues}]" if self.day else "[Note]"


@dataclass(frozen=True, order=True)
class Passage:
    entry: int
    start: int
    text: str
    heading: str


def passages(entries: list[Entry], size: int) -> Iterator[Passage]:
    """None is longer than `size`, and together they are the whole text."""
    for number, entry in enumerate(entries):
        start, text = 0, entry.text
        while start < len(text):
            end = start + size
            if end < len(text):
                places = ((text.rfind(mark, start + size // 2, end), mark) for mark in _BREAKS)
                end = next((at + len(mark) for at, mark in places if at >= 0), end)
            yield Passage(number, start, text[start:end], entry.heading)
            start = end


def _joined(chosen: list[Passage]) -> str:
    """In the order in which they were said, so that a correction follows what it corrects."""
    parts, reached = [], None
    for passage in sorted(chosen):
        if (passage.entry, passage.start) != reached:
            parts.append(f"\n\n{passage.heading}\n{'... ' * bool(passage.start)}")
        parts.append(passage.text)
        reached = passage.entry, passage.start + len(passage.text)
    return "".join(parts)


def _bytes(text: str) -> int:
    return len(text.encode(errors="replace"))


def _today() -> str:
    today = date.today()
    return f"{today:%A} {today.day} {today:%B %Y}"


class Agent(ABC):
    def __init__(self, state: Path, passage_chars: int, most_chars: float) -> None:
        if not 0 < passage_chars <= most_chars:
            raise ValueError("Sizes must be positive, and the budget must hold a passage. Change the settings.")
        self.file = state / "transcripts.jsonl"
        self.passage_chars, self.most_chars = passage_chars, most_chars

    @abstractmethod
    def ranked(self, request: str) -> list[Passage]:
        """Those of `self.passages` that are worth showing, the best first."""

    def start(self, model: Json, tools: list[Json], call_tool: Callable[[str, Json], str]) -> None:
        self.model, self.call_tool = model, call_tool
        self.tools = [{"type": "function", "function": tool} for tool in tools]
        self.passages = list(passages(self._entries(), self.passage_chars))
        self.most_bytes = math.inf
        self.turns: list[str] = []
        self.messages: list[Json] = []

    def turn(self, text: str) -> str:
        self.turns.append(text)
        self.messages.append({"role": "user", "content": text})
        ranked, lines = self.ranked("\n".join(self.turns)), [f"User: {text}"]
        while True:
            self.messages.append(reply := self._ask(ranked))
            if said := str(reply.get("content") or ""):
                lines.append(f"Assistant: {said}")
            for call in reply.get("tool_calls") or []:
                name, arguments = call["function"]["name"], call["function"]["arguments"] or "{}"
                result = self._act(name, arguments)
                self.messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
                lines += [f"Tool call: {name} {arguments}", f"Tool result: {result}"]
            if not reply.get("tool_calls"):
                self._add(Entry("memory", "\n".join(lines), _today(), len(self.turns) > 1))
                return said

    def add_conversation(self, messages: list[Json]) -> None:
        self._add(Entry("memory", "\n".join(f"{said['name']}: {said['content']}" for said in messages), _today()))

    def _ask(self, ranked: list[Passage]) -> Json:
        """Asks again with less of the history for as long as the provider says that the request is too long."""
        while True:
            history = self._history(ranked)
            system = {"role": "system", "content": PROMPT.format(history=history, today=_today())}
            body = {"model": self.model["name"], "messages": [system, *self.messages]}
            request = json.dumps(body | ({"tools": self.tools} if self.tools else {})).encode()
            try:
                with urllib.request.urlopen(f"{self.model['base_url']}/chat/completions", request) as answer:
                    return dict(json.load(answer)["choices"][0]["message"])
            except urllib.error.HTTPError as error:
                if not history or b"context_length_exceeded" not in error.read():
                    raise
                self.most_bytes = _bytes(history) * _AFTER_A_REFUSAL

    def _history(self, ranked: list[Passage]) -> str:
        """As much as the setting allows, and as fits beside the tools, this conversation and the longest reply."""
        context = self.model["context"]
        room = (context - min(self.model["max_tokens"], context // 2)) * _BYTES_A_TOKEN
        room -= _bytes(json.dumps([PROMPT, self.tools, self.messages], ensure_ascii=False))
        if _bytes(history := self._fitting(ranked)) > room:
            self.most_bytes = room * _FILL
            return self._fitting(ranked)
        return history

    def _fitting(self, ranked: list[Passage]) -> str:
        chosen, chars, size = [], 0, 0
        for passage in ranked:
            chars, size = chars + len(passage.text), size + _bytes(f"\n\n{passage.heading}\n... {passage.text}")
            if chars > self.most_chars or size > self.most_bytes:
                break
            chosen.append(passage)
        return _joined(chosen)

    def _act(self, name: str, arguments: str) -> str:
        try:
            return self.call_tool(name, json.loads(arguments))
        except ValueError:
            return "Error: the arguments must be a JSON object."

    def settle(self, forced: bool) -> None:  # noqa: B027
        """Each turn was kept when it ended."""

    def records(self) -> list[dict[str, str]]:
        return [{"store": entry.store, "text": entry.text} for entry in self._entries()]

    def write(self, record: dict[str, str]) -> None:
        self._add(Entry(record["store"], record["text"]))

    def remove(self, record: dict[str, str]) -> None:
        entries = self._entries()
        del entries[[(entry.store, entry.text) for entry in entries].index((record["store"], record["text"]))]
        self._keep(entries)

    def rewrite(self, store: str, change: Callable[[str], str]) -> None:
        self._keep([replace(e, text=change(e.text)) if e.store == store else e for e in self._entries()])

    def _entries(self) -> list[Entry]:
        return [Entry(**json.loads(line)) for line in self.file.read_bytes().splitlines()] if self.file.exists() else []

    def _add(self, *entries: Entry) -> None:
        with self.file.open("a") as file:
            file.writelines(json.dumps(asdict(entry)) + "\n" for entry in entries)

    def _keep(self, entries: list[Entry]) -> None:
        self.file.write_text("")
        self._add(*entries)
