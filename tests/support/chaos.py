"""A seeded run in which everything goes wrong, set against a calm one. `make chaos` runs the long form.

It needs Linux, and root for the small disk. It kills only processes and containers that it started.
"""

import argparse
import ctypes
import json
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
import uuid
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

from harness import EXAMPLES, LAB, REPO
from scripted import Agent
from standin import Http, StandIn, say

EPISODES_A_SEED = 12
FAILURES = [
    Http(429, headers={"Retry-After": "0"}),
    Http(500),
    Http(503),
    Http(200, "<html>a proxy's page</html>"),
    Http(200, {"error": {"message": "an error inside a 200"}}),
    Http(200, {"choices": [{"index": 0, "message": say(""), "finish_reason": "stop"}]}),
    Http(200, '{"choices": [', {"Content-Length": 999}),  # the connection drops
]
RESULTS = """
select family, seed, episode, arm, score, (select json_group_array(json_array(fact, save, "update", retrieve, use))
                                           from evidence where episode_id = e.id)
from episodes e where scored order by 1, 2, 3, 4
"""
SMALL_DISK = 'mount -t tmpfs -o size=260k none "$0" && "$@"; status=$?; cp "$0"/run.db* "$0"/..; exit $status'


def model(body):
    """Its scores differ by seed, so that a result filed under the wrong one would show."""
    return Agent(uses=body["seed"] % 3 != 0, replaces=body["seed"] % 2 == 0)(body)


def query(path, sql):
    with closing(sqlite3.connect(path, timeout=60)) as connection:
        return connection.execute(sql).fetchall()


def descendants():
    """Their command lines. This process adopts orphans, so nothing that a lab started can get away."""
    table = {}
    for path in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            state, parent = (path / "stat").read_text().rpartition(")")[2].split()[:2]
            if state != "Z":
                table[int(path.name)] = int(parent), (path / "cmdline").read_text(errors="replace").rstrip("\0")
    found = [os.getpid()]
    for pid in found:
        found += [child for child, (parent, _) in table.items() if parent == pid]
    return {pid: table[pid][1] for pid in found[1:]}


class Trial:
    def __init__(self, folder, seeds, sandbox, seed):
        self.folder, self.sandbox, self.random = folder, sandbox, random.Random(seed)
        self.name, self.kills, self.failed = f"chaos-{uuid.uuid4().hex[:8]}", Counter(), 0
        shutil.copytree(REPO / "frameworks" / "langgraph", folder / "framework")
        manifest = folder / "framework" / "framework.yaml"
        manifest.write_text(manifest.read_text().replace("name: langgraph", f"name: {self.name}"))
        self.choices = [
            "--framework",
            folder / "framework",
            "--model",
            "openai/scripted:backoff=0",
            "--scenarios",
            EXAMPLES,
        ]
        self.choices += ["--seeds", seeds, "--sandbox", sandbox]
        self.failures = random.Random(seed)

    def flaky(self, body):
        if self.failures.random() < 0.3:
            self.failed += 1
            return self.failures.choice(FAILURES)
        return model(body)

    def start(self, *arguments, before=()):
        command = [*before, LAB, *arguments, "--concurrency", 2, "--json"]
        log = (self.folder / "log").open("w")
        return subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=log)

    def ended(self, child, *statuses):
        assert child.wait(1800) in statuses, f"status {child.returncode}: {(self.folder / 'log').read_text()}"
        deadline = time.monotonic() + 90
        while (left := [*descendants().values(), *self.containers()]) and time.monotonic() < deadline:
            time.sleep(0.2)
        assert not left, f"left behind: {left}"

    def containers(self):
        if self.sandbox != "docker":
            return []
        import docker

        with closing(docker.from_env()) as client:
            return client.api.containers(all=True, filters={"label": f"ablation-lab={self.name}"})

    def kill(self, what, child):
        mine = descendants()
        if what == "coordinator":
            pids = [child.pid]
        elif what == "worker":
            pids = [pid for pid, command in mine.items() if command.startswith("ray::Worker")]
        elif self.sandbox == "docker":
            import docker

            pids = []
            with closing(docker.from_env()) as client, suppress(docker.errors.APIError, IndexError):
                client.api.kill(self.random.choice(self.containers())["Id"])
                self.kills[what] += 1
        else:
            pids = [pid for pid, command in mine.items() if "lab_inside" in command and "bwrap" not in command][:1]
        for pid in pids:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
                self.kills[what] += 1

    def calm(self):
        with StandIn(model) as server:
            self.ended(
                self.start("ablate", *self.choices, "--base-url", server.url, "--out", self.folder / "calm.db"), 0
            )
        return len(server.seen)

    def stormy(self, calls, rounds):
        out, disk = self.folder / "run.db", self.folder / "disk"
        disk.mkdir()
        with StandIn(self.flaky) as server:
            on_a_small_disk = ["unshare", "--mount", "sh", "-c", SMALL_DISK, disk]
            self.ended(
                self.start(
                    "ablate", *self.choices, "--base-url", server.url, "--out", disk / "run.db", before=on_a_small_disk
                ),
                3,
            )
            assert "Free some disk space" in (self.folder / "log").read_text()
            for _ in range(rounds):
                kept, child = query(out, "select * from episodes where scored"), self.start("resume", out)
                for what in [*self.random.sample(["worker", "sandbox"], 2), "coordinator"]:
                    due = len(server.seen) + self.random.uniform(0.5, 1) * calls / rounds / 4
                    while len(server.seen) < due and child.poll() is None:
                        time.sleep(0.01)
                    self.kill(what, child)
                self.ended(child, -signal.SIGKILL)
                assert query(out, "select * from episodes where scored order by id")[: len(kept)] == sorted(kept)
            for _ in range(3):  # a pair that used up its attempts is tried again
                if query(out, RESULTS) != query(self.folder / "calm.db", RESULTS):
                    self.ended(self.start("resume", out), 0)
        return len(server.seen)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=3, help="Each kills a worker, a sandbox and the coordinator.")
    parser.add_argument("--sandbox", default="docker")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    ctypes.CDLL(None).prctl(36, 1, 0, 0, 0)  # PR_SET_CHILD_SUBREAPER
    with tempfile.TemporaryDirectory() as name:
        trial = Trial(Path(name), -(-options.episodes // EPISODES_A_SEED), options.sandbox, options.seed)
        calls = trial.stormy(trial.calm(), options.rounds)
        calm, stormy = (query(trial.folder / file, RESULTS) for file in ("calm.db", "run.db"))
        told = {
            "episodes": sum(row[2] != "(preload)" for row in calm),
            "same": calm == stormy,
            "scores": sorted({row[4] for row in calm} - {None}),
            "calls": calls,
            "failed_calls": trial.failed,
            "kills": trial.kills,
            "faults": dict(
                query(trial.folder / "run.db", "select ending, count(*) from episodes where not scored group by 1")
            ),
        }
    print(json.dumps(told))
    return not told["same"]


if __name__ == "__main__":
    sys.exit(main())
