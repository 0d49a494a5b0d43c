"""`make bench`: the figures in docs/performance.md, with real Hermes in Docker and a scripted model. Linux only.

python benchmarks/speed.py [commands] [start] [steady] [crowd] [first] [coordinator] [reused] [--small]

--small only shows that the last three work. Its figures mean little.
"""

import asyncio
import math
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import median
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).parent.parent / "tests" / "support"))

from contextlib import asynccontextmanager

import large_run
import release
from harness import EXAMPLES, LAB
from scripted import Agent, Request
from standin import StandIn, call, say

from lab.engine.events import ResultSaved, WorkStarted
from lab.engine.executors.in_process import InProcessExecutor
from lab.engine.executors.ray.embedded import QUIET, private_home
from lab.engine.interface import Engine
from lab.engine.operations import ablate as operation
from lab.engine.studies.options import StudyOptions
from lab.episodes import Limits
from lab.gateway.models import LITELLM_ENV
from lab.gateway.provider import load_litellm
from lab.sandbox.warm import Pool

STUDY = {"framework": "hermes", "model": "openai/scripted", "scenarios": str(EXAMPLES), "sandbox": "docker"}
SMALL = "--small" in sys.argv
# Stock LiteLLM and Ray, with only the settings that keep them on this machine.
BASELINE = """
import os, time
import litellm, ray
ray.init(address="local", include_dashboard=False, _node_ip_address="127.0.0.1", _temp_dir=os.environ["HOME"])
print(time.time())
"""


class Measure(NamedTuple):
    what: str
    figure: float
    detail: str = ""
    least: float = 0
    most: float = math.inf


@dataclass
class Ran:
    path: Path
    seconds: float
    first_call: float
    calls: int
    coordinator_mb: float
    coordinator_cpu: float
    machine_mb: float
    cpu_at_calls: list[tuple[float, float]]
    """The time of each call, and the coordinator's CPU until then."""

    def coordinator_ms(self):
        """For an episode, once the run is under way: from a fifth of its calls to the last."""
        (start, before), (end, after) = self.cpu_at_calls[self.calls // 5], self.cpu_at_calls[-1]
        return 1000 * (after - before) / sum(start < ended <= end for ended in self.ends())

    def ends(self):
        with closing(sqlite3.connect(self.path)) as run:
            return [
                end / 1e9
                for (end,) in run.execute("select ended from episodes where scored and role != 'preload' order by 1")
            ]


def field_mb(file, name):
    return next(int(line.split()[1]) for line in Path(file).read_text().splitlines() if line.startswith(name)) / 1024


def cpu_seconds(pid):
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")


def ablate(folder, seeds, concurrency, delay=0, tree=release.REPO, script=None, **more):
    """With the lab in `tree`."""
    path, calls, peak, cpu = Path(tempfile.mkdtemp(dir=folder)) / "run.db", [], 0, 0

    def model(body):
        calls.append((time.time(), cpu_seconds(child.pid)))
        server.seen.clear()
        time.sleep(delay)
        return (script or Agent())(body)

    with StandIn(model) as server:
        options = STUDY | {"base-url": server.url, "seeds": seeds, "concurrency": concurrency, "out": path} | more
        free = least = field_mb("/proc/meminfo", "MemAvailable")
        started = time.time()
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "lab", "ablate", *(f"--{key}={value}" for key, value in options.items())],
            stdout=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": str(tree)},
            cwd=tree,  # Ray's workers look there first
        )
        while child.poll() is None:
            with suppress(OSError, StopIteration):
                peak = field_mb(f"/proc/{child.pid}/status", "VmHWM")
                cpu = cpu_seconds(child.pid)
            least = min(least, field_mb("/proc/meminfo", "MemAvailable"))
            time.sleep(0.25)
    assert child.returncode == 0
    first_call = calls[0][0] - started if calls else math.nan
    return Ran(path, time.time() - started, first_call, len(calls), peak, cpu, free - least, calls)


class ColdExecutor(InProcessExecutor):
    """Each episode gets a new container and process."""

    def pool(self, limits):
        return self

    @asynccontextmanager
    async def lend(self, build):
        pool = Pool(Limits())
        try:
            async with pool.lend(build) as sandbox:
                yield sandbox
        finally:
            await pool.close()


def cold_rate(folder):
    """The same episodes, with no warm sandbox and no Ray to pay for."""
    load_litellm()
    events, out = [], f"{tempfile.mkdtemp(dir=folder)}/run.db"
    with StandIn(Agent()) as server, asyncio.Runner() as runner:
        engine = Engine(ColdExecutor(runner), lambda event: events.append((time.time(), event)), 2)
        operation.ablate(engine, StudyOptions(**STUDY, seeds=1, base_url=server.url, out=out))
    assert all(event.result.ending == "done" for _, event in events if isinstance(event, ResultSaved))
    started, work = next(pair for pair in events if isinstance(pair[1], WorkStarted))
    return work.total / (events[-1][0] - started)


def timed(*command):
    started = time.time()
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
    return time.time() - started


def litellm_and_ray():
    with private_home() as home:
        env, started = os.environ | LITELLM_ENV | QUIET | home, time.time()
        done = subprocess.run([sys.executable, "-c", BASELINE], check=True, capture_output=True, env=env)
    return float(done.stdout) - started


def in_turn(times, *trials):
    """The median of each. They take turns, since a shared machine's speed drifts."""
    return map(median, zip(*([trial() for trial in trials] for _ in range(times)), strict=True))


def commands(folder):
    help_, pandas = in_turn(5, lambda: timed(LAB, "--help"), lambda: timed(sys.executable, "-c", "import pandas"))
    yield Measure("lab --help over import pandas", help_ / pandas, f"{help_:.2f} s, {pandas:.2f} s", most=1)
    large_run.make(folder / "large.db", 10_000)
    yield Measure(
        "seconds to report on 10,000 episodes", *in_turn(5, lambda: timed(LAB, "report", folder / "large.db")), most=3
    )


def start(folder):
    first, baseline = in_turn(3, lambda: ablate(folder, 1, 2).first_call, litellm_and_ray)
    yield Measure(
        "first call over LiteLLM plus ray.init", first / baseline, f"{first:.1f} s, {baseline:.1f} s", most=1.3
    )


def steady(folder):
    small, before, large, after = ablate(folder, 2, 2), cold_rate(folder), ablate(folder, 20, 2), cold_rate(folder)
    ends, cold = large.ends()[24:-24], (before + after) / 2
    warm = (len(ends) - 1) / (ends[-1] - ends[0])
    yield Measure("warm over cold episodes a second", warm / cold, f"{warm:.2f}, {cold:.2f}", least=8)
    times = f"{large.seconds:.0f} s, {small.seconds:.0f} s"
    yield Measure("time for ten times the seeds", large.seconds / small.seconds, times, most=11)
    sizes = f"{large.coordinator_mb:.0f} MB, {small.coordinator_mb:.0f} MB"
    yield Measure("coordinator's memory for the same", large.coordinator_mb / small.coordinator_mb, sizes, most=1.5)


def crowd(folder):
    ran = ablate(folder, 84, 48, delay=5)
    times, count = f"{5 * ran.calls} s, {ran.seconds:.0f} s", len(ran.ends())
    yield Measure("model's time over wall time", 5 * ran.calls / ran.seconds, times, least=25)
    yield Measure("MB for an episode in flight", ran.machine_mb / 48, f"{ran.machine_mb:.0f} MB in all")
    yield Measure("run-file bytes for an episode", ran.path.stat().st_size / count, f"{count} episodes")
    yield Measure("coordinator's ms an episode, with start-up", 1000 * ran.coordinator_cpu / count)


@cache
def released(folder):
    """Its tree, with its sandbox built."""
    tree = release.checkout(folder)
    ablate(folder, 1, 2, tree=tree, scenarios=tree / "tests" / "examples" / "invoice-reference.yaml")
    return tree


def now_and_then(folder, times, seeds, figure):
    """This tree's figure and the release's, on the release's families."""
    old = released(folder)

    def trial(tree):
        return figure(ablate(folder, seeds, 2, tree=tree, scenarios=old / "tests" / "examples"))

    return in_turn(1 if SMALL else times, lambda: trial(release.REPO), lambda: trial(old))


def first(folder):
    now, then = now_and_then(folder, 3, 1, lambda ran: ran.first_call)
    yield Measure("seconds to the first call", now, most=6)
    yield Measure("  over the last release's", now / then, f"{now:.1f} s, {then:.1f} s", most=1)


def coordinator(folder):
    now, then = now_and_then(folder, 1, 3 if SMALL else 20, Ran.coordinator_ms)
    yield Measure("coordinator's ms of CPU for an episode", now, most=5)
    yield Measure("  over the last release's", now / then, f"{now:.1f} ms, {then:.1f} ms", most=1)


def note_taker(body):
    """A model for any family: it saves what it is told, and then answers."""
    request = Request(body)
    return say("Done.") if request.called or not request.tools else call(request.save(request.user[:120]))


def reused(folder):
    """The release cannot reuse, so it gets the next best thing: a model that answers at once."""
    old = released(folder)
    core = old / "scenarios" / "core"
    study = {"script": note_taker, "scenarios": min(core.rglob("*.yaml")) if SMALL else core}
    paid, then = ablate(folder, 1, 2, **study), ablate(folder, 1, 2, tree=old, **study)
    now = ablate(folder, 1, 2, reuse=paid.path, **study)
    assert len(now.ends()) == len(then.ends())
    yield Measure("calls paid in a reused seed of core", now.calls, f"of {paid.calls}", most=0)
    times = f"{now.seconds:.0f} s, {then.seconds:.0f} s, {len(now.ends())} episodes"
    yield Measure("  its time over the last release's", now.seconds / then.seconds, times, most=1)


PARTS = {part.__name__: part for part in (commands, start, steady, crowd, first, coordinator, reused)}


def main(parts):
    if unknown := set(parts) - PARTS.keys():
        sys.exit(f"There is no part {min(unknown)!r}. Choose from {', '.join(PARTS)}.")
    missed = False
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    with tempfile.TemporaryDirectory() as name:
        ablate(Path(name), 1, 2)  # warms the caches
        for found in (found for part in parts for found in PARTS[part](Path(name))):
            met = found.least <= found.figure <= found.most
            missed |= not met
            print(f"{found.what:42} {found.figure:10.2f}  {'ok' if met else 'MISSED':6}  {found.detail}", flush=True)
    return missed


if __name__ == "__main__":
    sys.exit(main([word for word in sys.argv[1:] if word != "--small"] or list(PARTS)))
