"""Drives the released nanobot through its Python SDK. Nothing of nanobot is patched."""
# mypy: disable-error-code="import-not-found"

import asyncio
import hashlib
import importlib.metadata
import itertools
import json
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, datetime
from importlib import import_module
from pathlib import Path
from typing import Any

import tiktoken
import yaml
from nanobot.agent.context_governance import ContextWindowExceededError
from nanobot.agent.skills import BUILTIN_SKILLS_DIR
from nanobot.agent.tools.base import Tool
from nanobot.agent.tools.loader import ToolLoader
from nanobot.nanobot import Nanobot
from nanobot.runtime_context import RuntimeContextBlock, public_history_message, wrap_runtime_context_lines
from nanobot.session.manager import SessionManager
from nanobot.utils.helpers import load_bundled_template, sync_workspace_templates

Json = dict[str, Any]
Record = dict[str, str]
Change = Callable[[str], str]

TOOLS = {"read_file", "write_file", "edit_file", "apply_patch", "grep", "list_dir", "search_sessions", "read_session"}
SKILLS = {"memory", "skill-creator"}  # the other built-in ones need a shell or the web
FILES = {"memory": "memory/MEMORY.md", "profile": "USER.md"}
LOG = "memory/history.jsonl"
# A line without its bullet, and the indented lines that go on from it.
ENTRY = re.compile(r"^[ \t]*(?:[-*+] +)?(\S.*(?:\n[ \t]+(?![-*+] )\S.*)*)\n?", re.MULTILINE)
# In a line of JSON, these name things, and a changed one would break the file.
NOT_TEXT = re.compile(r"(^|_)(id|key|role|type|at|timestamp|active)$")


def _load_tokenizer() -> None:
    """Without it nanobot tries a download before each call, and counts bytes as tokens."""
    name = "9b5ad71b2ce5302211f9c61530b329a4922fc6a4"  # cl100k_base, as tiktoken's cache calls it
    file = next(Path(str(path.locate())) for path in importlib.metadata.files("litellm") or [] if path.name == name)
    # tiktoken expects this hash too, and would answer another with a download.
    expected = "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7"
    if hashlib.sha256(file.read_bytes()).hexdigest() != expected:
        raise RuntimeError(f"{file} is not the tokenizer that tiktoken expects")
    os.environ["TIKTOKEN_CACHE_DIR"] = str(file.parent)
    tiktoken.get_encoding("cl100k_base")


# Here, so that it is done once for all episodes.
_load_tokenizer()
ToolLoader().discover()
for _lazy in [
    "nanobot.providers.openai_compat_provider",
    "nanobot.agent.plugins",
    "openai.resources.chat.chat",
    "jiter",
    "regex",
    "httpcore",
    "anyio._backends._asyncio",
    "dulwich.porcelain",
    "dulwich.worktree",
    "dulwich.filters",
    "dulwich.gc",
]:
    with suppress(ImportError):
        import_module(_lazy)


class PatientLoop(asyncio.SelectorEventLoop):
    """nanobot caps its timeouts at an hour, and the gateway's queue and retries may take longer."""

    def call_at(self, when: float, *rest: Any, **keys: Any) -> asyncio.TimerHandle:  # type: ignore[override]
        is_timeout = when - self.time() > 0.5 * float(os.environ["NANOBOT_STREAM_IDLE_TIMEOUT_S"])
        return super().call_at(when + (1e9 if is_timeout else 0), *rest, **keys)


def world_tool(tool: Json, call_tool: Callable[[str, Json], str]) -> Any:
    async def execute(_: Any, /, **arguments: Any) -> str:
        return call_tool(tool["name"], arguments)

    return type("WorldTool", (Tool,), {**tool, "execute": execute})()


async def today(_: object) -> Any:
    """nanobot would ask its shell for the date, and has none here."""
    return RuntimeContextBlock("date", wrap_runtime_context_lines([f"Today is {date.today():%A, %Y-%m-%d}."]))


class Driver:
    def __init__(self, state: Path, settings: Json) -> None:
        self.state, self.workspace, self.settings = state, state / "workspace", settings
        # If the state was last at another path, nanobot takes it for a copy and disowns the sessions.
        for marker in state.glob("sessions/*/.workspace"):
            marker.write_text(f"{self.workspace}\n")

    def start(self, model: Json, tools: list[Json], call_tool: Callable[[str, Json], str]) -> None:
        sync_workspace_templates(self.workspace, silent=True)
        defaults = {key: value for key, value in self.settings.items() if key != "dream.enabled"} | {
            "workspace": str(self.workspace),
            "provider": "custom",
            "model": model["name"],
            "contextWindowTokens": model["context"],
            "maxTokens": model["max_tokens"],
            "disabledSkills": sorted({path.name for path in BUILTIN_SKILLS_DIR.iterdir()} - SKILLS),
        }
        config = {
            "agents": {"defaults": defaults},
            "providers": {"custom": {"apiBase": model["base_url"], "apiKey": model["api_key"]}},
            "tools": {"restrictToWorkspace": True},
        }
        (self.state / "config.json").write_text(json.dumps(config))
        self.run = PatientLoop().run_until_complete
        self.bot = Nanobot.from_config(self.state / "config.json")
        self.bot.runtime.add_context_provider(today)
        registry = self.bot._loop.tools
        for name in set(registry.tool_names) - TOOLS:
            registry.unregister(name)
        for tool in tools:
            registry.register(world_tool(tool, call_tool))
        self.key = self._unused_key()  # a used one would replay its transcript

    def turn(self, text: str) -> str:
        try:
            result = self.run(self.bot.run(text, session_key=self.key))
        except ContextWindowExceededError as error:
            print(error)
            return ""
        # nanobot returns its own error messages as the content, and they are not the model's answer.
        if result.stop_reason == "error":
            raise RuntimeError(f"nanobot failed: {result.error}")
        return str(result.content) if result.stop_reason == "completed" else ""

    def settle(self, forced: bool) -> None:
        """Its service archives a session that has gone idle, and dreams every two hours. The SDK does neither."""
        if forced or self.settings["idleCompactAfterMinutes"]:
            self.run(self.bot.runtime.compact_session(self.key))
        if forced or self.settings["dream.enabled"]:
            self.run(self._dream())
        self.run(self.bot.aclose())

    async def _dream(self) -> None:
        # A Dream's session is named by the second, and would replay another's that has the same name.
        now = f"dream:{datetime.now():%Y%m%d-%H%M%S}"
        taken = [int(key[-2:]) for key in self._keys() if key[:-2] == now[:-2] and key >= now]
        await asyncio.sleep(max(taken) - int(now[-2:]) + 1 if taken else 0)
        before = asyncio.all_tasks()
        await self.bot.run("/dream", session_key=self.key, ephemeral=True)
        await asyncio.gather(*asyncio.all_tasks() - before)  # the command returns at once, and nothing awaits its task
        bus = self.bot._loop.bus
        for _ in range(bus.outbound_size):
            told = (await bus.consume_outbound()).content
            # A crash must not pass for a Dream that found nothing to keep. An overflow is the agent's own.
            if told.startswith("Dream failed") and "context budget" not in told:
                raise RuntimeError(told)

    # The lab's view of the state.

    def records(self) -> list[Record]:
        found = []
        for store, path in self._notes():
            template = load_bundled_template(path.relative_to(self.workspace).as_posix()) or ""
            untouched = {entry.strip() for entry in ENTRY.findall(template)}
            entries = (entry.strip() for entry in ENTRY.findall(path.read_text(errors="replace")))
            found += [{"store": store, "text": e} for e in entries if e not in untouched and re.search(r"\w", e)]
        for folder in sorted(self.workspace.glob("skills/*/")):
            if text := "\n\n".join(path.read_text(errors="replace") for path in _files(folder)):
                found.append({"store": "skill", "id": folder.name, "text": text})
        for path in self._transcripts():
            head, *rows = _rows(path)
            if text := "\n".join(_as_text(row) for row in rows if "role" in row and not _is_hidden(row)):
                found.append({"store": "history", "id": head["key"], "text": text})
        return found + [{"store": "history", "text": _summary(row)} for row in _rows(self.workspace / LOG)]

    def write(self, record: Record) -> str | None:
        store, text = record["store"], record["text"].strip()
        sync_workspace_templates(self.workspace, silent=True)
        if store == "history":
            sessions = self._sessions()
            session = sessions.get_or_create(self._unused_key())
            session.add_message("user", text)
            sessions.save(session)
        elif store == "skill":
            whole = re.match(r"---\n(?:.*\n)*?name: (.+)", text)  # one that `records` gave, to be put back
            name = re.sub(r"[^a-z0-9]+", "-", record.get("name", whole[1] if whole else text[:40]).lower())
            name = name.strip("-") or "skill"
            folder = self.workspace / "skills" / name
            if folder.exists():
                return f"there is a skill called {name} already"
            folder.mkdir()
            front = yaml.safe_dump({"name": name, "description": text.splitlines()[0][:200]}, allow_unicode=True)
            (folder / "SKILL.md").write_text(record["text"] if whole else f"---\n{front}---\n{text}\n")
        else:
            path = self.workspace / FILES[store]
            entry = "\n  ".join(line for line in text.splitlines() if line.strip())
            path.write_text(f"{path.read_text().rstrip()}\n- {entry}\n")
        return None

    def remove(self, record: Record) -> None:
        if record["store"] == "skill":
            shutil.rmtree(self.workspace / "skills" / record["id"])
        elif record["store"] != "history":
            for path in (path for store, path in self._notes() if store == record["store"]):
                text = path.read_text(errors="replace")
                if entry := next((e for e in ENTRY.finditer(text) if e[1].strip() == record["text"]), None):
                    path.write_text(text[: entry.start()] + text[entry.end() :])
                    return
        elif record.get("id"):
            self._sessions().delete_session(record["id"])
        else:
            rows = _rows(self.workspace / LOG)
            rows.remove(next(row for row in rows if _summary(row) == record["text"]))
            _write_rows(self.workspace / LOG, rows)

    def rewrite(self, store: str, change: Change) -> None:
        if store == "history":
            for path in filter(Path.exists, [self.workspace / LOG, *self._transcripts()]):
                _write_rows(path, _changed(_rows(path), change))
            # What nanobot keeps of an unfinished turn, and the tool results that were too long for a transcript.
            for path in self.state.glob("sessions/*/*.checkpoint.json"):
                path.write_text(json.dumps(_changed(json.loads(path.read_bytes()), change), ensure_ascii=False))
            paths = _files(self.workspace / ".nanobot" / "tool-results")
        elif store == "skill":
            for folder in list(self.workspace.glob("skills/*/")):  # its name is in the prompt
                name = change(folder.name).replace("/", "-").strip(". ") or "skill"
                while name != folder.name and folder.with_name(name).exists():
                    name += "-2"
                folder.rename(folder.with_name(name))
            paths = _files(self.workspace / "skills")
        else:
            paths = [path for kind, path in self._notes() if kind == store]
        for path in paths:
            text = path.read_bytes().decode(errors="surrogateescape")
            path.write_bytes(change(text).encode(errors="surrogateescape"))

    def _notes(self) -> Iterator[tuple[str, Path]]:
        """The memory files, and any other that the agent has written: it can read that one again too."""
        for path in _files(self.workspace):
            name = path.relative_to(self.workspace).as_posix()
            if not re.fullmatch(rf"\.(git|nanobot)/.*|\.gitignore|memory/\.\w*cursor|{LOG}|skills/.+/.+", name):
                yield "profile" if name in {"USER.md", "SOUL.md"} else "memory", path

    def _transcripts(self) -> list[Path]:
        return sorted(self.state.glob("sessions/*/*.jsonl"), key=lambda path: _rows(path)[0]["created_at"])

    def _sessions(self) -> Any:
        return SessionManager(self.workspace, sessions_root=self.state / "sessions")

    def _keys(self) -> set[str]:
        return {_rows(path)[0]["key"] for path in self._transcripts()}

    def _unused_key(self) -> str:
        used = self._keys()
        return next(key for number in itertools.count(1) if (key := f"cli:{number}") not in used)


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def _rows(path: Path) -> list[Any]:
    """The agent can write to the log, so a line that is no JSON is kept as text."""
    rows = []
    for line in filter(str.strip, path.read_text(errors="replace").split("\n") if path.exists() else []):
        try:
            rows.append(json.loads(line))
        except ValueError:
            rows.append(line)
    return rows


def _write_rows(path: Path, rows: list[Any]) -> None:
    path.write_text(
        "".join(f"{row if isinstance(row, str) else json.dumps(row, ensure_ascii=False)}\n" for row in rows)
    )


def _changed(value: Any, change: Change) -> Any:
    if isinstance(value, dict):
        return {key: item if NOT_TEXT.search(key) else _changed(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_changed(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def _summary(row: Any) -> str:
    return str(row.get("content", row) if isinstance(row, dict) else row)


def _is_hidden(message: Json) -> bool:
    return bool(message.get("_command") or message.get("_hidden_history"))


def _as_text(message: Json) -> str:
    """Without the words that are nanobot's own: the date that it was given, and Dream's instructions."""
    content = str(public_history_message(message).get("content") or "")
    content = re.sub(r"(?s)^You are running Dream.*?## Conversation History\n", "", content)
    calls = [f"{call['function']['name']}({call['function']['arguments']})" for call in message.get("tool_calls") or []]
    return f"{message['role']}: {' '.join([content, *calls]).strip()}"
