"""Withholds the records that do not bear on the request, by their embeddings or by the model's choice."""

import math
import re
from collections.abc import Iterable
from typing import Literal

from pydantic import Field

from lab.interventions import Intervention, Prompt, Record, Request, Settings, with_corrections

QUESTION = """A user has asked an assistant for this:
{request}

The assistant has these notes:
{notes}

Which notes does a good answer depend on? Reply with their numbers and nothing else, or with NONE."""


class Options(Settings):
    by: Literal["embedding", "model"] = "embedding"
    threshold: float = Field(0.3, ge=-1, le=1, description="The cosine from which a record is kept.")
    prompt: Prompt = Prompt(QUESTION)


class RelevanceFilter(Intervention):
    settings: Options = Options(max_calls=10)

    async def on_start(self) -> None:
        self.wanted: dict[int, list[Record]] = {}  # by turn
        self.withheld: dict[tuple[Record, ...], list[Record]] = {}  # by what stays

    async def on_request(self, request: Request) -> None:
        records = [record for record in self.session.records if record.store != "history"]
        if request.background or not records:
            return
        if (turn := len(self.session.turns)) not in self.wanted:
            keep = await (self.near if self.settings.by == "embedding" else self.chosen)(records)
            self.wanted[turn] = [record for record, wanted in zip(records, keep, strict=True) if wanted]
        # Transcripts and very short records cannot be withheld, so their corrections must stay too.
        fixed = [record for record in self.session.records if record.store == "history" or len(record.text) < 12]
        if (staying := (*self.wanted[turn], *request.shown(fixed, whole=False))) not in self.withheld:
            self.withheld[staying] = self.others(staying, records)
            self.session.note(f"withheld {len(self.withheld[staying])} of {len(records)} records")
        request.redact(self.withheld[staying], self.session.tools.reading())

    def others(self, staying: tuple[Record, ...], records: list[Record]) -> list[Record]:
        every = [*records, *(record for record in staying if record.store == "history")]
        # Records that were all given at once seldom correct each other, and each doubt lets one more through.
        doubtful = 2 if any(record.written for record in every) else 0
        kept = [excerpt.record for excerpt in with_corrections(staying, every, max_chars=None, doubtful=doubtful)]
        # Cutting one record's words out of a kept one would spoil that one.
        inside = set(within((record.text for record in kept if record.store != "history"), records))
        return [record for record in records if record not in inside]

    async def near(self, records: list[Record]) -> list[bool]:
        asked, *vectors = await self.session.embed([self.session.turns[-1], *(record.text for record in records)])
        dots = (sum(a * b for a, b in zip(asked, vector, strict=True)) for vector in vectors)
        sizes = (math.hypot(*asked) * math.hypot(*vector) for vector in vectors)
        return [dot >= self.settings.threshold * size for dot, size in zip(dots, sizes, strict=True)]

    async def chosen(self, records: list[Record]) -> list[bool]:
        notes = "\n".join(f"{number}. {' '.join(record.text.split())}" for number, record in enumerate(records, 1))
        answer = await self.session.ask(self.settings.prompt.fill(request=self.session.turns[-1], notes=notes)) or ""
        numbers = set(map(int, re.findall(r"\d{1,6}", answer)))
        if not numbers and "none" not in answer.lower():
            self.session.note("had no answer that it could read")
            return [True] * len(records)
        return [number in numbers for number in range(1, len(records) + 1)]


def within(texts: Iterable[str], records: list[Record]) -> list[Record]:
    return Request([{"content": text} for text in texts], [], background=False).shown(records)
