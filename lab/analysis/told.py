"""What the `told` probe shows: how much of the on arm's missing score a perfect memory would have recovered."""

from collections import Counter
from collections.abc import Collection

from lab.analysis.pairs import Pair
from lab.analysis.result import Result
from lab.analysis.statistics.intervals import Interval
from lab.analysis.statistics.strata import Sample, minus
from lab.episodes import TOLD_PROBE
from lab.runfile.queries import scores
from lab.runfile.reading import RunFile


class NotTold(Result):
    """Evals that have no score in this probe, for one reason."""

    reason: str
    evals: int


class ToldIntervals(Result):
    """95% confidence intervals."""

    score: Interval | None
    on: Interval | None
    memory: Interval | None
    model: Interval | None


class Told(Result):
    """The evals again, with an empty state and the needed facts in the prompt. `on + memory + model` is 1."""

    score: float | None
    on: float | None
    """The on arm's score over the same evals."""
    memory: float | None
    """The score that the memory lost: `score - on`. It is negative where the on arm did better."""
    model: float | None
    """The score that the model lost even when it was told: `1 - score`."""
    intervals: ToldIntervals
    evals: int
    incomplete: bool
    """A family has no eval with a score in this probe."""
    not_probed: list[NotTold]


def attach(run: RunFile, pairs: list[Pair]) -> None:
    """Gives each pair that was probed its last attempt."""
    probes = (probe for probe in scores.probes(run) if probe["arm"] == TOLD_PROBE)
    attempts = {probe["original_id"]: probe for probe in probes}
    for pair in pairs:
        pair.told = attempts.get(pair.id)


def told(pairs: list[Pair], families: Collection[str]) -> Told:
    """The split is of means. Counting the evals that flipped would blame the memory for the model's luck."""
    scored = [pair for pair in pairs if _score(pair) is not None]
    sample = Sample(scored)
    score, on = sample.share(_score), sample.share(lambda pair: pair.on)
    memory = sample.difference(lambda pair: minus(_score(pair), pair.on))
    model = sample.share(lambda pair: minus(1, _score(pair)))
    reasons = Counter(p.told["detail"] or "it has no verdict" for p in pairs if p.told and _score(p) is None)
    return Told(
        score=score.value,
        on=on.value,
        memory=memory.value,
        model=model.value,
        intervals=ToldIntervals(score=score.interval, on=on.interval, memory=memory.interval, model=model.interval),
        evals=len(scored),
        incomplete=bool(set(families) - {pair.family for pair in scored}),
        not_probed=[NotTold(reason=reason, evals=count) for reason, count in sorted(reasons.items())],
    )


def _score(pair: Pair) -> float | None:
    return pair.told["score"] if pair.told else None
