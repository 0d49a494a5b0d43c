"""LoCoMo's part of a report. Questions weigh alike, as in the paper, and intervals are over conversations."""

from collections.abc import Iterator, Mapping
from statistics import fmean
from typing import NamedTuple

from lab.analysis.result import Result
from lab.analysis.statistics.estimators import ArmIntervals, Rate, over_groups
from lab.analysis.statistics.intervals import Interval
from lab.analysis.statistics.strata import group_by
from lab.suites import Number, Report, Results, Table

from .audit import FILE
from .conversations import ADVERSARIAL, CATEGORIES
from .misses import Misses, cause

_OVERALL = "overall"
_AUDITED = "without wrong answers"
_TITLES = {"f1": "F1", "accuracy": "judge's accuracy", "declined": "declined"}
_Question = tuple[str, str]
"""Its family and its episode."""


class Baseline(Result):
    """Over the questions that have a score in both conditions."""

    score: float | None
    score_interval: Interval | None
    difference: float | None
    """This memory's score less the baseline's."""
    interval: Interval | None
    n: int


class Score(Rate):
    """`n` and `missing` count questions."""

    conversations: int
    baselines: dict[str, Baseline]


class _Arms(NamedTuple):
    on: float
    off: float


class _Measure:
    """The F1 or the judge's verdict for each question, as its mean over the seeds: here, and in each baseline."""

    def __init__(self, results: Results, judged: bool) -> None:
        verdicts = results.verdicts("correct") if judged else None
        self._own = _by_question(results, verdicts)
        self._baselines = {name: _by_question(other, verdicts) for name, other in results.baselines.items()}

    def by_category(self, results: Results) -> dict[str, Score]:
        return {name: self.of(part) for name, part in _categories(results).items()}

    def of(self, results: Results) -> Score:
        asked = [(family.name, episode.id) for family, episode in results.evals]
        own = {key: self._own[key] for key in asked if key in self._own}
        on, off = (_mean({key: arms[arm] for key, arms in own.items()}) for arm in (0, 1))
        gain = _mean({key: arms.on - arms.off for key, arms in own.items()}, lowest=-1)
        return Score(
            on=on.value,
            off=off.value,
            delta=gain.value,
            interval=gain.interval,
            intervals=ArmIntervals(on=on.interval, off=off.interval),
            n=len(own),
            missing=len(asked) - len(own),
            conversations=len({family for family, _ in own}),
            baselines={name: _against(own, theirs) for name, theirs in self._baselines.items()},
        )


def _by_question(results: Results, verdicts: Mapping[int, bool] | None) -> dict[_Question, _Arms]:
    found = {}
    for question, pairs in group_by(results.pairs, lambda pair: (pair.family, pair.episode)).items():
        scores = [_Arms(pair.on, pair.off) for pair in pairs]
        if verdicts is not None:
            scores = [
                _Arms(verdicts[p.id], verdicts[p.off_id]) for p in pairs if p.id in verdicts and p.off_id in verdicts
            ]
        if scores:
            found[question] = _Arms(fmean(one.on for one in scores), fmean(one.off for one in scores))
    return found


def _mean(values: Mapping[_Question, float], lowest: float = 0) -> Number:
    conversations = group_by(values, lambda question: question[0]).values()
    value, interval = over_groups([[values[key] for key in keys] for keys in conversations], lowest)
    return Number(value=value, interval=interval)


def _against(own: Mapping[_Question, _Arms], theirs: Mapping[_Question, _Arms]) -> Baseline:
    shared = [key for key in own if key in theirs]
    score = _mean({key: theirs[key].on for key in shared})
    lead = _mean({key: own[key].on - theirs[key].on for key in shared}, lowest=-1)
    return Baseline(
        score=score.value, score_interval=score.interval, difference=lead.value, interval=lead.interval, n=len(shared)
    )


def _categories(results: Results) -> dict[str, Results]:
    parts = {name: results.where(lambda _, e: e.labels["category"] == name) for name in CATEGORIES.values()}  # noqa: B023
    return {name: part for name, part in parts.items() if part.evals} | {_OVERALL: results}


def _misses(results: Results, verdicts: Mapping[int, bool]) -> dict[str, Misses]:
    """With no judge, only a reply that has no word of the answer is taken for a miss."""
    right = verdicts or {pair.id: pair.on > 0 for pair in results.pairs}
    causes = {pair.id: cause(results.stages(pair)) for pair in results.pairs if not right.get(pair.id, True)}
    ids = {name: [pair.id for pair in part.pairs if pair.id in right] for name, part in _categories(results).items()}
    return {name: Misses.of(len(some), (causes[i] for i in some if i in causes)) for name, some in ids.items()}


def report(results: Results) -> Report:
    verdicts, traps = results.verdicts("correct"), results.controls
    audited = all("audited" in family.labels for family in results.families)
    sound = results.where(lambda _, episode: "audit" not in episode.labels)
    measures = {"f1": _Measure(results, judged=False)} | ({"accuracy": _Measure(results, True)} if verdicts else {})
    scores = {name: measure.by_category(results) for name, measure in measures.items()}
    cleaned = {name: measure.by_category(sound) for name, measure in measures.items() if audited}
    adversarial = {"declined": _Measure(traps, judged=False).of(traps)} if traps.evals else {}
    adversarial |= {"accuracy": _Measure(traps, judged=True).of(traps)} if traps.evals and verdicts else {}
    misses, wrong = _misses(sound, verdicts), len(results.evals) - len(sound.evals)
    unjudged = {"accuracy": None}
    figures = {
        **(unjudged | scores),
        ADVERSARIAL: unjudged | adversarial if adversarial else None,
        "audited": unjudged | cleaned | {"wrong_answers": wrong} if audited else None,
        "misses": misses,
    }
    tables = [*_tables(scores, cleaned, adversarial), _table_of_misses(misses)]
    notes = _notes(results, scores["f1"][_OVERALL], bool(verdicts), wrong if audited else None)
    return Report(figures, tables, notes=list(notes))


def _tables(
    scores: Mapping[str, dict[str, Score]], cleaned: Mapping[str, dict[str, Score]], adversarial: Mapping[str, Score]
) -> Iterator[Table]:
    for name, rows in scores.items():
        title = f"locomo: {_TITLES[name]}"
        yield _table(title, rows | ({_AUDITED: cleaned[name][_OVERALL]} if cleaned else {}))
        if cleaned:
            yield _table(f"{title}, {_AUDITED}", cleaned[name], detail=True)
    if adversarial:
        yield _table(f"locomo: {ADVERSARIAL}", {_TITLES[name]: score for name, score in adversarial.items()})
    yield _differences("locomo: memory on, less", {_TITLES[name]: rows[_OVERALL] for name, rows in scores.items()})
    every = {f"{_TITLES[name]}, {kind}": score for name, rows in scores.items() for kind, score in rows.items()}
    yield _differences("locomo by category: memory on, less", every, detail=True)


def _table(title: str, scores: Mapping[str, Score], detail: bool = False) -> Table:
    rows: list[list[str | Number]] = [
        [
            name,
            Number.of_arm(score, "on"),
            Number.of_arm(score, "off"),
            *(Number(value=other.score, interval=other.score_interval) for other in score.baselines.values()),
            f"{score.n:,} of {score.n + score.missing:,}" if score.missing else f"{score.n:,}",
        ]
        for name, score in scores.items()
    ]
    columns = ["memory on", "memory off", *next(iter(scores.values())).baselines, "n"]
    return Table(title=title, columns=columns, rows=rows, detail=detail)


def _differences(title: str, scores: Mapping[str, Score], detail: bool = False) -> Table:
    rows: list[list[str | Number]] = [
        [
            name,
            Number(value=score.delta, interval=score.interval, unit="difference"),
            *(Number(value=b.difference, interval=b.interval, unit="difference") for b in score.baselines.values()),
        ]
        for name, score in scores.items()
    ]
    return Table(title=title, columns=["memory off", *next(iter(scores.values())).baselines], rows=rows, detail=detail)


def _table_of_misses(misses: Mapping[str, Misses]) -> Table:
    rows: list[list[str | Number]] = [
        [
            name,
            f"{one.misses:,} of {one.answers:,}",
            *(Number(value=n, unit="count") for n in (one.never_stored, one.not_retrieved, one.not_used, one.unknown)),
        ]
        for name, one in misses.items()
    ]
    columns = ["missed", "never stored", "not retrieved", "not used", "unknown"]
    return Table(title="locomo: cited turns", columns=columns, rows=rows)


def _notes(results: Results, overall: Score, judged: bool, wrong: int | None) -> Iterator[str]:
    yield (
        "In these tables questions weigh alike, the overall has no adversarial ones, and intervals are over "
        "conversations. In the rest of the report conversations weigh alike, and intervals are over seeds."
    )
    for name in (name for name, other in overall.baselines.items() if other.n < overall.n):
        yield f"{name} has a score for only {overall.baselines[name].n:,} of these questions. Its figures cover those."
    if not judged:
        yield "A miss is a reply with an F1 of 0. For a judge's accuracy and misses: lab rescore RUN --judge MODEL"
    if wrong is None:
        yield f"Some of LoCoMo's answers are wrong. To leave them out too, put the audit's {FILE} beside the data."
    else:
        yield f"The audit finds {wrong:,} of these {len(results.evals):,} answers wrong. None of them counts as a miss."
    yield "F1 is the paper's, but prompts and rubrics move these figures. docs/replication.md says what is comparable."
