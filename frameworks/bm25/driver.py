"""A baseline: the passages of earlier conversations that best match the request, by SQLite's BM25."""

import re
import sqlite3
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from transcripts import Agent, Json, Passage


class Driver(Agent):
    def __init__(self, state: Path, settings: Json) -> None:
        super().__init__(state, settings["passage_chars"], settings["budget_chars"])

    @cached_property
    def index(self) -> sqlite3.Connection:
        """Built for each session, so the state has no second copy of a text for a probe to alter."""
        index = sqlite3.connect(":memory:")
        index.execute("create virtual table passages using fts5(text, content='', tokenize='porter unicode61')")
        rows = enumerate(f"{p.heading} {p.text}".encode(errors="replace").decode() for p in self.passages)
        index.executemany("insert into passages (rowid, text) values (?, ?)", rows)
        return index

    def ranked(self, request: str) -> list[Passage]:
        # BM25 is a sum over words. One query for all the words of a long request would take quadratic time.
        scores = defaultdict[int, float](float)
        for word in sorted(set(re.findall(r"[^\W_]+", request.lower()))):
            for number, score in self.index.execute("select rowid, -bm25(passages) from passages(?)", [f'"{word}"']):
                scores[number] += score
        return [self.passages[number] for number in sorted(scores, key=lambda n: (scores[n], n), reverse=True)]
