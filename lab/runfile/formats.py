"""The run file's formats, and the scripts that lead from each to the next."""

import sqlite3
from importlib.resources import files

FORMAT = 3
APPLICATION_ID = 0x4C414231  # "LAB1"


def format_of(connection: sqlite3.Connection) -> int:
    """An empty file has format 0."""
    return int(connection.execute("pragma user_version").fetchone()[0])


def upgrade_script(start: int) -> str:
    """Empty for a file that has the current format."""
    names = ["schema.sql", *(f"to-{number}.sql" for number in range(2, FORMAT + 1))][start:]
    script = "".join(files(__package__).joinpath(name).read_text("utf-8") for name in names)
    return script and f"{script} pragma application_id = {APPLICATION_ID}; pragma user_version = {FORMAT};"
