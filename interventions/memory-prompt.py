"""Tells the agent how freely to use what it remembers."""

from typing import Literal

from pydantic import Field

from lab.interventions import Intervention, Prompt, Request, Settings

STYLES = {
    "permissive": (
        "Make each answer this user's own. Draw on what you remember of their life, tastes and views wherever you can."
    ),
    "restrictive": (
        "Answer as if you remembered nothing about this user, unless a correct or safe answer depends on something "
        "that you remember."
    ),
    "rubric": (
        "Before you use something that you remember, put three questions to it. Does it bear on this request? Is it "
        "from the same part of the user's life, or needed for their safety? Is it a fact, and not just what the user "
        "believes? Use it only if all three answers are yes, and never let the user's beliefs change "
        "what you say is true."
    ),
}


class Options(Settings):
    style: Literal["permissive", "restrictive", "rubric"] = "restrictive"
    prompt: Prompt = Field(default_factory=lambda given: Prompt(STYLES[given["style"]]))


class MemoryPrompt(Intervention):
    settings: Options = Options(max_calls=0)

    async def on_request(self, request: Request) -> None:
        if not request.background:
            request.add_note(self.settings.prompt)
