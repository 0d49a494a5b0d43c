"""Creates a run file, and adds each finished episode to it in one transaction."""

import fcntl
import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from lab.core.errors import BadInput
from lab.core.faults import ENDINGS
from lab.core.messages import address
from lab.episodes import Assessment, EpisodeResult, GradingResult, ModelCall, Result
from lab.families.files import FamilyFile
from lab.runfile.reading import APPLICATION_ID, FORMAT, RunFile, connect, explained, migrate, script
from lab.runfile.study import Study

Row = dict[str, Any]


def refuse_existing(path: Path) -> None:
    if path.exists() or path.is_symlink():
        raise BadInput(f"{path} already exists. Choose another --out, or go on with: lab resume {path}")


def create(path: Path, study: Study, families: Sequence[FamilyFile]) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(exist_ok=False)
    except OSError as error:
        refuse_existing(path)
        raise BadInput(f"{path} cannot be made: {error.strerror}. Choose another --out.") from None
    versions = {name: version(name) for name in ("ablation-lab", "litellm", "ray")}
    facts = {"study": study.model_dump(), "status": {"status": "interrupted", "reason": None}, "versions": versions}
    with explained(path), closing(sqlite3.connect(path)) as connection, connection:
        header = f"begin; pragma application_id = {APPLICATION_ID}; pragma user_version = {FORMAT};"
        scripts = ["schema.sql", *(f"to-{number}.sql" for number in range(2, FORMAT + 1))]
        connection.executescript(header + "".join(map(script, scripts)))
        _insert(connection, "run", [{"key": key, "value": value} for key, value in facts.items()])
        for file in families:
            # Only a source that the lab wrote itself is read back without the checks for a person's file.
            about = {"name": file.name, "capability": file.family.capability, "hash": file.hash}
            suite = None if file.document.lines else file.family.suite
            _insert(connection, "families", [about | {"source": file.document.text, "suite": suite}])
            _insert(connection, "steps", _steps(file))


def _steps(file: FamilyFile) -> Iterator[Row]:
    for position, episode in enumerate(file.family.episodes):
        step = episode.model_dump(include={"role", "distance", "competitors", "gap"})
        yield step | {"family": file.name, "position": position, "episode": episode.id, "harm": episode.harm}


@contextmanager
def open_writer(path: Path) -> Iterator["RunWriter"]:
    # Beside the file and not on it: closing any descriptor of a database drops SQLite's own locks.
    lock = path.resolve().with_name(f".{path.resolve().name}.lock")
    with explained(path), closing(connect(path)) as connection:
        try:
            held = lock.open("w")
        except OSError as error:
            raise BadInput(f"{path} cannot be written: {error.strerror}. Copy it to a folder of yours.") from None
        with held:
            try:
                fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise BadInput(f"Another lab is writing {path}. Wait for it, or stop it.") from None
            try:
                migrate(connection)
                yield RunWriter(path, connection)
            finally:
                lock.unlink(missing_ok=True)


def _cell(value: Any) -> Any:
    if isinstance(value, dict | list):
        value = json.dumps(value, ensure_ascii=False)
    # A model can write half of a surrogate pair, which UTF-8 cannot hold. In JSON the escape reads back the same.
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value


def _insert(connection: sqlite3.Connection, table: str, rows: Iterable[Row], verb: str = "insert") -> int | None:
    """Plain statements, so that nothing commits before the episode is whole. Returns the last row's id, if added."""
    added = None
    for row in rows:
        columns = ", ".join(f'"{name}"' for name in row)
        sql = f"{verb} into {table} ({columns}) values ({', '.join('?' * len(row))})"
        cursor = connection.execute(sql, [_cell(value) for value in row.values()])
        added = cursor.lastrowid if cursor.rowcount else None
    return added


class RunWriter(RunFile):
    def set_status(self, status: str, reason: str | None = None, given_up: Iterable[int] = ()) -> None:
        self._set("status", {"status": status, "reason": reason, "given_up": sorted(given_up)})

    def set_study(self, study: Study) -> None:
        self._set("study", study.model_dump())
        self.study = study

    def set_spent(self, tokens: float, cost: float) -> None:
        self._set("spent", {"tokens": tokens, "cost": cost})

    def _set(self, key: str, value: Row) -> None:
        with explained(self.path), self.db.atomic():
            _insert(self.db.conn, "run", [{"key": key, "value": value}], "replace")

    def commit(self, result: Result) -> None:
        """In one transaction. Committing a result twice changes nothing."""
        with explained(self.path), self.db.atomic():
            if isinstance(result, GradingResult):
                self._verdicts(result)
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
                _insert(self.db.conn, "earlier_scores", [kept | old])
                self._assess(episode_id, assessment)
                changed += score != assessment.score
            for family, episode in outdated:
                void = "update episodes set scored = 0, score = null, ending = 'unsupported', detail = ?"
                probes = "scored and role = 'probe' and arm != 'replay' and (family, episode) = (?, ?)"
                why = "it was made with earlier marks. `lab probe` makes it again"
                self.db.execute(f"{void} where {probes}", [why, family, episode])
            for file in families:
                sql = "update families set capability = ?, hash = ?, source = ? where name = ?"
                self.db.execute(sql, [file.family.capability, file.hash, _cell(file.document.text), file.name])
                _insert(self.db.conn, "steps", _steps(file), "replace")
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
                call = self._model_call(verdict.call)
                wanted = (
                    "messages",
                    "reply",
                    "input_tokens",
                    "output_tokens",
                    "cost_usd",
                    "charged_tokens",
                    "charged_usd",
                )
                row |= {key: call[key] for key in wanted}
            if _insert(self.db.conn, "verdicts", [row], "insert or ignore") is None:
                return
        if result.assessment:
            self._assess(episode_id, result.assessment)
        if earlier := self.spans(episode_id):
            root = next(span.span_id for span in earlier if span.parent_id is None)
            spans = [span.model_dump() | {"parent_id": span.parent_id or root} for span in result.spans]
            self._add(episode_id, "spans", spans, first=len(earlier))

    def _assess(self, episode_id: int, assessment: Assessment) -> None:
        self.db.execute("update episodes set score = ? where id = ?", [assessment.score, episode_id])
        for table in ("checks", "evidence", "holdings"):
            self.db.execute(f"delete from {table} where episode_id = ?", [episode_id])
        self._add(episode_id, "checks", [check.model_dump() for check in assessment.checks])
        self._add(episode_id, "evidence", [evidence.model_dump() for evidence in assessment.evidence])
        if assessment.holdings:
            _insert(self.db.conn, "holdings", [assessment.holdings.model_dump() | {"episode_id": episode_id}])

    def _add(self, episode_id: int, table: str, rows: list[Row], first: int = 0) -> None:
        placed = (row | {"episode_id": episode_id, "position": index} for index, row in enumerate(rows, first))
        _insert(self.db.conn, table, placed)

    def _episode(self, result: EpisodeResult) -> None:
        scored, observed = ENDINGS[result.ending].scored, result.observed
        snapshot = result.snapshot if scored and result.snapshot and result.snapshot.archive else None
        episode = result.key._asdict() | {
            name: getattr(result, name) for name in ("role", "ending", "detail", "score", "refused", "started", "ended")
        }
        episode |= {"trace_id": result.id, "scored": scored, "reply": observed.reply}
        episode |= {"start_snapshot": result.start, "end_snapshot": snapshot and snapshot.hash}
        episode["alteration"] = result.alteration and result.alteration.model_dump()
        episode_id = _insert(self.db.conn, "episodes", [episode], "insert or ignore")
        if episode_id is None:
            return
        for kept in filter(None, [snapshot, result.altered]):
            records = [self._keep(record.model_dump()) for record in kept.records]
            row = {"hash": kept.hash, "archive": kept.archive, "records": records}
            _insert(self.db.conn, "snapshots", [row], "insert or ignore")
        tables: dict[str, list[Row]] = {
            "model_calls": [self._model_call(call) for call in observed.model_calls],
            "world_calls": [asdict(c.call) | {"request": c.request, "at": c.at} for c in observed.world_calls],
            "firings": [firing.model_dump() for firing in observed.firings],
            "vetted": [write.model_dump() for write in observed.vetted],
            "spans": [span.model_dump() for span in result.spans],
        }
        for table, rows in tables.items():
            self._add(episode_id, table, rows)
        self._assess(episode_id, result)

    def _model_call(self, call: ModelCall) -> Row:
        stored: Row = {"messages": [self._keep(message) for message in call.messages], "tools": self._keep(call.tools)}
        stored |= {key: getattr(call, key) and self._keep(getattr(call, key)) for key in ("reply", "delivered")}
        return call.model_dump(exclude={"usage", *stored}) | call.usage.model_dump() | stored

    def _keep(self, body: Any) -> str:
        digest = address(body)
        _insert(self.db.conn, "messages", [{"hash": digest, "body": body}], "insert or ignore")
        return digest
