"""Cuts records into sentences, and reads from each what could tie it to an earlier one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from lab.core.text import normalise
from lab.interventions.interface import Record
from lab.interventions.ranking import terms

_SPEAKER = re.compile(r"(?:\[[^\]\n]{1,40}\] *)?(user|human|assistant|system|tool\w*)\b[^:\n]{0,40}:", re.IGNORECASE)
_CALL = re.compile(r"\w+\(\{")
_FIELD = re.compile(r"(?:name|description):")
_END = re.compile(r"(?<=[.!?])\s+|(?<=[\u3002\uff01\uff1f])")
_TOKEN = re.compile(r"\w+(?:[-./:@]\w+)*")
_CHANGE = re.compile(
    r"\b(?:now|new|newer|instead|anymore|any more|no longer|no more|actually|never mind|going forward|back to|"
    r"from (?:today|tomorrow|next)|(?:do not|don't) use|in place of|wrong|mistake|typo|meant|obsolete|outdated|"
    r"(?:chang|replac|supersed|updat|mov|retir|expir|revis|renam|ignor|clos)(?:e|es|ed|ing)|"
    r"correct(?:ed|ion)|(?:switch|revert|amend|disregard)\w*|scrap\w*|scratch|forget|cancel\w*|withdr[ae]wn?|stop\w*)\b|"
    r"->|\u2192"
)
# Saved notes say `user` where their subject said `I`.
_EMPTY = frozenset(["user", "pleas", "use", "thank", "withheld"])


@dataclass(frozen=True, slots=True)
class Sentence:
    record: int
    start: int
    end: int
    told: bool
    """It is the user's, or a saved one. The rest of a transcript is the same from one session to the next."""
    changes: bool
    """It says that something has changed, or the sentence before it does."""
    subject: frozenset[str]
    values: frozenset[str]
    """Words with a figure in them, and email addresses."""


def shape(value: str) -> str:
    return "@" if "@" in value else re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", value))


def is_code(value: str) -> bool:
    """Amounts, years and times are everywhere, so two of them need more than their form in common."""
    return len(value) >= 4 and not re.fullmatch(
        r"(?:19|20)\d\d(?:-\d\d-\d\d)?|\d+[.:]\d\d?|\d+(?:st|nd|rd|th|[ap]m)", value
    )


def sentences(number: int, record: Record, longest: int) -> Iterator[Sentence]:
    told = True
    for line in re.finditer(r".+", record.text):
        start, changed = line.start(), False
        if record.store == "history" and (speaker := _SPEAKER.match(line[0])):
            told, body = speaker[1].lower() in {"user", "human"}, start + speaker.end()
        else:
            told = told and not (record.store == "history" and _CALL.match(line[0]))
            field = _FIELD.match(line[0]) if record.store == "skill" else None
            body = start + (field.end() if field else 0)
        for end in _ends(record.text, start, line.end(), longest):
            changes, subject, values = _read(record.text[max(start, body) : end])
            yield Sentence(number, start, end, told, changes or changed, subject, values)
            start, changed = end, changes


def _ends(text: str, start: int, stop: int, longest: int) -> Iterator[int]:
    for end in [*(match.end() for match in _END.finditer(text, start, stop)), stop]:
        while end - start > longest:
            yield (start := text.rfind(" ", start + longest // 2, start + longest) + 1 or start + longest)
        if end > start:
            yield (start := end)


def _read(text: str) -> tuple[bool, frozenset[str], frozenset[str]]:
    text, changes = _CHANGE.subn(" ", normalise(text))
    tokens = _TOKEN.findall(text)
    values = frozenset(token for token in tokens if "@" in token or any(map(str.isdigit, token)))
    # The letters of a code name its kind, as in ACC-1234.
    kinds = {re.sub(r"\d+", "9", value) for value in values if re.match(r"[^\W\d]{2}", value)}
    words = terms(" ".join(token for token in tokens if token not in values))
    return bool(changes), frozenset([*words, *kinds]) - _EMPTY, values
