"""A conversation as the drafting model is shown it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from lab.core.messages import address
from lab.drafting.logs import Conversation, Speaker, Turn

MOST_CHARACTERS = 40_000
# What a later session needs is mostly in the user's words, so only the others' are shortened.
_LONGEST: dict[Speaker, int] = {"system": 2000, "assistant": 3000, "tool call": 2000, "tool result": 3000}


@dataclass(frozen=True)
class Transcript:
    line: int
    number: int | None
    part: int | None
    """Counted from 1, in a conversation that was too long for one request."""
    turns: list[Turn]

    @property
    def text(self) -> str:
        """A JSON object a line, so that no turn can pass for another's."""
        return "\n".join(map(_line, self.turns))

    @cached_property
    def key(self) -> str:
        """The same wherever it stands in a file, and however that was saved."""
        return address(self.turns)

    @property
    def place(self) -> str:
        places = {"line": self.line, "conversation": self.number, "part": self.part}
        return ", ".join(f"{name} {number}" for name, number in places.items() if number)


def of(conversation: Conversation, room: int = MOST_CHARACTERS) -> list[Transcript]:
    """In as many parts as it takes to keep each within `room` characters."""
    parts: list[list[Turn]] = [[]]
    size = 0
    for turn in (piece for whole in conversation.turns for piece in _pieces(whole, room // 2)):
        if size + len(_line(turn)) > room and parts[-1]:
            parts.append([])
            size = 0
        parts[-1].append(turn)
        size += len(_line(turn)) + 1
    return [
        Transcript(conversation.line, conversation.number, number if len(parts) > 1 else None, turns)
        for number, turns in enumerate(parts, 1)
    ]


def _pieces(turn: Turn, most: int) -> Iterator[Turn]:
    speaker, text = turn
    if len(text) > (longest := _LONGEST.get(speaker, len(text))):
        text = f"{text[: longest // 2]} [{len(text) - longest:,} characters left out] {text[-longest // 2 :]}"
    yield from (Turn(speaker, text[start : start + most]) for start in range(0, len(text), most))


def _line(turn: Turn) -> str:
    return json.dumps({turn.speaker: turn.text}, ensure_ascii=False)
