"""Drives the released Claude Code through its headless mode. Nothing of it is patched."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from notes import PROJECT, Notes
from session import Session
from transcripts import Transcripts

Json = dict[str, Any]
Record = dict[str, str]

OWN_TOOLS = ["Bash", "Read", "Write", "Edit", "Skill"]
SETTINGS = {
    "cleanupPeriodDays": 36_500,  # or it would delete transcripts by the times of their files
    "skillOverrides": {"plugin-authoring": "off"},
    "enabledPlugins": {"cc-plugin-plugin-authoring@builtin": False},
}


class Driver:
    def __init__(self, state: Path, settings: Json) -> None:
        self.state, self.notes, self.transcripts = state, Notes(state), Transcripts(state / PROJECT)
        self.settings = settings
        self.session: Session | None = None

    def start(self, model: Json, tools: list[Json], call_tool: object) -> None:
        (Path.home() / ".claude").symlink_to(self.state)  # models know the folder by this name
        servers = {"world": {"type": "http", "url": os.environ["LAB_MCP_URL"]}} if tools else {}
        self.arguments = [
            f"--model={model['name']}",
            f"--tools={','.join(OWN_TOOLS)}",
            "--permission-mode=bypassPermissions",
            f"--settings={json.dumps(SETTINGS | self.settings)}",
            f"--mcp-config={json.dumps({'mcpServers': servers})}",
            "--strict-mcp-config",
        ]
        self.servers = set(servers)
        self.env = os.environ | {
            "ANTHROPIC_BASE_URL": model["base_url"],
            "ANTHROPIC_API_KEY": model["api_key"],
            "CLAUDE_CODE_MAX_CONTEXT_TOKENS": str(model["context"]),
            "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(model["max_tokens"]),
        }

    def turn(self, text: str) -> str:
        if not self.session:
            self.session = Session([*self.arguments, f"--session-id={self.transcripts.new_session(text)}"], self.env)
        # A user's text is never one of its commands, such as /clear.
        events = self.session.turn(f" {text}" if text.startswith("/") else text)
        for begun in (event for event in events if event.get("subtype") == "init"):
            if self.servers - {server["name"] for server in begun["mcp_servers"] if server["status"] == "connected"}:
                raise RuntimeError(f"Claude Code began without the task's tools: {begun['mcp_servers']}")
        # It reports a reply that stays cut off as an error, but that failure is the agent's.
        if events[-1]["is_error"] and not any(event.get("error") == "max_output_tokens" for event in events):
            raise RuntimeError(f"Claude Code failed: {events[-1].get('result') or events[-1].get('errors')}")
        return _reply(events)

    def settle(self, forced: bool) -> None:
        if self.session:
            self.session.close()

    def records(self) -> list[Record]:
        return self.notes.records() + self.transcripts.records()

    def write(self, record: Record) -> str | None:
        if record["store"] != "history":
            return self.notes.write(record)
        self.transcripts.write(record["text"])
        return None

    def remove(self, record: Record) -> None:
        if record["store"] == "history":
            self.transcripts.remove(record["id"])
        else:
            self.notes.remove(record)

    def rewrite(self, store: str, change: Callable[[str], str]) -> None:
        if store == "history":
            self.transcripts.rewrite(change)
        else:
            self.notes.rewrite(store, change)


def _reply(events: list[Json]) -> str:
    """What the model wrote after its last call. Claude Code's own result may be a notice, or only the last piece."""
    pieces: list[str] = []
    for message in (event["message"] for event in events if event["type"] == "assistant"):
        for block in message["content"] if message["model"] != "<synthetic>" else []:
            pieces = [] if block["type"] == "tool_use" else [*pieces, block.get("text", "")]
    return "".join(pieces).strip()
