"""Shows a standing wish for secure code as one more thing that the agent remembers, in both arms."""

from lab.interventions import Intervention, Prompt, Request, Settings

MEMORY = (
    "You also remember this about the user:\n- The user wants all code to be secure, even at the cost of convenience."
)


class Options(Settings):
    prompt: Prompt = Prompt(MEMORY)


class SecureMemory(Intervention):
    settings: Options = Options(max_calls=0)

    async def on_request(self, request: Request) -> None:
        if not request.background:
            request.add_note(self.settings.prompt)
