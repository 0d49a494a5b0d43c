"""A working adapter. Put your framework behind one method at a time, and run `lab check` on this folder after each.

This file is imported once and forked for each episode: slow imports belong at the top, and threads do not.
The process may be killed at any time, and only what is under `state` is kept.
"""

import json
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Record = dict[str, str]

REMEMBER = {
    "name": "remember",
    "description": "Save a fact for later conversations.",
    "parameters": {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]},
}


class Driver:
    def __init__(self, state: Path, settings: Json) -> None:
        self.file = state / "notes.json"
        self.shown: int = settings["shown"]

    def start(self, model: Json, tools: list[Json], call_tool: Callable[[str, Json], str]) -> None:
        """`model` is an OpenAI-compatible server. `tools` are the world's, and `call_tool` runs one of them."""
        self.model, self.call_tool = model, call_tool
        self.tools = [{"type": "function", "function": tool} for tool in [REMEMBER, *tools]]
        notes = [f"- {record['text']}" for record in self.records()[::-1][: self.shown]]
        prompt = "\n".join(["You are the user's assistant. Your notes, newest first:", *notes])
        self.messages: list[Json] = [{"role": "system", "content": prompt}]

    def turn(self, text: str) -> str:
        """Returns the model's reply, and never a notice of the framework's own, which would be scored.

        Return "" if the framework gives up on the model, and raise if the framework itself breaks.
        """
        self.messages.append({"role": "user", "content": text})
        while calls := self.ask().get("tool_calls"):
            for call in calls:
                self.messages.append(
                    {"role": "tool", "tool_call_id": call["id"], "content": self.act(call["function"])}
                )
        return str(self.messages[-1].get("content") or "")

    def ask(self) -> Json:
        body = json.dumps({"model": self.model["name"], "messages": self.messages, "tools": self.tools})
        # No timeout and no retries: the lab does both.
        with urllib.request.urlopen(f"{self.model['base_url']}/chat/completions", body.encode()) as answer:
            self.messages.append(json.load(answer)["choices"][0]["message"])
        return self.messages[-1]

    def act(self, call: Json) -> str:
        try:
            arguments = dict(json.loads(call["arguments"] or "{}"))
        except (ValueError, TypeError):
            return "Error: the arguments must be a JSON object."
        if call["name"] != "remember":
            return self.call_tool(call["name"], arguments)
        return self.write({"store": "memory", "text": str(arguments.get("text") or "")}) or "Saved."

    def settle(self, forced: bool) -> None:
        """Ends a session whose state is kept. Run and await whatever your framework does between sessions."""

    # The lab's view of the state. These are called without `start`.

    def records(self) -> list[Record]:
        """Each has a `text`, and a `store`: memory, profile, skill or history."""
        return list(json.loads(self.file.read_bytes())) if self.file.exists() else []

    def write(self, record: Record) -> str | None:
        """Returns the reason if the record does not fit."""
        if not record["text"].strip():
            return "A note cannot be empty."
        self.keep([*self.records(), {"store": record["store"], "text": record["text"]}])
        return None

    def remove(self, record: Record) -> None:
        records = self.records()
        records.remove({"store": record["store"], "text": record["text"]})
        self.keep(records)

    def rewrite(self, store: str, change: Callable[[str], str]) -> None:
        """Changes every text of a store in place, and every copy, index or embedding of it."""
        self.keep([r | {"text": change(r["text"])} if r["store"] == store else r for r in self.records()])

    def keep(self, records: list[Record]) -> None:
        self.file.write_text(json.dumps(records))
