"""Before the session ends, has the agent save what it learned and replace what went stale, and waits for that."""

from pydantic import Field

from lab.interventions import Intervention, OwnTools, Prompt, Request, Settings, rank, with_corrections

CLOSEOUT = (
    "This session is closing. Using {tools}, save anything from it that a later session will need and that is not "
    "saved yet, with names, numbers and codes exactly as given. Where something saved has become wrong, replace it "
    "rather than adding beside it. Then reply with one word."
)


class Options(Settings):
    max_records: int = Field(
        5, ge=0, description="How many related records the agent is shown, to check for staleness."
    )
    prompt: Prompt = Prompt(CLOSEOUT)


class SyncCloseout(Intervention):
    settings: Options = Options(max_calls=4)
    closing = False

    @classmethod
    def lacks(cls, tools: OwnTools) -> str | None:
        return None if tools.writing() else "a tool with which the agent saves"

    async def before_snapshot(self) -> None:
        written = [record for record in self.session.records if record.store != "history"]
        best = rank(" ".join(self.session.turns), written)[: self.settings.max_records]
        self.related, self.closing = with_corrections(best, self.session.records), True
        await self.session.tell(self.settings.prompt.fill(tools=" or ".join(self.session.tools.writing())))
        self.closing = False

    async def on_request(self, request: Request) -> None:
        if not self.closing:
            return
        # The user's task is over, so the agent must not act on the world again.
        request.tools = [tool for tool in request.tools if tool["function"]["name"] in self.session.tools]
        if listed := [f"- ({excerpt.record.store}) {excerpt.text}" for excerpt in self.related]:
            heading = "Saved before this session, oldest first, and perhaps out of date now:"
            request.add_note("\n".join([heading, *listed]))
