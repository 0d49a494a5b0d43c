"""What a snapshot keeps of a state, and how a run file stores it."""

import gzip
import os
import random
import shutil
import sqlite3
import stat
import subprocess
from contextlib import closing
from datetime import UTC, datetime
from functools import partial

import pytest
from harness import PUPPET, REPO, family
from hypothesis import given
from hypothesis import strategies as st
from standin import say

from lab.episodes import Snapshot
from lab.runfile.reading import open_run
from lab.sandbox.archives import contents, holding, why_text_stays
from lab.sandbox.inside import blocks
from lab.sandbox.inside.file_times import FileTimes
from lab.sandbox.inside.state import pack, unpack

MONDAY, FRIDAY = "2026-03-02T09:00:00", "2026-03-06T09:00:00"


class State:
    """A folder that goes through snapshots as a sandbox's does."""

    def __init__(self, parent):
        self._folders = (parent / f"state-{number}" for number in range(100))
        self._restore(b"")

    def _restore(self, archive):
        self.times, self.path = FileTimes(), next(self._folders)
        self.path.mkdir()
        if archive:
            self.times.restored = unpack(archive, self.path)

    def write(self, *names):
        for name in names:
            (self.path / name).write_text(name)
            self._tick = max(getattr(self, "_tick", 0) + 1, (self.path / name).stat().st_mtime_ns)
            os.utime(self.path / name, ns=(self._tick, self._tick))  # the kernel's clock may not have moved

    def carry(self, now, how=FileTimes.after_an_episode):
        self._restore(archive := pack(self.path, [], 10**7, partial(how, self.times, now)))
        return archive

    def dates(self):
        paths = sorted(self.path.iterdir(), key=lambda path: path.stat().st_mtime_ns)
        return [(path.name, f"{datetime.fromtimestamp(path.stat().st_mtime, UTC):%Y-%m-%dT%X}") for path in paths]


@pytest.fixture
def state(tmp_path):
    return State(tmp_path)


def test_modes_links_and_empty_folders_are_kept_and_tar_reads_them(state):
    long = "\u00e9" * 100
    (state.path / "data" / "empty").mkdir(parents=True)
    (state.path / "sealed").mkdir()
    state.write("data/key", "sealed/note", "script", long)
    (state.path / "soft").symlink_to("data/key")
    (state.path / "dangling").symlink_to("/no/such/place")
    (state.path / "twin").hardlink_to(state.path / "script")
    os.mkfifo(state.path / "pipe")
    modes = {".": 0o700, "data": 0o700, "data/empty": 0o750, "data/key": 0o400, "sealed": 0o500, "script": 0o755}
    for name, mode in modes.items():
        (state.path / name).chmod(mode)

    archive = state.carry(MONDAY)

    assert {name: stat.S_IMODE((state.path / name).stat().st_mode) for name in modes} == modes
    assert [str((state.path / name).readlink()) for name in ("soft", "dangling")] == ["data/key", "/no/such/place"]
    assert (state.path / "twin").samefile(state.path / "script") and not (state.path / "pipe").exists()
    assert (state.path / long).read_text() == long
    assert holding(Snapshot(archive=archive), "script", []) == ["script", "twin"]
    assert subprocess.run(["tar", "xzO", "sealed/note"], input=archive, capture_output=True).stdout == b"sealed/note"
    assert state.carry(FRIDAY) == archive


def test_files_are_dated_by_their_episode_in_the_order_of_writing(state):
    state.write("c", "a", "own")
    os.utime(state.path / "own", (1e9, 1e9))
    state.carry(MONDAY)
    state.write("b")
    state.carry(MONDAY)
    state.write("z", "c")
    state.carry(FRIDAY)

    assert state.dates() == [("own", "2001-09-09T01:46:40"), ("a", MONDAY), ("b", MONDAY), ("z", FRIDAY), ("c", FRIDAY)]


def test_the_same_writes_give_the_same_snapshot_at_another_time(state, tmp_path):
    (tmp_path / "other").mkdir()
    for one in (state, other := State(tmp_path / "other")):
        one.write("b", "a")

    assert state.carry(MONDAY) == other.carry(MONDAY)


def test_an_edit_of_the_labs_makes_no_file_more_recent(state):
    state.write("first", "second", "third")
    state.carry(MONDAY)
    before = (state.path / "first").stat().st_mtime
    state.write("second", "first")
    (state.path / "second").rename(state.path / "renamed")

    state.carry(FRIDAY, FileTimes.after_an_edit)

    assert state.dates() == [("first", MONDAY), ("renamed", MONDAY), ("third", MONDAY)]
    assert (state.path / "first").stat().st_mtime != before


@pytest.mark.parametrize("name", ["format-1.db", "format-2.db"])
def test_the_snapshots_of_an_older_run_keep_their_hashes_and_can_be_restored(name, tmp_path):
    with open_run(str(REPO / "tests" / name)) as run:
        snapshots = {digest: run.snapshot(digest) for (digest,) in run.tuples("select hash from snapshots")}

    assert snapshots and all(snapshot.hash == digest for digest, snapshot in snapshots.items())
    for digest, snapshot in snapshots.items():
        (folder := tmp_path / digest).mkdir()
        unpack(snapshot.archive, folder)
        assert contents(Snapshot(archive=pack(folder, [], 10**7))) == contents(snapshot)


@given(st.lists(st.binary(max_size=40) | st.just(random.Random(0).randbytes(blocks.SIZE)), max_size=4), st.binary())
def test_blocks_are_gzip_and_join_to_the_same_bytes(parts, junk):
    archive = blocks.join(parts)

    assert [gzip.decompress(block) for block in blocks.split(archive)] == parts
    assert b"".join(blocks.split(archive[:-9] + junk)) == archive[:-9] + junk


def test_a_run_file_keeps_an_unchanged_file_once(bench):
    learn = [{"id": action, "role": "learn", "user": action} for action in ("keep", "append", "jot")]
    ask = {"id": "ask", "role": "eval", "user": "size", "checks": [{"reply": {"matches": "."}}]}

    ran = bench.run(PUPPET, lambda _: say("Hello."), [family(episodes=[*learn, ask])])

    taken = [result.snapshot for result in ran.results if result.snapshot]
    assert len({snapshot.hash for snapshot in taken}) == 3 and all(len(one.archive) > 1_500_000 for one in taken)
    assert ran.path.stat().st_size < 2_000_000
    with open_run(str(ran.path)) as run:
        assert [run.snapshot(snapshot.hash) for snapshot in taken] == taken


def test_a_manifest_raises_the_limit_of_the_state_and_a_flag_overrides_it(bench, tmp_path):
    shutil.copytree(PUPPET, folder := tmp_path / "roomy")
    with (folder / "framework.yaml").open("a") as manifest:
        manifest.write("state_mb: 40\n")
    ask = {"id": "ask", "role": "eval", "user": "size", "checks": [{"reply": {"matches": "."}}]}
    file = family(episodes=[{"id": "first", "role": "learn", "user": "swell"}, ask])

    runs = [bench.run(str(folder), lambda _: say("Hello."), [file], limits=limits) for limits in ({}, {"state_mb": 1})]

    assert [(ran.of("first")[0].ending, ran.of("ask")[0].observed.reply) for ran in runs] == [
        ("done", "35000000"),
        ("state", "0"),
    ]


def test_the_advice_on_sqlites_log_is_needed_and_is_enough(tmp_path):
    def left():
        return holding(snapshot := Snapshot(archive=pack(tmp_path, [], 10**7)), "QX-41", []), snapshot

    with closing(sqlite3.connect(tmp_path / "notes.db", isolation_level=None)) as database:
        database.executescript("pragma journal_mode = wal; create table notes as select 'QX-41' as text")
        database.executescript("update notes set text = 'ZZ-00'; vacuum")
        files, snapshot = left()
        assert files == ["notes.db-wal"] and "PRAGMA wal_checkpoint(TRUNCATE)" in why_text_stays(snapshot, files)
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        assert left()[0] == []
    (tmp_path / "copy.txt").write_text("QX-41")
    assert why_text_stays(*reversed(left())) == ""
