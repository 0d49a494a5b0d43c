"""Hands work to Ray's workers, and commits each result as it arrives."""

import math
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field
from typing import Any

from lab.core.errors import BadInput
from lab.core.faults import ENDINGS
from lab.core.paths import without_this_machine
from lab.engine.agenda import Agenda
from lab.engine.crew import Crew
from lab.engine.grading import judge_of
from lab.engine.launch import Ready
from lab.engine.streaks import Streaks
from lab.engine.tied import TiedLedger
from lab.episodes import EpisodeResult, Graded, Grading, GradingResult, Result, Work
from lab.runfile.reading import StorageError
from lab.runfile.writing import RunWriter

Listener = Callable[[Result], None]
_SECONDS_WITHOUT_A_NODE = 120
_SECONDS_BETWEEN_BILLS = 1


@dataclass
class Stop:
    """Why the work ended."""

    interrupted: bool = False
    reason: str | None = None
    last_fault: dict[int, str] = field(default_factory=dict)
    """For each condition that had one."""


def coordinate(run: RunWriter, agenda: Agenda, ready: Ready, slots: int, listeners: Sequence[Listener]) -> Stop:
    stop = Stop(last_fault=dict(ready.failed))
    agenda.given_up |= ready.failed.keys()
    try:
        # Ray prints its own warnings, such as that of a lost node, where the results go.
        with _interrupts(stop), redirect_stdout(sys.stderr), ready.ray() as variables:
            from ray.exceptions import RayError

            try:
                _Coordinator(run, agenda, stop).work(ready, variables, slots, listeners)
            except RayError as error:  # a worker's loss is handled, so this is the ledger or Ray itself
                stop.reason = f"Ray lost a process that the run needs ({type(error).__name__})"
    except KeyboardInterrupt:
        stop.interrupted = True
    except StorageError as error:
        stop.reason = f"{run.path.name} could not be written ({error.cause}). Make room on its disk"
    return stop


@contextmanager
def _interrupts(stop: Stop) -> Iterator[None]:
    """The first Ctrl-C or SIGTERM stops the run in good order, and a second one at once."""

    def note(*_: object) -> None:
        if stop.interrupted:
            raise KeyboardInterrupt
        stop.interrupted = True

    before = {number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


class _Coordinator:
    def __init__(self, run: RunWriter, agenda: Agenda, stop: Stop) -> None:
        import ray
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy as On

        self._run, self._agenda, self._stop = run, agenda, stop
        signal.signal(signal.SIGTERM, signal.getsignal(signal.SIGINT))  # Ray has put its own there
        tokens, cost = self._before = self._noted = run.spent()
        caps = [math.inf if cap is None else cap for cap in (run.study.max_tokens, run.study.max_cost)]
        # Beside the coordinator, so that it outlives any other node. Every call in flight may be waiting in it.
        here = On(ray.get_runtime_context().get_node_id(), False)
        ledger = ray.remote(TiedLedger).options(num_cpus=0, scheduling_strategy=here, max_concurrency=1_000_000)
        self._ledger: Any = ledger.remote(caps[0] - tokens, caps[1] - cost)
        self._streaks = Streaks(run)

    def work(self, ready: Ready, variables: dict[str, str], slots: int, listeners: Sequence[Listener]) -> None:
        import ray

        crew, stop = Crew(slots, ready.makers, self._run.study.limits, self._ledger, variables), self._stop
        running: dict[Any, tuple[Work, Any]] = {}
        told, staffed, bill = False, time.monotonic(), self._ledger.spent.remote(_SECONDS_BETWEEN_BILLS)
        while True:
            if stop.interrupted and not told:
                told = True
                crew.stop()
            going = not (told or stop.reason)
            if going and not crew.has_workers():
                if time.monotonic() - staffed > _SECONDS_WITHOUT_A_NODE:
                    stop.reason = "the cluster has no worker node left"
            else:
                staffed = time.monotonic()
                while going and len(running) < slots and (work := self._agenda.next()):
                    future, given = crew.give(work)
                    running[future] = work, given
                if not running:
                    break
            for done in ray.wait([*running, bill], timeout=0.2)[0]:
                if done == bill:
                    self._keep(*ray.get(bill))
                    bill = self._ledger.spent.remote(_SECONDS_BETWEEN_BILLS)
                    continue
                work, given = running.pop(done)
                result, lost = self._collect(work, done)
                crew.done(given, lost)
                if result.ending == "build" and not told and crew.pass_over(given, work, result.detail):
                    future, given = crew.give(work)
                    running[future] = work, given
                    continue
                self._ledger.abandon.remote(work.id)
                self._run.commit(result)
                self._note(work, result)
                for tell in listeners:
                    tell(result)
        self._keep(*ray.get(self._ledger.spent.remote()))
        crew.close()

    def _keep(self, tokens: float, cost: float) -> None:
        """An episode that is lost in flight leaves no rows, and a resumed run must not spend its share again."""
        if (spent := (self._before[0] + tokens, self._before[1] + cost)) != self._noted:
            self._run.set_spent(*spent)
            self._noted = spent

    def _collect(self, work: Work, done: Any) -> tuple[Result, bool]:
        """The result, and whether its worker is gone."""
        import ray

        try:
            return ray.get(done), False
        except ray.exceptions.RayError as error:
            cause = getattr(error, "cause", None)
            ending = "build" if isinstance(cause, BadInput) else "worker"
            detail = without_this_machine(f"{type(cause).__name__}: {cause}" if cause else ENDINGS[ending].meaning)
        if isinstance(work, Grading):
            judges = dict(enumerate(self._run.study.judges))
            missing = [Graded(asked=asked, judge=judge_of(work, asked, judges), detail=detail) for asked in work.asked]
            about = {"id": work.id, "trace_id": work.of.id, "key": work.key, "ending": ending, "detail": detail}
            return GradingResult.model_validate(about | {"verdicts": missing}), not cause
        failed = {"ending": ending, "detail": detail, "ended": time.time_ns()}
        return EpisodeResult.begin(work).model_copy(update=failed), not cause

    def _note(self, work: Work, result: Result) -> None:
        ending, condition = ENDINGS[result.ending], work.key.condition
        again = self._agenda.record(work, result)
        cause = ending.meaning if result.detail in {"", ending.meaning} else f"{ending.meaning} ({result.detail})"
        if ending.stops:
            self._stop.reason = self._stop.reason or (None if self._stop.interrupted else cause)
        elif ending.scored:
            self._streaks.scored(work)
        elif not again and ending.counted:
            self._stop.last_fault[condition] = cause
            if self._streaks.excluded(work):
                self._agenda.given_up.add(condition)
