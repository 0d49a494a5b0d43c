"""Finds the ids and times in a text that a framework may have drawn by chance or from the clock.

The forms are narrow on purpose. One that is missed costs a call, and one too many would give a wrong reply.
"""

import math
import re
from bisect import bisect_right
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from lab.episodes import Clock

_FORMS = {
    # Versions 4 and 7 are random. The others are hashes, which differ only when what they stand for does.
    "uuid": r"(?<![\da-f])[\da-f]{8}-?[\da-f]{4}-?[47][\da-f]{3}-?[89ab][\da-f]{3}-?[\da-f]{12}(?![\da-f])",
    # The gateway names a reply's items after the request, with all its noise.
    "item": r"\b(?:msg|fc|ctc|tsc)_[\da-f]{24}(?:_\d+)?\b",
    "call": r"(?:\b|(?<=\\n))(?:call|toolu|fc)_(?=[A-Za-z]*\d)[A-Za-z\d]{16,}\b",
    "session": r"(?<!\d)\d{8}[_-]\d{6}(?:[_-][\da-f]{6,8})?(?![\da-z])",
    "iso": r"(?<!\d)\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?",
    "words": r"[A-Z][a-z]{2,8} \d\d?, \d{4} at \d\d:\d\d [AP]M",
    "epoch": r"(?<![\d.])\d{10}(?:\.\d+|\d{3})?(?!\d)",
}
# In the results of OpenClaw's searches, Python's tests and Codex's commands. Only the text before them marks them.
_AFTER = {
    "entry": (r'\n +"messageId": "|"__openclaw": \{[^{}]{0,200}?"id": "', r'[\da-f]{8}(?=")'),
    "position": (r'"transcriptPosition": \{\n +"source": "', r"[\w-]{43}"),
    "measured": (r'\n +"(?:observedAt|(?:manager|search|tool|outsideSearch)Ms)": ', r"\d+"),
    "took": (r"Ran \d+ tests? in |\d (?:passed|failed) in ", r"\d+\.\d+(?=s)"),
    "chunk": (r'Chunk ID: |"chunk_id\\*":\\*"', r'[\da-f]{6}(?=[\n\\"])'),
    "waited": (r'Wall time:? |"wall_time_seconds\\*":', r"\d+(?:\.\d+)?(?:e-\d+)?(?= seconds|[,}])"),
    "score": (r'\n +"score": ', r"0\.\d{12,}(?![\de])"),
}
_TOKEN = re.compile(
    "|".join(
        [f"(?:{before})(?P<{form}>{pattern})" for form, (before, pattern) in _AFTER.items()]
        + [f"(?P<{form}>{pattern})" for form, pattern in _FORMS.items()]
    ),
    re.ASCII,
)
_RANDOM_IDS = {"uuid", "item", "call", "entry", "position"}
_DECAY_IN_AN_HOUR = 0.001  # of a score that halves in 30 days
_SECONDS_TO_SPARE = 5


class Token(NamedTuple):
    form: str
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_id(self) -> bool:
        return self.form in {*_RANDOM_IDS, "session"}

    @property
    def is_distinctive(self) -> bool:
        """The same text in a reply is a quotation of it, which a small number need not be."""
        return len(self.text) >= 8


def tokens(text: str) -> list[Token]:
    found = ((str(match.lastgroup), match) for match in _TOKEN.finditer(text))
    return [Token(form, match[form], match.start(form)) for form, match in found]


def drawn_alike(old: Token, then: Clock, new: Token, now: Clock) -> bool:
    """Both are random or measured, or both were read from the clock in episodes that began at the same time."""
    if old.form != new.form or old.form in {*_RANDOM_IDS, "measured", "took", "chunk", "waited"}:
        return old.form == new.form
    if old.form == "score":
        return math.isclose(float(old.text), float(new.text), rel_tol=_DECAY_IN_AN_HOUR)
    start = _episode_start(old, then)
    return start is not None and start == _episode_start(new, now) and _shape(old) == _shape(new)


def _shape(token: Token) -> str:
    return re.sub(r"[\da-f]", "0", token.text.partition(".")[0])


def _episode_start(token: Token, clock: Clock) -> datetime | None:
    """Of the episode that was running at that time, if one was."""
    if (moment := _moment(token)) is None:
        return None
    # Some forms have no seconds.
    place = bisect_right(clock.starts, moment, key=lambda start: start.replace(second=0, microsecond=0))
    if place and (moment - clock.starts[place - 1]).total_seconds() <= clock.seconds + _SECONDS_TO_SPARE:
        return clock.starts[place - 1]
    return None


def _moment(token: Token) -> datetime | None:
    with suppress(ValueError):
        match token.form:
            case "session":
                return datetime.strptime(token.text[:8] + token.text[9:15], "%Y%m%d%H%M%S")
            case "iso":
                return datetime.fromisoformat(token.text)
            case "words":
                return datetime.strptime(token.text, "%B %d, %Y at %I:%M %p")
            case "epoch":
                return datetime.fromtimestamp(int(token.text[:10]), UTC).replace(tzinfo=None)
    return None
