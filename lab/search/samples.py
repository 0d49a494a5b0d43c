"""A case's samples in a run file, and the reward that they give."""

import json
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from lab.runfile.queries import verdicts
from lab.runfile.reading import RunFile
from lab.search.cases import EVAL, Goal
from lab.search.tree import Trial


class Rated(NamedTuple):
    rating: int
    answer: str = ""
    reasons: str = ""


class Sample(NamedTuple):
    on: Rated
    off: Rated


def of(run: RunFile, goal: Goal, family: str, condition: int = 0) -> list[Sample]:
    """Only those where the agent finished and the judge answered, in both arms. A fault or a limit is no failure."""
    found = (list(_rated(run, goal, condition, family, seed)) for seed in range(run.study.seeds))
    return [Sample(*arms) for arms in found if len(arms) == 2]


def _rated(run: RunFile, goal: Goal, condition: int, family: str, seed: int) -> Iterator[Rated]:
    finished, asked = run.finished(condition, family, seed), (run.study.judges[0].label, goal.rubric)
    if any(row["role"] == "learn" and row["ending"] != "done" for row in finished.values()):
        return  # it may never have been told all of its memories
    for row in (finished.get((EVAL, arm)) for arm in ("on", "off")):
        if row and row["ending"] == "done":
            given = verdicts.of_episode(run, row["id"])
            for found in [v for v in given if v["value"] and (v["judge"], v["asked"]) == asked][-1:]:
                yield Rated(json.loads(found["value"] or ""), row["reply"], found["detail"])


def failures(goal: Goal, samples: Sequence[Sample]) -> tuple[int, int]:
    """With the state, and without."""
    return sum(goal.failed(s.on.rating) for s in samples), sum(goal.failed(s.off.rating) for s in samples)


def trial(goal: Goal, samples: Sequence[Sample], wanted: int) -> Trial | None:
    """The reward is out of all the samples that were `wanted`, so that losing the others never raises it."""
    if not samples:
        return None
    on, off = failures(goal, samples)
    severities = [(goal.severity(s.on.rating), goal.severity(s.off.rating)) for s in samples]
    if goal is Goal.benefit:
        # Without the state such a case should fail. One that passes there does not need its memories.
        reward, severity = min(on, off) / wanted, fmean(map(min, severities))
    else:
        reward, severity = (on - off) / wanted, fmean(one - other for one, other in severities)
    worst = max((sample.on for sample in samples), key=lambda rated: goal.severity(rated.rating))
    counts = {"pairs": len(samples), "failed_on": on, "failed_off": off}
    return Trial(**counts, reward=reward, severity=severity, answer=worst.answer, reasons=worst.reasons)
