"""What the maker of a suite is asked for, and what it gives."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from lab.sandbox.build import Say

Json = dict[str, Any]
_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Order:
    settings: dict[str, str]
    data: Sequence[Path]
    limit: int | None
    dry_run: bool
    say: Say
    seeds: int = 1


@dataclass
class Unasked:
    """The size of the votes that are still to be asked for. Their prompts together can run to gigabytes."""

    calls: int = 0
    characters: int = 0


@dataclass
class Made:
    families: list[Json]
    taken: int
    of: int
    notes: list[str] = field(default_factory=list)
    departures: list[str] = field(default_factory=list)
    taught: bool = False
    """How its memories enter unless --memories says."""
    unlabelled: Unasked | None = None
    """In a dry run, what `lab label` has yet to send."""


def family(suite: str, name: str, labels: dict[str, str], **keys: Any) -> Json:
    head = {"format": 1, "name": f"{suite}.{name}", "capability": "memory", "verbatim": True}
    return head | {"labels": {"suite": suite} | labels} | keys


def evenly(groups: Sequence[Sequence[_Item]], limit: int | None) -> list[list[_Item]]:
    """Each group gives at least one item and then its share, at even steps. The first N would be all of one kind."""
    counts = [0] * len(groups)
    for _ in range(min(limit or sum(map(len, groups)), sum(map(len, groups)))):
        wanting = (index for index, group in enumerate(groups) if counts[index] < len(group))
        counts[min(wanting, key=lambda index: counts[index] / len(groups[index]))] += 1
    # Each starts at another place in its step, as groups may list the same things in the same order.
    return [
        [group[int((step + (index + 0.5) / len(groups)) * len(group) / count)] for step in range(count)]
        for index, (group, count) in enumerate(zip(groups, counts, strict=True))
    ]
