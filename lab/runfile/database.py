"""A SQLite connection with rows as dictionaries. Not sqlite-utils, which imports pandas at every start."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any


class Database:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.conn = connection
        self.execute, self.executescript = connection.execute, connection.executescript

    def query(self, sql: str, values: Sequence[Any] = ()) -> Iterator[dict[str, Any]]:
        cursor = self.conn.execute(sql, values)
        names = [column[0] for column in cursor.description]
        return (dict(zip(names, row, strict=True)) for row in cursor)

    @contextmanager
    def atomic(self) -> Iterator[None]:
        """Inside another, it is a part of that one."""
        if self.conn.in_transaction:
            yield
            return
        with self.conn:
            self.conn.execute("begin immediate")
            yield
