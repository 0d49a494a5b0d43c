"""Drives the released Codex CLI through its app server. Nothing of Codex is patched."""

import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from app_server import AppServer, CallTool
from notes import Notes
from pipeline import Pipeline
from sessions import Sessions

Json = dict[str, Any]
Record = dict[str, str]

EXTRACT = "extract/"
# Only a user's turn starts the memory jobs. A hook turns this one away, so that no model is paid to answer it.
WAKE = "lab-wakes-the-memory-jobs"
HOOK = f"if grep -q {WAKE}; then echo 'No answer is needed.' >&2; exit 2; fi"
SWITCHED_OFF = [
    *("apps", "plugins", "remote_plugin", "tool_suggest", "image_generation", "api_key_model_discovery"),  # hosted
    *("view_image", "enable_request_compression"),  # the gateway refuses them
    *("multi_agent", "goals"),  # their work goes on after the turn has ended
    *("daemon_auto_start", "shell_snapshot"),
]


class Driver:
    def __init__(self, state: Path, settings: Json) -> None:
        self.state, self.settings = state, settings
        self.notes, self.sessions, self.pipeline = Notes(state), Sessions(state), Pipeline(state)
        self.began, self.ahead = int(time.time()) // 60 * 60, -round(float(os.environ.get("LAB_CLOCK_OFFSET", 0)))

    def start(self, model: Json, tools: list[Json], call_tool: CallTool) -> None:
        self.config, self.call_tool = _config(model) | self.settings, call_tool
        file = self.state / ".lab-clock.json"
        last = json.loads(file.read_text()) if file.exists() else {"began": self.began, "ahead": self.ahead}
        self.sessions.file(last["began"])  # one that met a limit was never settled
        # No earlier session is young enough for extraction, which is left to `settle`.
        self.server = AppServer(self.state, self.config | {"memories.max_rollout_age_days": 0}, call_tool)
        self.server.ask("memory/status")  # makes the database
        self.pipeline.hold(self.ahead, self.ahead - last["ahead"])
        file.write_text(json.dumps({"began": self.began, "ahead": self.ahead}))
        self.thread = self._thread(
            dynamicTools=[
                {"type": "function", "name": t["name"], "description": t["description"], "inputSchema": t["parameters"]}
                for t in tools
            ]
        )

    def turn(self, text: str) -> str:
        reply = ""
        for method, notice in self.server.turn(self.thread, text):
            if method == "item/completed" and notice["item"]["type"] not in {"reasoning", "contextCompaction"}:
                # What was said before a tool call is no answer.
                reply = notice["item"]["text"] if notice["item"]["type"] == "agentMessage" else ""
            if method == "turn/completed" and notice["turn"]["status"] != "completed":
                error = json.dumps(notice["turn"].get("error"))
                if "max_output_tokens" not in error:  # a reply that was cut off counts as far as it goes
                    raise self.server.failure(f"Codex failed: {error}")
        return reply

    def settle(self, forced: bool) -> None:
        self.server.stop()
        self.sessions.file(self.began)
        if self.settings["memories.generate_memories"]:
            self._run_memory_jobs()
        self.pipeline.compact()

    def _run_memory_jobs(self) -> None:
        self.pipeline.drop_index()
        hook = {"hooks.UserPromptSubmit": [{"hooks": [{"type": "command", "command": HOOK}]}]}
        self.server = AppServer(self.state, self.config | hook, self.call_tool)
        self.pipeline.make_due(self.sessions.times(), self.ahead)
        listed = self.server.ask("hooks/list", cwds=[str(Path.cwd())])["data"][0]["hooks"]
        trusted = {found["key"]: {"trusted_hash": found["currentHash"]} for found in listed if found["command"] == HOOK}
        thread = self._thread(config={"hooks.state": trusted})
        list(self.server.turn(thread, WAKE))
        self.sessions.remove(thread)  # now as well, since a limit may end the episode at any time
        self.server.wait(self.pipeline.has_run)
        self.server.stop()
        self.sessions.remove(thread)
        # The model's failure, as when it wraps its JSON in a fence. Codex tries again after a later session.
        for job, error in self.pipeline.failures():
            print(f"Codex's job {job} failed: {error}", file=sys.stderr, flush=True)

    def _thread(self, **more: Any) -> str:
        return str(self.server.ask("thread/start", cwd=str(Path.cwd()), historyMode="legacy", **more)["thread"]["id"])

    def records(self) -> list[Record]:
        extracts = [{"store": "history", "id": EXTRACT + key, "text": t} for key, t in self.pipeline.extracts().items()]
        return self.notes.records() + extracts + self.sessions.records()

    def write(self, record: Record) -> str | None:
        return self.notes.write(record)

    def remove(self, record: Record) -> None:
        name = record.get("id", "")
        if name.startswith(EXTRACT):
            self.pipeline.remove(name.removeprefix(EXTRACT))
            self.notes.drop_extract(name.removeprefix(EXTRACT))
        elif not self.sessions.remove(name):
            self.notes.remove({"store": record["store"], "id": name, "text": record["text"]})

    def rewrite(self, store: str, change: Callable[[str], str]) -> None:
        self.notes.rewrite(store, change)
        if store == "history":
            self.sessions.rewrite(change)
            self.pipeline.rewrite(change)

    def end_edits(self) -> None:
        self.notes.reset_baseline()
        self.pipeline.compact()


def _config(model: Json) -> Json:
    gateway = {"name": "lab", "base_url": model["base_url"], "wire_api": "responses"}
    return {
        "model": model["name"],
        "model_context_window": model["context"],
        "model_provider": "lab",
        "model_providers.lab": gateway | {"stream_idle_timeout_ms": 86_400_000},
        "features.memories": True,
        "memories.version": "v2",  # the default, and the only one whose files the driver knows
        "memories.extract_model": model["name"],
        "memories.consolidation_model": model["name"],
        # The lab's sandbox is the wall, and Codex's own cannot be built inside it.
        "sandbox_mode": "danger-full-access",
        "approval_policy": "never",
        "allow_login_shell": False,  # it would set the PATH afresh
        "agents.enabled": False,  # some models get subagents whatever the feature says
        "web_search": "disabled",
        "skills.bundled.enabled": False,
        "analytics.enabled": False,
        "feedback.enabled": False,
        "otel.metrics_exporter": "none",
        "check_for_update_on_startup": False,
        **{f"features.{name}": False for name in SWITCHED_OFF},
    }
