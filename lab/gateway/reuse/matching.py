"""Compares a request with a recorded one, and fits the recorded reply to the new conversation."""

import json
import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from lab.core.messages import Message, call_entries, role_of, tool_calls, with_calls
from lab.episodes import Clock, ModelCall
from lab.gateway.provider.replies import CARRIED_FIELDS, ORIGINAL, unused
from lab.gateway.reuse.noise import Token, drawn_alike, tokens

_CALL_IDS = {"id", "tool_call_id", "call_id"}
_BEFORE, _AFTER = 30, 60  # characters that are shown around a difference
_SHORTEST_PART = 6


class Differs(Exception):
    """Says where, and shows both sides."""

    def __init__(self, where: str, old: object, new: object) -> None:
        super().__init__(f"{where}: it was {_shown(old)}, and is now {_shown(new)}")


def _shown(value: object) -> str:
    text = "absent" if value is None else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 2 * (_BEFORE + _AFTER) else f"{text[: _BEFORE + _AFTER]}..."


class Match:
    """Two requests that are the same but for drawn ids and times. Any other difference raises `Differs`."""

    def __init__(self, old: ModelCall, then: Clock, new: ModelCall, now: Clock, meant: frozenset[str]) -> None:
        self._then, self._now, self._meant, self._new = then, now, meant, new
        self._ids: dict[str, str] = {}
        self._old_ids: dict[str, str] = {}
        self._times: dict[str, str] = {}
        for noun, before, after in (("tool", old.tools, new.tools), ("message", old.messages, new.messages)):
            for number, (was, is_) in enumerate(zip_longest(before, after) if before != after else (), 1):
                name = role_of(is_ or was) or (is_ or was).get("function", {}).get("name")
                self._compare(was, is_, f"{noun} {number} ({name})", "")

    def _compare(self, old: Any, new: Any, where: str, key: str) -> None:
        if isinstance(old, dict) and isinstance(new, dict):
            for name in old | new:
                # Reasoning is signed, so it keeps the ids that it was written with.
                if name not in CARRIED_FIELDS or old.get(name) != new.get(name):
                    inner = where if name in {"content", "function"} else f"{where}, {name}"
                    self._compare(old.get(name), new.get(name), inner, name)
        elif isinstance(old, list) and isinstance(new, list):
            for was, is_ in zip_longest(old, new):
                self._compare(was, is_, where, key)
        elif not (isinstance(old, str) and isinstance(new, str)):
            if old != new:
                raise Differs(where, old, new)
        elif key in _CALL_IDS and where.startswith("message"):
            if not self._pair(old, new):
                raise Differs(where, old, new)
        else:
            self._compare_texts(old, new, where)

    def _compare_texts(self, old: str, new: str, where: str) -> None:
        at_old = at_new = 0
        for was, is_ in zip(tokens(old), tokens(new), strict=False):
            if old[at_old : was.start] != new[at_new : is_.start]:
                break
            if not self._same(was, is_):
                raise _differing(where, old, was.start, new, is_.start)
            at_old, at_new = was.end, is_.end
        if old[at_old:] != new[at_new:]:
            side_by_side = enumerate(zip_longest(old[at_old:], new[at_new:]))
            shared = next(place for place, (was, is_) in side_by_side if was != is_)
            raise _differing(where, old, at_old + shared, new, at_new + shared)

    def _same(self, old: Token, new: Token) -> bool:
        if old.text != new.text and (
            self._meant & {old.text, new.text} or not drawn_alike(old, self._then, new, self._now)
        ):
            return False
        if old.is_id:
            return self._pair(old.text, new.text)
        if old.is_distinctive:
            self._times.setdefault(old.text, new.text)
        return True

    def _pair(self, old: str, new: str) -> bool:
        """An id must stand for the same one throughout, and no two for one."""
        return (self._ids.setdefault(old, new), self._old_ids.setdefault(new, old)) == (new, old)

    def fitted(self, reply: Message) -> Message:
        """With this conversation's ids and times in place of the recorded ones."""
        places = {old: new for old, new in self._places() if old != new}
        pattern = "|".join(map(re.escape, sorted(places, key=len, reverse=True)))

        def fit(text: Any) -> Any:
            if isinstance(text, list):
                return [part | {"text": fit(part["text"])} if "text" in part else part for part in text]
            if not (places and isinstance(text, str)):
                return text
            return re.sub(rf"(?<![\da-f])(?:{pattern})(?![\da-f])", lambda found: places[found[0]], text)

        taken = {made.id for message in self._new.messages for made in tool_calls(message)}
        calls = [
            entry
            | {"id": unused(entry["id"], taken)}
            | {"function": entry["function"] | {"arguments": fit(entry["function"]["arguments"])}}
            for entry in call_entries(reply)
        ]
        return with_calls(reply | {key: fit(reply[key]) for key in ("content", ORIGINAL) if key in reply}, calls)

    def _places(self) -> Iterator[tuple[str, str]]:
        yield from self._times.items()
        changed = {old: new for old, new in self._ids.items() if old != new and len(old) >= _SHORTEST_PART}
        yield from changed.items()
        # A model may shorten an id to one of its parts. A part that the new request holds means something there.
        request = json.dumps(self._new.messages) if changed else ""
        for old, new in changed.items():
            for was, is_ in zip(re.split("[_-]", old), re.split("[_-]", new), strict=False):
                if len(was) >= _SHORTEST_PART and was not in request and not (was.isdigit() and was in old[:15]):
                    yield was, is_


def _differing(where: str, old: str, at_old: int, new: str, at_new: int) -> Differs:
    def around(text: str, at: int) -> str:
        start, end = max(at - _BEFORE, 0), at + _AFTER
        return f"{'...' * bool(start)}{text[start:end]}{'...' * (end < len(text))}"

    return Differs(f"{where}, at character {at_new + 1:,}", around(old, at_old), around(new, at_new))
