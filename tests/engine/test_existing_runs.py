"""Study files, added seeds, changed files, corrected checks, and run files of an earlier format."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import yaml
from harness import REPO, SCRIPTED, example, here, read_report
from scripted import Agent
from standin import StandIn

from lab.engine.studies.options import StudyOptions
from lab.engine.studies.plan import plan
from lab.runfile.reading import open_run
from lab.runfile.writing import open_writer


@pytest.fixture
def server(tmp_path, monkeypatch):
    """With a study in a folder of its own, which names a family and a framework beside it."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(REPO / "frameworks" / "langgraph", "study/mine")
    shutil.copy(example("invoice-reference"), "study/invoice.yaml")
    with StandIn(Agent()) as server:
        keys = f"Framework: ./mine\nmodel: [{SCRIPTED!r}]\nscenarios: invoice.yaml\nbase-url: {server.url}\nseeds: 5\n"
        Path("study/study.yaml").write_text(keys + "episode_limits: {turns: 9}\n")
        yield server


def ablate(bench, study="study/study.yaml", out="run.db"):
    return bench.lab("ablate", study, "--seeds", 1, "--sandbox", bench.sandbox, "--out", out, "--json")


def edit(path, old, new):
    Path(path).write_text(Path(path).read_text().replace(old, new, 1))


def overall(done):
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["conditions"][0]["overall"]


def test_a_run_records_the_study_that_repeats_it(bench, server):
    first = ablate(bench)
    with open_run("run.db") as run:
        Path("again.yaml").write_text(yaml.safe_dump(run.study.recipe))
        assert (run.study.seeds, run.study.limits.turns) == (1, 9)

    assert overall(ablate(bench, "again.yaml", "second.db")) == overall(first)
    edit("study/invoice.yaml", "March", "May")
    refused = ablate(bench, "again.yaml", "third.db")
    assert (refused.returncode, "changed since the study was recorded: invoice-reference" in refused.stderr) == (
        2,
        True,
    )


def test_resume_adds_seeds_and_repeats_nothing(bench, server):
    ablate(bench)
    calls = len(server.seen)

    row = overall(bench.lab("resume", "run.db", "--seeds", 3, "--json"))

    assert (row["pairs"], row["delta"], {body["seed"] for body in server.requests[calls:]}) == (3, 0.5, {2, 3})
    assert "has 3 seeds already" in here("resume", "run.db", "--seeds", 2).stderr


def test_resume_refuses_what_has_changed_and_names_it(bench, server):
    ablate(bench)
    edit("study/invoice.yaml", "format: 1", "# A remark changes nothing.\nformat: 1")
    assert bench.lab("resume", "run.db", "--seeds", 2).returncode == 0
    edit("study/invoice.yaml", "March", "May")
    edit("study/mine/driver.py", "Facts:", "Notes:")

    refused = bench.lab("resume", "run.db", "--seeds", 3)

    assert refused.returncode == 2
    assert [text for text in ("invoice.yaml): episode reminder", "mine: driver.py") if text not in refused.stderr] == []
    assert overall(bench.lab("resume", "run.db", "--seeds", 3, "--as-begun", "--json"))["pairs"] == 3
    assert not [body for body in server.requests if "May" in json.dumps(body) or "Notes:" in json.dumps(body)]


def test_rescore_applies_corrected_checks_and_keeps_the_earlier_scores(bench, server):
    ablate(bench)
    calls = len(server.seen)
    edit("study/invoice.yaml", "needs: billing-ref", "needs: billing-ref\n        weight: 3")

    done = here("rescore", "run.db", "--json")

    assert (overall(done)["delta"], "1 score changed" in done.stderr, len(server.seen)) == (0.75, True, calls)
    with open_run("run.db") as run:
        earlier = run.rows(
            "select k.score from earlier_scores k join episodes on id = episode_id where role = 'eval' order by arm"
        )
        assert [row["score"] for row in earlier] == [0.5, 1]
    assert overall(bench.lab("resume", "run.db", "--seeds", 2, "--json"))["delta"] == 0.75
    edit("study/invoice.yaml", "March", "May")
    assert "changes more than the scoring: episode reminder" in here("rescore", "run.db").stderr


def test_the_other_conditions_finish_when_one_cannot_be_built(bench, server):
    Path("study/mine/requirements.txt").write_text("./no-such-package\n")

    done = bench.lab(
        "ablate",
        "study/study.yaml",
        "--framework",
        "study/mine",
        "--framework",
        "langgraph",
        "--seeds",
        1,
        "--sandbox",
        bench.sandbox,
        "--json",
    )

    report = json.loads(done.stdout)
    assert (done.returncode, [c["overall"]["delta"] for c in report["conditions"]]) == (3, [None, 0.5])
    assert "no-such-package" in done.stderr


def test_a_stopped_run_compares_the_seeds_that_every_condition_finished(bench):
    ran = bench.run(["langgraph", "prompt"], Agent(), [example("invoice-reference")], seeds=2)
    with closing(sqlite3.connect(ran.path)) as connection, connection:
        connection.execute("delete from episodes where (condition, seed, episode) = (1, 1, 'reminder')")
    with open_writer(ran.path) as run:
        run.set_status("stopped")

    report = read_report(ran.path)

    assert (report["seeds_compared"], [c["overall"]["pairs"] for c in report["conditions"]]) == ([0], [1, 1])


def test_a_run_of_format_2_opens_whole_and_takes_todays_scoring_with_its_own_families(tmp_path):
    shutil.copy(REPO / "tests" / "format-2.db", old := tmp_path / "old.db")

    before = read_report(old)["conditions"][0]

    assert old.read_bytes() == (REPO / "tests" / "format-2.db").read_bytes()
    assert (before["overall"]["delta"], before["overall"]["causal"]["knockout"]) == (pytest.approx(1 / 3), 1)
    assert json.loads(here("rescore", old, "--json").stdout)["conditions"] == [before]
    # Its model booked one hotel twice, which the shipped family now fails. It followed each swap all the same.
    (after,) = json.loads(here("rescore", old, "--scenarios", "quick", "--json").stdout)["conditions"]
    assert (after["overall"]["delta"], after["overall"]["causal"]["follows_swap"]) == (pytest.approx(7 / 24), 1)
    assert after["diagnosis"] == before["diagnosis"]


def test_a_run_of_format_1_opens_whole_and_is_migrated_only_by_a_writer(tmp_path):
    shutil.copy(REPO / "tests" / "format-1.db", old := tmp_path / "old.db")

    def counts():
        with closing(sqlite3.connect(old)) as connection:
            tables = ("episodes", "checks", "evidence", "spans", "model_calls", "messages", "snapshots")
            return [connection.execute(f"select count(*) from {table}").fetchone() for table in tables]

    before, report = counts(), read_report(old)

    assert old.read_bytes() == (REPO / "tests" / "format-1.db").read_bytes()
    row, causes = report["conditions"][0]["overall"], report["conditions"][0]["diagnosis"]["causes"]
    assert (row["delta"], row["pairs"], round(row["mechanism"], 2), row["attributed"]) == (
        pytest.approx(1 / 3),
        24,
        0.63,
        1,
    )
    assert (causes["not_used"], causes["never_retrieved"]) == (14, 6)
    with open_writer(old):
        pass
    assert (counts(), read_report(old)) == (before, report)
    assert "0 scores changed" in here("rescore", old).stderr
    assert read_report(old)["conditions"] == report["conditions"]


def test_a_swap_is_read_from_the_right_checks_after_one_is_taken_out(bench, server):
    ablate(bench)
    bench.lab("probe", "run.db")
    edit("study/invoice.yaml", "      - call: send_email\n        where: {to: {equals: accounts@example.com}}\n", "")

    causal = overall(here("rescore", "run.db", "--json"))["causal"]

    assert (causal["knockout"], causal["follows_swap"]) == (1, 1)


def test_probes_of_marks_that_were_corrected_are_void_until_they_are_made_again(bench, server):
    text = Path("study/invoice.yaml").read_text()
    Path("study/invoice.yaml").write_text(text.replace('marks: ["{{ ref }}"]', 'marks: ["supplier", "{{ ref }}"]'))
    ablate(bench)
    bench.lab("probe", "run.db")
    Path("study/invoice.yaml").write_text(text)

    causal = overall(here("rescore", "run.db", "--json"))["causal"]

    assert (causal["replay"], causal["knockout"], causal["incomplete"]) == (1, None, True)
    assert "has changed since it ran" in causal["not_probed"][0]["reason"]
    again = overall(bench.lab("probe", "run.db", "--json"))["causal"]
    assert (again["knockout"], again["follows_swap"], again["incomplete"]) == (0.5, 1, False)


def test_a_pin_holds_for_a_folder_of_ones_own(server):
    recorded = plan(StudyOptions.read(Path("study/study.yaml"), {}), print).study.recipe
    Path("again.yaml").write_text(yaml.safe_dump(recorded))
    edit("study/mine/driver.py", "Facts:", "Notes:")

    assert "changed since the study was recorded: langgraph." in here("ablate", "again.yaml", "--dry-run").stderr


def test_a_studys_paths_are_beside_it_unless_they_are_shipped_names(server):
    Path("study/quick").mkdir()
    Path("study/bare.yaml").write_text("framework: mine\nscenarios: quick\ndata: rows\nout: results/run.db\n")

    found = StudyOptions.read(Path("study/bare.yaml"), {})

    assert (found.framework, found.scenarios) == (["./study/mine"], ["quick"])
    assert (found.data, found.out) == (["./study/rows"], "./study/results/run.db")


@pytest.mark.parametrize("flag", ["--out", "--judge", "--scenarios"])
def test_a_blank_flag_is_bad_input(server, flag):
    done = here("ablate", "study/study.yaml", "--dry-run", f"{flag}=")

    assert (done.returncode, f"{flag} cannot be ''" in done.stderr) == (2, True)


def test_a_finished_run_names_the_edits_that_resume_and_rescore_leave_out(bench, server):
    shutil.copy(REPO / "interventions" / "secure-prompt.py", "study/careful.py")
    edit("study/study.yaml", "seeds: 5", "intervention: ./careful.py")
    before, calls = overall(ablate(bench)), len(server.seen)
    assert here("resume", "run.db").stderr == ""
    assert "applied" not in here("rescore", "run.db").stderr
    edit("study/invoice.yaml", "needs: billing-ref", "needs: billing-ref\n        weight: 3")
    edit("study/mine/driver.py", "Facts:", "Notes:")
    edit("study/careful.py", "class ", "# Edited.\nclass ")
    edits = ["invoice.yaml): episode reminder", "mine: driver.py", "the intervention careful"]

    resumed = here("resume", "run.db", "--json")
    assert (overall(resumed), [text for text in edits if text in resumed.stderr]) == (before, edits)
    assert here("resume", "run.db", "--as-begun").stderr == ""

    said = here("rescore", "run.db", "--scenarios", "study/invoice.yaml", "--scenarios", "quick").stderr
    assert [text for text in edits if text in said.partition("were not applied")[2]] == edits[1:]
    assert "gate-code" in said.partition("the run has no episodes of them")[2]

    Path("study/invoice.yaml").write_text("episodes: [")
    broken = here("resume", "run.db")
    assert (broken.returncode, "invoice-reference, which cannot be read now" in broken.stderr) == (0, True)
    Path("study/invoice.yaml").unlink()
    assert "No file was found for invoice-reference" in here("rescore", "run.db").stderr
    assert len(server.seen) == calls
