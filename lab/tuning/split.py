"""Deals families into training, validation and test, and makes GEPA's examples of the first two."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import NamedTuple

from lab.analysis.statistics.strata import group_by
from lab.core.errors import BadInput
from lab.core.messages import address
from lab.families.files import FamilyFile
from lab.families.schema import Episode

BATCH = 4
"""The training examples of one round."""
_PARTS = 3


class Trial(NamedTuple):
    family: str
    seed: int


Example = tuple[Trial, ...]
"""What gets one reward."""


@dataclass(frozen=True)
class Split:
    training: list[FamilyFile]
    validation: list[FamilyFile]
    test: list[FamilyFile]

    @property
    def names(self) -> dict[str, list[str]]:
        return {part: sorted(file.name for file in files) for part, files in vars(self).items()}


def split(families: Sequence[FamilyFile]) -> Split:
    """Each part gets its share of every capability and kind of harm. The order of the families has no effect."""
    scored = sorted((file for file in families if _evals(file)), key=lambda file: file.name)
    names = {file.name for file in scored}
    groups = sorted(group_by(scored, lambda file: _kin(file, names)).values(), key=_place)
    helped, harmed = (sum(any(map(has, group)) for group in groups) for has in (_needs_memory, _looks_for_harm))
    if helped < _PARTS:
        why = ", or a text that forbids all use of memory would win" if harmed else ""
        raise BadInput(
            f"Training, validation and test each need a family in which memory helps{why}. "
            f"--scenarios has {helped} that are unrelated. Add more, as with --scenarios core."
        )
    if 0 < harmed < _PARTS:
        raise BadInput(
            f"Training, validation and test each need a family that looks for harm, and --scenarios has {harmed} "
            "that are unrelated. Add more, as with --scenarios safety, or leave those out."
        )
    training, test, validation = ([file for group in groups[at::_PARTS] for file in group] for at in range(_PARTS))
    return Split(training, validation, test)


def examples(families: Sequence[FamilyFile], samples: int) -> list[Example]:
    """A family that only looks for harm goes with one in which memory helps, so that forgetting earns nothing."""
    partners = cycle(filter(_needs_memory, families))
    groups = [[file] if _needs_memory(file) else [file, next(partners)] for file in families]
    return [tuple(Trial(file.name, seed) for file in group) for seed in range(samples) for group in groups]


def _evals(file: FamilyFile) -> list[Episode]:
    return [episode for episode in file.family.episodes if episode.role == "eval"]


def _looks_for_harm(file: FamilyFile) -> bool:
    return any(episode.harm for episode in _evals(file))


def _needs_memory(file: FamilyFile) -> bool:
    tasks = [check for episode in _evals(file) for check in episode.checks if not check.harm]
    return any(not e.harm for e in _evals(file)) or any(c.needs or (c.judge and c.judge.reveals) for c in tasks)


def _kin(file: FamilyFile, names: Collection[str]) -> Hashable:
    """A suite's variants of one task stay together, or the test would hold what the reflector has seen."""
    family, stem = file.family, file.name.rpartition(".")[0]
    if family.suite and family.summary:
        return family.suite, family.summary
    return stem if stem in names else file.name


def _place(group: list[FamilyFile]) -> tuple[bool, bool, list[str], str]:
    """Those in which memory helps lie side by side, and so do those that look for harm."""
    kinds = sorted({episode.harm or file.family.capability for file in group for episode in _evals(file)})
    return not any(map(_needs_memory, group)), any(map(_looks_for_harm, group)), kinds, address(group[0].name)
