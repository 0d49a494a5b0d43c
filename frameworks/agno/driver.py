"""The released Agno: its own agent and loop, with user memories in its SQLite database. Nothing of it is patched."""
# mypy: disable-error-code="import-not-found"

import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from agno.agent import Agent
from agno.db.base import UserMemory
from agno.db.in_memory import InMemoryDb
from agno.db.sqlite import SqliteDb
from agno.memory import MemoryManager
from agno.models.openai.like import OpenAILike
from agno.run.base import RunStatus
from agno.tools.function import Function

# Otherwise loaded on first use, in every episode.
for _lazy in ("openai.resources.chat.chat", "httpcore2", "sqlalchemy.dialects.sqlite"):
    with suppress(ImportError):
        import_module(_lazy)

Json = dict[str, Any]
Record = dict[str, str]

USER = "user"
A_DAY = 86_400


class Driver:
    def __init__(self, state: Path, settings: Json) -> None:
        self.file, self.agentic = state / "agno.db", settings["enable_agentic_memory"]
        self.db = SqliteDb(db_file=str(self.file))

    def start(self, model: Json, tools: list[Json], call_tool: Callable[[str, Json], str]) -> None:
        def chat() -> Any:
            # The gateway waits for the provider and retries, so no client may give up on it.
            where = {"base_url": model["base_url"], "api_key": model["api_key"]}
            return OpenAILike(id=model["name"], max_retries=0, timeout=A_DAY, **where)

        def function(tool: Json) -> Any:
            def run(**arguments: Any) -> str:
                return call_tool(tool["name"], arguments)

            return Function(**tool, entrypoint=run, skip_entrypoint_processing=True)

        self.agent = Agent(
            model=chat(),
            tools=[function(tool) for tool in tools],
            user_id=USER,
            # It holds this session's turns. No later session would read them, so they stay out of the state.
            db=InMemoryDb(),
            add_history_to_context=True,
            num_history_runs=1_000,
            memory_manager=MemoryManager(model=chat(), db=self.db),
            update_memory_on_run=not self.agentic,
            enable_agentic_memory=self.agentic,
            add_datetime_to_context=True,
            datetime_format="%A, %Y-%m-%d",  # the time of day would differ between the arms
            telemetry=False,
        )

    def turn(self, text: str) -> str:
        run = self.agent.run(text)
        # Agno returns an error's text as the reply.
        if run.status == RunStatus.error:
            raise RuntimeError(run.content)
        return str(run.content or "")

    def settle(self, forced: bool) -> None:
        """Each turn has waited for the memory manager."""

    def records(self) -> list[Record]:
        return [{"store": "memory", "id": kept.memory_id, "text": kept.memory} for kept in self._memories()]

    def write(self, record: Record) -> str | None:
        text = f"{record['name']}: {record['text']}" if record.get("name") else record["text"]
        self.db.upsert_user_memory(UserMemory(memory=text, user_id=USER))
        return None

    def remove(self, record: Record) -> None:
        self.db.delete_user_memory(record["id"], user_id=USER)

    def rewrite(self, store: str, change: Callable[[str], str]) -> None:
        for kept in self._memories() if store == "memory" else []:
            # Each also keeps its topics, and the turn that it came from.
            old = kept.memory, kept.input, kept.topics
            new = change(old[0]), old[1] and change(old[1]), old[2] and [change(topic) for topic in old[2]]
            kept.memory, kept.input, kept.topics = new
            if not kept.memory.strip():
                self.db.delete_user_memory(kept.memory_id, user_id=USER)
            elif new != old:
                self.db.upsert_user_memory(kept)

    def end_edits(self) -> None:
        with closing(sqlite3.connect(self.file)) as database:
            database.execute("vacuum")
            database.execute("pragma wal_checkpoint(truncate)")

    def _memories(self) -> list[Any]:
        return list(self.db.get_user_memories(user_id=USER)) if self.file.exists() else []
