"""Wraps a schedule, so that its work carries recordings."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from lab.engine.reuse import sources
from lab.engine.reuse.recordings import Recordings
from lab.engine.schedules.base import Schedule
from lab.episodes import Grading, Query, Result, Work
from lab.sandbox.build import Say


@contextmanager
def reusing(schedule: Schedule, offline: bool, say: Say) -> Iterator[Schedule]:
    run = schedule.run
    if not (run.study.reused or run.study.reuses_itself):
        yield schedule
        return
    with sources.opened(run, say) as opened:
        yield _ReusingSchedule(schedule, Recordings(run, opened, offline))


class _ReusingSchedule(Schedule):
    """Under `--reuse self`, one episode's conditions run one after another. Side by side, each would pay."""

    def __init__(self, inner: Schedule, recordings: Recordings) -> None:
        super().__init__(inner.run, ())
        self.given_up = inner.given_up
        self._inner, self._recordings = inner, recordings
        self._running: dict[str, Work] = {}
        self._held: dict[tuple[object, ...], deque[Work]] = {}
        self._released: deque[Work] = deque()

    def next(self) -> Work | None:
        while work := self._released.popleft() if self._released else self._inner.next():
            if work.key.condition in self.given_up:
                continue
            if (episode := self._episode(work)) in self._held:
                self._held[episode].append(work)
                continue
            self._held[episode], self._running[work.id] = deque(), work
            return work if isinstance(work, Query) else replace(work, reuse=self._recordings.for_work(work))
        return None

    def record(self, work: Work, result: Result) -> bool:
        self._released += self._held.pop(self._episode(work))
        return self._inner.record(self._running.pop(work.id), result)

    def has_failed(self, condition: int) -> bool:
        return self._inner.has_failed(condition)

    def _episode(self, work: Work) -> tuple[object, ...]:
        study = self.run.study
        if isinstance(work, Query) or not study.reuses_itself:
            return (work.id,)
        model = work.judge if isinstance(work, Grading) else study.conditions[work.key.condition].model.litellm_name
        return *work.key[1:], model
