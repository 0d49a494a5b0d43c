"""How `lab` was called, and the engine that its commands therefore use."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lab.engine.interface import Engine


@dataclass(frozen=True)
class Invocation:
    """Each command finds it in `context.obj`."""

    arguments: Sequence[str] = ()
    given: "Engine | None" = None
    """Takes the place of the engine that --ray and --concurrency describe."""

    def engine(self, ray: str | None, concurrency: int | None) -> "Engine":
        """One that shows its progress on standard error."""
        from lab.cli.progress import Display
        from lab.engine.executors.ray.executor import RayExecutor
        from lab.engine.interface import Engine

        return replace(self.given or Engine(RayExecutor(ray), concurrency=concurrency), listener=Display())
