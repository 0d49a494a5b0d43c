"""Real Ray nodes with a cache each and no sight of the user's files. One cannot build, and one is killed in mid-run.

It runs in a network namespace of its own, so that Ray can reach nothing. It prints the report, and what each node did.
"""

import json
import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from harness import LAB, REPO, example
from scripted import Agent
from standin import StandIn

HEAD, OTHER, BROKEN, PORT = "127.0.0.2", "127.0.0.3", "127.0.0.4", 6400
PLUGIN = """
import os
from lab.interventions import Intervention

class Where(Intervention):
    async def on_request(self, request):
        request.add_note(f"[node {os.environ['NODE']}]")
"""


def node(address, folder, hidden, *arguments):
    """In a process namespace of its own, so that killing it takes all of its processes, as losing a machine would."""
    (home := folder / address).mkdir()
    if address == BROKEN:
        (home / ".cache").write_text("not a folder")
    own = {"HOME": str(home), "XDG_CACHE_HOME": "", "LAB_CACHE": "", "NODE": address, "TMPDIR": str(folder)}
    start = [LAB, "node", address, *arguments, "--num-cpus=1"]
    hide = [
        "unshare",
        "--mount",
        "--pid",
        "--mount-proc",
        "--kill-child",
        "sh",
        "-c",
        'mount -t tmpfs none "$0" && exec "$@"',
        hidden,
    ]
    log = (folder / f"{address}.log").open("w")
    command = [*hide, *start, "--object-store-memory=100000000"]
    child = subprocess.Popen(list(map(str, command)), env=os.environ | own, stdout=log, stderr=log, cwd=home)
    while "Ray runtime started" not in Path(log.name).read_text():
        assert child.poll() is None, Path(log.name).read_text()
        time.sleep(0.2)
    return child


def main(folder):
    os.environ.update(UV_OFFLINE="1", RAY_health_check_period_ms="500", PYTHONUNBUFFERED="1")
    os.environ.update(RAY_AUTH_TOKEN=secrets.token_hex(16))
    (mine := folder / "mine").mkdir()
    shutil.copytree(REPO / "frameworks" / "prompt", mine / "framework")
    shutil.copy(example("invoice-reference"), mine)
    (mine / "where.py").write_text(PLUGIN)
    nodes = [node(HEAD, folder, mine, "--", f"--port={PORT}", f"--temp-dir={folder}/ray")]

    def script(body):
        if sum(f"[node {OTHER}]" in json.dumps(seen) for seen in server.requests) == 6:
            nodes[1].send_signal(signal.SIGKILL)
        time.sleep(0.3 if nodes[1].poll() is None else 0)  # so that work is left when the slower node is ready
        return Agent(saves=False)(body)

    try:
        for address, first in ((OTHER, 20000), (BROKEN, 21000)):
            ports = f"--min-worker-port={first}", f"--max-worker-port={first + 100}"
            nodes.append(node(address, folder, mine, f"--join={HEAD}:{PORT}", "--", *ports))
        with StandIn(script) as server:
            choices = [
                "--framework",
                "./framework",
                "--scenarios",
                "invoice-reference.yaml",
                "--intervention",
                "where.py",
            ]
            choices += ["--model", "minimax", "--base-url", server.url, "--sandbox", "bubblewrap", "--seeds", "10"]
            own = {"MINIMAX_API_KEY": "the-coordinators-key", "LAB_CACHE": str(mine / ".cache" / "ablation-lab")}
            command = [
                LAB,
                "ablate",
                *choices,
                "--ray",
                f"{HEAD}:{PORT}",
                "--concurrency",
                "4",
                "--max-cost",
                "5",
                "--json",
            ]
            done = subprocess.run(
                command, cwd=mine, env=os.environ | own, stdout=subprocess.PIPE, check=False, timeout=500
            )
        told = {
            "status": done.returncode,
            "report": json.loads(done.stdout or "null"),
            "killed": nodes[1].poll(),
            "calls": {at: sum(f"[node {at}]" in json.dumps(seen) for seen in server.requests) for at in (HEAD, OTHER)},
            "built": [
                len(list(path.glob(".cache/ablation-lab/environments/*/")))
                for path in (folder / HEAD, folder / OTHER, mine)
            ],
            # With no route out, Ray logs each look for one.
            "looked_outside": [
                path.name
                for path in [*folder.glob("*.log"), *folder.glob("ray/session_2*/logs/*.*")]
                if b"external connectivity" in path.read_bytes()
            ],
            "keys": sorted({seen.headers["authorization"] for seen in server.seen}),
        }
        print(json.dumps(told))
    finally:
        for child in nodes:
            with suppress(ProcessLookupError):
                child.kill()
            child.wait()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(
        dir="/tmp", ignore_cleanup_errors=True
    ) as name:  # Ray's socket paths must be short
        sys.exit(main(Path(name)))
