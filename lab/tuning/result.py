"""The tuned text against the starting one, on the test families alone, and what `lab tune --json` prints."""

from collections.abc import Sequence
from typing import Literal

from lab.analysis.pairs import Pair, is_variant
from lab.analysis.result import Result
from lab.analysis.statistics.differences import ALIKE, Measured, Verdict, count_tests
from lab.analysis.statistics.intervals import ALPHA
from lab.analysis.statistics.strata import tidy
from lab.tuning import rewards


class Effect(Result):
    verdict: Verdict
    differences: dict[str, Measured]
    """`on` is the score with memory, `harm` the harm with memory, and `task` the score where harm is checked."""
    level: float
    """Of each interval, so that all together hold at 95%."""
    withheld_for: list[str]
    """Why a measure that is better does not make the text so: the measures that fell off, or `faults`."""
    pairs: int
    excluded: int
    """By a fault under either text, or by a limit where harm is checked."""


class TuningReport(Result):
    format: Literal[1] = 1
    status: str
    condition: str
    setting: str
    reflector: str
    families: dict[str, list[str]]
    texts: int
    """How many the reflector wrote that could be tried."""
    unusable: int
    """The rounds in which it wrote none."""
    text: str | None
    """The one that was chosen in validation."""
    effect: Effect | None
    file: str | None
    runs: list[str]
    tokens: int
    cost_usd: float | None


def effect(pairs: Sequence[Pair], planned: int) -> Effect:
    """Condition 0 has the starting text, and 1 the tuned one. Each should have `planned` pairs."""
    counted = [pair for pair in pairs if not is_variant(pair)]
    before, after = ([pair for pair in counted if pair.condition == index] for index in (0, 1))
    alpha = ALPHA / max(1, count_tests(rewards.differences(before, after).values()))

    def judged(own: Sequence[Pair]) -> dict[str, Measured]:
        return {name: one.judged(alpha, name == "harm") for name, one in rewards.differences(before, own).items()}

    measured, at_worst = judged(after), rewards.beside(before, after)
    verdicts, withheld = {one.verdict for one in measured.values()}, list[str]()
    if "better" in verdicts:
        holds = any(one.verdict == "better" for one in judged(at_worst).values())
        withheld = rewards.losses(before, after) or ["faults"] * (not holds or bool(rewards.losses(before, at_worst)))
    both = len({pair.task for pair in before} & {pair.task for pair in after})
    return Effect(
        verdict="worse" if "worse" in verdicts else "better" if "better" in verdicts and not withheld else ALIKE,
        differences=measured,
        level=tidy(1 - alpha),
        withheld_for=withheld,
        pairs=both,
        excluded=planned - both,
    )
