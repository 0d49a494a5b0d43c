"""A long-lived Ray worker with many episodes in flight. Workers compute; only the coordinator stores."""

import asyncio
import gc
import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, cast

from lab.core.errors import BadInput
from lab.core.faults import Ended
from lab.engine.cluster import ENGINE, engine
from lab.engine.embedded import REAL_HOME
from lab.engine.episode import Setup, run_episode
from lab.engine.grading import Grader, grade
from lab.engine.tied import tie_to_node
from lab.episodes import Grading, Limits, Result, Work
from lab.gateway.budget import Budget
from lab.gateway.provider import load_litellm
from lab.sandbox.warm import Pool

_Made = TypeVar("_Made")


@dataclass(frozen=True)
class Makers:
    """Each makes its part ready on the machine where it is called, building what that machine's cache lacks."""

    setups: Sequence[Callable[[], Setup]]
    grader: Callable[[], Grader]


class Workshop:
    """Does any kind of work. It knows nothing of Ray."""

    def __init__(self, makers: Makers, pool: Pool, budget: Budget) -> None:
        self._makers, self._pool, self._budget = makers, pool, budget
        self._made: dict[object, asyncio.Task[Any]] = {}
        self._stop: asyncio.Future[Ended] | None = None

    def _stopping(self) -> asyncio.Future[Ended]:
        self._stop = self._stop or asyncio.get_running_loop().create_future()
        return self._stop

    async def _once(self, make: Callable[[], _Made]) -> _Made:
        if make not in self._made:
            self._made[make] = asyncio.create_task(asyncio.to_thread(make))
        return cast(_Made, await self._made[make])

    async def run(self, work: Work) -> Result:
        if isinstance(work, Grading):
            return await grade(work, await self._once(self._makers.grader), self._budget, self._stopping())
        setup = await self._once(self._makers.setups[work.key.condition])
        return await run_episode(work, setup, self._pool, self._budget, self._stopping())

    async def stop(self) -> None:
        """Episodes in flight return at once, so that what they spent is recorded."""
        if not self._stopping().done():
            self._stopping().set_result(Ended("stopped"))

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


class Worker(Workshop):
    def __init__(self, makers: Makers, limits: Limits, ledger: Any, variables: dict[str, str]) -> None:
        tie_to_node()
        os.environ.update(variables, HOME=os.environ.get(REAL_HOME) or str(Path.home()))
        threading.Thread(target=_load, daemon=True).start()  # while the first sandboxes boot
        super().__init__(makers, Pool(limits), cast(Budget, _Remote(ledger)))
        self._differs = ENGINE in variables and variables[ENGINE] != engine()

    async def run(self, work: Work) -> Result:
        if self._differs:
            raise BadInput("It does not have this release of the lab. Install it there.")
        return await super().run(work)
