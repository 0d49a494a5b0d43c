"""The databases behind Codex's two memory jobs: extraction from each session, and then consolidation.

Codex decides what is due, and what has been unused for too long, by the machine's clock, which cannot be set for a
static program. So the times in these tables are moved, until each lies as far back as it does for the episode.
"""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

_CONSOLIDATION = "memory_consolidate_global"
_JOBS, _INDEX = "memories_v2", "state"
_IDLE = 7 * 3600  # it leaves a session alone for six hours
_LONG_AGO = 1_600_000_000
_TEXTS = ("raw_memory", "rollout_summary", "rollout_slug")


class Pipeline:
    def __init__(self, home: Path) -> None:
        self._home = home

    def hold(self, ahead: int, moved: int) -> None:
        """Keeps consolidation from running beside a session, as it does for six hours after its last run.

        The machine's clock is `ahead` of the episode's, which is `moved` seconds more than in the last session.
        """
        with self._open(_JOBS) as database:
            database.execute("drop trigger if exists lab_dates")
            database.execute("update stage1_outputs set last_usage = last_usage + ?", [moved])
            database.execute("update jobs set status = 'error', lease_until = null where status = 'running'")
            database.execute(
                "insert or replace into jobs (kind, job_key, status, finished_at, retry_remaining)"
                " values (?, 'global', 'done', ?, 3)",
                [_CONSOLIDATION, int(time.time()) + ahead],
            )

    def make_due(self, sessions: dict[str, int], ahead: int) -> None:
        """As if the user had been away for some hours. `sessions` has the time of each by the episodes' clock."""
        back = ahead - _IDLE
        with self._open(_JOBS) as database, self._open(_INDEX) as index:
            database.execute("delete from jobs where kind = ?", [_CONSOLIDATION])
            done = {key for (key,) in database.execute("select job_key from jobs where status = 'done'")}
            for thread, at in sessions.items():
                seen = _LONG_AGO if thread in done else at + back
                times = "update threads set updated_at = ?, updated_at_ms = ? where id = ?"
                if not index.execute(times, [seen, seen * 1000, thread]).rowcount:
                    raise RuntimeError(f"Codex has not indexed its session {thread}, so it would never learn from it.")
                # The same watermark, or else Codex would count its tries from the start again.
                retry = "update jobs set retry_at = null, input_watermark = ? where job_key = ? and status = 'error'"
                database.execute(retry, [seen, thread])
            # Consolidation follows extraction at once, and shows the model this time. Age goes by `last_usage`.
            database.execute(
                f"""create trigger lab_dates after insert on stage1_outputs begin
                update stage1_outputs set source_updated_at = source_updated_at - ({back}),
                last_usage = source_updated_at + {_IDLE} where thread_id = new.thread_id; end"""
            )

    def has_run(self) -> bool:
        with self._open(_JOBS) as database:
            ended = "select 1 from jobs where kind = ? and status in ('done', 'error')"
            return bool(database.execute(ended, [_CONSOLIDATION]).fetchall())

    def failures(self) -> list[tuple[str, str]]:
        with self._open(_JOBS) as database:
            return database.execute("select kind, last_error from jobs where status = 'error'").fetchall()

    def extracts(self) -> dict[str, str]:
        """By their session."""
        if not self._files(_JOBS):
            return {}
        with self._open(_JOBS) as database:
            rows = database.execute("select thread_id, raw_memory, rollout_summary from stage1_outputs order by 1")
            return {thread: "\n\n".join(texts).strip() for thread, *texts in rows}

    def remove(self, thread: str) -> None:
        with self._open(_JOBS) as database:
            database.execute("delete from stage1_outputs where thread_id = ?", [thread])

    def rewrite(self, change: Callable[[str], str]) -> None:
        if self._files(_JOBS):
            with self._open(_JOBS) as database:
                database.create_function("changed", 1, lambda text: text and change(text))
                database.execute(f"update stage1_outputs set {', '.join(f'{key} = changed({key})' for key in _TEXTS)}")
                database.execute("update jobs set last_error = changed(last_error)")
            self.compact()

    def compact(self) -> None:
        """Leaves no old text in a free page or a log."""
        if self._files(_JOBS):
            with self._open(_JOBS) as database:
                database.execute("drop trigger if exists lab_dates")
                database.execute("vacuum")
                database.execute("pragma wal_checkpoint(truncate)")

    def drop_index(self) -> None:
        for path in self._home.glob(f"{_INDEX}_*.sqlite*"):
            path.unlink()

    def _files(self, name: str) -> list[Path]:
        return sorted(self._home.glob(f"{name}_[0-9]*.sqlite"))

    @contextmanager
    def _open(self, name: str) -> Iterator[sqlite3.Connection]:
        if not (files := self._files(name)):
            raise RuntimeError(f"This release of Codex has no {name}_N.sqlite, which the driver needs.")
        with closing(sqlite3.connect(files[-1], isolation_level=None, timeout=600)) as database:
            yield database
