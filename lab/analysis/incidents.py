"""What went wrong in a condition: faults, limits, replies that were cut off, and checks that no rule could read."""

from lab.analysis.pairs import Exclusion, Pair
from lab.analysis.result import OMITTED, Result
from lab.analysis.statistics.strata import group_by


class Excluded(Result):
    """Pairs that one kind of fault left out."""

    role: str
    arm: str
    cause: str
    in_learn: bool
    """The fault was in a learn episode before them."""
    pairs: int
    example: str


class LimitExceeded(Result):
    """Episodes that ended at a limit. That is the agent's own failure, so they have a score."""

    role: str
    arm: str
    limit: str
    episodes: int
    example: str


class CutOff(Result):
    """Replies that ended at `max_tokens`."""

    role: str
    arm: str
    replies: int
    episodes: int


class Unclear(Result):
    """An episode with checks that failed only because no rule could read their text, and there was no judge."""

    family: str
    seed: int
    episode: str
    arm: str
    checks: int


class RefusedRecord(Result):
    """A preloaded record that did not fit."""

    family: str
    seed: int
    store: str
    text: str
    name: str | None = OMITTED
    reason: str


def excluded(left_out: list[Exclusion]) -> list[Excluded]:
    groups = group_by(left_out, lambda one: (one.role, one.arm, one.ending, one.in_learn))
    return [
        Excluded(role=role, arm=arm, cause=cause, in_learn=in_learn, pairs=len(some), example=some[-1].detail)
        for (role, arm, cause, in_learn), some in sorted(groups.items())
    ]


def unclear(pairs: list[Pair]) -> list[Unclear]:
    return [
        Unclear(family=pair.family, seed=pair.seed, episode=pair.episode, arm=arm, checks=checks)
        for pair in pairs
        for arm, checks in (("on", pair.unclear_on), ("off", pair.unclear_off))
        if checks
    ]
