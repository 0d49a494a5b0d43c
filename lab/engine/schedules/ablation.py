"""Decides which of a run's own episodes runs next. What is left to do is derived from the run file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lab.core.faults import ENDINGS, Ended
from lab.engine.schedules.base import Schedule, shuffled, ungraded
from lab.episodes import EpisodeResult, Job, Key, Result, Work
from lab.families.checks import to_grade
from lab.families.files import FamilyFile
from lab.runfile.reading import RunFile
from lab.runfile.rows import EpisodeRow
from lab.scoring.chain import Chain, Step, replay, steps


@dataclass
class _Cluster:
    """One family and seed under one condition, up to the learn episode that it is waiting for."""

    key: Key
    chain: Chain
    steps: Iterator[Step]
    finished: dict[tuple[str, str], EpisodeRow]


def episodes_per_seed(families: Sequence[FamilyFile]) -> int:
    return sum(1 if episode.role == "learn" else 2 for file in families for episode in file.family.episodes)


class AblationSchedule(Schedule):
    """A run's own episodes, seed by seed."""

    def __init__(self, run: RunFile, families: Sequence[FamilyFile]) -> None:
        super().__init__(run, self._clusters(families))
        self._waiting: dict[Key, _Cluster] = {}

    def has_failed(self, condition: int) -> bool:
        return super().has_failed(condition) or not self.run.has_a_pair(condition)

    def following(self, work: Work, result: Result) -> Iterator[Work]:
        if not (isinstance(work, Job) and isinstance(result, EpisodeResult)):
            return
        if (cluster := self._waiting.pop(work.key, None)) and ENDINGS[result.ending].scored:
            assert result.snapshot
            step = work.key.episode, work.role, work.scene
            cluster.chain.move_on(
                step, result.snapshot, result.observed, result.refused, Ended(result.ending, result.detail)
            )
            yield from self._advance(cluster)

    def _clusters(self, families: Sequence[FamilyFile]) -> Iterator[Iterator[Work]]:
        study = self.run.study
        for seed in range(study.seeds):
            for file in sorted(families, key=lambda file: shuffled(seed, file.name)):
                for condition in sorted(range(len(study.conditions)), key=lambda c: shuffled(seed, file.name, c)):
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
                for key in sorted([on, on._replace(arm="off")], key=shuffled):
                    if (episode, key.arm) not in cluster.finished:
                        yield cluster.chain.job(key, role, scene)
            elif row := cluster.finished.get((episode, "on")):
                cluster.chain.move_past(step, self.run, row)
            else:
                self._waiting[on] = cluster
                yield cluster.chain.job(on, role, scene)
                return
