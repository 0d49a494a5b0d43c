"""What the lab asks a model outside any episode. Whoever asks owns the prompt, and the file that keeps the answers."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from lab.core.messages import Message


class Answer(NamedTuple):
    text: str
    tokens: int | None
    cost_usd: float | None
    cut_off: bool = False
    """It reached the model's limit on output."""


class Question(NamedTuple):
    """It asks for a JSON object."""

    prompt: str
    sample: int
    """Tells apart the repeats of one prompt."""
    keep: Callable[[Answer], "Question | None"]
    """Stores the answer, and may give a question to follow it. If it raises `Unreadable`, this one is asked again."""
    earlier: Sequence[Message] = ()
    """The exchange that the prompt continues."""
    refused: Callable[[str], None] | None = None
    """Is told why this question can have no answer: a safety filter, or its length."""
