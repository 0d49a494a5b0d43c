"""The sqlite-utils database that every write goes through. Import it only to write."""

import json
import sqlite3
from collections.abc import Generator, Iterable
from contextlib import contextmanager
from functools import cache
from typing import Any, Self

from lab.core.imports import without
from lab.runfile.formats import format_of, upgrade_script

# It imports both if they are installed, only to know their types. That takes most of a second.
with without("pandas", "numpy"):
    import sqlite_utils
    from sqlite_utils.db import Table

Row = dict[str, Any]
_as_json = json.JSONEncoder(ensure_ascii=False).encode


class Database(sqlite_utils.Database):
    def __init__(self, connection: sqlite3.Connection) -> None:
        # Plug-ins that the user has installed for other work must not change a run.
        super().__init__(connection, execute_plugins=False)

    @contextmanager
    def atomic(self) -> Generator[Self, None, None]:
        """Inside another, it is a part of that one: the library's savepoint for each insert would slow every commit."""
        if self.conn.in_transaction:
            yield self
            return
        with self.conn:
            # A deferred transaction that has read does not wait for another program's write, but fails at once.
            self.conn.execute("begin immediate")
            yield self

    def table(self, table_name: str, **kwargs: Any) -> Table:
        return _DeclaredTable(self, table_name, **kwargs)

    def upgrade(self) -> None:
        """Brings the file to the current format, in one transaction."""
        if script := upgrade_script(format_of(self.conn)):
            with self.atomic():
                self.executescript(script)

    def add(self, table: str, rows: Iterable[Row], ignore: bool = False, replace: bool = False) -> int:
        """The rows must have the same keys. Returns how many were written."""
        before = self.conn.total_changes
        if cells := list(map(_cells, rows)):
            self.table(table).insert_all(cells, ignore=ignore, replace=replace)
        return self.conn.total_changes - before

    def append(self, table: str, rows: Iterable[Row]) -> None:
        """`add` for an episode's many rows, inside a transaction. `insert_all` builds its statement each time."""
        if cells := list(map(_cells, rows)):
            self.conn.executemany(_insertion(table, tuple(cells[0])), cells)

    def change(self, table: str, key: str, columns: Row) -> None:
        self.table(table).update(key, _cells(columns))


class _DeclaredTable(Table):
    def exists(self) -> bool:
        """Only the format's scripts make tables. The library would look each time, and guess one that it missed."""
        return True


@cache
def _insertion(table: str, columns: tuple[str, ...]) -> str:
    return f"insert into {table} ([{'], ['.join(columns)}]) values (:{', :'.join(columns)})"


def _cells(row: Row) -> Row:
    return {name: _cell(value) if isinstance(value, (str, dict, list, tuple)) else value for name, value in row.items()}


def _cell(value: object) -> str:
    text = value if isinstance(value, str) else _as_json(value)
    # A model can write half of a surrogate pair, which UTF-8 cannot hold. In JSON the escape reads back the same.
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()
