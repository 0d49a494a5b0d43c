"""Drives the released OpenClaw through its service. Nothing of OpenClaw is patched."""

import json
import os
import re
import uuid
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any

from databases import Databases
from service import Service
from workspace import Workspace

Json = dict[str, Any]
Record = dict[str, str]

DAY = 86_400
OWN_TOOLS = ["read", "write", "edit", "memory_search", "memory_get", "sessions_search", "sessions_history"]
# It puts this in the model's own message, in place of a call that keeps naming an unknown tool.
UNKNOWN_TOOL = re.compile(r"I can't use the tool \".*\" here because it isn't available\. I need to stop .*")
DIARY_DONE = r"dream diary entry written|narrative (generation used fallback|publication skipped|fallback failed)"


class Driver:
    def __init__(self, state: Path, settings: Json) -> None:
        self.state, self.settings = state, settings
        self.workspace, self.databases = Workspace(state / "workspace"), Databases(state)
        self.session = ""

    def start(self, model: Json, tools: list[Json], call_tool: object) -> None:
        self.earlier = self.databases.session_keys()
        self.workspace.seed()
        self.service = Service(self.state, _config(self.state, model, tools, self.settings))

    def turn(self, text: str) -> str:
        # The key is in the prompt, so it is the same in both arms. That of an earlier session would continue it.
        while not self.session or self.session in self.earlier:
            self.session = f"agent:main:{uuid.uuid5(uuid.NAMESPACE_OID, f'{self.session}{date.today()}{text}').hex}"
        before = len(self.databases.messages(self.session))
        body = {"model": "openclaw", "messages": [{"role": "user", "content": text}]}
        status, answer = self.service.post("/v1/chat/completions", body, **{"x-openclaw-session-key": self.session})
        new = self.databases.messages(self.session)[before:]
        # Its limit of 30 s is read from the clock and has no setting. A busy machine must not move a score.
        if any(m["role"] == "toolResult" and re.search(r"memory_search timed out after", json.dumps(m)) for m in new):
            raise RuntimeError("OpenClaw's memory search timed out. Lower --concurrency.")
        # OpenClaw files notices of its own as the assistant's too, under another provider.
        replies = [message for message in new if message["role"] == "assistant" and message.get("provider") == "lab"]
        last = replies[-1] if replies else {}
        ending, error = last.get("stopReason"), str(last.get("errorMessage") or "")
        # The model said nothing, or botched a call. OpenClaw reports an error, but the failure is the agent's.
        if (ending in {"stop", "length"} and not _text(last)) or "malformed tool call" in error:
            return ""
        if status != 200 or ending in {"error", "aborted"}:
            raise self.service.failure(f"OpenClaw failed: {error or answer}")
        return _only_what_was_written(str(answer["choices"][0]["message"]["content"] or ""), replies)

    def settle(self, forced: bool) -> None:
        if forced:
            self._reset()
        if self.settings["plugins.entries.memory-core.config.dreaming.enabled"]:
            self._dream()
        self.service.wait(lambda: self.service.ask("gateway.suspend.prepare", requestId="lab")["status"] == "ready")
        self.service.stop()
        self.databases.compact()

    def _reset(self) -> None:
        """As the user's /new does. OpenClaw then saves the end of the session as a note."""
        self.service.command("gateway", "call", "sessions.reset", "--params", json.dumps({"key": self.session}))
        self.service.wait(lambda: re.search("Session context saved|Failed to save session memory", self.service.log))

    def _dream(self) -> None:
        """Runs the nightly job, and waits for the diary entries, which outlast it."""
        jobs = [job["id"] for job in self.service.ask("cron.list")["jobs"] if "dreaming" in job["name"].lower()]
        if not jobs:
            raise self.service.failure("OpenClaw has not scheduled its dreaming.")
        seen = len(self.service.log)
        # Over HTTP, the job would lose its authority as soon as the request had been answered.
        self.service.command("cron", "run", jobs[0], "--wait", "--wait-timeout", "24h")
        pending = sum(map(int, re.findall(r"narrativesPending=(\d+)", self.service.log[seen:])))
        self.service.wait(lambda: len(re.findall(DIARY_DONE, self.service.log[seen:])) >= pending)

    def records(self) -> list[Record]:
        return self.workspace.records() + self.databases.records()

    def write(self, record: Record) -> str | None:
        return self.workspace.write(record, self.settings["agents.defaults.bootstrapMaxChars"])

    def remove(self, record: Record) -> None:
        if record["store"] == "history" and record.get("id") in self.databases.session_keys():
            self.databases.remove(record["id"])
        else:
            self.workspace.remove(record)

    def rewrite(self, store: str, change: Callable[[str], str]) -> None:
        self.workspace.rewrite(store, change)
        self.databases.rewrite(store, change)


def _text(message: Json) -> str:
    return UNKNOWN_TOOL.sub("", "\n".join(part.get("text") or "" for part in message["content"])).strip()


def _only_what_was_written(reply: str, messages: list[Json]) -> str:
    """OpenClaw's warnings come as paragraphs of the reply. It takes tags out of the model's, so words are compared."""
    written = set(re.findall(r"\w+", " ".join(map(_text, messages))))
    paragraphs = reply.split("\n\n")
    return "\n\n".join(text for text in paragraphs if written.issuperset(re.findall(r"\w+", text)))


def _config(state: Path, model: Json, tools: list[Json], settings: Json) -> Json:
    address = {"baseUrl": model["base_url"], "apiKey": model["api_key"]}
    about = {
        "id": model["name"],
        "name": model["name"],
        "contextWindow": model["context"],
        "maxTokens": model["max_tokens"],
    }
    world: Json = {"url": os.environ["LAB_MCP_URL"], "transport": "streamable-http"}
    world |= {"requestTimeoutMs": DAY * 1000, "connectionTimeoutMs": DAY * 1000}
    config: Json = {}
    for key, value in {
        "models.providers.lab": address | {"api": "openai-completions", "timeoutSeconds": DAY, "models": [about]},
        "models.catalogRefresh.enabled": False,
        "agents.defaults.model.primary": f"lab/{model['name']}",
        "agents.defaults.workspace": str(state / "workspace"),
        "agents.defaults.skipBootstrap": True,
        "agents.defaults.heartbeat.every": "0m",
        "memory.search": {"provider": "openai-compatible", "model": "lab", "remote": address},
        "mcp.servers": {"world": world} if tools else {},
        "tools.toolSearch": False,
        "tools.allow": [*OWN_TOOLS, *(["world__*"] if tools else [])],
        "tools.deny": ["apply_patch"],  # it comes with `write`, and an intervention could not read its calls
        "skills.allowBundled": ["none"],
        "skills.workshop.autonomous.mode": "off",
        "plugins.allow": ["memory-core", "admin-http-rpc"],
        "plugins.entries.admin-http-rpc.enabled": True,
        # It acts only on a reset, which only a forced settle makes.
        "hooks.internal": {"enabled": True, "entries": {"session-memory": {"enabled": True}}},
        "diagnostics.enabled": False,  # it aborts a session that has waited six minutes for the model
        "logging.file": str(Path(os.environ["TMPDIR"]) / "openclaw.log"),
        "update.checkOnStart": False,
        "telemetry.enabled": False,
        **settings,
    }.items():
        *sections, name = key.split(".")
        place = config
        for section in sections:
            place = place.setdefault(section, {})
        place[name] = value
    return config
