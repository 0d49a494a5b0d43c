"""Creates a run file, and adds each finished episode to it in one transaction."""

import hashlib
import json
import pickle
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock, Timeout

from lab.core.errors import BadInput
from lab.core.faults import ENDINGS
from lab.core.messages import Message, address
from lab.episodes import Assessment, EpisodeResult, GradingResult, ModelCall, QueryResult, Result, Snapshot
from lab.families.files import FamilyFile
from lab.runfile.reading import RunFile, connect, explained
from lab.runfile.study import Study
from lab.sandbox.inside import blocks

if TYPE_CHECKING:
    from lab.runfile.database import Database

Row = dict[str, Any]
_REMOVED = {"content": None, "executable": False}
_JUDGE_COLUMNS = ("messages", "reply", "input_tokens", "output_tokens", "cost_usd", "charged_tokens", "charged_usd")


def refuse_existing(path: Path) -> None:
    if path.exists() or path.is_symlink():
        raise BadInput(f"{path} already exists. Choose another --out, or continue it with: lab resume {path}")


def create(path: Path, study: Study, families: Sequence[FamilyFile]) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(exist_ok=False)
    except OSError as error:
        refuse_existing(path)
        raise BadInput(f"{path} cannot be created: {error.strerror}. Choose another --out.") from None
    versions = {name: version(name) for name in ("ablation-lab", "litellm", "ray")}
    facts = {"study": study.model_dump(), "status": {"status": "interrupted", "reason": None}, "versions": versions}
    with explained(path), closing(sqlite3.connect(path)) as connection, _database(connection).atomic() as db:
        db.upgrade()
        db.add("run", [{"key": key, "value": value} for key, value in facts.items()])
        _add_families(db, families)


def _add_families(db: "Database", families: Iterable[FamilyFile]) -> None:
    for file in families:
        # Only a source that the lab wrote itself is read back without the checks for a person's file.
        about = {"name": file.name, "capability": file.family.capability, "hash": file.hash}
        suite = None if file.document.lines else file.family.suite
        db.add("families", [about | {"source": file.document.text, "suite": suite}])
        db.add("steps", _steps(file))


def _database(connection: sqlite3.Connection) -> "Database":
    from lab.runfile.database import Database

    return Database(connection)


def _steps(file: FamilyFile) -> Iterator[Row]:
    for position, episode in enumerate(file.family.episodes):
        step = episode.model_dump(include={"role", "distance", "competitors", "gap"})
        yield step | {"family": file.name, "position": position, "episode": episode.id, "harm": episode.harm}


@contextmanager
def open_writer(path: Path) -> Iterator["RunWriter"]:
    with explained(path), closing(connect(path)) as connection, _only_writer(path):
        yield RunWriter(path, connection)


@contextmanager
def _only_writer(path: Path) -> Iterator[None]:
    # Beside the file and not on it: closing any descriptor of a database drops SQLite's own locks.
    lock = path.resolve().with_name(f".{path.resolve().name}.lock")
    try:
        held = FileLock(lock, thread_local=False).acquire(blocking=False)
    except Timeout:
        raise BadInput(f"Another lab is writing {path}. Wait for it, or stop it.") from None
    except OSError as error:
        raise BadInput(
            f"{path} cannot be written: {error.strerror}. Copy it to a folder that you can write to."
        ) from None
    with held:
        try:
            yield
        finally:
            lock.unlink(missing_ok=True)


class RunWriter(RunFile):
    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self.db = _database(connection)
        self.db.upgrade()
        super().__init__(path, connection)

    def set_status(self, status: str, reason: str | None = None, given_up: Iterable[int] = ()) -> None:
        self._set("status", {"status": status, "reason": reason, "given_up": sorted(given_up)})

    def set_study(self, study: Study) -> None:
        self._set("study", study.model_dump())
        self.study = study

    def set_spent(self, tokens: float, cost: float) -> None:
        self._set("spent", {"tokens": tokens, "cost": cost})

    def decide(self, name: str, body: Row, families: Iterable[FamilyFile] = ()) -> None:
        """Keeps a schedule's decision, in one transaction with the families that it adds to the run."""
        with explained(self.path), self.db.atomic():
            self.db.add("decisions", [{"name": name, "body": body}], replace=True)
            _add_families(self.db, families)

    def _set(self, key: str, value: Row) -> None:
        with explained(self.path):
            self.db.add("run", [{"key": key, "value": value}], replace=True)

    def commit(self, *results: Result) -> None:
        """In one transaction. Committing a result twice changes nothing."""
        with explained(self.path), self.db.atomic():
            for result in results:
                if isinstance(result, GradingResult):
                    self._verdicts(result)
                elif isinstance(result, QueryResult):
                    self._query(result)
                else:
                    self._episode(result)

    def rescore(
        self,
        families: Sequence[FamilyFile],
        assessed: Iterable[tuple[int, Assessment]],
        outdated: Iterable[tuple[str, str]] = (),
    ) -> int:
        """Keeps what it replaces, and voids the probes of the `outdated` evals. Returns how many scores changed."""
        scoring, changed = self.rows("select coalesce(max(scoring), 0) + 1 as n from earlier_families")[0]["n"], 0
        with explained(self.path), self.db.atomic():
            self.db.execute("insert into earlier_families select ?, name, hash, source from families", [scoring])
            for episode_id, assessment in assessed:
                old = {table: self.of_episode(table, episode_id) for table in ("checks", "evidence")}
                score = self.rows("select score from episodes where id = ?", episode_id)[0]["score"]
                kept = {"scoring": scoring, "episode_id": episode_id, "score": score}
                self.db.add("earlier_scores", [kept | old])
                self._reassess(episode_id, assessment)
                changed += score != assessment.score
            for family, episode in outdated:
                void = "update episodes set scored = 0, score = null, ending = 'unsupported', detail = ?"
                probes = "scored and role = 'probe' and arm != 'replay' and (family, episode) = (?, ?)"
                why = "a needed fact has changed since it ran. `lab probe` runs it again"
                self.db.execute(f"{void} where {probes}", [why, family, episode])
            for file in families:
                about = {"capability": file.family.capability, "hash": file.hash, "source": file.document.text}
                self.db.change("families", file.name, about)
                self.db.add("steps", _steps(file), replace=True)
                self._families[file.name] = file
        return changed

    def _verdicts(self, result: GradingResult) -> None:
        episode_id = self.rows("select id from episodes where trace_id = ?", result.trace_id)[0]["id"]
        for verdict in result.verdicts:
            row: Row = verdict.model_dump(include={"asked", "judge", "detail"})
            row |= {"grading": result.id, "episode_id": episode_id, "value": None, "ending": result.ending}
            if verdict.value is not None:
                row |= {"value": json.dumps(verdict.value), "ending": "done"}
            if verdict.call:
                call = _model_call(verdict.call, messages := _Messages())
                row |= {key: call[key] for key in (*_JUDGE_COLUMNS, "reused")}
                self._add_messages(messages)
            if not self.db.add("verdicts", [row], ignore=True):
                return
        if result.assessment:
            self._reassess(episode_id, result.assessment)
        if earlier := self.spans(episode_id):
            root = next(span.span_id for span in earlier if span.parent_id is None)
            spans = [span.model_dump() | {"parent_id": span.parent_id or root} for span in result.spans]
            self._add(episode_id, "spans", spans, first=len(earlier))

    def _query(self, result: QueryResult) -> None:
        row: Row = result.model_dump(include={"id", "ending", "detail"})
        row |= {"subject": result.key.family, "purpose": result.key.episode, "asked_of": result.to}
        if result.call:
            call = _model_call(result.call, messages := _Messages())
            row |= {key: call[key] for key in _JUDGE_COLUMNS}
            self._add_messages(messages)
        self.db.add("queries", [row], ignore=True)

    def _reassess(self, episode_id: int, assessment: Assessment) -> None:
        self.db.execute("update episodes set score = ? where id = ?", [assessment.score, episode_id])
        for table in ("checks", "evidence", "holdings"):
            self.db.table(table).delete_where("episode_id = ?", [episode_id])
        self._add_assessment(episode_id, assessment)

    def _add_assessment(self, episode_id: int, assessment: Assessment) -> None:
        self._add(episode_id, "checks", [check.model_dump() for check in assessment.checks])
        self._add(episode_id, "evidence", [evidence.model_dump() for evidence in assessment.evidence])
        if assessment.state_size:
            self.db.append("holdings", [assessment.state_size.model_dump() | {"episode_id": episode_id}])

    def _add(self, episode_id: int, table: str, rows: list[Row], first: int = 0) -> None:
        self.db.append(table, (row | {"episode_id": episode_id, "position": at} for at, row in enumerate(rows, first)))

    def _add_messages(self, messages: "_Messages") -> None:
        """Most are there already, and are not encoded again."""
        sql = "select key from json_each(?) where key not in (select hash from messages)"
        new = self.tuples(sql, json.dumps(dict.fromkeys(messages)))
        self.db.append("messages", ({"hash": digest, "body": messages[digest]} for (digest,) in new))

    def _snapshot(self, snapshot: Snapshot, messages: "_Messages") -> None:
        if self.tuples("select 1 from snapshots where hash = ?", digest := snapshot.hash):
            return
        parts = [(hashlib.sha256(body).hexdigest()[:32], body) for body in blocks.split(snapshot.archive)]
        bodies = dict(parts)
        known = "select hash, id from blocks where hash in (select value from json_each(?))"
        ids = dict(self.tuples(known, json.dumps(list(bodies))))
        first = self.value("select coalesce(max(id), 0) + 1 from blocks")
        new = {key: number for number, key in enumerate((key for key in bodies if key not in ids), first)}
        self.db.append("blocks", ({"id": number, "hash": key, "body": bodies[key]} for key, number in new.items()))
        ids |= new
        row: Row = {"hash": digest, "archive": b"", "blocks": [ids[key] for key, _ in parts]}
        row["records"] = [messages.keep(record.model_dump()) for record in snapshot.records]
        self.db.append("snapshots", [row])

    def _episode(self, result: EpisodeResult) -> None:
        scored, observed = ENDINGS[result.ending].scored, result.observed
        snapshot = result.snapshot if scored and result.snapshot and result.snapshot.archive else None
        episode = result.key._asdict() | {
            name: getattr(result, name) for name in ("role", "ending", "detail", "score", "refused", "started", "ended")
        }
        episode |= {"trace_id": result.id, "scored": scored, "reply": observed.reply}
        episode |= {"start_snapshot": result.start, "end_snapshot": snapshot and snapshot.hash}
        episode["alteration"] = result.alteration and result.alteration.model_dump()
        if not self.db.add("episodes", [episode], ignore=True):
            return
        episode_id, messages = self.value("select last_insert_rowid()"), _Messages()
        for kept in filter(None, [snapshot, result.altered]):
            self._snapshot(kept, messages)
        tables: dict[str, list[Row]] = {
            "model_calls": [_model_call(call, messages) for call in observed.model_calls],
            "world_calls": [asdict(c.call) | {"request": c.request, "at": c.at} for c in observed.world_calls],
            "firings": [firing.model_dump() for firing in observed.firings],
            "vetted": [write.model_dump() for write in observed.vetted],
            "spans": [span.model_dump() for span in result.spans],
        }
        self._add_messages(messages)
        for table, rows in tables.items():
            self._add(episode_id, table, rows)
        self._add_assessment(episode_id, result)
        files = ({"path": path} | (file._asdict() if file else _REMOVED) for path, file in observed.changes.items())
        self._add(episode_id, "changed_files", list(files))
        if result.output:
            self.db.append("outputs", [{"episode_id": episode_id, "text": result.output}])


class _Messages(dict[str, Any]):
    """The messages, tool lists and records of one commit, by their hashes."""

    def keep(self, body: Any) -> str:
        digest = address(body)
        self.setdefault(digest, body)
        return digest

    def keep_tools(self, tools: list[Message]) -> str:
        """Nearly every call offers the same long list, and pickling it is far quicker than hashing its JSON."""
        digest = _address_of_pickled(pickle.dumps(tools))
        self.setdefault(digest, tools)
        return digest


@lru_cache(256)
def _address_of_pickled(body: bytes) -> str:
    return address(pickle.loads(body))


def _model_call(call: ModelCall, messages: _Messages) -> Row:
    stored: Row = {"messages": list(map(messages.keep, call.messages)), "tools": messages.keep_tools(call.tools)}
    stored |= {key: getattr(call, key) and messages.keep(getattr(call, key)) for key in ("reply", "delivered")}
    return call.model_dump(exclude={"usage", *stored}) | call.usage.model_dump() | stored
