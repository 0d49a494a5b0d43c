"""The short form of the chaos run, and a real cluster. Each is a program of its own, since it kills processes."""

import json
import os
import select
import subprocess
import sys

import pytest
from given_scores import stored, tasks
from harness import REPO, example, here
from scripted import Agent
from uv import find_uv_bin

from lab.core.faults import ENDINGS, FAULTS_IN_A_ROW
from lab.engine.coordinator import ConsecutiveFaults
from lab.engine.schedules.ablation import AblationSchedule
from lab.runfile.reading import open_run

in_bubblewrap = pytest.mark.parametrize("sandbox", ["bubblewrap"], indirect=True)


@pytest.fixture
def program(need):
    trial = subprocess.run(["sh", "-c", "unshare --mount --net true"], capture_output=True, text=True)
    need("namespaces, as root", trial.stderr)

    def run(name, *arguments, before=(), env=None):
        command = [*before, sys.executable, str(REPO / "tests" / "support" / name), *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | (env or {}))
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout) | {"said": done.stderr}

    return run


@in_bubblewrap
def test_a_run_through_chaos_ends_with_the_scores_of_a_calm_one(sandbox, program):
    told = program("chaos.py", "--episodes", 48, "--rounds", 1, "--sandbox", sandbox)

    assert (told["same"], told["episodes"], len(told["scores"]) > 2) == (True, 48, True)
    assert set(told["kills"]) == {"worker", "sandbox", "coordinator"}
    assert 0.2 < told["failed_calls"] / told["calls"] < 0.4


@in_bubblewrap
def test_a_run_on_a_cluster_outlives_a_lost_node_and_a_broken_one(bench, program):
    bench.run("prompt", Agent(), [example("invoice-reference")])  # fills uv's cache, as the nodes have no network
    cache = subprocess.run([find_uv_bin(), "cache", "dir"], capture_output=True, text=True).stdout.strip()
    alone = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]

    told = program("cluster.py", before=alone, env={"UV_CACHE_DIR": cache})

    assert (told["status"], told["killed"]) == (0, -9), told["said"]
    row = told["report"]["conditions"][0]["overall"]
    assert (row["delta"], row["pairs"], row["excluded"]) == (0.5, 10, 0)
    assert all(told["calls"].values())
    assert told["said"].count("the node 127.0.0.4 is skipped") == 1
    assert told["looked_outside"] == []
    assert "external connectivity" not in told["said"]
    assert (told["built"], told["keys"]) == ([1, 1, 0], ["Bearer the-coordinators-key"])


def test_a_cluster_that_does_not_answer_is_refused_at_once(tmp_path):
    choices = [
        "--framework",
        "prompt",
        "--model",
        "openai/x",
        "--base-url",
        "http://127.0.0.1:1",
        "--scenarios",
        "quick",
    ]

    done = here("ablate", *choices, "--ray", "no address", "--out", tmp_path / "run.db")

    assert (done.returncode, "HOST:PORT" in done.stderr, list(tmp_path.iterdir())) == (2, True, [])


@pytest.mark.parametrize(
    ("arguments", "token", "cause"),
    [
        (["127.0.0.1"], " ", "Set RAY_AUTH_TOKEN"),
        (["0.0.0.0"], "secret", "the one address"),
        (["127.0.0.1", "--join", "no port"], "secret", "--join no port: write it as HOST:PORT"),
    ],
)
def test_a_node_that_would_be_open_or_lost_is_not_started(monkeypatch, arguments, token, cause):
    monkeypatch.setenv("RAY_AUTH_TOKEN", token)

    done = here("node", *arguments)

    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr


def test_exclusions_from_before_a_resume_do_not_give_a_condition_up(tmp_path):
    file = tasks("a")
    path = stored(tmp_path / "run.db", [file], 30, lambda _, seed, __: seed < 10 and {"on": None}, status="stopped")

    with open_run(str(path)) as run:
        faults, jobs = ConsecutiveFaults(run), list(iter(AblationSchedule(run, [file]).next, None))

    given_up = [faults.excluded(job) for job in jobs]
    assert given_up.index(True) == 10 + FAULTS_IN_A_ROW - 1


def test_the_manual_has_the_table_of_endings_that_the_code_has():
    rows = [
        line.split("|") for line in (REPO / "docs" / "faults.md").read_text().splitlines() if line.startswith("| `")
    ]

    def effect(ending):
        return (
            "Scored"
            if ending.scored
            else "Stops the run"
            if ending.stops
            else "Retried, then excluded"
            if ending.retried
            else "Excluded"
        )

    assert {row[1].strip(" `"): row[3].strip() for row in rows} == {
        name: effect(ending) for name, ending in ENDINGS.items()
    }


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a signal for a parent's death")
def test_a_hung_actor_goes_with_its_node():
    actor = "import time, lab.engine.executors.ray.ledger_actor as t; t.exit_with_node()"
    actor += "; time.sleep(1); print(flush=True); time.sleep(90)"
    node = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {actor!r}])"

    with subprocess.Popen([sys.executable, "-c", node], stdout=subprocess.PIPE) as child:
        assert child.stdout.readline() == b"\n"
        child.kill()
        # The actor holds the pipe open for as long as it lives.
        assert select.select([child.stdout], [], [], 60)[0] and child.stdout.read() == b""
