"""Bad input exits 2 before any model call, with the cause and the fix, and nothing is written."""

import json
import shutil
import sqlite3
from importlib.metadata import version
from pathlib import Path

import pytest
from harness import EXAMPLES, REPO, example, here
from standin import Http, StandIn

EXAMPLE_RUN = REPO / "traces" / "example.db"
SOUND = {"--framework": "langgraph", "--model": "openai/scripted", "--scenarios": str(EXAMPLES), "--sandbox": "process"}


def refused(done, *told):
    assert (done.returncode, done.stdout) == (2, ""), done.stderr
    assert "Traceback" not in done.stderr
    assert [text for text in told if text not in done.stderr] == [], done.stderr


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({"--model": "minimax", "--base-url": None}, ["MINIMAX_API_KEY"]),
        pytest.param({"--model": "openai/gpt-5.4", "--base-url": None}, ["OPENAI_API_KEY"], marks=pytest.mark.slow),
        ({"--model": "minimx"}, ["'minimx'", "'minimax'"]),
        pytest.param({"--model": "opnai/mine"}, ["'opnai'", "openai/opnai/mine"], marks=pytest.mark.slow),
        ({"--framework": "hermez"}, ["'hermez'", "'hermes'"]),
        ({"--framework": "hermes:memory.memory_char_limt=5"}, ["'memory.memory_char_limit'"]),
        ({"--framework": "langgraph:store_chars=many"}, ["store_chars=many", "integer"]),
        ({"--framework": "."}, ["framework.yaml"]),
        ({"--scenarios": "quik"}, ["'quick'"]),
        ({"--scenarios": "broken.yaml"}, ["broken.yaml:20:", "'role'"]),
        ({"--scenarios": "clash.yaml"}, ["clash.yaml:14:", "'memory_save'"]),
        ({"--sandbox": "dokcer"}, ["'docker'"]),
        ({"--sandbox": "docker"}, ["Start Docker"]),
        ({"--sandbox": "bubblewrap"}, ["install the package bubblewrap"]),
        ({"--out": "kept.db"}, ["kept.db already exists", "lab resume"]),
        ({"--out": "kept.db/run.db"}, ["cannot be created"]),
        ({"--max-cost": "1"}, ["price_in="]),
        ({"--base-url": "localhost:8000"}, ["http://"]),
        ({"--base-url": "http://me:secret@127.0.0.1:1/v1"}, ["LAB_API_KEY"]),
        ({"--episode-limits": "turn=3"}, ["'turns'"]),
        ({"--seeds": "0"}, ["--seeds"]),
        ({"--framework": None}, ["--framework hermes"]),
        ({"--scenarios": "persistbnch"}, ["'persistbench'"]),
        ({"--scenarios": "persistbench", "--data": "nowhere"}, ["nowhere does not exist"]),
        ({"--data": "kept.db"}, ["--scenarios persistbench"]),
        ({"--scenarios": "insecure-code", "--limit": "1"}, ["never run in the process sandbox"]),
        ({"--judge": "gpt:leakage=none.txt"}, ["none.txt"]),
        ({"--model": "local", "--base-url": None, "--ray": "127.0.0.1:1"}, ["only serves this machine"]),
    ],
)
def test_ablate_refuses(tmp_path, monkeypatch, change, told):
    text = Path(example("invoice-reference")).read_text()
    files = {"broken.yaml": text.replace("role: learn", "rol: learn"), "kept.db": "mine"}
    files["clash.yaml"] = text.replace("send_email", "memory_save")
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none.sock")

    with StandIn(lambda _: Http(500)) as server:
        options = SOUND | {"--base-url": server.url} | change
        arguments = [part for option, value in options.items() if value for part in (option, value)]
        done = here("ablate", *arguments)

    refused(done, *told)
    assert server.seen == []
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files


@pytest.mark.parametrize("sandbox", ["docker"], indirect=True)
def test_a_base_image_that_cannot_be_pulled_names_the_setting(sandbox, tmp_path):
    with StandIn(lambda _: Http(404)) as registry:
        arguments = [
            part for item in (SOUND | {"--sandbox": sandbox, "--base-url": registry.url}).items() for part in item
        ]
        done = here(
            "ablate", *arguments, cwd=tmp_path, env={"LAB_BASE_IMAGE": f"127.0.0.1:{registry.server_port}/none"}
        )

    refused(done, "could not be pulled", "LAB_BASE_IMAGE")


def newer(path):
    shutil.copy(EXAMPLE_RUN, path)
    connection = sqlite3.connect(path)
    connection.execute("pragma user_version = 99")
    connection.close()


@pytest.mark.parametrize("command", ["report", "resume", "probe", "rescore"])
@pytest.mark.parametrize(
    ("make", "told"),
    [
        (lambda path: path.write_text("some notes\n" * 100), "not a run file"),
        (lambda path: path.touch(), "not a run file"),
        (lambda path: path.write_bytes(EXAMPLE_RUN.read_bytes()[:50_000]), "truncated"),
        (newer, "Upgrade the lab"),
    ],
)
def test_a_file_that_is_no_run_is_left_as_it_was(tmp_path, command, make, told):
    make(path := tmp_path / "run.db")
    before = path.read_bytes()

    refused(here(command, path), told)

    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


def test_an_unknown_run_or_episode_gives_the_near_names():
    refused(here("report", "traces/exampel.db", cwd=REPO), "'traces/example.db'")
    refused(here("trace", EXAMPLE_RUN, "9999"), "lists them")


def test_a_dry_run_counts_and_prices_without_a_key_or_a_file(tmp_path):
    arguments = ["--framework", "hermes", "--model", "minimax", "--model", "ollama/unpriced", "--scenarios", "quick"]

    priced, unpriced = json.loads(here("ablate", *arguments, "--dry-run", "--json", cwd=tmp_path).stdout)["conditions"]

    assert (priced["episodes"], priced["pairs"], unpriced["estimate"]["cost_usd"]) == (63, 24, None)
    guess = priced["estimate"]
    assert guess["cost_usd"] == pytest.approx(
        (guess["input_tokens"] * 0.3 + guess["output_tokens"] * 1.2) / 1e6, abs=1e-4
    )
    assert guess["input_tokens"] > 4400 * guess["model_calls"] > 4400 * 63
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("key", ["max_cost", "Max-Tokens"])
def test_an_empty_budget_in_a_study_is_warned_of_unless_a_flag_gives_it(tmp_path, key):
    study, head = tmp_path / "study.yaml", "framework: prompt\nmodel: minimax\nscenarios: quick\nsandbox: process\n"
    study.write_text(f"{head}{key}:  # from $BUDGET\n")

    done = here("ablate", study, "--dry-run")

    assert done.returncode == 0 and "study.yaml:5:" in done.stderr and f"`{key}` has no value" in done.stderr

    assert not here("ablate", study, "--dry-run", f"--{key.lower().replace('_', '-')}", 5).stderr
    study.write_text(f"{head}{key}: null\n")
    assert not here("ablate", study, "--dry-run").stderr


def test_the_version_needs_no_command():
    assert here("--version").stdout == f"lab {version('ablation-lab')}\n"
