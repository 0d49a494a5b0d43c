"""The part of the reference agent that is the same for every memory: the prompt's frame, the loop and the budget."""

import json
import os
import urllib.request
from abc import ABC, abstractmethod
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Record = dict[str, str]

_EMBEDDING_SIZE = ".lab-embedding-size"


class Agent(ABC):
    def __init__(self, setup: Json, state: Path, settings: Json) -> None:
        self.setup, self.state, self.settings = setup, state, settings
        self.words: Json = json.loads(Path(setup["driver"], "lab-agent.json").read_bytes())
        self.model: Json = {"name": "none", "base_url": os.environ["LAB_GATEWAY"], "api_key": "none"}
        for name in {"budget_chars", "top_k"} & settings.keys():
            if isinstance(settings[name], int) and settings[name] < 0:
                raise ValueError(f"The setting {name} cannot be negative.")
        self.budget: float = settings["budget_chars"] or float("inf")
        """The most characters that one search or tool result brings out of the memory."""

    @abstractmethod
    def own_tools(self) -> list[Json]: ...

    @abstractmethod
    def use(self, name: str, arguments: Json) -> str | None:
        """Runs one of `own_tools`. Null if it does not take these arguments."""

    def start(self, model: Json, tools: list[Json], call_tool: Callable[[str, Json], str]) -> None:
        self.model, self._call_world = model, call_tool
        own = self.own_tools()
        self._own, self._world = {tool["name"] for tool in own}, {tool["name"] for tool in tools}
        if shared := self._own & self._world:
            raise ValueError(f"The memory and the task both have a tool called {min(shared)}. Rename the task's.")
        self._tools = [{"type": "function", "function": tool} for tool in [*own, *tools]]
        self._messages: list[Json] = []

    def answer(self, text: str, from_the_memory: str) -> str:
        today = f"Today is {date.today():%A, %Y-%m-%d}."
        system = "\n".join([self.words["instructions"], today, from_the_memory]).strip()
        self._messages.append({"role": "user", "content": text})
        while calls := self._ask(system).get("tool_calls"):
            self._messages += [{"role": "tool", "tool_call_id": c["id"], "content": self._act(c)} for c in calls]
        return str(self._messages[-1]["content"])

    def cut(self, text: str) -> str:
        if len(text) <= self.budget:
            return text
        return f"{text[: int(self.budget)]}\n[The rest was left out, as it is too long.]"

    def is_unused(self) -> bool:
        """The memory was never opened. Its services may have filled the state all the same."""
        if self.setup["embeddings"] and not (self.state / _EMBEDDING_SIZE).exists() and self.setup["services"]:
            return True
        return not any(self.state.iterdir())

    def embedding_size(self) -> int:
        """Kept in the state, since the gateway does not answer while records are listed."""
        if not (file := self.state / _EMBEDDING_SIZE).exists():
            answer = self._post("embeddings", {"model": "any", "input": "size"})
            file.write_text(str(len(answer["data"][0]["embedding"])))
        return int(file.read_text())

    def _ask(self, system: str) -> Json:
        messages = [{"role": "system", "content": system}, *self._messages]
        body = {"model": self.model["name"], "messages": messages, "tools": self._tools}
        reply = self._post("chat/completions", body)["choices"][0]["message"]
        # Passed back whole: some providers want their reasoning fields returned.
        self._messages.append({"content": ""} | {key: value for key, value in reply.items() if value is not None})
        return self._messages[-1]

    def _post(self, path: str, body: Json) -> Any:
        # No timeout and no retries: the gateway does both.
        with urllib.request.urlopen(f"{self.model['base_url']}/{path}", json.dumps(body).encode()) as answer:
            return json.load(answer)

    def _act(self, call: Json) -> str:
        name = call["function"]["name"]
        try:
            arguments = json.loads(call["function"].get("arguments") or "{}")
        except ValueError:
            arguments = None
        if isinstance(arguments, dict) and name in self._world:
            return self._call_world(name, arguments)
        result = self.use(name, arguments) if isinstance(arguments, dict) and name in self._own else None
        return f"Error: there is no tool {name} that takes these arguments." if result is None else result
