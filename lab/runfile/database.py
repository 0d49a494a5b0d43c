"""The sqlite-utils database that every write goes through. Import it only to write: sqlite-utils imports pandas."""

import json
import sqlite3
from collections.abc import Generator, Iterable
from contextlib import contextmanager
from typing import Any, Self

import sqlite_utils
from sqlite_utils.db import Table

from lab.runfile.formats import format_of, upgrade_script

Row = dict[str, Any]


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

    def change(self, table: str, key: str, columns: Row) -> None:
        self.table(table).update(key, _cells(columns))


class _DeclaredTable(Table):
    def exists(self) -> bool:
        """Only the format's scripts make tables. The library would look each time, and guess one that it missed."""
        return True


def _cells(row: Row) -> Row:
    return {name: _cell(value) for name, value in row.items()}


def _cell(value: Any) -> Any:
    if isinstance(value, dict | list):
        value = json.dumps(value, ensure_ascii=False)
    # A model can write half of a surrogate pair, which UTF-8 cannot hold. In JSON the escape reads back the same.
    if isinstance(value, str) and not value.isascii():
        return value.encode(errors="backslashreplace").decode()
    return value
