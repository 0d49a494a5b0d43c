"""A memory layer on Postgres with pgvector: one table, searched by cosine distance. The manifest runs the server."""
# mypy: disable-error-code="import-not-found,import-untyped"

import json
import os
import urllib.request
from datetime import datetime
from pathlib import Path
from typing import Any

from pg8000.native import Connection

Json = dict[str, Any]

COLUMNS = ("id", "store", "text", "date")


class Memory:
    def __init__(self, state: Path, model: Json, settings: Json) -> None:
        self.embeddings = f"{model['base_url']}/embeddings"
        self.db = Connection(os.environ["PGUSER"], os.environ["PGHOST"], os.environ["PGDATABASE"], ssl_context=False)
        self.db.run("create extension if not exists vector")
        self.db.run(
            "create table if not exists memories"
            " (id serial primary key, store text, text text, date timestamp, embedding vector)"
        )

    def add(self, messages: list[Json]) -> None:
        for message in messages:
            self.write({"store": "history", "text": f"{message.get('name') or message['role']}: {message['content']}"})

    def search(self, query: str, limit: int) -> list[Json]:
        order = "embedding <=> cast(:near as vector), id limit :limit"
        return [hit | {"order": hit["id"]} for hit in self.select(order, near=self.embed(query), limit=limit)]

    def records(self) -> list[Json]:
        return self.select("id")

    def write(self, record: Json) -> None:
        # The server's now() is the machine's date, and Python's is the episode's.
        sql = "insert into memories (store, text, date, embedding) values (:store, :text, :date, :embedding)"
        self.db.run(sql, store=record["store"], date=datetime.now(), **self.stored(record["text"]))

    def update(self, record: Json, text: str) -> None:
        sql = "update memories set text = :text, embedding = :embedding where id = :id"
        self.db.run(sql, id=record["id"], **self.stored(text))
        self.db.run("vacuum full memories")  # or the old row stays in the table's file

    def remove(self, record: Json) -> None:
        self.db.run("delete from memories where id = :id", id=record["id"])
        self.db.run("vacuum full memories")

    def select(self, order: str, **values: object) -> list[Json]:
        rows = self.db.run(f"select {', '.join(COLUMNS)} from memories order by {order}", **values)
        return [dict(zip(COLUMNS, row, strict=True)) for row in rows]

    def stored(self, text: str) -> Json:
        # Postgres takes neither a NUL nor half of a surrogate pair, and a model can write both.
        text = text.replace("\0", " ").encode(errors="replace").decode()
        return {"text": text, "embedding": self.embed(text)}

    def embed(self, text: str) -> str:
        with urllib.request.urlopen(self.embeddings, json.dumps({"model": "any", "input": text}).encode()) as answer:
            return json.dumps(json.load(answer)["data"][0]["embedding"])
