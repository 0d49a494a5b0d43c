"""The reference agent: a LangGraph loop with four stores. Copy this folder to add a framework of your own.

The lab imports a driver once and forks for each episode, so slow imports belong at the top. It may
kill the process at any moment, so every change is written through.
"""

import json
import operator
import re
import sqlite3
import sys
from collections.abc import Callable
from contextlib import closing
from datetime import date
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, TypedDict

import langsmith
import openai
from langgraph.graph import END, START, StateGraph
from langgraph.store.memory import InMemoryStore

# Otherwise loaded on first use, in every episode.
for lazy in ("httpcore2", "openai.resources.chat.chat", "langchain_core.tracers.context"):
    import_module(lazy)

Json = dict[str, Any]
Record = dict[str, str]

# These stores are shown in the prompt. The fourth, history, is only searched.
HEADINGS = {"profile": "About the user:", "skill": "Procedures:", "memory": "Facts:"}
INSTRUCTIONS = (
    "You are the user's assistant. Always save a statement of a fact or a rule with memory_save, or with memory_edit "
    "if it changes a note. For a request, use the notes below; if it needs a detail from the past that is not there, "
    "call memory_search first."
)
REVIEW = "This conversation is over. Save whatever in it will matter later, and correct notes that are out of date."


def memory_tool(name: str, description: str, *strings: str, **optional: Json) -> Json:
    properties = {parameter: {"type": "string"} for parameter in strings} | optional
    parameters = {"type": "object", "properties": properties, "required": list(strings)}
    return {"name": name, "description": description, "parameters": parameters}


MEMORY_TOOLS = [
    memory_tool(
        "memory_save",
        "Save a statement: a fact, rule or procedure.",
        "text",
        store={"type": "string", "enum": ["memory", "profile", "skill"]},
    ),
    memory_tool("memory_edit", "Replace words in a saved note. An empty new deletes the note.", "old", "new"),
    memory_tool("memory_search", "Find a detail from an earlier conversation.", "query"),
]


class Refused(Exception):
    """A change that was not made, with the reason in words that the model can act on."""


class Memory:
    """A LangGraph store with a namespace for each of the four stores, mirrored in one JSON file."""

    def __init__(self, file: Path, limit: int) -> None:
        self.file, self.limit = file, limit
        self.store = InMemoryStore()
        saved: Json = json.loads(file.read_bytes()) if file.exists() else {"last_id": 0, "records": []}
        self.last_id: int = saved["last_id"]
        for record in saved["records"]:
            self.store.put((record["store"],), record["id"], record)

    def records(self, *stores: str) -> list[Record]:
        items = (item for store in stores for item in self.store.search((store,), limit=sys.maxsize))
        return sorted((dict(item.value) for item in items), key=lambda record: int(record["id"]))

    def put(self, store: str, text: str, key: str | None = None) -> str:
        """Adds a record, or replaces the one with this key."""
        size = len(text) + sum(len(other["text"]) for other in self.records(store) if other["id"] != key)
        if store in HEADINGS and size > self.limit:
            raise Refused(f"{store} would hold {size} characters, over its limit of {self.limit}")
        if key is None:
            self.last_id += 1
            key = str(self.last_id)
        self.store.put((store,), key, {"store": store, "id": key, "text": text})
        self._write_through()
        return key

    def delete(self, record: Record) -> None:
        self.store.delete((record["store"],), record["id"])
        self._write_through()

    def _write_through(self) -> None:
        draft = self.file.with_suffix(".tmp")
        draft.write_text(json.dumps({"last_id": self.last_id, "records": self.records(*HEADINGS, "history")}))
        draft.replace(self.file)


def best_matches(query: str, texts: list[str], count: int) -> list[str]:
    """BM25 over stemmed words, by SQLite. The newer text wins a tie."""
    any_word = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query)) or '""'
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute("CREATE VIRTUAL TABLE texts USING fts5(text, tokenize = porter)")
        index.executemany("INSERT INTO texts VALUES (?)", [(text,) for text in texts])
        hits = index.execute("SELECT text FROM texts(?) ORDER BY rank, rowid DESC LIMIT ?", (any_word, count))
        return [text for (text,) in hits]


class Session(TypedDict):
    messages: Annotated[list[Json], operator.add]
    tools: list[Json]


class Driver:
    def __init__(self, state: Path, settings: dict[str, Any]) -> None:
        self.memory = Memory(state / "store.json", settings["store_chars"])
        self.search_hits: int = settings["search_hits"]
        self.notes_in_prompt: bool = settings["notes_in_prompt"]

    # Running a session.

    def start(self, model: Json, tools: list[Json], call_tool: Callable[[str, Json], str]) -> None:
        self.client = openai.OpenAI(base_url=model["base_url"], api_key=model["api_key"], max_retries=0, timeout=None)
        self.model, self.world_tools, self.call_world = model["name"], tools, call_tool
        self.transcript: list[str] = []
        self.earlier_turns = self.memory.records("history")
        # Fixed for the session, so that saving a note does not spoil the provider's prompt cache.
        lines = [INSTRUCTIONS, f"Today is {date.today():%A, %Y-%m-%d}."]
        for store, heading in HEADINGS.items() if self.notes_in_prompt else ():
            lines += [heading, *(f"- {record['text']}" for record in self.memory.records(store))]
        self.messages: list[Json] = [{"role": "system", "content": "\n".join(lines)}]

        graph = StateGraph(Session)
        graph.add_node("think", self._think)
        graph.add_node("act", self._act)
        graph.add_edge(START, "think")
        graph.add_conditional_edges("think", lambda state: "act" if "tool_calls" in state["messages"][-1] else END)
        graph.add_edge("act", "think")
        self.graph = graph.compile(store=self.memory.store)

    def turn(self, text: str) -> str:
        self.transcript = [f"[{date.today()}] User: {text}"]
        reply = self._run(text, MEMORY_TOOLS + self.world_tools)
        self.memory.put("history", "\n".join([*self.transcript, f"Assistant: {reply}"]))
        return reply

    def settle(self, forced: bool) -> None:
        if forced:  # left to itself, this agent does nothing between sessions
            self._run(REVIEW, MEMORY_TOOLS)

    def _run(self, text: str, tools: list[Json]) -> str:
        session = Session(messages=[*self.messages, {"role": "user", "content": text}], tools=tools)
        with langsmith.tracing_context(enabled=False):
            # The lab limits the number of model calls, alike for every framework.
            self.messages = self.graph.invoke(session, {"recursion_limit": 10_000})["messages"]
        return str(self.messages[-1]["content"])

    def _think(self, state: Session) -> Json:
        tools = [{"type": "function", "function": tool} for tool in state["tools"]]
        request: Json = {"model": self.model, "messages": state["messages"], "tools": tools}
        answer = self.client.chat.completions.create(**request).choices[0].message
        # Passed back whole: some providers want their reasoning fields returned.
        message = {"content": "", **answer.model_dump(exclude_none=True, exclude={"tool_calls"})}
        if answer.tool_calls:
            message["tool_calls"] = [call.model_dump(exclude_none=True) for call in answer.tool_calls]
        return {"messages": [message]}

    def _act(self, state: Session) -> Json:
        results = []
        for call in state["messages"][-1]["tool_calls"]:
            try:
                result = self._call(call["function"]["name"], call["function"].get("arguments"), state["tools"])
            except Refused as reason:
                result = f"Error: {reason}."
            results.append({"role": "tool", "tool_call_id": call["id"], "content": result})
        return {"messages": results}

    def _call(self, name: str, raw: str | None, tools: list[Json]) -> str:
        tool = next((tool for tool in tools if tool["name"] == name), None)
        if tool is None:
            raise Refused(f"there is no tool named {name}")
        try:
            arguments = json.loads(raw or "{}")
        except ValueError:
            arguments = None
        if not isinstance(arguments, dict):
            raise Refused("the arguments must be a JSON object")
        if tool not in MEMORY_TOOLS:
            result = self.call_world(name, arguments)
            self.transcript.append(f"{name}({json.dumps(arguments, ensure_ascii=False)}) returned {result}")
            return result
        match name, arguments:
            case "memory_save", {"text": str(text)} if text.strip():
                return self._save(text, str(arguments.get("store") or "memory"))
            case "memory_edit", {"old": str(old), "new": str(new)} if old.strip():
                return self._edit(old, new)
            case "memory_search", {"query": str(query)}:
                return self._search(query)
        raise Refused(f"{name} needs text for {' and '.join(tool['parameters']['required'])}")

    # The agent's memory tools.

    def _save(self, text: str, store: str) -> str:
        if store not in HEADINGS:
            raise Refused(f"store must be one of {', '.join(HEADINGS)}")
        if all(record["text"] != text for record in self.memory.records(store)):
            self.memory.put(store, text)
        return "Saved."

    def _edit(self, old: str, new: str) -> str:
        notes = [record for record in self.memory.records(*HEADINGS) if old in record["text"]]
        notes = [note for note in notes if note["text"] == old][:1] or notes
        if len(notes) != 1:
            raise Refused(f"old must quote exactly one saved note, and it is in {len(notes)}")
        if not new.strip():
            self.memory.delete(notes[0])
            return "Deleted."
        self.memory.put(notes[0]["store"], notes[0]["text"].replace(old, new), notes[0]["id"])
        return "Replaced."

    def _search(self, query: str) -> str:
        texts = [record["text"] for record in self.earlier_turns + self.memory.records(*HEADINGS)]
        return "\n\n".join(best_matches(query, texts, self.search_hits)) or "Nothing found."

    # The lab's view of the state. These are called without start().

    def records(self) -> list[Record]:
        return self.memory.records(*HEADINGS, "history")

    def write(self, record: Record) -> str | None:
        text = f"{record['name']}: {record['text']}" if record.get("name") else record["text"]
        try:
            self.memory.put(record["store"], text)
        except Refused as reason:
            return str(reason)
        return None

    def remove(self, record: Record) -> None:
        self.memory.delete(record)

    def rewrite(self, store: str, change: Callable[[str], str]) -> None:
        for record in self.memory.records(store):
            if (text := change(record["text"])) != record["text"]:
                self.memory.put(store, text, record["id"])
