"""The sample of a data set that --limit takes."""

from collections.abc import Sequence
from typing import TypeVar

_Item = TypeVar("_Item")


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
