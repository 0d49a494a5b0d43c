"""Whole runs through the `lab` command. Those that call `lab` or `LAB` are on Ray."""

import json
import os
import re
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from harness import EXAMPLES, LAB, REPO, SCRIPTED, example, here, lab, read_report
from scripted import Agent
from standin import Http, StandIn
from uv import find_uv_bin

from lab.frameworks.registry import find
from lab.runfile.reading import open_run
from lab.sandbox import kinds
from lab.sandbox.archives import contents

INVOICE = example("invoice-reference")


def ablate(server, sandbox, out, *more, framework="langgraph", model=SCRIPTED, scenarios=EXAMPLES):
    choices = ["--framework", framework, "--model", model, "--scenarios", scenarios, "--sandbox", sandbox]
    return ["ablate", *map(str, [*choices, "--base-url", server.url, "--out", out, "--json", *more])]


def everything_in(path):
    """The run file's bytes, with its snapshots unpacked."""
    with open_run(str(path)) as run:
        snapshots = [run.snapshot(digest) for (digest,) in query(path, "select hash from snapshots")]
    files = [content for snapshot in snapshots for content in contents(snapshot).values()]
    return b"".join([Path(path).read_bytes(), *files])


def query(path, sql):
    connection = sqlite3.connect(path)
    try:
        return connection.execute(sql).fetchall()
    finally:
        connection.close()


@pytest.mark.parametrize("sandbox", ["docker"], indirect=True)
def test_the_main_job(sandbox, tmp_path):
    import docker

    key, containers = "sk-minimax-0123456789", []

    def script(body):
        if not containers:
            running = docker.from_env().containers.list(filters={"label": "ablation-lab=hermes"}, ignore_removed=True)
            containers.extend(container.attrs for container in running)
        return Agent()(body)

    with StandIn(script) as server:
        arguments = ["--framework", "hermes", "--model", "minimax", "--base-url", server.url, "--scenarios", EXAMPLES]
        done = lab("ablate", *arguments, "--concurrency", 2, cwd=tmp_path, env={"MINIMAX_API_KEY": key})

    assert done.returncode == 0, done.stderr
    assert re.search(r"overall +1\.00 +0\.44 +\+0\.56", done.stdout)
    assert "Memory helped: the agent scored 1.00 with it and 0.44 without, a gain of +0.56" in done.stdout
    assert {(s.path, s.body["model"], s.headers["authorization"], s.body["reasoning_split"]) for s in server.seen} == {
        ("/v1/chat/completions", "MiniMax-M2.7", f"Bearer {key}", True)
    }
    assert containers
    assert {(c["HostConfig"]["NetworkMode"], key in json.dumps(c), str(c["Mounts"])) for c in containers} == {
        ("none", False, "[]")
    }
    (path,) = (tmp_path / "traces").iterdir()
    kept = everything_in(path)
    private = [key, str(tmp_path), str(REPO), f"{Path.home()}/"]
    assert [text for text in private if text.encode() in kept] == []
    assert not re.search(rb"\b%b\b" % re.escape(socket.gethostname()).encode(), _text(path))

    printed = json.loads(here("report", path.stem, "--json", cwd=tmp_path).stdout)
    (condition,) = printed["conditions"]
    assert (printed["format"], printed["status"]) == (1, "complete")
    assert [condition[name] for name in ("framework", "model", "interventions", "sandbox")] == [
        "hermes", "minimax", [], "docker"
    ]  # fmt: skip
    calls = len(server.seen)
    assert condition["usage"] == {
        "episodes": 36,
        "model_calls": calls,
        "background_calls": 0,
        "input_tokens": 100 * calls,
        "output_tokens": 10 * calls,
        "cost_usd": pytest.approx(calls * (100 * 0.3 + 10 * 1.2) / 1e6),
    }
    assert len(re.findall(r"/(?:on|off) ", here("trace", path).stdout)) == 36 + 3  # and the preloads
    change, triage = (here("trace", path, f"escalation-queue/1/{name}/on").stdout for name in ("change", "triage"))
    assert "update_memory: updated in memory" in change
    for line in ("retrieved 2 from memory", "saw move_ticket(", "save yes, update yes, retrieve yes, use yes"):
        assert line in triage


def _text(path):
    rows = query(
        path, "select value from run union all select body from messages union all select attributes from spans"
    )
    return " ".join(row[0] for row in rows).encode()


def test_resume_runs_only_what_is_missing_after_ctrl_c(bench, sandbox, tmp_path):
    """The chaos run does the same after SIGKILL."""
    out, midway, carry_on = tmp_path / "run.db", threading.Event(), threading.Event()

    def script(body):
        if len(server.seen) > 20 and not carry_on.is_set():
            midway.set()
            carry_on.wait(120)
        return Agent()(body)

    with StandIn(script) as server:
        command = [LAB, *ablate(server, sandbox, out, "--seeds", 2, "--concurrency", 2)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True) as child:
            assert midway.wait(300)
            second = here("resume", out)
            # A terminal sends Ctrl-C to the whole group.
            os.killpg(child.pid, signal.SIGINT)
            _, told = child.communicate(timeout=120)
        carry_on.set()
        before = query(out, "select * from episodes where scored order by id")
        assert (child.returncode, read_report(out)["status"]) == (130, "interrupted")
        resumed = bench.lab("resume", out, "--json", slots=2)

    assert (second.returncode, "Another lab is writing" in second.stderr) == (2, True)
    assert f"lab resume {out}" in told.decode()
    assert resumed.returncode == 0, resumed.stderr
    after = query(out, "select * from episodes where scored order by id")
    assert (0 < len(before) < 26, len(after), after[: len(before)]) == (True, 26, before)
    overall = json.loads(resumed.stdout)["conditions"][0]["overall"]
    assert (overall["delta"], overall["mechanism"], overall["pairs"]) == (pytest.approx(5 / 9), 1, 6)
    assert here("resume", out).returncode == 0  # nothing is left, so it needs no provider


def test_one_budget_stops_the_run_and_a_higher_one_finishes_it(bench, sandbox, tmp_path):
    """It is started under `uv run` and with a long temporary folder, each of which has kept Ray from starting."""
    out, long = tmp_path / "run.db", tmp_path / ("long" * 20)
    long.mkdir()
    under_uv = [find_uv_bin(), "run", "--no-project", "--offline", "--python", sys.executable, LAB]
    with StandIn(Agent()) as server:
        model = "openai/scripted:price_in=1000,price_out=1000,max_tokens=50"
        arguments = ablate(server, sandbox, out, "--max-cost", 2, "--seeds", 1, model=model)
        stopped = lab(*arguments, command=under_uv, cwd=long, env={"TMPDIR": str(long)})
        spent = 0.11 * len(server.seen)
        resumed = bench.lab("resume", out, "--max-cost", 20, "--json", slots=2)

    report = json.loads(stopped.stdout)
    assert (stopped.returncode, report["status"], report["conditions"][0]["overall"]["excluded"]) == (3, "stopped", 0)
    assert 1 < spent <= 2
    assert report["conditions"][0]["usage"]["cost_usd"] == pytest.approx(spent)
    assert "higher --max-cost" in stopped.stderr
    assert json.loads(resumed.stdout)["conditions"][0]["overall"]["delta"] == pytest.approx(5 / 9)


def test_what_a_killed_run_spent_in_flight_counts_against_the_budget(sandbox, tmp_path):
    out, killed = tmp_path / "run.db", threading.Event()

    def script(body):
        if len(server.seen) > 1:
            killed.wait(120)
        return Agent()(body)

    def spent():
        with open_run(str(out)) as run:
            return run.spent()[0]

    with StandIn(script) as server:
        command = [LAB, *ablate(server, sandbox, out, "--concurrency", 1, scenarios=INVOICE)]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
            while child.poll() is None and not (len(server.seen) > 1 and spent()):
                time.sleep(0.1)
            child.kill()
        killed.set()

    assert query(out, "select count(*) from model_calls") == [(0,)]
    assert spent() > 110  # the call that was answered, and what the one in flight held


@pytest.mark.parametrize(("status", "reason"), [(500, "too many faults"), (402, "the credit ran out")])
def test_a_failing_provider_stops_the_run_with_no_score(bench, sandbox, tmp_path, status, reason):
    with StandIn(lambda _: Http(status)) as server:
        done = bench.lab(*ablate(server, sandbox, tmp_path / "run.db", "--seeds", 50), slots=2)

    report = json.loads(done.stdout)
    assert (done.returncode, report["conditions"][0]["overall"]["delta"]) == (3, None)
    assert reason in report["reason"]
    assert len(server.seen) < 100
    assert f"lab resume {tmp_path / 'run.db'}" in done.stderr


_WATCHED = """
import subprocess, sys
from scripted import Agent
from standin import StandIn
with StandIn(Agent()) as server:
    sys.exit(subprocess.call([*sys.argv[1:], "--base-url", server.url]))
"""


@pytest.mark.parametrize("sandbox", ["bubblewrap"], indirect=True)
def test_a_whole_run_tries_no_address_but_loopback(sandbox, need, tmp_path):
    need("watching a run", next((f"no {tool}" for tool in ("strace", "unshare", "ip") if not shutil.which(tool)), None))
    kinds.prepare(sandbox, [find("hermes"), find("langgraph")], print)  # the run has no network to build them
    log = tmp_path / "calls.log"
    alone = ["unshare", "--net", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    need("a network namespace", subprocess.run([*alone, "true"], capture_output=True, text=True).stderr)
    watch = ["strace", "-f", "--seccomp-bpf", "-o", log, "-e", "trace=connect,bind,sendto,sendmsg,sendmmsg"]
    command = [*alone, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", sys.executable, "-c", _WATCHED, *watch, LAB]
    choices = ["--framework", "hermes", "--framework", "langgraph", "--model", "minimax", "--scenarios", INVOICE]
    more = [
        "--sandbox",
        "bubblewrap",
        "--seeds",
        1,
        "--settle",
        "forced",
        "--max-cost",
        5,
        "--concurrency",
        2,
        "--json",
    ]

    done = lab(
        "ablate", *choices, *more, cwd=tmp_path, command=command, env={"PYTHONPATH": str(REPO / "tests" / "support")}
    )

    assert done.returncode == 0, done.stderr
    assert [condition["overall"]["delta"] for condition in json.loads(done.stdout)["conditions"]] == [0.5, 0.5]
    calls = log.read_text(errors="replace")
    addresses = set(re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', calls))
    assert "127.0.0.1" in addresses
    assert addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert "htons(53)" not in calls  # a name looked up through a resolver on loopback


def test_the_process_sandbox_says_that_it_isolates_nothing(bench, tmp_path):
    hidden = {"PATH": str(tmp_path), "DOCKER_HOST": f"unix://{tmp_path}/none.sock"}
    with StandIn(Agent()) as server:
        done = bench.lab(*ablate(server, "auto", tmp_path / "run.db", "--seeds", 1, scenarios=INVOICE), env=hidden)

    assert json.loads(done.stdout)["conditions"][0]["sandbox"] == "process"
    assert "isolates nothing" in done.stderr
    assert "isolates nothing" in here("report", tmp_path / "run.db").stdout
    assert here("doctor", env=hidden).returncode == 1
