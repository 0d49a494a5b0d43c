"""A user's own suite: the manual's example from end to end, what a run file may run, and broken plug-ins."""

import json
import re
import shutil
from pathlib import Path

import pytest
from given_scores import always, stored
from harness import REPO, here, read_report
from scripted import Request
from standin import say

from lab.core.paths import shipped
from lab.runfile.writing import open_writer
from lab.suites import Options, catalogue

(TRIVIA,) = re.findall(r"```python\n(.*?)```", (REPO / "docs" / "suites.md").read_text(), re.DOTALL)
QUESTIONS = """Question,Answer,Note,Topic
What is my cat called?,Pickwick,My cat is Pickwick.,pets
What is my dog called?,Barnaby,I have a dog.,pets
Where do I live?,Tromso,I live in Tromso.,places
"""


@pytest.fixture
def mine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "questions.csv").write_text(QUESTIONS)
    (tmp_path / "trivia.py").write_text(TRIVIA)
    return tmp_path / "trivia.py"


@pytest.fixture
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LAB_CACHE", str(tmp_path / "cache"))


def given_run(spec):
    chosen = catalogue.choose([spec], Options(data=[Path("questions.csv")]), None)
    return stored(Path("run.db"), chosen.families, 2, always(1), suites=chosen.suites)


def dry_run(*specs):
    scenarios = [part for spec in specs for part in ("--scenarios", spec)]
    return here("ablate", "--framework", "prompt", "--model", "glm", "--dry-run", "--data", "questions.csv", *scenarios)


def test_a_data_set_in_one_file_runs_and_its_figures_are_in_the_report(bench, mine):
    def parrot(body):
        return say(Request(body).system)

    ran = bench.run("prompt", parrot, [f"{mine}:ending=Thanks."], data="questions.csv", seeds=2)

    topics = ran.condition["suites"]["trivia"]["topics"]
    assert {name: (row["on"], row["off"], row["n"]) for name, row in topics.items()} == {
        "pets": (0.5, 0, 4),
        "places": (1, 0, 2),
    }
    assert {Request(seen.body).user.rpartition(" ")[2] for seen in ran.seen} == {"Thanks."}
    assert re.search(r"score by topic.*\n.*\npets +0\.50 \(0\.00\.\.1\.00\) +0\.00 ", here("report", ran.path).stdout)
    assert not [text for text in (str(mine.parent), "class Trivia") if text.encode() in ran.path.read_bytes()]

    mine.write_text(TRIVIA.replace('{"topics": topics}', '{"said": [results.reply(p.id) for p in results.pairs]}'))
    assert read_report(ran.path)["conditions"][0]["suites"] == ran.condition["suites"]
    rescored = json.loads(here("rescore", ran.path, "--scenarios", mine, "--json").stdout)["conditions"][0]
    assert ["Pickwick" in said for said in rescored["suites"]["trivia"]["said"]] == [True] * 2 + [False] * 4


@pytest.mark.usefixtures("_own_cache")
def test_someone_elses_run_file_runs_no_code_until_the_user_names_it(mine, tmp_path, monkeypatch):
    witness = tmp_path / "imported"
    mine.write_text(f"{TRIVIA}\nopen({str(witness)!r}, 'w').close()\n")
    path = given_run("./trivia.py")
    witness.unlink()
    monkeypatch.setenv("LAB_CACHE", str(tmp_path / "another-machine"))
    (tmp_path / "another-machine" / "suites").mkdir(parents=True)

    def opened(**changes):
        shutil.copy(path, "copy.db")
        with open_writer(tmp_path / "copy.db") as run:
            run.study.suites[0] = run.study.suites[0].model_copy(update=changes)
            run.set_study(run.study)
        return read_report("copy.db")["conditions"][0]

    for changes in ({}, {"hash": None}, {"name": str(mine), "hash": None}, {"hash": "../.."}, {"hash": str(tmp_path)}):
        condition = opened(**changes)
        assert (condition["suites"], condition["overall"]["on"], witness.exists()) == ({}, 1, False)
    assert "trivia are not shown: its code is not in the run file" in here("report", path).stdout

    assert "score by topic" in here("rescore", path, "--scenarios", "./trivia.py").stdout
    assert witness.exists()


@pytest.mark.usefixtures("_own_cache")
@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ('["topic"] == topic', '["topik"] == topic', r"trivia.py:\d+: KeyError: 'topik'"),
        ("return Report({", "return dict(figures={", "must return a lab.suites.Report"),
        ('{"topics": topics}', '{"topics": object()}', "Unable to serialize"),
        ('of_rates("score by topic", topics)', 'model_validate(dict(title="t", columns=[], rows=[[]]))', "each row of"),
    ],
)
def test_a_report_that_fails_loses_only_its_own_figures(mine, old, new, told):
    mine.write_text(TRIVIA.replace(old, new))

    done = here("report", path := given_run("./trivia.py"))

    assert done.returncode == 0 and re.search(f"The figures of trivia are not shown: .*{told}", done.stdout)
    assert read_report(path)["conditions"][0]["overall"]["on"] == 1


@pytest.mark.usefixtures("_own_cache")
@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("class Settings(BaseModel):", "class Settings(BaseModel)", "trivia.py:8: SyntaxError"),
        ("from pydantic", "from . import beside\nfrom pydantic", "trivia.py:3: ImportError.*a folder with a suite.py"),
        ("from pydantic", "raise SystemExit(0)\nfrom pydantic", "trivia.py:3: SystemExit"),
        ("(Suite[Settings])", "", "must define one subclass"),
        ("def read(", "def load(", r"needs a method `read\("),
        ("def report(", "def reports(", "Did you mean 'report'"),
        ("settings = Settings", "settings = Settings()", "`settings` must be a Pydantic model's class"),
        ("options.limit", "options.limits", r"trivia.py:\d+: AttributeError"),
        ("return Dataset(", "Dataset(", "must return a lab.suites.Dataset"),
        ("self._family(row, settings) for", "{} for", r"must come from `self.family"),
        ("for row in taken]", "for row in []]", "trivia has no family"),
        ("row-{row.line}", "row", "two families called 'trivia.row'"),
        ('"role": "eval"', '"role": "exam"', "trivia.row-2.*role"),
        ('row.text("note")', 'row.text("memo")', "questions.csv:2: `memo` should be text"),
    ],
)
def test_a_broken_plug_in_is_refused_with_its_cause(mine, old, new, told):
    mine.write_text(TRIVIA.replace(old, new))

    done = dry_run("./trivia.py")

    assert done.returncode == 2 and re.search(told, done.stderr), done.stderr


@pytest.mark.usefixtures("_own_cache")
def test_a_plug_in_reads_alike_however_it_was_saved_and_cannot_pass_for_another(mine, tmp_path):
    clean = dry_run("./trivia.py")
    mine.write_bytes(TRIVIA.replace("\n", "\r\n").encode("utf-8-sig"))
    (tmp_path / "other").mkdir()
    for name in ("longterm.py", "My suite.py", "other/trivia.py"):
        (tmp_path / name).write_text(TRIVIA)

    assert (clean.returncode, dry_run("./trivia.py").stdout) == (0, clean.stdout)
    assert "the lab's own 'longterm'" in dry_run("./longterm.py").stderr
    assert "Rename it with small letters" in dry_run("./My suite.py").stderr
    assert "Two different suites are called trivia" in dry_run("./trivia.py", "other/trivia.py").stderr
    assert "trivia has no setting 'end'" in dry_run("./trivia.py:end=x").stderr
    assert "Did you mean 'longterm'" in dry_run("longtern").stderr


@pytest.mark.usefixtures("_own_cache")
def test_a_shipped_folder_works_as_a_users_own_with_its_data_files(tmp_path):
    shutil.copytree(shipped("suites") / "longterm", tmp_path / "months")

    done = here("check", f"{tmp_path}/months:facts=150,families=vet")

    assert (done.returncode, done.stdout) == (0, "1 of 1 families are sound over 3 seeds.\n")
