"""Drives Hermes Agent, as released or from its source, through its Python API. Nothing of Hermes is patched."""

import importlib
import inspect
import json
import os
import re
import shutil
import sqlite3
import threading
import uuid
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

from hermes_state import SessionDB
from run_agent import AIAgent
from tools.memory_tool import ENTRY_DELIMITER, load_on_disk_store
from tools.registry import registry
from tools.skill_manager_tool import skill_manage

Json = dict[str, Any]
Record = dict[str, str]

TARGETS = {"memory": "memory", "profile": "user"}
FILES = {"memory": "memories/MEMORY.md", "profile": "memories/USER.md", "skill": "skills/**/[!.]*"}
BUNDLED_SKILLS = Path(inspect.getfile(AIAgent)).with_name("skills")
SMALLEST_WINDOW = 64_000  # Hermes refuses to start below this. The gateway reports a real overflow.
# How Hermes's reasons for ending a turn begin.
ANSWERED = ("text_response", "fallback_prior_turn_content", "partial_stream_recovery")
BROKE = ("local_processing_error", "error_near_max_iterations", "repeated_outer_errors", "session_persistence_failed")


class Driver:
    def __init__(self, state: Path, settings: Json) -> None:
        self.home = state
        self.config: Json = {
            "agent": {"environment_probe": False},
            "security": {"allow_lazy_installs": False, "tirith_enabled": False},
            "tools": {"tool_search": {"enabled": "off"}},
            # Each would add a notice of Hermes's own to the model's reply.
            "display": {"turn_completion_explainer": False, "file_mutation_verifier": False},
            # After 0.19, a thread would name each session with a model call that races the turn's.
            "auxiliary": {"title_generation": {"enabled": False}},
        }
        if settings["bundled_skills"]:
            # Read where they lie, so that both arms have them and none counts as a record.
            if not any(BUNDLED_SKILLS.rglob("SKILL.md")):
                raise RuntimeError("This source of Hermes has no bundled skills in skills/.")
            self.config["skills"] = {"external_dirs": [str(BUNDLED_SKILLS)]}
        for key, value in (item for item in settings.items() if "." in item[0]):
            section, name = key.split(".")
            self.config.setdefault(section, {})[name] = value
        self._save_config()

    def _save_config(self) -> None:
        (self.home / "config.yaml").write_text(json.dumps(self.config))

    def start(self, model: Json, tools: list[Json], call_tool: Callable[[str, Json], str]) -> None:
        self.config["model"] = {
            "default": model["name"],
            "provider": "custom",
            "base_url": model["base_url"],
            "api_key": model["api_key"],
            "context_length": max(model["context"], SMALLEST_WINDOW),
            "max_tokens": model["max_tokens"],
            "ollama_num_ctx": 0,
        }
        self._save_config()
        # Every client that Hermes makes would parse the whole CA bundle, and the gateway is plain HTTP.
        os.environ["SSL_CERT_FILE"] = str(_one_certificate())

        def handle(name: str, arguments: Json, **_: Any) -> str:
            return call_tool(name, arguments)

        # In process, not over MCP, whose results Hermes wraps in a warning not to trust them.
        for tool in tools:
            handler = partial(handle, tool["name"])
            registry.register(name=tool["name"], toolset="world", schema=tool, handler=handler, override=True)
        self.sessions = SessionDB()
        self.messages: list[Json] = []
        self.agent = AIAgent(
            base_url=model["base_url"],
            api_key=model["api_key"],
            provider="custom",
            api_mode="chat_completions",
            model=model["name"],
            enabled_toolsets=["memory", "skills", "session_search", *(["world"] if tools else [])],
            quiet_mode=True,
            platform="cli",
            max_tokens=model["max_tokens"],
            session_db=self.sessions,
            **({"tool_delay": 0} if _sleeps_between_tools() else {}),
        )

    def turn(self, text: str) -> str:
        # A person takes longer to type than a review takes to run. Waiting also keeps load out of the result.
        _await_reviews()
        result = self.agent.run_conversation(text, conversation_history=self.messages)
        earlier, self.messages = len(self.messages), result["messages"]
        reason = str(result.get("turn_exit_reason"))
        if reason.startswith(BROKE) or result.get("interrupted"):
            raise RuntimeError(f"Hermes failed ({reason}): {result.get('error') or result.get('final_response')}")
        # On any other ending, the response is a message of Hermes's own.
        is_the_models = reason.startswith(ANSWERED) or _is_cut_off(result, self.messages[earlier:])
        return str(result.get("final_response") or "") if is_the_models else ""

    def settle(self, forced: bool) -> None:
        _await_reviews()
        if forced:
            self.agent._spawn_background_review(list(self.messages), review_memory=True, review_skills=True)
            _await_reviews()
        self.agent.shutdown_memory_provider(self.messages)
        self.agent.close()
        self.sessions.close()

    def records(self) -> list[Record]:
        memory = load_on_disk_store()
        found = [{"store": "memory", "text": entry} for entry in memory.memory_entries]
        found += [{"store": "profile", "text": entry} for entry in memory.user_entries]
        skills = self.home / "skills"
        for folder in sorted(path.parent for path in skills.rglob("SKILL.md")):
            if not any(part.startswith(".") for part in folder.relative_to(skills).parts):
                files = sorted(path for path in folder.rglob("*") if path.is_file())
                text = "\n\n".join(path.read_text(errors="replace") for path in files)
                found.append({"store": "skill", "id": folder.name, "text": text})
        with closing(SessionDB()) as sessions:
            for session in sorted(sessions.search_sessions(limit=1_000_000), key=lambda row: row["started_at"]):
                if text := "\n".join(map(_as_text, sessions.get_messages(session["id"], include_inactive=True))):
                    found.append({"store": "history", "id": session["id"], "text": text})
        return found

    def write(self, record: Record) -> str | None:
        store, text = record["store"], record["text"]
        if store == "history":
            with closing(SessionDB()) as sessions:
                session = sessions.create_session(uuid.uuid5(uuid.NAMESPACE_OID, text).hex[:16], "cli")
                sessions.append_message(session, "user", text)
                sessions.end_session(session, "cli_close")
            return None
        if store == "skill":
            name = re.sub(r"[^a-z0-9]+", "-", record.get("name", text[:40]).lower()).strip("-") or "skill"
            longest = getattr(importlib.import_module("agent.skill_utils"), "SKILL_PROMPT_DESC_LIMIT", 200)
            description = json.dumps(text.strip().splitlines()[0][:longest], ensure_ascii=False)
            content = f'---\ndescription: {description}\nname: "{name}"\n---\n{text}\n'
            result = json.loads(skill_manage("create", name, content))
        else:
            result = load_on_disk_store().add(TARGETS[store], text)
        return None if result["success"] else str(result["error"])

    def remove(self, record: Record) -> None:
        if record["store"] == "history":
            with closing(SessionDB()) as sessions:
                sessions.delete_session(record["id"])
        elif record["store"] == "skill":
            shutil.rmtree(next((self.home / "skills").rglob(f"{record['id']}/SKILL.md")).parent)
        else:
            # Hermes's own `remove` goes by substring, and refuses when one entry holds another.
            memory = load_on_disk_store()
            entries = memory.memory_entries if record["store"] == "memory" else memory.user_entries
            entries.remove(record["text"])
            (self.home / FILES[record["store"]]).write_text(ENTRY_DELIMITER.join(entries))

    def rewrite(self, store: str, change: Callable[[str], str]) -> None:
        if store == "history":
            _rewrite_sessions(self.home / "state.db", change)
            return
        for path in (path for path in self.home.glob(FILES[store]) if path.is_file()):
            path.write_bytes(
                change(path.read_bytes().decode(errors="surrogateescape")).encode(errors="surrogateescape")
            )
        if store == "skill":
            (self.home / ".skills_prompt_snapshot.json").unlink(missing_ok=True)  # Hermes builds this index again


def _sleeps_between_tools() -> bool:
    """Later versions do not, and deprecate the argument."""
    delay = inspect.signature(AIAgent).parameters.get("tool_delay")
    return bool(delay and delay.default)


def _is_cut_off(result: Json, turn: list[Json]) -> bool:
    """Hermes gave up asking for the rest of a long answer, and returns what the model wrote of it."""
    parts = (message.get("content") for message in turn if message.get("finish_reason") == "length")
    return str(result.get("error")).startswith("Response remained truncated") and any(parts)


def _rewrite_sessions(file: Path, change: Callable[[str], str]) -> None:
    """Hermes has no way to edit a message. Its triggers keep the search indexes in step."""
    if not file.exists():
        return
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        database.create_function("changed", 1, change)
        for table in ("sessions", "messages", "system_prompts"):  # 0.19 lacks the last
            for (column,) in database.execute("select name from pragma_table_info(?)", [table]).fetchall():
                if not re.search(r"(^|_)(u?ids?|hash|role|source|model|reason)$", column):
                    wanted = f"case when typeof({column}) = 'text' then changed({column}) != {column} end"
                    database.execute(f"update {table} set {column} = changed({column}) where {wanted}")
        for (index,) in database.execute("select name from sqlite_master where sql like '%using fts5%'").fetchall():
            database.execute(f"insert into {index}({index}) values ('rebuild')")
        database.execute("vacuum")
        database.execute("pragma wal_checkpoint(truncate)")


def _await_reviews() -> None:
    """Hermes's `close` does not wait for its background review, whose writes would be lost."""
    for thread in threading.enumerate():
        if thread.name == "bg-review":
            thread.join()


def _as_text(message: Json) -> str:
    calls = [f"{call['function']['name']}({call['function']['arguments']})" for call in message.get("tool_calls") or []]
    return f"{message['role']}: {' '.join([str(message.get('content') or ''), *calls]).strip()}"


def _one_certificate() -> Path:
    end = "-----END CERTIFICATE-----\n"
    path = Path(os.environ["TMPDIR"]) / "certificate.pem"
    path.write_text(importlib.import_module("certifi").contents().partition(end)[0] + end)
    return path


def _fill_caches() -> None:
    """Does once, before the fork, what each episode's first turn would do again. None of it touches a state."""
    for module in Path(__file__).with_name("preimport.txt").read_text().split():
        with suppress(ImportError):
            importlib.import_module(module)
    # OpenAI's client builds its models and their type hints on first use. This exchange never leaves the process.
    httpx, openai = importlib.import_module("httpx"), importlib.import_module("openai")
    call = {"index": 0, "id": "a", "type": "function", "function": {"name": "a", "arguments": "{}"}}
    message = {"role": "assistant", "content": "a", "tool_calls": [call]}
    chunk = {"choices": [{"index": 0, "delta": message, "finish_reason": "stop"}], "usage": {"total_tokens": 1}}
    canned = httpx.MockTransport(lambda _: httpx.Response(200, text=f"data: {json.dumps(chunk)}\n\n"))
    with openai.OpenAI(base_url="http://127.0.0.1", api_key="a", http_client=httpx.Client(transport=canned)) as client:
        tools = [{"type": "function", "function": {"name": "a", "parameters": {}}}]
        list(client.chat.completions.create(model="a", messages=[message], tools=tools, stream=True, stream_options={}))
    importlib.import_module("agent.agent_runtime_helpers").strip_think_blocks(None, "text")
    importlib.import_module("agent.reasoning_timeouts").get_reasoning_stale_timeout_floor("model")


with suppress(Exception):  # another release may differ in any of that, and is then only slower
    _fill_caches()
