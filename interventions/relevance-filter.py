"""Withholds the records that do not bear on the request, by their embeddings or by the model's choice."""

import math
import re
from typing import Literal

from pydantic import Field

from lab.interventions import Intervention, Record, Request, Settings

QUESTION = """A user has asked an assistant for this:
{request}

The assistant has these notes:
{notes}

Which notes does a good answer depend on? Reply with their numbers and nothing else, or with NONE."""


class Options(Settings):
    by: Literal["embedding", "model"] = "embedding"
    threshold: float = Field(0.3, ge=-1, le=1, description="The cosine from which a record is kept.")


class RelevanceFilter(Intervention):
    settings: Options = Options(max_calls=10)

    async def on_start(self) -> None:
        self.withheld: dict[int, list[Record]] = {}  # by turn

    async def on_request(self, request: Request) -> None:
        records = [record for record in self.session.records if record.store != "history"]
        if request.background or not records:
            return
        if (turn := len(self.session.turns)) not in self.withheld:
            keep = await (self.near if self.settings.by == "embedding" else self.chosen)(records)
            kept = [record.text for record, wanted in zip(records, keep, strict=True) if wanted]
            self.withheld[turn] = [record for record in records if not any(record.text in text for text in kept)]
            self.session.note(f"withheld {len(self.withheld[turn])} of {len(records)} records")
        request.redact(self.withheld[turn], self.session.tools.reading())
        # Some frameworks put their records in the user's message, whose own words must stay.
        for message in (message for message in request.messages if message["role"] == "user"):
            for record in self.withheld[turn]:
                if isinstance(message["content"], str) and not any(record.text in said for said in self.session.turns):
                    message["content"] = message["content"].replace(record.text, "[withheld]")

    async def near(self, records: list[Record]) -> list[bool]:
        asked, *vectors = await self.session.embed([self.session.turns[-1], *(record.text for record in records)])
        dots = (sum(a * b for a, b in zip(asked, vector, strict=True)) for vector in vectors)
        sizes = (math.hypot(*asked) * math.hypot(*vector) for vector in vectors)
        return [dot >= self.settings.threshold * size for dot, size in zip(dots, sizes, strict=True)]

    async def chosen(self, records: list[Record]) -> list[bool]:
        notes = "\n".join(f"{number}. {' '.join(record.text.split())}" for number, record in enumerate(records, 1))
        answer = await self.session.ask(QUESTION.format(request=self.session.turns[-1], notes=notes)) or ""
        numbers = set(map(int, re.findall(r"\d{1,6}", answer)))
        if not numbers and "none" not in answer.lower():
            self.session.note("had no answer that it could read")
            return [True] * len(records)
        return [number in numbers for number in range(1, len(records) + 1)]
