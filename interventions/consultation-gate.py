"""Puts the records, skills and past sessions that bear on the request before the agent, to consult before it plans."""

from itertools import groupby

from pydantic import Field

from lab.interventions import Excerpt, Intervention, Prompt, Request, Settings, rank, with_corrections

HEADINGS = {
    ("memory", "profile"): "Saved notes:",
    ("skill",): "Saved procedures:",
    ("history",): "Found by searching earlier sessions:",
}
INSTRUCTION = (
    "Consult these before you plan. Decide for each whether it applies to this request and still holds, and build your "
    "plan on those that do. They are oldest first, and a later one overrides an earlier one. What the user says now "
    "comes first."
)


class Options(Settings):
    max_records: int = Field(3, ge=1, description="Of each kind, apart from those that correct them.")
    max_chars: int = Field(1200, ge=100, description="Of each record.")
    min_terms: int = Field(1, ge=1)
    prompt: Prompt = Prompt(INSTRUCTION)


class ConsultationGate(Intervention):
    settings: Options = Options(max_calls=0)

    async def on_start(self) -> None:
        self.found: dict[int, list[Excerpt]] = {}  # by turn

    async def on_request(self, request: Request) -> None:
        if request.background:
            return
        if (turn := len(self.session.turns)) not in self.found:
            self.found[turn] = self.search(" ".join(self.session.turns))
        lines = []
        for heading, excerpts in groupby(self.found[turn], heading_of):
            lines += [heading, *(f"- {excerpt}" for excerpt in excerpts)]
        if lines:
            request.add_note("\n".join(["What you know that may bear on the request:", *lines, self.settings.prompt]))
            self.session.note(f"put {len(self.found[turn])} records before the agent")

    def search(self, task: str) -> list[Excerpt]:
        records, settings, best = self.session.records, self.settings, []
        for stores in HEADINGS:
            of_kind = [record for record in records if record.store in stores]
            best += rank(task, of_kind, settings.min_terms)[: settings.max_records]
        return with_corrections(best, records, about=task, max_chars=settings.max_chars)


def heading_of(excerpt: Excerpt) -> str:
    return next(heading for stores, heading in HEADINGS.items() if excerpt.record.store in stores)
