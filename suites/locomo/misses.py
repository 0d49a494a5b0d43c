"""Says of each missed question whether the turns that it cites were never stored, not retrieved, or not used."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, Self

from lab.analysis.result import Result
from lab.runfile.rows import EvidenceRow

Cause = Literal["never_stored", "not_retrieved", "not_used"]


class Misses(Result):
    """With memory on. A question counts once for each seed. The causes are null if no miss has a known one."""

    answers: int
    misses: int
    never_stored: int | None
    not_retrieved: int | None
    not_used: int | None
    unknown: int

    @classmethod
    def of(cls, answers: int, causes: Iterable[Cause | None]) -> Self:
        counts = Counter(causes)
        blind = 0 < counts[None] == counts.total()
        return cls(
            answers=answers,
            misses=counts.total(),
            never_stored=None if blind else counts["never_stored"],
            not_retrieved=None if blind else counts["not_retrieved"],
            not_used=None if blind else counts["not_used"],
            unknown=counts[None],
        )


def cause(turns: Sequence[EvidenceRow]) -> Cause | None:
    """The first stage at which one of the turns was lost. Null unless they are all known to have got that far."""
    # What rests on the answer's being right says nothing about a miss.
    saves = [None if turn["basis"] == "outcome" else turn["save"] for turn in turns]
    retrievals = [turn["retrieve"] for turn in turns]
    if 0 in saves:
        return "never_stored"
    if not turns or None in saves:
        return None
    return "not_retrieved" if 0 in retrievals else None if None in retrievals else "not_used"
