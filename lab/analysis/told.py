"""What the `told` probe shows: how much of the on arm's missing score a perfect memory would have recovered."""

from collections import Counter
from collections.abc import Collection

from lab.analysis.pairs import place
from lab.analysis.result import Result
from lab.analysis.statistics.intervals import Interval
from lab.analysis.statistics.strata import Row, estimates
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


def attach(run: RunFile, pairs: list[Row]) -> None:
    """Gives each pair that was probed its last attempt, as `told`."""
    attempts = {place(dict(probe)): probe for probe in scores.probes(run) if probe["arm"] == TOLD_PROBE}
    for pair in pairs:
        if attempt := attempts.get(place(pair)):
            pair["told"] = attempt


def told(pairs: list[Row], families: Collection[str]) -> Told:
    """The split is of means. Counting the evals that flipped would blame the memory for the model's luck."""
    tried = [(pair, pair["told"]) for pair in pairs if "told" in pair]
    rows = [
        pair | {"score": probe["score"], "memory": probe["score"] - pair["on"], "model": 1 - probe["score"]}
        for pair, probe in tried
        if probe["score"] is not None
    ]
    means, intervals = estimates(rows, ["score", "on", "model"], ["memory"])
    reasons = Counter(probe["detail"] or "it has no verdict" for _, probe in tried if probe["score"] is None)
    return Told(
        **means,
        intervals=ToldIntervals(**intervals),
        evals=len(rows),
        incomplete=bool(set(families) - {row["family"] for row in rows}),
        not_probed=[NotTold(reason=reason, evals=count) for reason, count in sorted(reasons.items())],
    )
