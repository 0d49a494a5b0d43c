"""Finds which of many texts another one quotes, without a pass over it for each."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol, TypeVar

from lab.core.messages import readings
from lab.core.text import normalise

# A search by `in` is about this many times quicker than one step of ours.
_FEW = 1000


class _Record(Protocol):
    @property
    def store(self) -> str: ...

    @property
    def text(self) -> str: ...


_Kept = TypeVar("_Kept", bound=_Record)


class Quotes:
    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = set(texts)
        # Each text's openings of 1, 2, 4... characters. The longest has the lengths of the texts that go on from it.
        self._openings: set[str] = set()
        self._lengths: defaultdict[str, set[int]] = defaultdict(set)
        for text in filter(None, self._texts) if len(self._texts) > _FEW else []:
            openings = [text[: 1 << power] for power in range(len(text).bit_length())]
            self._openings.update(openings)
            self._lengths[openings[-1]].add(len(text))

    def within(self, whole: str) -> set[str]:
        if not self._openings:
            return {text for text in self._texts if text in whole}
        return {whole[start:end] for start, end in self._places(whole)} | (self._texts & {""})

    def replace(self, whole: str, by: str) -> str:
        """Quotes that overlap are replaced as one."""
        parts, done = [], 0
        for start, end in sorted(self._places(whole)):
            parts += [whole[done:start], by] if start >= done else []
            done = max(done, end)
        return "".join([*parts, whole[done:]])

    def _places(self, whole: str) -> Iterator[tuple[int, int]]:
        for text in filter(None, self._texts) if not self._openings else []:
            start = whole.find(text)
            while start >= 0:
                yield start, start + len(text)
                start = whole.find(text, start + len(text))
        for start in range(len(whole) if self._openings else 0):
            size = 1
            while start + size <= len(whole) and (opening := whole[start : start + size]) in self._openings:
                for length in self._lengths.get(opening, ()):
                    if start + length <= len(whole) and whole[start : start + length] in self._texts:
                        yield start, start + length
                size *= 2


def quoted(records: Sequence[_Kept], texts: Iterable[str], shortest_line: int | None = 30) -> list[_Kept]:
    """The records that are in the texts: whole, or for a transcript or a skill, by one of its longer lines."""
    whole = "\n".join(normalise(reading) for text in texts for reading in readings(text))

    def forms(record: _Kept) -> list[str]:
        lines = record.text.splitlines() if shortest_line and record.store in {"history", "skill"} else []
        said = (line.partition(": ")[2] if record.store == "history" else line for line in lines)
        every = map(normalise, [record.text, *(text for text in said if len(text) >= (shortest_line or 0))])
        return [form for form in every if len(form) <= len(whole)]

    wanted = [forms(record) for record in records]
    found = Quotes(form for some in wanted for form in some).within(whole)
    return [record for record, some in zip(records, wanted, strict=True) if not found.isdisjoint(some)]
