"""What each judge gave and cost, and how far the others agree with the first."""

import json
from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean
from typing import Any

from lab.analysis.statistics.estimators import over_units
from lab.analysis.statistics.strata import Row, tidy
from lab.families.schema import Episode
from lab.runfile.queries import verdicts
from lab.runfile.reading import RunFile


def judges(run: RunFile) -> list[Row]:
    found = []
    for index, judge in enumerate(run.study.judges):
        given: Row = dict(verdicts.totals(run, judge.label))
        given["missing"] = given.pop("asked") - given["verdicts"]
        given["cost_usd"] = tidy(given["cost_usd"]) if judge.model.priced and given["cost_usd"] is not None else None
        agreement = _agreement(run, judge.label) if index else None
        found.append({"judge": judge.label, "own_rubrics": sorted(judge.rubrics), **given, "agreement": agreement})
    return found


def _agreement(run: RunFile, judge: str) -> Row:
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


def _kappa(families: list[list[tuple[bool, bool]]]) -> Row:
    pairs = [pair for family in families for pair in family]
    first, second = (fmean(pair[index] for pair in pairs) for index in (0, 1))
    alike, by_chance = fmean(a == b for a, b in pairs), first * second + (1 - first) * (1 - second)
    # A family's answers are alike, so the interval is over families.
    share, interval = over_units([fmean(a == b for a, b in family) for family in families])
    return {
        "decisions": len(pairs),
        "agree": share,
        "interval": interval,
        "kappa": tidy((alike - by_chance) / (1 - by_chance)) if by_chance < 1 else None,
        "flagged": [tidy(first), tidy(second)],
    }
