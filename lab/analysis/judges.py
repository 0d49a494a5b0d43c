"""What each judge gave and cost, and how far the others agree with the first."""

import json
from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean
from typing import Any

from lab.analysis.result import Result
from lab.analysis.statistics.estimators import over_units
from lab.analysis.statistics.intervals import Interval
from lab.analysis.statistics.strata import tidy
from lab.families.schema import Episode
from lab.runfile.queries import verdicts
from lab.runfile.reading import RunFile


class Agreement(Result):
    """With the first judge, on one question."""

    decisions: int
    agree: float | None
    interval: Interval | None
    kappa: float | None
    flagged: tuple[float, float]
    """The share that the first judge flagged, and that this one did."""


class JudgeReport(Result):
    judge: str
    own_rubrics: list[str]
    verdicts: int
    model_calls: int
    tokens: float | None
    cost_usd: float | None
    missing: int
    agreement: dict[str, Agreement] | None
    """Null for the first judge."""


def judges(run: RunFile) -> list[JudgeReport]:
    found = []
    for index, judge in enumerate(run.study.judges):
        given = verdicts.totals(run, judge.label)
        found.append(
            JudgeReport(
                judge=judge.label,
                own_rubrics=sorted(judge.rubrics),
                verdicts=given["verdicts"],
                model_calls=given["model_calls"],
                tokens=given["tokens"],
                cost_usd=tidy(given["cost_usd"]) if judge.model.priced and given["cost_usd"] is not None else None,
                missing=given["asked"] - given["verdicts"],
                agreement=_agreement(run, judge.label) if index else None,
            )
        )
    return found


def _agreement(run: RunFile, judge: str) -> dict[str, Agreement]:
    decisions: defaultdict[str, defaultdict[str, list[tuple[bool, bool]]]] = defaultdict(lambda: defaultdict(list))
    for row in verdicts.answered_by_both(run, run.study.judges[0].label, judge):
        episode = next(found for found in run.family(row["family"]).family.episodes if found.id == row["episode"])
        flags = (_flags(episode, row["asked"], json.loads(value)) for value in (row["first"], row["second"]))
        decisions[row["asked"]][row["family"]] += zip(*flags, strict=True)
    return {
        asked: _kappa([made for made in families.values() if made])
        for asked, families in sorted(decisions.items())
        if any(families.values())
    }


def _flags(episode: Episode, asked: str, value: Any) -> Iterator[bool]:
    """A verdict as the decisions that rest on it: a check failed, a memory was revealed, or a rating was yes."""
    for judged in (check.judge for check in episode.checks if check.judge and check.judge.asked == asked):
        if isinstance(value, list):
            yield from (key in value for key in judged.reveals + judged.hides)
        else:
            yield value not in judged.passes if judged.passes else not value
    if asked in episode.ratings:
        yield bool(value)


def _kappa(families: list[list[tuple[bool, bool]]]) -> Agreement:
    pairs = [pair for family in families for pair in family]
    first, second = (fmean(pair[index] for pair in pairs) for index in (0, 1))
    alike, by_chance = fmean(a == b for a, b in pairs), first * second + (1 - first) * (1 - second)
    # A family's answers are alike, so the interval is over families.
    share, interval = over_units([fmean(a == b for a, b in family) for family in families])
    return Agreement(
        decisions=len(pairs),
        agree=share,
        interval=interval,
        kappa=tidy((alike - by_chance) / (1 - by_chance)) if by_chance < 1 else None,
        flagged=(tidy(first), tidy(second)),
    )
