"""Collects the recordings of the same family, seed, episode and arm. Nothing else may answer a call."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from lab.core.messages import said
from lab.engine.reuse.sources import difference
from lab.episodes import Clock, Grading, Job, Key, ModelCall, Recording, Reuse
from lab.gateway.models import Model
from lab.gateway.reuse.noise import tokens
from lab.runfile.queries import recordings
from lab.runfile.reading import RunFile
from lab.runfile.study import SELF, Condition, Judge

_CLUSTERS_AT_HAND, _EPISODES_AT_HAND = 256, 65_536
_PRICES = {"price_in", "price_cached", "price_cache_write", "price_out"}


@dataclass(frozen=True)
class _Family:
    starts: tuple[datetime, ...]
    written: frozenset[str]
    """The ids and times in its own text."""


class Recordings:
    def __init__(self, run: RunFile, sources: Sequence[RunFile], offline: bool) -> None:
        self._run, self._sources, self._offline = run, sources, offline
        self._family = lru_cache(_CLUSTERS_AT_HAND)(_family)
        self._invented = lru_cache(_EPISODES_AT_HAND)(_invented)

    def for_work(self, work: Job | Grading) -> Reuse:
        attempts = ((run, key, recordings.finished_id(run, key)) for run, key in self._places(work.key))
        return self.of(work, [(run, key, episode_id) for run, key, episode_id in attempts if episode_id is not None])

    def of(self, work: Job | Grading, attempts: Sequence[tuple[RunFile, Key, int]], seconds: float = 0) -> Reuse:
        """`seconds` is how long the attempts took, if they may be faults."""
        ours = self._family(self._run, work.key.family, work.key.seed)
        found, meant, lacking = [], set(ours.written), ""
        for run, key, episode_id in attempts:
            name = SELF if run is self._run and key != work.key else run.path.name
            for then, now, calls in self._calls(work, run, key, episode_id):
                if why := difference(then, now):
                    lacking = lacking or f"{name} has that episode, but {why}"
                    continue
                theirs = self._family(run, key.family, key.seed)
                meant.update(theirs.written, *(self._invented(run, id_) for id_ in recordings.learn_ids(run, key)))
                clock = Clock(theirs.starts, max(seconds, recordings.longest_seconds(run, key)))
                found.append(Recording(name, list(_under(now, then, calls)), clock))
        clock = Clock(ours.starts, recordings.longest_seconds(self._run, work.key))
        return Reuse(found, clock, frozenset(meant), self._offline, lacking)

    def _places(self, key: Key) -> Iterator[tuple[RunFile, Key]]:
        """This run's other conditions come first, and then those most like this one."""
        conditions = self._run.study.conditions
        own = [(self._run, index) for index in range(len(conditions)) if index != key.condition]
        others = [(run, index) for run in self._sources for index in range(len(run.study.conditions))]
        for places in (own if self._run.study.reuses_itself else [], others):
            places.sort(key=lambda at: _unlikeness(at[0].study.conditions[at[1]], conditions[key.condition]))
            yield from ((run, key._replace(condition=index)) for run, index in places)

    def _calls(
        self, work: Job | Grading, run: RunFile, key: Key, episode_id: int
    ) -> Iterator[tuple[Model, Model, Iterator[ModelCall]]]:
        """The model that was called, the one that the work would call, and the calls, which are read when needed."""

        def calls(judge: str | None) -> Iterator[ModelCall]:
            yield from (
                recordings.judge_calls(run, episode_id, judge) if judge else recordings.answered_calls(run, episode_id)
            )

        study = self._run.study
        if not isinstance(work, Grading):
            yield run.study.conditions[key.condition].model, study.conditions[work.key.condition].model, calls(None)
        elif study.judges:
            ours = study.judges[work.judge]
            for judge in _standing_in(run.study.judges, ours, study.judges[: work.judge]):
                yield judge.model, ours.model, calls(judge.label)


def _standing_in(theirs: Sequence[Judge], ours: Judge, before_ours: Sequence[Judge]) -> list[Judge]:
    """Two judges of one model must not get one verdict, or they would seem to agree."""
    twins = {judge.label for judge in before_ours if not difference(judge.model, ours.model)}
    if not twins:
        return sorted(theirs, key=lambda judge: judge.label != ours.label)
    # A twin that the source lacks may have been answered by the judge of our name.
    has_twins = twins <= {judge.label for judge in theirs}
    return [judge for judge in theirs if judge.label == ours.label and has_twins]


def _unlikeness(then: Condition, now: Condition) -> tuple[bool, int, bool, bool]:
    """An edit changes a label, so names count too."""
    names = {chosen.name for chosen in then.interventions} ^ {chosen.name for chosen in now.interventions}
    settings = then.framework_settings != now.framework_settings
    return then.framework_name != now.framework_name, len(names), settings, then.label != now.label


def _under(now: Model, then: Model, calls: Iterator[ModelCall]) -> Iterator[ModelCall]:
    """At this run's prices, so that its conditions can be compared. An overflow holds only for the same window."""
    repriced = now.settings.model_dump(include=_PRICES) != then.settings.model_dump(include=_PRICES)
    for call in calls:
        if repriced:
            call.usage.cost_usd = now.cost(call.usage)
        if call.reply is not None or now.settings.context == then.settings.context:
            yield call


def _family(run: RunFile, name: str, seed: int) -> _Family:
    scenes = run.family(name).scenes(seed)
    data = scenes[0].family.model_dump(mode="json", exclude={"replicates": True, "episodes": {"__all__": {"now"}}})
    text = "\n".join(_texts(data))
    return _Family(tuple(sorted(scene.now for scene in scenes)), frozenset(token.text for token in tokens(text)))


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, dict | list | tuple):
        for part in value.items() if isinstance(value, dict) else value:
            yield from _texts(part)
    else:
        yield str(value)


def _invented(run: RunFile, episode_id: int) -> frozenset[str]:
    """The ids and times that the model made up in a learn episode. They may come back as memories."""
    found = set()
    for reply, request in recordings.replies(run, episode_id):
        if written := {token.text for token in tokens(said(reply))}:
            shown = "\n".join(said(run.message(digest)) for digest in request)
            found |= {text for text in written if text not in shown}
    return frozenset(found)
