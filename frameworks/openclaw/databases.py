"""The records that OpenClaw keeps in SQLite: transcripts, search indexes, and what dreaming has collected."""

import json
import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import zstandard
from workspace import store_of

Json = dict[str, Any]
Record = dict[str, str]
Change = Callable[[str], str]

_EVENTS = """select event_json, event_zstd from transcript_events join session_windows using (session_id)
    where session_key = ? order by session_windows.created_at, seq"""
_NO_PROSE = re.compile(r"(^|_)(id|key|hash|role|source|model|path|type|version)$|[a-z](Id|Key|Hash)$|^timestamp$")


@contextmanager
def _open(file: Path) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(file, isolation_level=None, timeout=600)) as database:
        # Its schema uses this, which an older SQLite lacks.
        database.create_function("octet_length", 1, lambda text: text and len(text.encode()), deterministic=True)
        yield database


class Databases:
    def __init__(self, state: Path) -> None:
        self._agent = state / "agents/main/agent/openclaw-agent.sqlite"
        self._all = [self._agent, state / "state/openclaw.sqlite"]

    def _rows(self, query: str, *values: str) -> list[Any]:
        if not self._agent.exists():
            return []
        with _open(self._agent) as database:
            is_set_up = database.execute("select 1 from sqlite_master where name = 'transcript_events'").fetchall()
            return database.execute(query, values).fetchall() if is_set_up else []

    def session_keys(self) -> list[str]:
        return [key for (key,) in self._rows("select session_key from session_windows group by 1 order by min(rowid)")]

    def messages(self, key: str) -> list[Json]:
        events = (json.loads(text or _unpacked(packed)) for text, packed in self._rows(_EVENTS, key))
        return [event["message"] for event in events if event.get("type") == "message"]

    def records(self) -> list[Record]:
        texts = {key: "\n".join(map(_as_text, self.messages(key))) for key in self.session_keys()}
        return [{"store": "history", "id": key, "text": text} for key, text in texts.items() if text]

    def remove(self, key: str) -> None:
        with _open(self._agent) as database:
            database.execute("pragma foreign_keys = on")
            for table in ("session_transcript_fts_rows", "session_transcript_index_state", "transcript_events"):
                windows = "select session_id from session_windows where session_key = ?"
                database.execute(f"delete from {table} where session_id in ({windows})", [key])
        self.compact()

    def rewrite(self, store: str, change: Change) -> None:
        """A row of the search index belongs to the store of its file. Every other row counts as history."""
        for file in filter(Path.exists, self._all):
            with _open(file) as database:
                schema = dict(database.execute("select name, sql from sqlite_master where type = 'table'"))
                virtual = [name for name, sql in schema.items() if sql.startswith("CREATE VIRTUAL")]
                # An index's own tables follow from it, and a trigger keeps those of the notes in step.
                plain = [name for name in schema if name in virtual or not name.startswith(("sqlite_", *virtual))]
                tables = [name for name in plain if name not in virtual or name == "session_transcript_fts"]
                for table in (name for name in tables if "WITHOUT ROWID" not in schema[name]):
                    _rewrite_table(database, table, store, change)
                for index in (name for name in virtual if "fts5" in schema[name]):
                    database.execute(f"insert into {index}({index}) values ('rebuild')")
        self.compact()

    def compact(self) -> None:
        """Leaves no old text in a free page or a log."""
        for file in filter(Path.exists, self._all):
            with _open(file) as database:
                database.execute("vacuum")
                database.execute("pragma wal_checkpoint(truncate)")


def _rewrite_table(database: sqlite3.Connection, table: str, store: str, change: Change) -> None:
    cursor = database.execute(f'select rowid, * from "{table}"')
    columns = [column[0] for column in cursor.description[1:]]
    for rowid, *values in cursor.fetchall():
        row = dict(zip(columns, values, strict=True))
        if store != (store_of(row["path"]) if table == "memory_index_chunks" else "history"):
            continue
        new = {k: _changed(v, change) for k, v in row.items() if isinstance(v, str) and not _NO_PROSE.search(k)}
        if row.get("event_zstd"):
            old = _unpacked(row["event_zstd"])
            if (text := _changed(old, change)) != old:
                new |= {"event_zstd": zstandard.compress(text.encode()), "event_utf8_bytes": len(text.encode())}
        elif row.get("event_utf8_bytes"):
            new["event_utf8_bytes"] = len(new["event_json"].encode())
        if new := {key: value for key, value in new.items() if value != row[key]}:
            places = ", ".join(f'"{key}" = ?' for key in new)
            database.execute(f'update "{table}" set {places} where rowid = ?', [*new.values(), rowid])


def _changed(value: Any, change: Change) -> Any:
    """JSON is changed string by string, so that an escape hides nothing and a change breaks nothing."""
    if isinstance(value, list):
        return [_changed(item, change) for item in value]
    if isinstance(value, dict):
        return {key: item if _NO_PROSE.search(key) else _changed(item, change) for key, item in value.items()}
    if not isinstance(value, str):
        return value
    if value.startswith(("{", "[")):
        with suppress(ValueError):
            new = _changed(old := json.loads(value), change)
            return value if new == old else json.dumps(new, ensure_ascii=False, separators=(",", ":"))
    return change(value)


def _unpacked(packed: bytes) -> str:
    return str(zstandard.ZstdDecompressor().decompressobj().decompress(packed).decode())


def _as_text(message: Json) -> str:
    content = message.get("content") or ""
    parts = [
        f"{part['name']}({json.dumps(part['arguments'], ensure_ascii=False)})"
        if "arguments" in part
        else part.get("text", "")
        for part in ([{"text": content}] if isinstance(content, str) else content)
    ]
    return f"{message['role']}: {' '.join(parts).strip()}"
