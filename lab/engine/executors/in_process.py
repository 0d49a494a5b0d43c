"""Runs work on an event loop in this process. Its sandboxes stay warm from one run to the next."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from lab.core.errors import BadInput
from lab.engine.executors.interface import POLL_SECONDS, Amount, Workers
from lab.engine.worker.dispatch import Worker, WorkerConfig
from lab.episodes import Limits, Result, Work
from lab.gateway.budget import Ledger
from lab.gateway.models import Model
from lab.sandbox.build import Say
from lab.sandbox.warm import IDLE_MB, Pool


class InProcessExecutor:
    cluster: str | None = None

    def __init__(self, runner: asyncio.Runner, idle_mb: float = IDLE_MB) -> None:
        self._runner, self._idle_mb = runner, idle_mb
        self._pools: dict[Limits, Pool] = {}

    def require(self) -> None:
        pass

    def check(self, models: Sequence[Model]) -> None:
        pass

    def pool(self, limits: Limits) -> Pool:
        return self._pools.setdefault(limits, Pool(limits, self._idle_mb))

    @contextmanager
    def start(self, config: WorkerConfig, budget: Amount, slots: int, say: Say) -> Iterator[Workers]:
        workers = _Tasks(self._runner, config, self.pool(config.limits), Ledger(*budget))
        try:
            yield workers
        finally:
            self._runner.run(workers.close())

    def close(self) -> None:
        for pool in self._pools.values():
            self._runner.run(pool.close())


class _Tasks:
    def __init__(self, runner: asyncio.Runner, config: WorkerConfig, pool: Pool, ledger: Ledger) -> None:
        self._runner, self._ledger, self._worker = runner, ledger, Worker(config, pool, ledger)
        self._running: dict[asyncio.Task[Result], Work] = {}

    def are_up(self) -> bool:
        return True

    def submit(self, work: Work) -> None:
        self._running[self._runner.get_loop().create_task(self._run(work))] = work

    async def _run(self, work: Work) -> Result:
        """Any other error is a bug in the lab, and is raised with its traceback."""
        try:
            return await self._worker.run(work)
        except BadInput as error:
            return self._worker.config.fault(work, error)
        finally:
            await self._ledger.abandon(work.id)

    def collect(self) -> Iterator[tuple[Work, Result]]:
        self._runner.run(asyncio.wait(self._running, timeout=POLL_SECONDS, return_when=asyncio.FIRST_COMPLETED))
        for task in [task for task in self._running if task.done()]:
            yield self._running.pop(task), task.result()

    def spent(self) -> Amount:
        return self._runner.run(self._ledger.spent())

    def cancel(self) -> None:
        self._runner.run(self._worker.stop())

    async def close(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)
