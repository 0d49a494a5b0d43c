"""Getting data out: files, frames, and `lab.ablate`."""

import asyncio
import csv
import json
import os
import shutil
import signal
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pandas as pd
import pytest
from harness import REPO, SCRIPTED, example, read_report
from scripted import Agent
from standin import StandIn, say

import lab
from lab.cli.viewing import Format, Table, export, view, write_page
from lab.engine.studies.options import StudyOptions
from lab.engine.studies.plan import plan
from lab.runfile.reading import open_run

OLD = REPO / "tests" / "format-1.db"


def changed(path, sql, *values):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(sql, values)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return shutil.copyfile(OLD, tmp_path / "old.db")


def test_the_frames_agree_with_the_report(run):
    loaded = lab.load(run)
    assert loaded.report == read_report(run)
    condition = loaded.report["conditions"][0]
    gains = loaded.pairs.groupby(["family", "seed"]).delta.mean().groupby("family").mean()
    assert gains.to_dict() == pytest.approx({name: row["delta"] for name, row in condition["families"].items()})
    assert loaded.evidence.lost_at.value_counts().to_dict() == {
        stage: count for stage, count in condition["overall"]["lost_at"].items() if count
    }
    assert loaded.evidence.cause.value_counts().to_dict() == {
        cause: count for cause, count in condition["diagnosis"]["causes"].items() if count
    }
    for column in ("model_calls", "input_tokens", "output_tokens"):
        assert loaded.episodes[column].sum() == condition["usage"][column]
    scores = loaded.checks.groupby("episode_id").passed.mean()
    assert scores.to_dict() == loaded.episodes.set_index("episode_id").score.dropna().to_dict()
    roots = loaded.spans[loaded.spans.parent_id.isna()]
    assert list(roots.started) == list(loaded.episodes.started)
    assert run.read_bytes() == OLD.read_bytes()


def test_unknown_stays_null_in_a_frame_and_an_empty_one_has_its_columns(run):
    changed(run, "update model_calls set input_tokens = null where episode_id = 1 and position = 0")
    loaded = lab.load(run)
    assert list(loaded.episodes.input_tokens.isna()[:2]) == [True, False]
    assert loaded.evidence["update"].dtype == "boolean" and loaded.evidence["update"].isna().any()
    changed(run, "delete from episodes")
    for name in Table:
        empty, full = getattr(lab.load(run), name), getattr(loaded, name)
        assert empty.empty and not full.empty and dict(empty.dtypes) == dict(full.dtypes)


def test_both_formats_hold_the_five_tables(run, tmp_path):
    loaded = lab.load(run)
    export(str(run), Format.csv)
    export(str(run), Format.jsonl, out="lines")
    for name in Table:
        frame, table = getattr(loaded, name), pd.read_csv(tmp_path / "old-csv" / f"{name}.csv")
        lines = [json.loads(line) for line in (tmp_path / "lines" / f"{name}.jsonl").read_text().splitlines()]
        assert list(table.columns) == list(lines[0]) == list(frame.columns)
        assert list(table.episode) == [line["episode"] for line in lines] == list(frame.episode)
    assert lines[0]["attributes"]["gen_ai.operation.name"] == "invoke_agent"


def test_a_formula_stays_text_in_a_csv_and_is_unchanged_in_json_lines(run, capsys):
    formulas = ["=1+1", "+1+1", "-1+1", "@SUM(A1)", "\t=1", " \n=1", "\uff1d1"]
    replies = [*formulas, 'a "b",\n=c', "\r=1", "\x1b[2J\0"]
    for number, reply in enumerate(replies, 1):
        changed(run, "update episodes set reply = ? where id = ?", reply, number)
    changed(run, "update episodes set score = 1 where arm = 'off'")

    def exported(kind, table):
        export(str(run), kind, table)
        return capsys.readouterr().out.splitlines(keepends=True)

    cells = [row["reply"] for row in csv.DictReader(exported(Format.csv, Table.episodes))]
    assert cells[: len(replies)] == [*(f"'{text}" for text in formulas), 'a "b",\n=c', "'\\r=1", "\\x1b[2J\\x00"]
    assert [json.loads(line)["reply"] for line in exported(Format.jsonl, Table.episodes)][: len(replies)] == replies
    assert "-1.0" in {row["delta"] for row in csv.DictReader(exported(Format.csv, Table.pairs))}


def test_nothing_is_overwritten_unasked_and_a_run_never(run, tmp_path):
    (mine := tmp_path / "out" / "spans.csv").parent.mkdir()
    mine.write_text("mine")
    with pytest.raises(lab.BadInput, match="already exists"):
        export(str(run), out="out")
    assert (list(mine.parent.iterdir()), mine.read_text()) == ([mine], "mine")
    export(str(run), out="out", force=True)
    assert len(list(mine.parent.iterdir())) == 5 and "invoke_agent" in mine.read_text()
    (tmp_path / "link").symlink_to(run)
    for target in ("old.db", "link"):
        with pytest.raises(lab.BadInput, match="never overwritten"):
            export(str(run), table=Table.pairs, out=target, force=True)
    with pytest.raises(lab.BadInput, match="--table"):
        export(str(run), out="all.csv")
    with pytest.raises(lab.BadInput, match="cannot be written"):
        export(str(run), table=Table.pairs, out="old.db/pairs.csv")
    assert run.read_bytes() == OLD.read_bytes()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_text("some notes"), "not a run file"),
        (lambda path: path.write_bytes(b""), "not a run file"),
        (lambda path: path.write_bytes(OLD.read_bytes()[:50_000]), "truncated"),
        (lambda path: changed(path, "pragma user_version = 99"), "has format 99"),
    ],
)
def test_a_file_that_cannot_be_read_gets_a_message_and_is_left_as_it_was(run, tmp_path, spoil, message):
    spoil(run)
    before = run.read_bytes()
    for use in (lab.load, export, lambda name: view([name]), lambda name: write_page(name, tmp_path / "page.html")):
        with pytest.raises(lab.BadInput, match=message):
            use(str(run))
    assert (run.read_bytes(), list(tmp_path.iterdir())) == (before, [run])


def test_the_study_file_plans_the_same_study_again(bench, run, tmp_path):
    ran = bench.run("prompt", lambda body: say("No."), ["sisters-address"], limits={"turns": 5})
    export(str(ran.path), Format.study, out="study.yaml")
    again = plan(StudyOptions.read(tmp_path / "study.yaml", {}), print).study
    with open_run(str(ran.path)) as first:
        assert again.recipe["pins"]["families"] and again.model_copy(update={"id": first.study.id}) == first.study
    with pytest.raises(lab.BadInput, match="format 1 recorded none"):
        export(str(run), Format.study)


def test_ablate_runs_inside_an_event_loop_more_than_once(sandbox, run, tmp_path, capsys):
    study = tmp_path / "study.yaml"
    study.write_text(f"framework: langgraph\nmodel: '{SCRIPTED}'\nseeds: 3\nsandbox: {sandbox}\n")

    async def notebook(url):
        with pytest.raises(lab.BadInput, match="Did you mean 'seeds'"):
            lab.ablate(seed=1)
        with pytest.raises(lab.BadInput, match=r"^There is no suite.*'quick'"):
            lab.ablate(study, scenarios="quik", base_url=url)
        options = {"scenarios": [example("invoice-reference")], "episode_limits": {"turns": 7}, "seeds": 1}
        return lab.ablate(study, base_url=url, out=tmp_path / "new.db", **options)

    with StandIn(Agent()) as provider:
        made = asyncio.run(notebook(provider.url))
    assert made.report["status"] == "complete"
    assert made.pairs[["role", "on", "off"]].to_numpy().tolist() == [["eval", 1, 0.5], ["control", 1, 1]]
    assert made.episodes.cost_usd.isna().all()
    assert f"Run file: {made.path}" in capsys.readouterr().err
    with open_run(str(made.path)) as opened:
        assert opened.study.limits.turns == 7


def test_an_interrupt_reaches_the_command_and_is_raised_once_it_has_ended(run, tmp_path):
    """The command waits on a study file that is a pipe, so that no run is needed."""
    os.mkfifo(study := tmp_path / "study.yaml")
    with ThreadPoolExecutor() as pool:
        opened = pool.submit(study.open, "wb", buffering=0)
        opened.add_done_callback(lambda _: signal.pthread_kill(threading.main_thread().ident, signal.SIGINT))
        with pytest.raises(KeyboardInterrupt):
            lab.ablate(study)
    with opened.result() as pipe, pytest.raises(BrokenPipeError):
        pipe.write(b"nobody is reading")
