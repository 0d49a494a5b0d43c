"""The released LangMem as a memory layer, on LangGraph's in-memory store. Nothing of either is patched.

That store is saved to a file. LangGraph's SQLite store needs extensions, which many builds of Python cannot load.
"""
# mypy: disable-error-code="import-not-found"

import json
import uuid
from datetime import date
from pathlib import Path
from typing import Any

from langchain_openai import ChatOpenAI, OpenAIEmbeddings
from langgraph.store.memory import InMemoryStore
from langmem import create_memory_store_manager

Json = dict[str, Any]

SPACE = ("memories",)


class Memory:
    def __init__(self, state: Path, model: Json, settings: Json) -> None:
        gateway = {"base_url": model["base_url"], "api_key": model["api_key"], "max_retries": 0}
        self.embedder = OpenAIEmbeddings(check_embedding_ctx_length=False, **gateway)  # or it downloads a tokenizer
        self.file = state / "memories.json"
        self.saved: dict[str, Json] = json.loads(self.file.read_bytes()) if self.file.exists() else {}
        self.vectors = {record["text"]: record["vector"] for record in self.saved.values()}
        fields = ["content.content"]
        self.store = InMemoryStore(index={"dims": model["embedding_size"], "embed": self._embed, "fields": fields})
        for key, record in self.saved.items():
            self._put(key, record["text"])
        own = {key: settings[key] for key in ("enable_deletes", "query_limit")}
        chat = ChatOpenAI(model=model["name"], use_responses_api=False, **gateway)
        self.manager = create_memory_store_manager(chat, namespace=SPACE, store=self.store, **own)

    def add(self, messages: list[Json]) -> None:
        # It joins the messages of one role, under the first one's name.
        named = [{"role": m["role"], "content": f"{m['name']}: {m['content']}"} if "name" in m else m for m in messages]
        self.manager.invoke({"messages": named}, {"max_concurrency": 1})  # so that they are saved in order

    def search(self, query: str, limit: int) -> list[Json]:
        return [self.saved[item.key] for item in self.store.search(SPACE, query=query, limit=limit)]

    def records(self) -> list[Json]:
        return list(self.saved.values())

    def remove(self, record: Json) -> None:
        self.store.delete(SPACE, record["id"])

    def write(self, record: Json) -> None:
        self._put(str(uuid.uuid4()), record["text"])

    def update(self, record: Json, text: str) -> None:
        self._put(record["id"], text)
        self.saved[record["id"]]["text"] = text  # so that it keeps its date

    def wait(self) -> None:
        """Called after each change. A memory that LangMem added or revised gets today's date."""
        before, self.saved = self.saved, {}
        for order, item in enumerate(self.store.search(SPACE, limit=1_000_000)):
            text, old = item.value["content"]["content"], before.get(item.key, {})
            day = old["date"] if old.get("text") == text else str(date.today())
            self.saved[item.key] = {"id": item.key, "text": text, "date": day, "order": order}
            self.saved[item.key]["vector"] = self._embed([text])[0]
        self.file.write_text(json.dumps(self.saved))

    def _put(self, key: str, text: str) -> None:
        self.store.put(SPACE, key, {"kind": "Memory", "content": {"content": text}})

    def _embed(self, texts: Any) -> list[list[float]]:
        if new := [text for text in texts if text not in self.vectors]:
            self.vectors |= zip(new, self.embedder.embed_documents(new), strict=True)
        return [self.vectors[text] for text in texts]
