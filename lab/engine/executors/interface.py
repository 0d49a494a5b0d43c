"""What the engine needs of an executor."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from lab.engine.worker.dispatch import WorkerConfig
from lab.episodes import Result, Work
from lab.gateway.models import Model
from lab.sandbox.build import Say

Amount = tuple[float, float]
"""Tokens and dollars."""
POLL_SECONDS = 0.2


class ExecutorLost(Exception):
    """No more work can run. The message says why."""


class Workers(Protocol):
    def are_up(self) -> bool:
        """False while lost workers are being replaced."""

    def submit(self, work: Work) -> None: ...

    def collect(self) -> Iterable[tuple[Work, Result]]:
        """Finished work, within POLL_SECONDS. All that was submitted comes back once, as a fault if it was lost."""

    def spent(self) -> Amount:
        """Since the start. A call in flight counts for the most that it can cost."""

    def cancel(self) -> None:
        """Makes the work in flight return at once."""


class Executor(Protocol):
    cluster: str | None
    """The address of a cluster, whose nodes build their own sandboxes."""

    def require(self) -> None:
        """Raises `BadInput` if it is not installed."""

    def check(self, models: Sequence[Model]) -> None:
        """Raises `BadInput` if it cannot be reached, or cannot use these models."""

    def start(self, config: WorkerConfig, budget: Amount, slots: int, say: Say) -> AbstractContextManager[Workers]: ...
