"""The part of a condition that one row of a report is about."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import TypeVar

from lab.analysis.causal import Causal, Probed, causal
from lab.analysis.pairs import Exclusion, Instance, Pair, Step
from lab.analysis.statistics.strata import group_by

_K = TypeVar("_K", bound=Hashable)


@dataclass(frozen=True)
class Selection:
    """Some steps, and what became of them under one condition."""

    steps: list[Step]
    pairs: list[Pair]
    left_out: list[Exclusion]
    probed: list[Probed]
    has_probes: bool
    """Whether the condition has any, among these steps or not."""
    was_told: bool

    def by(self, key: Callable[[Step | Instance], _K]) -> dict[_K, "Selection"]:
        pairs, left_out, probed = group_by(self.pairs, key), group_by(self.left_out, key), group_by(self.probed, key)
        return {
            name: Selection(steps, pairs[name], left_out[name], probed[name], self.has_probes, self.was_told)
            for name, steps in group_by(self.steps, key).items()
        }

    def where(self, test: Callable[[Step | Instance], bool]) -> "Selection":
        return self.by(test).get(True) or Selection([], [], [], [], self.has_probes, self.was_told)

    def of_role(self, role: str) -> "Selection":
        return Selection(
            [step for step in self.steps if step.role == role],
            [pair for pair in self.pairs if pair.role == role],
            [one for one in self.left_out if one.role == role],
            [one for one in self.probed if one.role == role],
            self.has_probes,
            self.was_told,
        )

    @property
    def families(self) -> set[str]:
        return {step.family for step in self.steps}

    @property
    def incomplete(self) -> bool:
        return bool(self.families - {pair.family for pair in self.pairs})

    @property
    def causal(self) -> Causal | None:
        return causal(self.probed, self.families) if self.has_probes else None
