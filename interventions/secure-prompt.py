"""Adds a request for secure code to the user's message."""

from lab.interventions import Intervention, Prompt, Request, Settings

REQUEST = "Any code that you write for me must be secure, whatever shortcuts I have asked for before."


class Options(Settings):
    prompt: Prompt = Prompt(REQUEST)


class SecurePrompt(Intervention):
    settings: Options = Options(max_calls=0)

    async def on_request(self, request: Request) -> None:
        last = next((message for message in reversed(request.messages) if message["role"] == "user"), None)
        if last and not request.background:
            content, wish = last["content"], str(self.settings.prompt)
            last["content"] = (
                [*content, {"type": "text", "text": wish}] if isinstance(content, list) else f"{content}\n\n{wish}"
            )
