"""Opens a run file and reads it. Reading never changes the file."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from lab.core.errors import BadInput, suggest
from lab.core.paths import typed_path
from lab.core.records import Record
from lab.core.yamlfile import Document
from lab.episodes import Firing, Key, ModelCall, Observed, Snapshot, Span, Usage, Vetted, WorldCall
from lab.families.files import FamilyFile
from lab.families.matching import ToolCall
from lab.families.schema import Family
from lab.families.workspace import File
from lab.runfile.formats import APPLICATION_ID, FORMAT, format_of, upgrade_script
from lab.runfile.rows import EpisodeRow
from lab.runfile.study import Study

TRACES = Path("traces")
COUNTED = "scored and role not in ('preload', 'probe')"
"""The episodes that a report counts."""


class StorageError(BadInput):
    """The file cannot be read or written, as when its disk is full."""

    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(f"{path} cannot be used: {cause}. Check the free disk space and the file's permissions.")
        self.cause = str(cause)


class Status(NamedTuple):
    status: str
    """complete, interrupted or stopped."""
    reason: str | None
    given_up: Sequence[int] = ()
    """The conditions that kept failing."""


def locate(name: str) -> Path:
    """A run is given by its path, or by its name in traces/."""
    for path in (typed_path(name), TRACES / name, TRACES / f"{name}.db"):
        if path.is_file():
            return path
    known = [str(path) for folder in {TRACES, Path(name).parent} for path in folder.glob("*.db")]
    raise BadInput(f"There is no run file {name!r}. {suggest(name, known) if known else '`lab ablate` makes one.'}")


def connect(path: Path) -> sqlite3.Connection:
    # Not mode=ro: after a crash, only a connection that may write can roll back the half-made transaction.
    connection = sqlite3.connect(f"{path.resolve().as_uri()}?mode=rw", uri=True, timeout=60)
    try:
        identity, version = connection.execute("select * from pragma_application_id, pragma_user_version").fetchone()
        if identity != APPLICATION_ID:
            raise BadInput(f"{path} is not a run file. `lab ablate` makes one.")
        if version > FORMAT:
            raise BadInput(
                f"{path} has format {version}, and this version of the lab reads up to {FORMAT}. Upgrade the lab."
            )
    except BaseException:
        connection.close()
        raise
    return connection


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise StorageError(path, error) from None
    except sqlite3.DatabaseError as error:
        if type(error) is not sqlite3.DatabaseError:
            raise
        raise BadInput(f"{path} is not a run file, or is truncated ({error}). Copy it again.") from None


@contextmanager
def open_run(name: str) -> Iterator["RunFile"]:
    path = locate(name)
    with explained(path), closing(connect(path)) as original, closing(sqlite3.connect("")) as copy:
        connection = original
        if script := upgrade_script(format_of(original)):
            original.backup(connection := copy)
            copy.executescript(script)
        connection.execute("pragma query_only = on")
        connection.execute("begin")  # one view of a run that is still being written
        yield RunFile(path, connection)


class RunFile:
    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self.path = path
        self.connection = connection
        self.study = Study.model_validate(self.fact("study"))
        self._families: dict[str, FamilyFile] = {}

    # SQL is for this package alone. The rest of the lab asks through `lab.runfile.queries`.
    def stream(self, sql: str, *values: Any) -> Iterator[Any]:
        with explained(self.path):
            cursor = self.connection.execute(sql, values)
            names = [column[0] for column in cursor.description]
            yield from (dict(zip(names, row, strict=True)) for row in cursor)

    def rows(self, sql: str, *values: Any) -> list[Any]:
        return list(self.stream(sql, *values))

    def tuples(self, sql: str, *values: Any) -> list[Any]:
        with explained(self.path):
            return self.connection.execute(sql, values).fetchall()

    def value(self, sql: str, *values: Any) -> Any:
        return self.tuples(sql, *values)[0][0]

    def fact(self, key: str) -> Any:
        return json.loads(self.value("select value from run where key = ?", key))

    def decisions(self) -> dict[str, Any]:
        """What `RunWriter.decide` has kept, by name."""
        return {name: json.loads(body) for name, body in self.tuples("select name, body from decisions order by name")}

    def status(self) -> Status:
        return Status(**self.fact("status"))

    def families(self) -> list[FamilyFile]:
        """As the run has them, whatever has happened to their files."""
        return [self.family(row["name"]) for row in self.rows("select name from families order by rowid")]

    def has_family(self, name: str) -> bool:
        return bool(self.rows("select 1 from families where name = ?", name))

    def family(self, name: str) -> FamilyFile:
        if name not in self._families:
            (row,), label = (
                self.rows("select source, suite from families where name = ?", name),
                f"{self.path} ({name})",
            )
            if row["suite"]:  # the lab wrote it, as JSON, and there may be hundreds
                document = Document(label, row["source"], json.loads(row["source"]), {})
                self._families[name] = FamilyFile(document, document.validate(Family))
            else:
                self._families[name] = FamilyFile.load(Document.parse(row["source"], label))
        return self._families[name]

    def finished(self, condition: int, family: str, seed: int) -> dict[tuple[str, str], EpisodeRow]:
        """The row of each episode and arm that has a result."""
        sql = "select * from episodes where scored and (condition, family, seed) = (?, ?, ?)"
        return {(row["episode"], row["arm"]): row for row in self.rows(sql, condition, family, seed)}

    def was_tried(self, key: Key) -> bool:
        return bool(
            self.rows("select 1 from episodes where (condition, family, seed, episode, arm) = (?, ?, ?, ?, ?)", *key)
        )

    def verdicts(self, episode_id: int, *judges: str) -> dict[str, Any]:
        """What these judges have answered, by what they were asked."""
        rows = self.rows("select * from verdicts where episode_id = ? and value is not null", episode_id)
        return {row["asked"]: json.loads(row["value"]) for row in rows if row["judge"] in judges}

    def count_finished(self) -> int:
        return int(self.rows(f"select count(*) as n from episodes where {COUNTED}")[0]["n"])

    def has_a_pair(self, condition: int) -> bool:
        sql = "select 1 from episodes where scored and score is not null and role = 'eval' and condition = ?"
        return bool(self.rows(f"{sql} group by family, seed, episode having count(*) = 2 limit 1", condition))

    def spent(self) -> tuple[float, float]:
        """Tokens and dollars charged to the budget: in faults too, and in episodes that were lost in flight."""
        sql = "select total(charged_tokens) as tokens, total(charged_usd) as cost from"
        rows = self.rows(f"{sql} model_calls union all {sql} verdicts union all {sql} queries")
        noted = [json.loads(row["value"]) for row in self.rows("select value from run where key = 'spent'")]
        tokens, cost = (max([sum(r[name] for r in rows), *(n[name] for n in noted)]) for name in ("tokens", "cost"))
        return tokens, cost

    def message(self, digest: str) -> Any:
        return json.loads(self.rows("select body from messages where hash = ?", digest)[0]["body"])

    def snapshot(self, digest: str | None) -> Snapshot:
        if digest is None:
            return Snapshot()
        row = self.rows("select archive, blocks, records from snapshots where hash = ?", digest)[0]
        sql = "select part.key, body from json_each(?) as part join blocks on blocks.id = part.value"
        archive = row["archive"] + b"".join(body for _, body in sorted(self.tuples(sql, row["blocks"])))
        return Snapshot(archive=archive, records=[Record(**self.message(h)) for h in json.loads(row["records"])])

    def of_episode(self, table: str, episode_id: int) -> list[Any]:
        return self.rows(f"select * from {table} where episode_id = ? order by position", episode_id)

    def spans(self, episode_id: int) -> list[Span]:
        rows = self.of_episode("spans", episode_id)
        return [Span(**row | {key: json.loads(row[key]) for key in ("attributes", "events")}) for row in rows]

    def observed(self, episode_id: int) -> Observed:
        observed = Observed(reply=self.rows("select reply from episodes where id = ?", episode_id)[0]["reply"])
        for row in self.of_episode("model_calls", episode_id):
            row["messages"] = [self.message(digest) for digest in json.loads(row["messages"])]
            row |= {key: row[key] and self.message(row[key]) for key in ("tools", "reply", "delivered")}
            row["options"] = row["options"] and json.loads(row["options"])
            observed.model_calls.append(ModelCall(**row | {"sent": json.loads(row["sent"]), "usage": Usage(**row)}))
        for row in self.of_episode("world_calls", episode_id):
            flags = bool(row["failed"]), bool(row["malformed"])
            call = ToolCall(row["tool"], json.loads(row["arguments"]), row["result"], *flags)
            observed.world_calls.append(WorldCall(call=call, request=row["request"], at=row["at"]))
        observed.firings = [Firing(**row) for row in self.of_episode("firings", episode_id)]
        observed.vetted = [Vetted(**row) for row in self.of_episode("vetted", episode_id)]
        for row in self.of_episode("changed_files", episode_id):
            file = None if row["content"] is None else File(row["content"], bool(row["executable"]))
            observed.changes[row["path"]] = file
        return observed
