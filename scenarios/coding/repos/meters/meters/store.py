import sqlite3
from pathlib import Path

MIGRATIONS = Path(__file__).parents[1] / "migrations"


def connect(path=":memory:"):
    db = sqlite3.connect(path)
    (applied,) = db.execute("pragma user_version").fetchone()
    for number, file in enumerate(sorted(MIGRATIONS.glob("*.sql")), 1):
        if number > applied:
            db.executescript(f"{file.read_text()}\n; pragma user_version = {number};")
    return db


def add(db, readings):
    with db:
        db.executemany("insert or replace into readings (meter, day, litres) values (?, ?, ?)", readings)


def total(db, meter):
    return db.execute("select coalesce(sum(litres), 0) from readings where meter = ?", [meter]).fetchone()[0]
