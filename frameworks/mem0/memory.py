"""The released Mem0 as a memory layer, on Qdrant's embedded store. Nothing of Mem0 is patched."""
# mypy: disable-error-code="import-not-found"

from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import mem0
import openai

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

USER = {"user_id": "user"}


class Memory:
    def __init__(self, state: Path, model: Json, settings: Json) -> None:
        gateway = {"api_key": model["api_key"], "openai_base_url": model["base_url"]}
        vectors = {"path": str(state / "vectors"), "on_disk": True, "embedding_model_dims": model["embedding_size"]}
        self.settings = settings
        self.mem0 = mem0.Memory.from_config(
            {
                "llm": {"provider": "openai", "config": gateway | {"model": model["name"]}},
                "embedder": {"provider": "openai", "config": gateway},
                "vector_store": {"provider": "qdrant", "config": vectors},
                "history_db_path": str(state / "history.db"),
                "custom_instructions": settings["custom_instructions"] or None,
            }
        )
        # The gateway waits for the provider and retries, so no client may give up on it.
        client = openai.OpenAI(base_url=model["base_url"], api_key=model["api_key"], max_retries=0, timeout=None)
        self.mem0.llm.client = self.mem0.embedding_model.client = client

    def add(self, messages: list[Json]) -> None:
        # Its extraction is shown roles and no names.
        named = [m | {"content": f"{m['name']}: {m['content']}"} if m.get("name") else m for m in messages]
        answered: list[object] = []
        self.mem0.llm.config.response_callback = lambda *_: answered.append(True)
        try:
            self.mem0.add(named, infer=self.settings["infer"], **USER)
        # JSON of a shape that Mem0 trips on loses the turn. That is the agent's failure, and no fault.
        except (AttributeError, TypeError):
            if not answered:
                raise

    def search(self, query: str, limit: int) -> list[Json]:
        return self._items(self.mem0.search(query, filters=USER, top_k=limit, threshold=self.settings["threshold"]))

    def records(self) -> list[Json]:
        # Mem0 keeps the last ten messages, and shows them only to its next extraction.
        messages = self._sql("select id, content from messages order by rowid")
        return self._memories() + [{"store": "history", "id": i, "text": text, "hidden": True} for i, text in messages]

    def remove(self, record: Json) -> None:
        if not self._sql("delete from messages where id = ? returning id", record["id"]):
            self.mem0.delete(record["id"])

    def write(self, record: Json) -> None:
        self.mem0.add(record["text"], infer=False, metadata={"store": record["store"]}, **USER)

    def update(self, record: Json, text: str) -> None:
        self.mem0.update(record["id"], text)

    def rewrite(self, store: str, change: Callable[[str], str]) -> None:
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
                if text.strip():
                    self.update(record, text)  # which embeds it anew, and logs the old text
                else:
                    self.remove(record)
        self._sql("delete from history where rowid > ?", max((row[0] for row in log), default=0))

    def _memories(self) -> list[Json]:
        items = self._items(self.mem0.get_all(filters=USER, top_k=1_000_000))
        return sorted(items, key=lambda item: (item["date"], item["order"]))

    def _items(self, answer: Json) -> list[Json]:
        """`order` is as they were added. Ids are random, and times within a day depend on the machine's load."""
        place = dict(self._sql("select memory_id, min(rowid) from history group by memory_id"))
        return [
            {
                "store": (item.get("metadata") or {}).get("store", "memory"),
                "id": item["id"],
                "text": item["memory"],
                "date": item["created_at"][:10],
                "order": place.get(item["id"], 0),
            }
            for item in answer["results"]
        ]

    def _sql(self, statement: str, *values: object) -> list[Any]:
        with self.mem0.db.connection as database:
            return list(database.execute(statement, values))
