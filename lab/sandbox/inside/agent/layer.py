"""The reference agent's driver for a memory layer: the class `Memory` of a framework's memory.py."""

import asyncio
import inspect
import re
import sqlite3
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from .loop import Agent, Json, Record

_SAVED_TO = ["memory", "profile", "skill", None]


@dataclass(frozen=True)
class _Hit:
    text: str
    date: str
    """In ISO's form, perhaps with a time. Empty if the layer gives none."""
    order: float

    @property
    def day(self) -> str:
        return self.date[:10]


class Driver(Agent):
    def __init__(self, memory_class: Any, setup: Json, state: Path, settings: Json) -> None:
        super().__init__(setup, state, settings)
        self._class, self._has = memory_class, set(self.words["methods"])
        self._runner = asyncio.Runner()
        self._unsaved: list[Json] = []

    @cached_property
    def _memory(self) -> Any:
        model = {key: self.model[key] for key in ("name", "base_url", "api_key")}
        size = {"embedding_size": self.embedding_size()} if self.setup["embeddings"] else {}
        return self._class(self.state, model | size, dict(self.settings))

    def _call(self, method: str, *arguments: object) -> Any:
        result = getattr(self._memory, method)(*arguments)
        return self._runner.get_loop().run_until_complete(result) if inspect.isawaitable(result) else result

    # Running a session.

    def own_tools(self) -> list[Json]:
        return list(self.words["tools"])

    def turn(self, text: str) -> str:
        self._add_last_turn()
        reply = self.answer(text, self._recall(text))
        self._unsaved = [{"role": "user", "content": text}, {"role": "assistant", "content": reply}]
        return reply

    def add_conversation(self, messages: list[Json]) -> None:
        """Gives the layer a finished conversation, with no call of the agent's. Each has a role, name and content."""
        self._add_last_turn()
        self._add(messages)

    def settle(self, forced: bool) -> None:
        self._add_last_turn()

    def _add_last_turn(self) -> None:
        """That waits until it can matter, so an eval's last turn costs no extraction."""
        turn, self._unsaved = self._unsaved, []
        self._add(turn)

    def _add(self, messages: list[Json]) -> None:
        if said := [message for message in messages if message["content"].strip()]:
            try:
                self._change("add", said)
            except Exception as error:
                # An overflow loses the turn. That is the memory's failure, and no fault.
                if not _is_an_overflow(error, self.model["base_url"]):
                    raise

    def _change(self, method: str, *arguments: object) -> None:
        self._call(method, *arguments)
        if "wait" in self._has:
            self._call("wait")

    def use(self, name: str, arguments: Json) -> str | None:
        match name, arguments:
            case "memory_save", {"text": str(text)} if text.strip() and arguments.get("store") in _SAVED_TO:
                return self.write({"store": arguments.get("store") or "memory", "text": text}) or "Saved."
            case "memory_edit", {"old": str(old), "new": str(new)} if old.strip():
                return self._edit(old, new)
            case "memory_search", {"query": str(query)}:
                return self._recall(query) or "Nothing found."
        return None

    def _edit(self, old: str, new: str) -> str:
        found = [record for record in self._listed() if old in record["text"] and not record.get("hidden")]
        found = [record for record in found if record["text"] == old][:1] or found
        if len(found) != 1:
            return f"Error: old must quote exactly one memory, and it is in {len(found)}."
        if reason := self._replace(found[0], new.strip() and found[0]["text"].replace(old, new)):
            return f"Error: the memory was deleted, and its new text was not saved: {reason}"
        return "Replaced." if new.strip() else "Deleted."

    def _recall(self, query: str) -> str:
        """The best that fit the budget. Dated ones go oldest first, as a correction may sit beside what it corrects."""
        hits, left = list[_Hit](), self.budget
        for hit in self._search(query):
            if len(hit.text) > left:
                hits = hits or [_Hit(self.cut(hit.text), hit.date, hit.order)]
                break
            hits.append(hit)
            left -= len(hit.text)
        lines = []
        for day, of_day in groupby(sorted(hits, key=lambda h: (h.day, h.order, h.date)), key=lambda hit: hit.day):
            lines += [f"Remembered on {day}:" if day else "Remembered:", *(f"- {hit.text}" for hit in of_day)]
        return "\n".join(lines)

    def _search(self, query: str) -> list[_Hit]:
        limit = self.settings["top_k"]
        found = _items("search", self._call("search", query, limit)) if query.strip() else []
        return [_Hit(item["text"], _date(item), item.get("order") or 0) for item in found[:limit]]

    # The lab's view of the state.

    def records(self) -> list[Record]:
        if "records" not in self._has or self.is_unused():
            return []
        return [{"store": r["store"], "id": str(r.get("id", "")), "text": r["text"]} for r in self._listed()]

    def _listed(self) -> list[Json]:
        return [{"store": "memory"} | item for item in _items("records", self._call("records"))]

    def write(self, record: Record) -> str | None:
        text = f"{record['name']}: {record['text']}" if record.get("name") else record["text"]
        if "write" in self._has:
            self._change("write", {"store": record["store"], "text": text})
            return None
        # `add` may extract, and so keep nothing.
        seen = self._listed if "records" in self._has else lambda: self._search(text)
        before = seen()
        self._add([{"role": "user", "content": text}])
        return "the layer's add() kept nothing of it" if seen() == before else None

    def remove(self, record: Record) -> None:
        """The layer gets the record as it listed it. Its id may be a position, which an earlier removal has moved."""
        same = [r for r in self._listed() if (r["store"], r["text"]) == (record["store"], record["text"])]
        if not same:
            raise LookupError("There is no such record.")
        self._change("remove", next((r for r in same if str(r.get("id", "")) == record.get("id")), same[0]))

    def rewrite(self, store: str, change: Callable[[str], str]) -> None:
        if "rewrite" in self._has:
            self._change("rewrite", store, change)
            return
        # From the last, so that ids which are positions stay right.
        changed = [(r, change(r["text"])) for r in self._listed() if r["store"] == store]
        changed = [(record, text) for record, text in changed if text != record["text"]]
        if "update" in self._has:
            for record, text in reversed(changed):
                self._replace(record, text)
            return
        for record, _ in reversed(changed):
            self._change("remove", record)
        for _, text in changed:
            if text.strip():
                self.write({"store": store, "text": text})  # if it is not kept, the probe's verification says so

    def _replace(self, record: Json, text: str) -> str | None:
        if text.strip() and "update" in self._has:
            self._change("update", record, text)
        else:
            self._change("remove", record)
            if text.strip():
                return self.write({"store": record["store"], "text": text})
        return None

    def end_edits(self) -> None:
        """SQLite keeps old text in its free pages and in its log."""
        for file in filter(_is_sqlite, self.state.rglob("*")):
            with closing(sqlite3.connect(file)) as database:
                database.execute("vacuum")
                database.execute("pragma wal_checkpoint(truncate)")


def _items(method: str, answer: object) -> list[Json]:
    shape = f"Memory.{method}() must return a list of texts, or of dictionaries with a `text`"
    if isinstance(answer, str | Mapping) or not isinstance(answer, Iterable):
        raise TypeError(f"{shape}, and gave {answer!r:.200}.")
    items = [{"text": item} if isinstance(item, str) else item for item in answer]
    for item in items:
        if not isinstance(item, Mapping) or not isinstance(item.get("text"), str):
            raise TypeError(f"{shape}, and one was {item!r:.200}.")
    return [dict(item) for item in items]


def _date(hit: Json) -> str:
    if (text := str(hit.get("date") or "")) and not re.match(r"\d{4}-\d\d-\d\d", text):
        raise TypeError(f"Memory.search() gave the `date` {text!r:.200}. Give a date, or a text such as 2026-05-11.")
    return text


def _is_an_overflow(error: BaseException | None, gateway: str) -> bool:
    """The gateway's only 400, and no other server's. Libraries wrap their client's error in their own."""
    for _ in range(10):
        for holder in (error, getattr(error, "response", None)):
            refused = 400 in (getattr(holder, "status_code", None), getattr(holder, "code", None))
            is_ours = urlsplit(str(getattr(holder, "url", ""))).netloc == urlsplit(gateway).netloc
            # Some clients keep only the gateway's words.
            if refused and (is_ours or re.search("maximum context length|prompt is too long", str(error))):
                return True
        error = error and (error.__cause__ or error.__context__)
    return False


def _is_sqlite(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"
