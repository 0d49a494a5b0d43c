"""`make bench`: the figures in docs/performance.md, with real Hermes in Docker and a scripted model. Linux only."""

import asyncio
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

import large_run
from harness import EXAMPLES, LAB
from scripted import Agent
from standin import StandIn

from lab.gateway.budget import Ledger
from lab.gateway.provider import load_litellm
from lab.runfile import writing
from lab.running.episode import run_episode
from lab.running.launch import ready
from lab.running.plan import Plan
from lab.running.recipe import Recipe, plan
from lab.sandbox.warm import Pool

STUDY = {"framework": "hermes", "model": "openai/scripted", "scenarios": str(EXAMPLES), "sandbox": "docker"}
BASELINE = """
import time
from lab.gateway.provider import load_litellm
from lab.running.embedded import embedded_ray
load_litellm()
with embedded_ray():
    print(time.time())
"""


@dataclass
class Ran:
    path: Path
    seconds: float
    first_call: float
    calls: int
    coordinator_mb: float
    machine_mb: float

    def ends(self):
        with closing(sqlite3.connect(self.path)) as run:
            return [
                end / 1e9
                for (end,) in run.execute("select ended from episodes where scored and role != 'preload' order by 1")
            ]


def field_mb(file, name):
    return next(int(line.split()[1]) for line in Path(file).read_text().splitlines() if line.startswith(name)) / 1024


def ablate(folder, seeds, concurrency, delay=0):
    path, calls, peak = Path(tempfile.mkdtemp(dir=folder)) / "run.db", [], 0

    def model(body):
        calls.append(time.time())
        server.seen.clear()
        time.sleep(delay)
        return Agent()(body)

    with StandIn(model) as server:
        options = STUDY | {"base-url": server.url, "seeds": seeds, "concurrency": concurrency, "out": path}
        free = least = field_mb("/proc/meminfo", "MemAvailable")
        started = time.time()
        child = subprocess.Popen(
            [LAB, "ablate", *(f"--{key}={value}" for key, value in options.items())], stdout=subprocess.DEVNULL
        )
        while child.poll() is None:
            with suppress(OSError, StopIteration):
                peak = field_mb(f"/proc/{child.pid}/status", "VmHWM")
            least = min(least, field_mb("/proc/meminfo", "MemAvailable"))
            time.sleep(0.1)
    assert child.returncode == 0
    return Ran(path, time.time() - started, calls[0] - started, len(calls), peak, free - least)


def cold_rate(folder):
    """The same episodes, each in a new container and process. It has no Ray to pay for."""

    async def work(run, agenda, setup):
        running, count, started = {}, 0, time.time()

        async def once(job):
            pool = Pool(run.study.limits)
            try:
                return await run_episode(job, setup, pool, Ledger())
            finally:
                await pool.close()

        while True:
            while len(running) < 2 and (job := agenda.next()):
                running[asyncio.create_task(once(job))] = job
            if not running:
                return count / (time.time() - started)
            for task in (await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED))[0]:
                assert task.result().ending == "done"
                count += task.result().role != "preload"
                agenda.record(running.pop(task), task.result())

    load_litellm()
    with StandIn(Agent()) as server:
        planned, path = plan(Recipe(**STUDY, seeds=1, base_url=server.url), print), folder / "cold.db"
        writing.create(path, planned.study, planned.scenarios.families)
        with ready(planned.study, planned.used, print) as prepared, writing.open_writer(path) as run:
            return asyncio.run(work(run, Plan(run, planned.scenarios.families), prepared.makers.setups[0]()))


def timed(*command, times=5):
    def once():
        started = time.time()
        subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
        return time.time() - started

    return median(once() for _ in range(times))


def litellm_and_ray():
    started = time.time()
    return float(subprocess.run([sys.executable, "-c", BASELINE], check=True, capture_output=True).stdout) - started


def measures(folder):
    """Each is its name, its figure, the lowest and highest that meet the target, and how it came about."""
    help_, pandas = timed(LAB, "--help"), timed(sys.executable, "-c", "import pandas")
    yield "lab --help over import pandas", help_ / pandas, (0, 1), f"{help_:.2f} s, {pandas:.2f} s"
    large_run.make(folder / "large.db", 10_000)
    yield "seconds to report on 10,000 episodes", timed(LAB, "report", folder / "large.db", times=3), (0, 3), ""
    cold = cold_rate(folder)  # which also warms the caches
    small, large = ablate(folder, 2, 2), ablate(folder, 20, 2)
    steady = large.ends()[24:-24]
    warm = (len(steady) - 1) / (steady[-1] - steady[0])
    yield "warm over cold episodes a second", warm / cold, (8, None), f"{warm:.2f}, {cold:.2f}"
    first, baseline = (small.first_call + large.first_call) / 2, (litellm_and_ray() + litellm_and_ray()) / 2
    yield "first call over LiteLLM plus ray.init", first / baseline, (0, 1.3), f"{first:.1f} s, {baseline:.1f} s"
    yield (
        "time for ten times the seeds",
        large.seconds / small.seconds,
        (0, 11),
        f"{large.seconds:.0f} s, {small.seconds:.0f} s",
    )
    sizes = f"{large.coordinator_mb:.0f} MB, {small.coordinator_mb:.0f} MB"
    yield "coordinator's memory for the same", large.coordinator_mb / small.coordinator_mb, (0, 1.5), sizes
    slow = ablate(folder, 84, 48, delay=5)
    yield (
        "model's time over wall time",
        5 * slow.calls / slow.seconds,
        (25, None),
        f"{5 * slow.calls} s, {slow.seconds:.0f} s",
    )
    yield "MB for an episode in flight", slow.machine_mb / 48, (0, None), f"{slow.machine_mb:.0f} MB in all"
    yield (
        "run-file bytes for an episode",
        slow.path.stat().st_size / len(slow.ends()),
        (0, None),
        f"{len(slow.ends())} episodes",
    )


def main():
    missed = False
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    with tempfile.TemporaryDirectory() as name:
        for what, figure, (low, high), detail in measures(Path(name)):
            met = low <= figure <= (high or figure)
            missed |= not met
            print(f"{what:42} {figure:10.2f}  {'ok' if met else 'MISSED':6}  {detail}", flush=True)
    return missed


if __name__ == "__main__":
    sys.exit(main())
