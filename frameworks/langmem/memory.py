"""The released LangMem as a memory layer, on LangGraph's SQLite store. Nothing of either is patched."""
# mypy: disable-error-code="import-not-found,import-untyped"

import sqlite3
import uuid
from datetime import datetime
from pathlib import Path
from typing import Any

from langchain_openai import ChatOpenAI, OpenAIEmbeddings
from langgraph.store.sqlite import SqliteStore
from langmem import create_memory_store_manager

Json = dict[str, Any]

SPACE = ("memories",)


class Memory:
    def __init__(self, state: Path, model: Json, settings: Json) -> None:
        gateway = {"base_url": model["base_url"], "api_key": model["api_key"], "max_retries": 0}
        embed = OpenAIEmbeddings(check_embedding_ctx_length=False, **gateway)  # or it downloads a tokenizer
        self.db = sqlite3.connect(state / "store.db", check_same_thread=False, isolation_level=None)
        # The store dates a memory by SQLite's clock, which is the machine's and not the episode's.
        self.db.create_function("current_timestamp", 0, lambda: str(datetime.now()))
        index = {"dims": model["embedding_size"], "embed": embed, "fields": ["content.content"]}
        self.store = SqliteStore(self.db, index=index)
        self.store.setup()
        own = {key: settings[key] for key in ("enable_deletes", "query_limit")}
        chat = ChatOpenAI(model=model["name"], use_responses_api=False, **gateway)
        self.manager = create_memory_store_manager(chat, namespace=SPACE, store=self.store, **own)

    def add(self, messages: list[Json]) -> None:
        self.manager.invoke({"messages": messages}, {"max_concurrency": 1})  # so that they are saved in order

    def search(self, query: str | None, limit: int) -> list[Json]:
        found = self.store.search(SPACE, query=query, limit=limit)
        return [{"id": i.key, "text": i.value["content"]["content"], "date": i.updated_at} for i in found]

    def records(self) -> list[Json]:
        return self.search(None, 1_000_000)[::-1]

    def remove(self, record: Json) -> None:
        self.store.delete(SPACE, record["id"])

    def write(self, record: Json) -> None:
        self.update({"id": str(uuid.uuid4())}, record["text"])

    def update(self, record: Json, text: str) -> None:
        self.store.put(SPACE, record["id"], {"kind": "Memory", "content": {"content": text}})
