"""A worker takes any kind of work, and builds what it needs the first time. Only the coordinator stores results."""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

from lab.core.errors import BadInput
from lab.core.faults import ENDINGS, Ended
from lab.core.paths import without_this_machine
from lab.engine.worker.episode import Setup, run_episode
from lab.engine.worker.grading import Grader, grade, judge_of
from lab.engine.worker.query import ask
from lab.episodes import EpisodeResult, Graded, Grading, GradingResult, Limits, Query, QueryResult, Result, Work
from lab.gateway.budget import Budget
from lab.gateway.models import Model
from lab.gateway.provider import Provider
from lab.runfile.study import Judge
from lab.sandbox.warm import Pool

_Built = TypeVar("_Built")


@dataclass(frozen=True)
class WorkerConfig:
    """Its functions run on the worker's machine, and build what that machine's cache lacks."""

    limits: Limits
    setups: Sequence[Callable[[], Setup]]
    """One for each condition."""
    grader: Callable[[], Grader]
    judges: Sequence[Judge] = ()
    models: Sequence[Model] = ()
    """All that the work may call."""
    expects_calls: bool = True
    """False where recordings may answer every call, so that LiteLLM is imported only at the first miss."""
    asked: Mapping[str, Provider] = field(default_factory=dict)
    """Those that answer a `Query`."""

    def fault(self, work: Work, error: BaseException | None) -> Result:
        """The result of work whose worker raised an error, or was lost without one."""
        ending = "build" if isinstance(error, BadInput) else "worker"
        detail = without_this_machine(f"{type(error).__name__}: {error}" if error else ENDINGS[ending].meaning)
        if isinstance(work, Query):
            return QueryResult(id=work.id, key=work.key, to=work.to, ending=ending, detail=detail)
        if isinstance(work, Grading):
            judges = dict(enumerate(self.judges))
            missing = [Graded(asked=asked, judge=judge_of(work, asked, judges), detail=detail) for asked in work.asked]
            about = {"id": work.id, "trace_id": work.of.id, "key": work.key, "ending": ending, "detail": detail}
            return GradingResult.model_validate(about | {"verdicts": missing})
        failed = {"ending": ending, "detail": detail, "ended": time.time_ns()}
        return EpisodeResult.begin(work).model_copy(update=failed)


class Worker:
    def __init__(self, config: WorkerConfig, pool: Pool, budget: Budget) -> None:
        self.config, self._pool, self._budget = config, pool, budget
        self._built: dict[object, asyncio.Task[Any]] = {}
        self._stop: asyncio.Future[Ended] | None = None

    async def run(self, work: Work) -> Result:
        if isinstance(work, Query):
            return await ask(work, self.config.asked[work.to], self._budget, self._stopping())
        if isinstance(work, Grading):
            return await grade(work, await self._once(self.config.grader), self._budget, self._stopping())
        setup = await self._once(self.config.setups[0 if work.rewording else work.key.condition])
        setup = setup.reworded(work.rewording) if work.rewording else setup
        return await run_episode(work, setup, self._pool, self._budget, self._stopping())

    async def stop(self) -> None:
        """Episodes in flight return at once, so that what they spent is recorded."""
        if not self._stopping().done():
            self._stopping().set_result(Ended("stopped"))

    async def _once(self, build: Callable[[], _Built]) -> _Built:
        if build not in self._built:
            self._built[build] = asyncio.create_task(asyncio.to_thread(build))
        return cast(_Built, await self._built[build])

    def _stopping(self) -> asyncio.Future[Ended]:
        self._stop = self._stop or asyncio.get_running_loop().create_future()
        return self._stop
