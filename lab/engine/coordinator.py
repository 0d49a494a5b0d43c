"""The one loop: it takes work from a schedule, hands it to the workers, and saves each result as it arrives."""

import signal
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager

from lab.core.faults import ENDINGS, FAULTS_IN_A_ROW
from lab.engine.events import Outcome
from lab.engine.executors.interface import ExecutorLost, Workers
from lab.engine.schedules.base import Schedule
from lab.episodes import Grading, Job, Result, Work
from lab.runfile.queries.episodes import ever_ended_in
from lab.runfile.reading import RunFile, StorageError
from lab.runfile.writing import RunWriter

_SECONDS_BETWEEN_SAVES_OF_SPENDING = 1


class Coordinator:
    def __init__(
        self, run: RunWriter, schedule: Schedule, failed: Mapping[int, str], saved: Callable[[Result], None]
    ) -> None:
        """`failed` gives the reason for each condition that cannot run at all."""
        self._run, self._schedule, self._saved = run, schedule, saved
        self._last_fault, self._faults = dict(failed), ConsecutiveFaults(run)
        self._spent_before = self._spent = run.spent()
        self._interrupted = self._out_of_budget = False
        self._stop_reason: str | None = None
        schedule.given_up |= failed.keys()

    def coordinate(self, starting: AbstractContextManager[Workers], slots: int) -> Outcome:
        try:
            with self._catching_interrupts(), starting as workers:
                self._loop(workers, slots)
        except KeyboardInterrupt:
            self._interrupted = True
        except ExecutorLost as error:
            self._stop_reason = str(error)
        except StorageError as error:
            self._stop_reason = f"{self._run.path.name} could not be written ({error.cause}). Free some disk space"
        return self._outcome()

    def _loop(self, workers: Workers, slots: int) -> None:
        running, cancelled, saved_at = 0, False, time.monotonic()
        while True:
            if self._interrupted and not cancelled:
                cancelled = True
                workers.cancel()
            going = not (cancelled or self._stop_reason)
            if not going or workers.are_up():
                while going and running < slots and (work := self._schedule.next()):
                    workers.submit(work)
                    running += 1
                if not running:
                    break
            # All that has arrived shares a transaction, so a busy coordinator waits for the disk less often.
            if finished := list(workers.collect()):
                self._run.commit(*(result for _, result in finished))
            for work, result in finished:
                running -= 1
                self._record(work, result)
                self._saved(result)
            if time.monotonic() - saved_at > _SECONDS_BETWEEN_SAVES_OF_SPENDING:
                saved_at = time.monotonic()
                self._save_spending(*workers.spent())
        self._save_spending(*workers.spent())

    def _record(self, work: Work, result: Result) -> None:
        ending, condition = ENDINGS[result.ending], work.key.condition
        retried = self._schedule.record(work, result)
        cause = ending.meaning if result.detail in {"", ending.meaning} else f"{ending.meaning} ({result.detail})"
        if ending.stops:
            if not (self._stop_reason or self._interrupted):
                self._stop_reason, self._out_of_budget = cause, result.ending == "budget"
        elif ending.scored:
            self._faults.scored(work)
        elif not retried and ending.counted:
            self._last_fault[condition] = cause
            if self._faults.excluded(work):
                self._schedule.given_up.add(condition)

    def _save_spending(self, tokens: float, cost: float) -> None:
        """An episode that is lost in flight leaves no rows, and a resumed run must not spend its share again."""
        if (spent := (self._spent_before[0] + tokens, self._spent_before[1] + cost)) != self._spent:
            self._run.set_spent(*spent)
            self._spent = spent

    def _outcome(self) -> Outcome:
        if self._interrupted:
            return Outcome(self._run.path, "interrupted")
        faults = (
            f"too many faults in {self._run.study.conditions[index].label}: {cause}"
            for index, cause in sorted(self._last_fault.items())
            if self._schedule.has_failed(index)
        )
        reason = self._stop_reason or next(faults, None)
        return Outcome(self._run.path, "stopped" if reason else "complete", reason, self._out_of_budget)

    @contextmanager
    def _catching_interrupts(self) -> Iterator[None]:
        """The first Ctrl-C or SIGTERM stops the run in good order, and a second one at once."""

        def note(*_: object) -> None:
            if self._interrupted:
                raise KeyboardInterrupt
            self._interrupted = True

        numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
        before = {number: signal.signal(number, note) for number in numbers}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)


class ConsecutiveFaults:
    """Tells a condition that keeps failing from one with a few episodes that always fail."""

    def __init__(self, run: RunFile) -> None:
        self._counts: Counter[tuple[int, type[Work]]] = Counter()  # by condition and kind of work
        excluding = (name for name, ending in ENDINGS.items() if not (ending.scored or ending.stops))
        self._earlier = {row for name in excluding for row in ever_ended_in(run, name)}

    def scored(self, work: Work) -> None:
        if not isinstance(work, Job) or work.role != "preload":
            self._counts[work.key.condition, type(work)] = 0

    def excluded(self, work: Work) -> bool:
        """Whether to give the condition up. A resume tries its earlier exclusions first, so they do not count."""
        kind = work.key.condition, type(work)
        self._counts[kind] += (*work.key, isinstance(work, Grading)) not in self._earlier
        return self._counts[kind] >= FAULTS_IN_A_ROW
