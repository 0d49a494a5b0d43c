"""A file of labels that a model makes for a suite. The suite owns its format, and the lab asks the questions."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, Self

from lab.suites.questions import Question


@dataclass
class MissingLabels:
    """The size of the questions that are left. Their prompts together can run to gigabytes."""

    calls: int = 0
    characters: int = 0

    @classmethod
    def of(cls, prompts: Iterable[str]) -> Self:
        size = cls()
        for prompt in prompts:
            size.calls += 1
            size.characters += len(prompt)
        return size


class LabelFile(Protocol):
    path: Path
    unit: str
    """What its answers are called, in the plural."""

    def questions(self) -> Iterator[Question]:
        """Those that have no answer yet."""

    def writing(self) -> AbstractContextManager[None]:
        """Answers can be kept inside it."""

    def waste(self, tokens: int, cost_usd: float) -> None:
        """Keeps the cost of a call that gave no answer, so that it still counts when the work is continued."""

    def spent(self) -> tuple[int, float]:
        """The tokens and dollars that the whole file has cost."""

    def summary(self) -> dict[str, Any]:
        """For --json. `given` is the number of answers, and `kind` says that a model made them."""
