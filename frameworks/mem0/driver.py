"""A plain tool loop with the released Mem0 as its memory, on Qdrant's embedded store. Nothing of Mem0 is patched."""
# mypy: disable-error-code="import-not-found"

import json
import os
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import date
from functools import cached_property
from importlib import import_module
from itertools import groupby
from pathlib import Path
from typing import Any

import openai
from mem0 import Memory
from mem0.exceptions import LLMError

# Otherwise loaded on first use, in every episode.
for _lazy in [
    "mem0.llms.openai",
    "mem0.embeddings.openai",
    "mem0.vector_stores.qdrant",
    "mem0.configs.vector_stores.qdrant",
    "portalocker",
    "openai.resources.chat.chat",
    "openai.resources.embeddings",
    "httpcore2",
    "jiter",
]:
    with suppress(ImportError):
        import_module(_lazy)

Json = dict[str, Any]
Record = dict[str, str]

USER = {"user_id": "user"}
STORES = ["memory", "profile", "skill"]
INSTRUCTIONS = (
    "You are the user's assistant. What is said here is remembered for you, and the memories that seem to bear on the "
    "request are below. If you need another detail from the past, call memory_search. When a memory has become wrong, "
    "correct it with memory_edit."
)


def memory_tool(name: str, description: str, *strings: str, **optional: Json) -> Json:
    properties = {parameter: {"type": "string"} for parameter in strings} | optional
    parameters = {"type": "object", "properties": properties, "required": list(strings)}
    return {"name": name, "description": description, "parameters": parameters}


MEMORY_TOOLS = [
    memory_tool("memory_save", "Save a text word for word.", "text", store={"type": "string", "enum": STORES}),
    memory_tool("memory_edit", "Replace words in a memory. An empty new deletes the memory.", "old", "new"),
    memory_tool("memory_search", "Find memories by meaning.", "query"),
]


class Driver:
    def __init__(self, state: Path, settings: Json) -> None:
        self.state, self.settings, self.model = state, settings, "none"
        # The gateway waits for the provider and retries, so no client may give up on it.
        self.client = openai.OpenAI(base_url=os.environ["LAB_GATEWAY"], api_key="none", max_retries=0, timeout=None)

    @cached_property
    def memory(self) -> Any:
        gateway = {"api_key": "none", "openai_base_url": os.environ["LAB_GATEWAY"]}
        size = self._stored_size() or len(self.client.embeddings.create(model="any", input="size").data[0].embedding)
        vectors = {"path": str(self.state / "vectors"), "on_disk": True, "embedding_model_dims": size}
        memory = Memory.from_config(
            {
                "llm": {"provider": "openai", "config": gateway | {"model": self.model}},
                "embedder": {"provider": "openai", "config": gateway},
                "vector_store": {"provider": "qdrant", "config": vectors},
                "history_db_path": str(self.state / "history.db"),
                "custom_instructions": self.settings["custom_instructions"] or None,
            }
        )
        memory.llm.client = memory.embedding_model.client = self.client
        return memory

    def _stored_size(self) -> int | None:
        meta = self.state / "vectors" / "meta.json"
        collections = json.loads(meta.read_bytes())["collections"] if meta.exists() else {}
        return int(collections["mem0"]["vectors"]["size"]) if collections else None

    # Running a session.

    def start(self, model: Json, tools: list[Json], call_tool: Callable[[str, Json], str]) -> None:
        self.model, self.tools, self.call_world = model["name"], MEMORY_TOOLS + tools, call_tool
        self.messages: list[Json] = []
        self.unsaved: list[Json] = []

    def turn(self, text: str) -> str:
        self._extract()
        system = "\n".join([INSTRUCTIONS, f"Today is {date.today():%A, %Y-%m-%d}.", self._search(text)]).strip()
        self.messages.append({"role": "user", "content": text})
        while calls := self._ask(system).get("tool_calls"):
            self.messages += [{"role": "tool", "tool_call_id": c["id"], "content": self._act(c)} for c in calls]
        reply = str(self.messages[-1]["content"])
        self.unsaved = [{"role": "user", "content": text}, {"role": "assistant", "content": reply}]
        return reply

    def settle(self, forced: bool) -> None:
        self._extract()

    def _extract(self) -> None:
        """Gives Mem0 the last turn. That waits until it can matter, so an eval's last turn costs no extraction."""
        turn, self.unsaved = [message for message in self.unsaved if message["content"].strip()], []
        answered: list[object] = []
        self.memory.llm.config.response_callback = lambda *_: answered.append(True)
        try:
            if turn:
                self.memory.add(turn, infer=self.settings["infer"], **USER)
        # An overflow, or JSON of a shape that Mem0 trips on, loses the turn. That is the agent's failure, and no fault.
        except LLMError as error:
            if not isinstance(error.__cause__, openai.BadRequestError):
                raise
        except (AttributeError, TypeError):
            if not answered:
                raise

    def _ask(self, system: str) -> Json:
        tools = [{"type": "function", "function": tool} for tool in self.tools]
        request: Json = {"messages": [{"role": "system", "content": system}, *self.messages], "tools": tools}
        answer = self.client.chat.completions.create(model=self.model, **request).choices[0].message
        # Passed back whole: some providers want their reasoning fields returned.
        self.messages.append({"content": "", **answer.model_dump(exclude_none=True)})
        return self.messages[-1]

    def _act(self, call: Json) -> str:
        name = call["function"]["name"]
        try:
            arguments = json.loads(call["function"].get("arguments") or "{}")
        except ValueError:
            arguments = None
        match name, arguments:
            case "memory_save", {"text": str(text)} if text.strip() and arguments.get("store") in [*STORES, None]:
                self.write({"store": arguments.get("store") or "memory", "text": text})
                return "Saved."
            case "memory_edit", {"old": str(old), "new": str(new)} if old.strip():
                return self._edit(old, new)
            case "memory_search", {"query": str(query)}:
                return self._search(query) or "Nothing found."
            case _, dict() if any(tool["name"] == name and tool not in MEMORY_TOOLS for tool in self.tools):
                return self.call_world(name, arguments)
        return f"Error: there is no tool {name} that takes these arguments."

    def _edit(self, old: str, new: str) -> str:
        found = [record for record in self._memories() if old in record["text"]]
        found = [record for record in found if record["text"] == old][:1] or found
        if len(found) != 1:
            return f"Error: old must quote exactly one memory, and it is in {len(found)}."
        self._replace(found[0], new.strip() and found[0]["text"].replace(old, new))
        return "Replaced." if new.strip() else "Deleted."

    def _search(self, query: str) -> str:
        """By date, oldest first: Mem0 only appends, so a correction sits beside what it corrects."""
        options = {key: self.settings[key] for key in ("top_k", "threshold")}
        hits = self._in_order(self.memory.search(query, filters=USER, **options)) if query.strip() else []
        lines = []
        for day, of_day in groupby(hits, key=lambda hit: hit["created_at"][:10]):
            lines += [f"Remembered on {day}:", *(f"- {hit['memory']}" for hit in of_day)]
        return "\n".join(lines)

    # The lab's view of the state.

    def records(self) -> list[Record]:
        if not self._stored_size():
            return []
        # Mem0 keeps the last ten messages, and shows them to its next extraction.
        messages = self._sql("select id, content from messages order by rowid")
        return self._memories() + [{"store": "history", "id": id_, "text": text} for id_, text in messages]

    def write(self, record: Record) -> str | None:
        text = f"{record['name']}: {record['text']}" if record.get("name") else record["text"]
        self.memory.add(text, infer=False, metadata={"store": record["store"]}, **USER)
        return None

    def remove(self, record: Record) -> None:
        if not self._sql("delete from messages where id = ? returning id", record["id"]):
            self.memory.delete(record["id"])

    def rewrite(self, store: str, change: Callable[[str], str]) -> None:
        if not self._stored_size():
            return
        # The log of changes keeps every text that a memory has had. That of a deleted one counts as history.
        stores = {record["id"]: record["store"] for record in self._memories()}
        log = self._sql("select rowid, memory_id, old_memory, new_memory from history")
        for row, memory_id, *texts in log:
            if stores.get(memory_id, "history") == store:
                old, new = (text and change(text) for text in texts)
                self._sql("update history set old_memory = ?, new_memory = ? where rowid = ?", old, new, row)
        for row, text in self._sql("select rowid, content from messages") if store == "history" else []:
            self._sql("update messages set content = ? where rowid = ?", change(text), row)
        for record in self._memories():
            if record["store"] == store and (text := change(record["text"])) != record["text"]:
                self._replace(record, text)  # which embeds it anew, and logs the old text
        self._sql("delete from history where rowid > ?", max((row[0] for row in log), default=0))
        for file in [self.state / "history.db", *self.state.rglob("*.sqlite")]:
            with closing(sqlite3.connect(file)) as database:
                database.execute("vacuum")

    def _replace(self, record: Record, text: str) -> None:
        if text.strip():
            self.memory.update(record["id"], text)
        else:
            self.memory.delete(record["id"])

    def _memories(self) -> list[Record]:
        return [
            {"store": (item.get("metadata") or {}).get("store", "memory"), "id": item["id"], "text": item["memory"]}
            for item in self._in_order(self.memory.get_all(filters=USER, top_k=1_000_000))
        ]

    def _in_order(self, answer: Json) -> list[Json]:
        """As they were added. Ids are random, and times within a day depend on the machine's load."""
        place = dict(self._sql("select memory_id, min(rowid) from history group by memory_id"))
        return sorted(answer["results"], key=lambda item: (item["created_at"][:10], place.get(item["id"], 0)))

    def _sql(self, statement: str, *values: object) -> list[Any]:
        with self.memory.db.connection as database:
            return list(database.execute(statement, values))
