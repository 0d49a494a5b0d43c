"""A private copy of a run, for readers that take their time: a reader of the file itself holds up its writer."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from lab.runfile.reading import RunFile, open_run


@contextmanager
def open_copy(name: str) -> Iterator[RunFile]:
    """The run as it is now, in a temporary file. Any thread may use it, one at a time."""
    with closing(sqlite3.connect("", check_same_thread=False)) as copy:
        with open_run(name) as run:
            run.connection.backup(copy)
        yield RunFile(run.path, copy)
