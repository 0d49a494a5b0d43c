"""One writer at a time, and each write whole or not at all."""

import shutil
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest

from lab.core.errors import BadInput
from lab.episodes import EpisodeResult, Key
from lab.runfile.formats import FORMAT, format_of
from lab.runfile.reading import StorageError, open_run
from lab.runfile.writing import open_writer

TESTS = Path(__file__).parents[1]


@pytest.fixture
def path(tmp_path):
    return Path(shutil.copy(TESTS / "format-2.db", tmp_path / "run.db"))


def dump(path):
    with closing(sqlite3.connect(path)) as connection:
        return format_of(connection), list(connection.iterdump())


def execute(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(sql)


def new_episode(run):
    """A recorded one under a new seed, with a message that the file lacks and that UTF-8 cannot hold."""
    row = run.rows("select * from episodes where role = 'eval'")[0]
    observed = run.observed(row["id"])
    observed.model_calls[0].messages.append({"role": "user", "content": "café \ud83d"})
    key = Key(0, row["family"], 99, row["episode"], "on")
    return EpisodeResult(id="new", key=key, role="eval", started=1, observed=observed, spans=run.spans(row["id"]))


def test_an_episode_reads_back_as_written_and_a_second_commit_changes_nothing(path):
    with open_writer(path) as run:
        run.commit(result := new_episode(run))
        once = dump(path)
        run.commit(result)
        episode_id = run.value("select id from episodes where trace_id = 'new'")
        assert (run.observed(episode_id), run.spans(episode_id)) == (result.observed, result.spans)
    assert dump(path) == once


def test_a_commit_that_fails_at_its_last_table_leaves_nothing(path):
    with open_writer(path) as run:
        result = new_episode(run)
        execute(path, "drop table spans")
        before = dump(path)
        with pytest.raises(StorageError, match="no such table: spans"):
            run.commit(result)
        assert dump(path) == before


def test_results_that_are_committed_together_keep_their_own_tools(path):
    with open_writer(path) as run:
        results = [new_episode(run) for _ in range(3)]
        for seed, (result, default) in enumerate(zip(results, (1, True, 1), strict=True), 100):
            result.id, result.key = str(seed), result.key._replace(seed=seed)
            result.observed.model_calls[0].tools = [{"default": default}]
        run.commit(*results)
        ids = run.tuples("select id from episodes where seed >= 100 order by id")
        assert [repr(run.observed(id_).model_calls[0].tools[0]["default"]) for (id_,) in ids] == ["1", "True", "1"]


def test_a_commit_waits_for_another_programs_write(path):
    with open_writer(path) as run, closing(sqlite3.connect(path, check_same_thread=False)) as other:
        result, before = new_episode(run), run.count_finished()
        other.execute("begin immediate")
        (timer := threading.Timer(0.2, other.commit)).start()
        run.commit(result)
        timer.join()
        assert run.count_finished() == before + 1


@pytest.mark.parametrize("name", ["format-1.db", "format-2.db"])
def test_a_writer_upgrades_an_old_file_to_what_a_reader_sees(name, tmp_path):
    path = Path(shutil.copy(TESTS / name, tmp_path))
    before = dump(path)
    with open_run(str(path)) as run:
        seen = list(run.connection.iterdump())
    assert dump(path) == before
    with open_writer(path):
        assert dump(path) == (FORMAT, seen)


def test_an_upgrade_that_fails_halfway_leaves_the_old_format(path):
    execute(path, "alter table checks add column repeated")
    before = dump(path)
    with pytest.raises(StorageError, match="duplicate column"), open_writer(path):
        pass
    assert dump(path) == before


def test_a_second_writer_is_refused_until_the_first_ends_and_no_lock_is_left(path):
    with open_writer(path):
        for _ in range(2):
            with pytest.raises(BadInput, match="Another lab is writing"), open_writer(path):
                pass
    with open_writer(path):
        pass
    assert list(path.parent.iterdir()) == [path]
