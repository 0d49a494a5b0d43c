"""A worker as a long-lived Ray actor, with many episodes in flight."""

import gc
import os
import threading
from pathlib import Path
from typing import Any, cast

from lab.core.errors import BadInput
from lab.engine.executors.ray.cluster import RELEASE, release_hash
from lab.engine.executors.ray.embedded import REAL_HOME
from lab.engine.executors.ray.ledger_actor import exit_with_node
from lab.engine.worker.dispatch import Worker, WorkerConfig
from lab.episodes import Result, Work
from lab.gateway.budget import Budget
from lab.gateway.provider import load_litellm
from lab.sandbox.warm import Pool


class WorkerActor(Worker):
    def __init__(self, config: WorkerConfig, ledger: Any, variables: dict[str, str]) -> None:
        exit_with_node()
        os.environ.update(variables, HOME=os.environ.get(REAL_HOME) or str(Path.home()))
        threading.Thread(target=_load, daemon=True).start()  # while the first sandboxes boot
        super().__init__(config, Pool(config.limits), cast(Budget, _Remote(ledger)))
        self._differs = RELEASE in variables and variables[RELEASE] != release_hash()

    async def run(self, work: Work) -> Result:
        if self._differs:
            raise BadInput("It does not have this release of the lab. Install it there.")
        return await super().run(work)

    async def close(self) -> None:
        await self._pool.close()


class _Remote:
    """An actor, with its methods called as if it were here."""

    def __init__(self, actor: Any) -> None:
        self._actor = actor

    def __getattr__(self, name: str) -> Any:
        return getattr(self._actor, name).remote


def _load() -> None:
    """The import makes very many lasting objects, which the collector would walk again and again."""
    gc.disable()
    try:
        load_litellm()
    finally:
        gc.freeze()
        gc.enable()
