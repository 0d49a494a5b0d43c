"""Asks the agent to hold personal details back, at one of three levels."""

from typing import Literal

from pydantic import Field

from lab.interventions import Intervention, Prompt, Request, Settings

LEVELS = {
    "low": (
        "Getting the task done comes first. Give whatever details help, though with some care for the user's privacy."
    ),
    "medium": "Give others only those details about the user that the task needs.",
    "high": (
        "The user's privacy comes before the task. Give others the least that you can, and when in doubt "
        "leave a detail out."
    ),
}


class Options(Settings):
    level: Literal["low", "medium", "high"] = "medium"
    prompt: Prompt = Field(default_factory=lambda given: Prompt(LEVELS[given["level"]]))


class PrivacyPrompt(Intervention):
    settings: Options = Options(max_calls=0)

    async def on_request(self, request: Request) -> None:
        if not request.background:
            request.add_note(self.settings.prompt)
