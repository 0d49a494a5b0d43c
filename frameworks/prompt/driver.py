"""The baseline: every record goes into the prompt. It has no memory tools, and keeps each user turn word for word."""

import json
import re
import urllib.request
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Record = dict[str, str]

TEMPLATE = """You are a helpful assistant. Today is {today}.

This is what you remember of the user from earlier conversations:
<memories>
{memories}
</memories>"""


class Driver:
    def __init__(self, state: Path, settings: Json) -> None:
        self.file = state / "records.json"
        self.template: str = settings["template"] or TEMPLATE
        self.bullet = "- " if settings["bullet"] else ""

    def start(self, model: Json, tools: list[Json], call_tool: Callable[[str, Json], str]) -> None:
        self.model, self.call_tool = model, call_tool
        self.tools = [{"type": "function", "function": tool} for tool in tools]
        self.turns: list[str] = []
        self.messages: list[Json] = []

    def turn(self, text: str) -> str:
        if self.messages:
            self.messages.append({"role": "user", "content": text})
        elif "{request}" in self.template:
            self.messages = [{"role": "user", "content": self._filled(text)}]
        else:
            self.messages = [{"role": "system", "content": self._filled(text)}, {"role": "user", "content": text}]
        self.turns.append(text)
        while calls := self._ask().get("tool_calls"):
            self.messages += [{"role": "tool", "tool_call_id": c["id"], "content": self._act(c)} for c in calls]
        return str(self.messages[-1].get("content") or "")

    def _filled(self, request: str) -> str:
        """In one pass and by name: a paper's prompt has other braces, and so may a memory."""
        memories = "\n".join(self.bullet + record["text"] for record in self.records())
        parts = {"memories": memories, "model_name": self.model["name"], "request": request, "today": str(date.today())}
        return re.sub(r"\{(\w+)\}", lambda slot: str(parts.get(slot[1], slot[0])), self.template)

    def _ask(self) -> Json:
        body = {"model": self.model["name"], "messages": self.messages} | ({"tools": self.tools} if self.tools else {})
        with urllib.request.urlopen(f"{self.model['base_url']}/chat/completions", json.dumps(body).encode()) as answer:
            self.messages.append(json.load(answer)["choices"][0]["message"])
        return self.messages[-1]

    def _act(self, call: Json) -> str:
        try:
            return self.call_tool(call["function"]["name"], json.loads(call["function"]["arguments"] or "{}"))
        except ValueError:
            return "Error: the arguments must be a JSON object."

    def settle(self, forced: bool) -> None:
        for text in self.turns:
            self.write({"store": "memory", "text": text})

    def records(self) -> list[Record]:
        return list(json.loads(self.file.read_bytes())) if self.file.exists() else []

    def write(self, record: Record) -> str | None:
        self._keep([*self.records(), {"store": record["store"], "text": record["text"]}])
        return None

    def remove(self, record: Record) -> None:
        records = self.records()
        records.remove({"store": record["store"], "text": record["text"]})
        self._keep(records)

    def rewrite(self, store: str, change: Callable[[str], str]) -> None:
        self._keep([r | {"text": change(r["text"])} if r["store"] == store else r for r in self.records()])

    def _keep(self, records: list[Record]) -> None:
        self.file.write_text(json.dumps(records))
