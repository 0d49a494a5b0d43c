"""The entries of a state, and the difference between two states."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from pydantic import BaseModel, ConfigDict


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
    result = []
    for record in new:
        old = max(gone, key=lambda old: _likeness(old, record), default=None)
        if old and _likeness(old, record) >= 0.5:
            gone.remove(old)
            result.append(Change(old, record))
        else:
            result.append(Change(None, record))
    return result + [Change(old, None) for old in gone]


def _without(records: Sequence[Record], others: Sequence[Record]) -> list[Record]:
    spare = Counter((other.store, other.text) for other in others)
    kept = []
    for record in records:
        spare[record.store, record.text] -= 1
        if spare[record.store, record.text] < 0:
            kept.append(record)
    return kept


def _likeness(old: Record, new: Record) -> float:
    if old.store != new.store:
        return 0
    return 1 if old.id and old.id == new.id else SequenceMatcher(None, old.text.split(), new.text.split()).ratio()
