"""Finds where a text reached the model, since a setting's name does not say who reads it, or when."""

import re
from collections.abc import Iterator, Sequence

from lab.analysis.pairs import Pair
from lab.core.messages import is_system, text_of
from lab.runfile.reading import RunFile
from lab.runfile.rows import EpisodeRow
from lab.tuning.drawn import drawn_in, masked

_EPISODES = 5
"""Of each role in a trial. A long history has hundreds, all alike in this."""
_BEFORE = 300


def of(run: RunFile, pairs: Sequence[Pair], text: str) -> str | None:
    """In words. Null if it is in none of the requests that were looked at."""
    pieces = [" ".join(piece.split()) for piece in re.split(r"\{\w+\}", text)]
    longest = max(pieces, key=len)
    for row in _episodes(run, pairs) if longest else []:
        for call in run.observed(row["id"]).model_calls:
            for message in call.messages:
                if longest in (whole := " ".join(text_of(message).split())):
                    kind = "the system prompt" if is_system(message) else f"a {message['role']} message"
                    whose = "a request that the user does not see" if call.background else "the assistant's request"
                    start = whole.partition(pieces[0] or longest)[0]
                    before = masked(start, drawn_in(run.family(row["family"]), row["seed"]))[-_BEFORE:]
                    return f"In {kind} of {whose}, " + (f"after these words: {before}" if before else "at its start.")
    return None


def _episodes(run: RunFile, pairs: Sequence[Pair]) -> Iterator[EpisodeRow]:
    for cluster in dict.fromkeys(pair.place[:3] for pair in pairs):
        rows = [row for row in run.finished(*cluster).values() if row["arm"] == "on"]
        for role in ("eval", "learn", "preload"):
            yield from [row for row in rows if row["role"] == role][-_EPISODES:]
