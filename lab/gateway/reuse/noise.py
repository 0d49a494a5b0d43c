"""Finds the ids and times in a text that a framework may have drawn by chance or from the clock.

The forms are narrow on purpose. One that is missed costs a call, and one too many would give a wrong reply.
"""

import re
from bisect import bisect_right
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from lab.episodes import Clock

_FORMS = {
    # Versions 4 and 7 are random. The others are hashes, which differ only when what they stand for does.
    "uuid": r"(?<![\da-f])[\da-f]{8}-?[\da-f]{4}-?[47][\da-f]{3}-?[89ab][\da-f]{3}-?[\da-f]{12}(?![\da-f])",
    "call": r"(?:\b|(?<=\\n))(?:call|toolu|fc)_(?=[A-Za-z]*\d)[A-Za-z\d]{16,}\b",
    "session": r"(?<!\d)\d{8}[_-]\d{6}(?:[_-][\da-f]{6,8})?(?![\da-z])",
    "iso": r"(?<!\d)\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?",
    "words": r"[A-Z][a-z]{2,8} \d\d?, \d{4} at \d\d:\d\d [AP]M",
    "epoch": r"(?<![\d.])\d{10}(?:\.\d+|\d{3})?(?!\d)",
}
_TOKEN = re.compile("|".join(f"(?P<{form}>{pattern})" for form, pattern in _FORMS.items()), re.ASCII)
_RANDOM = {"uuid", "call"}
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
        return self.form in {*_RANDOM, "session"}


def tokens(text: str) -> list[Token]:
    return [Token(str(match.lastgroup), match[0], match.start()) for match in _TOKEN.finditer(text)]


def drawn_alike(old: Token, then: Clock, new: Token, now: Clock) -> bool:
    """Both are random ids, or both were read from the clock in episodes that began at the same time."""
    if old.form != new.form or old.form in _RANDOM:
        return old.form == new.form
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
