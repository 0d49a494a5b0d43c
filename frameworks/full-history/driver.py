"""A baseline: every earlier conversation goes into the prompt. What does not fit is dropped, the oldest first."""

import math
from pathlib import Path

from transcripts import Agent, Json, Passage

_DROPPED_AT_A_TIME = 1000  # characters, at most


class Driver(Agent):
    def __init__(self, state: Path, settings: Json) -> None:
        most = settings["history_chars"] or math.inf
        super().__init__(state, int(min(_DROPPED_AT_A_TIME, most)), most)

    def ranked(self, request: str) -> list[Passage]:
        return self.passages[::-1]
