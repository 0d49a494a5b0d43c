"""A working memory layer. Put your library behind it, and run `lab check` on this folder after each change.

This file is imported once and forked for each episode: slow imports belong at the top, and threads do not.
The process may be killed at any time, and only what is under `state` is kept.
"""

import json
import re
from datetime import date
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


class Memory:
    def __init__(self, state: Path, model: Json, settings: Json) -> None:
        """`model` has the `base_url`, `api_key` and `name` of an OpenAI-compatible server, for your library's calls."""
        self.file = state / "notes.json"
        self.notes: list[Json] = json.loads(self.file.read_bytes()) if self.file.exists() else []

    def add(self, messages: list[Json]) -> None:
        """Each has a `role` and a `content`. In a conversation between two people, it has the speaker's `name` too."""
        for message in messages:
            if message["role"] == "user" or message.get("name"):
                text = f"{message['name']}: {message['content']}" if message.get("name") else message["content"]
                self.notes.append({"text": text, "date": str(date.today()), "order": len(self.notes)})
        self.file.write_text(json.dumps(self.notes))

    def search(self, query: str, limit: int) -> list[Json]:
        """The best first. Each is a text, or a dictionary with a `text` and perhaps a `date`."""
        wanted = words(query)
        found = [note for note in reversed(self.notes) if words(note["text"]) & wanted]
        return sorted(found, key=lambda note: -len(words(note["text"]) & wanted))[:limit]

    # The rest is optional, as are `wait`, `write`, `update` and `rewrite`.

    def records(self) -> list[Json]:
        """All that it holds. Without this, where a fact was lost is unknown."""
        return self.notes

    def remove(self, record: Json) -> None:
        """Without this, no probe can show that the memory caused an answer."""
        self.notes.remove({key: record[key] for key in ("text", "date", "order")})
        self.file.write_text(json.dumps(self.notes))
