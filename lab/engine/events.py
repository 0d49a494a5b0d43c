"""What the engine reports while it works, and the outcome that an operation returns."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from lab.episodes import Result

Unit = Literal["episodes", "probes", "verdicts"]


@dataclass(frozen=True)
class Notice:
    text: str


@dataclass(frozen=True)
class StepStarted:
    """A part of the preparation that may take a while."""

    name: str


@dataclass(frozen=True)
class WorkStarted:
    path: Path
    unit: Unit
    total: int
    done: int
    """Before this start."""
    sandbox: str
    servers: list[str]
    """The user's own model servers that will be called."""


@dataclass(frozen=True)
class ResultSaved:
    """One for each attempt, faults included."""

    result: Result


@dataclass(frozen=True)
class Finished:
    """Follows every `StepStarted` and `WorkStarted`, also after an error."""


Event = Notice | StepStarted | WorkStarted | ResultSaved | Finished
Listener = Callable[[Event], None]


@contextmanager
def during(started: StepStarted | WorkStarted, listener: Listener) -> Iterator[None]:
    listener(started)
    try:
        yield
    finally:
        listener(Finished())


@dataclass(frozen=True)
class Outcome:
    path: Path
    status: Literal["complete", "stopped", "interrupted"] = "complete"
    reason: str | None = None
    out_of_budget: bool = False
    is_empty: bool = False
    """The model check stopped the run before it had any result."""
    unbuilt: tuple[str, ...] = ()
    """Why frameworks that were asked for are not in the run."""
