"""A queue of work, with its retries and the verdicts that finished episodes need."""

import hashlib
import heapq
import itertools
from collections.abc import Iterable
from dataclasses import replace
from uuid import uuid4

from lab.core.faults import ATTEMPTS, ENDINGS
from lab.episodes import EpisodeResult, Grading, GradingResult, Job, Result, Work
from lab.families.checks import is_a_test, to_grade
from lab.runfile.queries import scores
from lab.runfile.reading import RunFile
from lab.scoring.chain import Finished


class Schedule:
    """`batches` is read only when nothing else is ready, so work goes in its order and little is held at once.

    A schedule that adds work in the light of results overrides `following`.
    """

    def __init__(self, run: RunFile, batches: Iterable[Iterable[Work]]) -> None:
        self.run = run
        self.given_up: set[int] = set()
        """Conditions of which nothing more is to be run."""
        self._batches = enumerate(batches)
        self._ready: list[tuple[int, int, Work]] = []
        self._order = itertools.count()
        self._rank: dict[str, int] = {}

    def next(self) -> Work | None:
        """None if all that is left waits for something that is running."""
        while True:
            while self._ready:
                work = heapq.heappop(self._ready)[-1]
                if work.key.condition not in self.given_up:
                    return work
            if (batch := next(self._batches, None)) is None:
                return None
            self._push(*batch)

    def record(self, work: Work, result: Result) -> bool:
        """Returns whether the work will be tried again."""
        rank, ending = self._rank.pop(work.id), ENDINGS[result.ending]
        if ending.retried and work.attempt < ATTEMPTS:
            retry = replace(work, attempt=work.attempt + 1, id=uuid4().hex)
            if isinstance(retry, Grading) and isinstance(result, GradingResult):
                known = retry.known | {v.asked: v.value for v in result.verdicts if v.value is not None}
                retry = replace(retry, known=known, asked=[asked for asked in retry.asked if asked not in known])
            self._push(rank, [retry])
            return True
        if isinstance(work, Job) and isinstance(result, EpisodeResult):
            if ending.scored and (asked := _asked(self.run, work, (check.unclear for check in result.checks))):
                job = replace(work, start=result.altered or work.start)
                left = result.snapshot.records if result.snapshot else []
                self._push(rank, [Grading(job, result.observed, left, asked)])
        elif isinstance(work, Grading) and isinstance(result, GradingResult) and ending.scored and result.assessment:
            # One unclear text that the judge lets pass may bring the next into question.
            known = work.known | {verdict.asked: verdict.value for verdict in result.verdicts}
            unclear = (check.unclear for check in result.assessment.checks)
            if asked := [name for name in _asked(self.run, work.of, unclear) if name not in known]:
                self._push(rank, [Grading(work.of, work.observed, work.left, asked, known)])
        self._push(rank, self.following(work, result))
        return False

    def following(self, work: Work, result: Result) -> Iterable[Work]:
        """The work that a last attempt's result leads to, fault or not. A judged score comes with its `Grading`."""
        return ()

    def has_failed(self, condition: int) -> bool:
        """Whether a condition that had faults leaves the run incomplete."""
        return condition in self.given_up

    def _push(self, rank: int, batch: Iterable[Work]) -> None:
        for work in batch:
            self._rank[work.id] = rank
            heapq.heappush(self._ready, (rank, next(self._order), work))


def shuffled(*parts: object) -> bytes:
    """A sort key for an order that looks random and is the same after a restart."""
    return hashlib.sha256(repr(parts).encode()).digest()


def _asked(run: RunFile, job: Job, unclear: Iterable[str | None]) -> list[str]:
    if job.role == "preload":
        return []
    rated = bool(run.study.judges) and job.role in {"eval", "control"}
    questions = filter(None, unclear) if run.study.judges and job.role != "learn" else ()
    return list(dict.fromkeys([*to_grade(job.scene.episode, rated), *questions]))


def ungraded(run: RunFile, finished: Finished, judge: int = 0) -> list[Grading]:
    """The verdicts that an episode in the run file still lacks from this judge."""
    unclear = (check["unclear"] for check in scores.checks(run, finished.row["id"]) if not judge)
    if not (wanted := [asked for asked in _asked(run, finished.job, unclear) if not (judge and is_a_test(asked))]):
        return []
    known, row = finished.verdicts(run, judge), finished.row
    if not (asked := [name for name in wanted if name not in known]):
        return []
    left = run.snapshot(row["end_snapshot"]).records
    return [Grading(finished.job, run.observed(row["id"]), left, asked, known, judge)]
