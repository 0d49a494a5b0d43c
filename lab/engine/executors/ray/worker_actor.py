"""A worker as a long-lived Ray actor, with many episodes in flight."""

import gc
import os
import pickle
import threading
from pathlib import Path
from typing import Any, cast

from lab.core.errors import BadInput
from lab.engine.executors.ray.cluster import RELEASE, release_hash
from lab.engine.executors.ray.embedded import REAL_HOME
from lab.engine.executors.ray.ledger_actor import exit_with_node
from lab.engine.worker.dispatch import Worker, WorkerConfig
from lab.gateway.budget import Budget
from lab.gateway.provider import load_litellm
from lab.sandbox.warm import Pool

_OBJECTS_BETWEEN_COLLECTIONS = 20_000


class WorkerActor(Worker):
    def __init__(self, config: WorkerConfig, ledger: Any, variables: dict[str, str]) -> None:
        exit_with_node()
        os.environ.update(variables, HOME=os.environ.get(REAL_HOME) or str(Path.home()))
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        if config.expects_calls:
            threading.Thread(target=_load, daemon=True).start()  # while the first sandboxes boot
        super().__init__(config, Pool(config.limits), cast(Budget, _Remote(ledger)))
        self._ledger = ledger
        self._differs = RELEASE in variables and variables[RELEASE] != release_hash()

    async def run_pickled(self, given: bytes) -> bytes:
        """Ray passes bytes as they are. Its own pickler would call back into Python for each object."""
        if self._differs:
            raise BadInput("It does not have this release of the lab. Install it there.")
        result = await self.run(work := pickle.loads(given))
        self._ledger.abandon.remote(work.id)
        return pickle.dumps(result)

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
