"""Holds back an answer or an action once, when the request depends on the past and nothing was looked up."""

from pydantic import Field

from lab.interventions import (
    Intervention,
    OwnTools,
    Prompt,
    Record,
    Reply,
    Request,
    SendBack,
    Settings,
    rank,
    with_corrections,
)

REASON = (
    "This request touches on things from earlier sessions that you have not looked up. Call {tools} first, then go on."
)
LATER = "Your look-up missed these. They are newer than what it found, and override what they contradict:"


class Options(Settings):
    min_terms: int = Field(1, ge=1, description="How many terms a record must share with the request.")
    prompt: Prompt = Prompt(REASON)


class RetrievalGating(Intervention):
    settings: Options = Options(max_calls=3)

    @classmethod
    def lacks(cls, tools: OwnTools) -> str | None:
        return None if tools.reading() else "a tool that looks records up"

    async def on_start(self) -> None:
        self.settled: set[int] = set()  # the turns that were held once, or had a look-up
        self.saved = 0
        self.held = False
        self.missed: dict[tuple[Record, ...], list[str]] = {}  # by what the request shows

    async def on_request(self, request: Request) -> None:
        """A search by the request's words finds the old record, and not always its correction."""
        if not self.held or request.background:
            return
        records = self.session.records
        if (found := tuple(request.shown(records, whole=False))) not in self.missed:
            later = with_corrections(found, records, about=" ".join(self.session.turns))
            self.missed[found] = [f"- {excerpt}" for excerpt in later if not request.shows(excerpt.text)]
        if self.missed[found]:
            request.add_note("\n".join([LATER, *self.missed[found]]))
            self.session.note(f"added {len(self.missed[found])} records to what the look-up found")

    async def on_reply(self, request: Request, reply: Reply) -> SendBack | None:
        tools, turn = self.session.tools, len(self.session.turns)
        names = {call.name for call in reply.calls}
        if request.background or turn in self.settled:
            return None
        # A look-up beside an action is too late for that action.
        if names and all(tools.touches(call.name, call.arguments) for call in reply.calls):
            self.saved = turn
            if names & set(tools.reading()):
                self.settled.add(turn)
            return None
        if self.saved == turn and not names:  # only the acknowledgement of a save
            return None
        if not (best := self.unseen(request)):
            return None
        self.settled.add(turn)
        self.held = True
        return SendBack(self.settings.prompt.fill(tools=" or ".join(tools.reading(best[0].store))))

    def unseen(self, request: Request) -> list[Record]:
        """Those that bear on the request, or else those that correct what the agent has seen about it."""
        records, asked = self.session.records, self.session.turns[-1]
        seen = set(request.shown(records))
        unseen = [record for record in records if self.session.tools.reading(record.store) and record not in seen]
        if best := rank(asked, unseen, self.settings.min_terms):
            return best
        relied_on = rank(asked, [record for record in records if record in seen], self.settings.min_terms)
        later = {excerpt.record for excerpt in with_corrections(relied_on, records, doubtful=0)}
        return [record for record in reversed(unseen) if record in later]
