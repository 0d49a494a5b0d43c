"""An episode's requests as one conversation, with the text that came out of the state marked."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TypedDict

from lab.core.messages import Message, role_of, text_of, tool_calls
from lab.core.records import Record
from lab.core.text import raw_needle, spellings
from lab.episodes import Observed
from lab.families.files import Scene

Range = tuple[int, int]
Piece = tuple[str, bool, bool]
"""Some text, whether it is a record's, and whether it is a fact's mark."""

# A shorter line of a record could be anyone's words.
_SHORTEST_LINE = 30


class ToolUse(TypedDict):
    name: str
    arguments: list[Piece]


class Turn(TypedDict):
    role: str
    text: list[Piece]
    calls: list[ToolUse]
    aside: str
    """Why it is no part of the agent's own conversation, if it is not."""


def marks_of(scene: Scene) -> list[re.Pattern[str]]:
    marks = (spelling for fact in scene.family.facts.values() for mark in fact.marks for spelling in spellings(mark))
    return [re.compile(raw_needle(mark)) for mark in dict.fromkeys(marks)]


def pieces(text: str, marks: Sequence[re.Pattern[str]], quoted: Sequence[Range] = ()) -> list[Piece]:
    """Cut here and not in the page, whose strings count characters differently."""
    marked = [match.span() for mark in marks for match in mark.finditer(text)]
    cuts = sorted({0, len(text), *(at for span in [*marked, *quoted] for at in span)})
    return [(text[a:b], _within((a, b), quoted), _within((a, b), marked)) for a, b in pairwise(cuts)]


def _within(span: Range, ranges: Sequence[Range]) -> bool:
    return any(start <= span[0] and span[1] <= end for start, end in ranges)


def _occurrences(text: str, wanted: str) -> Iterator[Range]:
    at = text.find(wanted) if wanted else -1
    while at >= 0:
        yield at, at + len(wanted)
        at = text.find(wanted, at + len(wanted))


def _quotes(record: Record) -> Iterator[str]:
    lines = record.text.splitlines()
    said = [line.partition(": ")[2] for line in lines] if record.store == "history" else lines
    for quote in [record.text, *(line for line in said if len(line) >= _SHORTEST_LINE)]:
        yield quote.strip()
        yield quote.strip().replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")  # in a tool's JSON


class Conversation:
    def __init__(self, scene: Scene, start: Sequence[Record], observed: Observed) -> None:
        self._observed, self._marks = observed, marks_of(scene)
        self._quotes = {quote for record in start for quote in _quotes(record)}
        self._ours = [text.strip() for text in [*scene.turns, *(c.call.result for c in observed.world_calls)]]

    def turns(self) -> Iterator[Turn]:
        """Each message once, where a request first carried it, and each reply."""
        shown: Counter[tuple[str, ...]] = Counter()
        for call in self._observed.model_calls:
            if call.sent.get("operation") == "embeddings":
                continue
            aside = f"for {call.intervention}" if call.intervention else "in the background" * call.background
            carried: Counter[tuple[str, ...]] = Counter()
            for position, message in enumerate(call.messages):
                carried[key := _key(message)] += 1
                if carried[key] > shown[key]:
                    shown[key] += 1
                    yield self._turn(message, self._from_the_state(message, call.messages[position + 1 :]), aside)
            if call.reply is None:
                yield self._turn({"role": "error", "content": call.error or "No reply."}, [], aside)
                continue
            if call.reply != call.delivered and not call.background:
                yield self._turn(call.reply, [], "changed or held back by an intervention")
            if reply := call.reply if call.background else call.delivered:
                shown[_key(reply)] += 1
                yield self._turn(reply, [], aside)

    def _from_the_state(self, message: Message, later: Sequence[Message]) -> list[Range]:
        """Origin decides: the last copy of what this episode's user or world said is theirs, whatever a record says."""
        text = text_of(message)
        theirs = [known for known in self._ours if known in text and not any(known in text_of(m) for m in later)]
        own = [span for known in theirs for span in list(_occurrences(text, known))[-1:]]
        return [span for quote in self._quotes for span in _occurrences(text, quote) if not _within(span, own)]

    def _turn(self, message: Message, quoted: Sequence[Range], aside: str) -> Turn:
        calls = [ToolUse(name=name, arguments=pieces(given, self._marks)) for _, name, given in tool_calls(message)]
        text = pieces(text_of(message), self._marks, quoted)
        return {"role": role_of(message) or "assistant", "text": text, "calls": calls, "aside": aside}


def _key(message: Message) -> tuple[str, ...]:
    """Without arguments and ids, which a framework may rewrite when it sends a reply back."""
    return role_of(message), text_of(message).strip(), *(name for _, name, _ in tool_calls(message))
