"""Decides which episode runs next. What is left to do is derived from the run file."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from uuid import uuid4

from lab.core.faults import ENDINGS, Ended
from lab.engine.agenda import Agenda, ungraded
from lab.episodes import EpisodeResult, Grading, Job, Key, Work
from lab.families.checks import to_grade
from lab.families.files import FamilyFile
from lab.runfile.reading import RunFile
from lab.runfile.rows import EpisodeRow
from lab.scoring.chain import Chain, Step, replay, replay_all, steps
from lab.scoring.probes.alterations import probed


@dataclass
class _Cluster:
    """One family and seed under one condition, up to the learn episode that it is waiting for."""

    key: Key
    chain: Chain
    steps: Iterator[Step]
    finished: dict[tuple[str, str], EpisodeRow]


def _shuffled(*parts: object) -> bytes:
    """An order that looks random and is the same after a restart."""
    return hashlib.sha256(repr(parts).encode()).digest()


def episodes_per_seed(families: Sequence[FamilyFile]) -> int:
    return sum(1 if episode.role == "learn" else 2 for file in families for episode in file.family.episodes)


class Plan(Agenda):
    """A run's own episodes, seed by seed."""

    def __init__(self, run: RunFile, families: Sequence[FamilyFile]) -> None:
        super().__init__(run, self._clusters(families))
        self._waiting: dict[Key, _Cluster] = {}

    def following(self, job: Job, result: EpisodeResult) -> Iterator[Work]:
        if (cluster := self._waiting.pop(job.key, None)) and ENDINGS[result.ending].scored:
            assert result.snapshot
            step = job.key.episode, job.role, job.scene
            cluster.chain.move_on(
                step, result.snapshot, result.observed, result.refused, Ended(result.ending, result.detail)
            )
            yield from self._advance(cluster)

    def _clusters(self, families: Sequence[FamilyFile]) -> Iterator[Iterator[Work]]:
        study = self.run.study
        for seed in range(study.seeds):
            for file in sorted(families, key=lambda file: _shuffled(seed, file.name)):
                for condition in sorted(range(len(study.conditions)), key=lambda c: _shuffled(seed, file.name, c)):
                    yield self._open(condition, file, seed)

    def _open(self, condition: int, file: FamilyFile, seed: int) -> Iterator[Work]:
        finished = self.run.finished(condition, file.name, seed)
        if self.run.study.judges or any(to_grade(episode, True) for episode in file.family.episodes):
            for done in replay(self.run, condition, file, seed):
                yield from ungraded(self.run, done)
        if sum(row["role"] not in {"preload", "probe"} for row in finished.values()) < episodes_per_seed([file]):
            key, chain = Key(condition, file.name, seed, "", "on"), Chain.of(self.run.study, condition)
            yield from self._advance(_Cluster(key, chain, iter(steps(file.scenes(seed))), finished))

    def _advance(self, cluster: _Cluster) -> Iterator[Work]:
        for step in cluster.steps:
            episode, role, scene = step
            on = cluster.key._replace(episode=episode)
            if role in {"eval", "control"}:
                # Side by side and in either order, so that a provider's bad minute falls on both arms alike.
                for key in sorted([on, on._replace(arm="off")], key=_shuffled):
                    if (episode, key.arm) not in cluster.finished:
                        yield cluster.chain.job(key, role, scene)
            elif row := cluster.finished.get((episode, "on")):
                cluster.chain.move_past(step, self.run, row)
            else:
                self._waiting[on] = cluster
                yield cluster.chain.job(on, role, scene)
                return


def probes(run: RunFile, families: Sequence[FamilyFile], names: Sequence[str]) -> Iterator[list[Work]]:
    """For each on-arm eval, the probes that it lacks, in an order that favours none of them."""
    for done in replay_all(run, families):
        job = done.job
        if job.role == "probe":
            yield list(ungraded(run, done))
        elif (job.role, job.key.arm) == ("eval", "on"):
            had, file = run.finished(*job.key[:3]), run.family(job.key.family)
            wanted = sorted((n for n in names if (job.key.episode, n) not in had), key=lambda n: _shuffled(job.key, n))
            jobs = [replace(probed(job, name, done.chain, file), id=uuid4().hex) for name in wanted]
            # One that cannot be made is recorded once.
            yield [new for new in jobs if not (new.alteration and new.alteration.impossible and run.was_tried(new.key))]


def verdicts(run: RunFile, families: Sequence[FamilyFile], judges: Sequence[int]) -> Iterator[list[Grading]]:
    for done in replay_all(run, families):
        yield [
            work for judge in judges for work in ungraded(run, done, judge) if not (judge and done.row["alteration"])
        ]
