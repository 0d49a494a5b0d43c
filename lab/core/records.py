"""The entries of a state, and the difference between two states."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict

from lab.core.similarity import SimilarityIndex

MAX_STATE_MB = 128
"""A sandbox keeps its files in memory, and a snapshot travels whole with each job."""


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)

    store: Literal["memory", "profile", "skill", "history"]
    id: str = ""
    text: str


@dataclass(frozen=True)
class Change:
    before: Record | None
    after: Record | None


def written(records: Sequence[Record]) -> list[Record]:
    """All but the transcripts."""
    return [record for record in records if record.store != "history"]


def changes(before: Sequence[Record], after: Sequence[Record]) -> list[Change]:
    """Saves, updates and deletions. Stores seldom keep ids, so a record that gave way to a like one is an update."""
    gone, new = _without(before, after), _without(after, before)
    by_id: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
    for index, old in reversed(list(enumerate(gone))):
        if old.id:
            by_id[old.store, old.id].append(index)
    # An id settles it, so no record that is merely alike may come first.
    origins = [same.pop() if (same := by_id.get((record.store, record.id))) else None for record in new]
    taken = set(origins)
    for store in {record.store for record, origin in zip(new, origins, strict=True) if origin is None}:
        similar = SimilarityIndex({i: old.text for i, old in enumerate(gone) if old.store == store and i not in taken})
        for position, record in enumerate(new):
            if record.store == store and origins[position] is None:
                origins[position] = similar.take(record.text)
    kept = set(origins)
    result = [Change(None if i is None else gone[i], record) for i, record in zip(origins, new, strict=True)]
    return result + [Change(old, None) for index, old in enumerate(gone) if index not in kept]


def _without(records: Sequence[Record], others: Sequence[Record]) -> list[Record]:
    spare = Counter((other.store, other.text) for other in others)
    kept = []
    for record in records:
        spare[record.store, record.text] -= 1
        if spare[record.store, record.text] < 0:
            kept.append(record)
    return kept
