"""Finds, measures and ends an episode's processes. Without /proc, only the episode's process group is known."""

import ctypes
import math
import os
import resource
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

_PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """A process that detaches itself stays our descendant, so that it is found and ended too."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def limit_self(memory_mb: int | None, cpu_seconds: float) -> None:
    """Backstops for what could grow between two of the relay's measurements."""
    backstops = {
        resource.RLIMIT_CPU: math.ceil(cpu_seconds) + 1,
        resource.RLIMIT_CORE: 0,
    }
    if memory_mb:
        backstops[resource.RLIMIT_DATA] = (2 * memory_mb + 1024) << 20
    for kind, most in backstops.items():
        with suppress(ValueError, OSError):
            resource.setrlimit(kind, (most, resource.getrlimit(kind)[1]))
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def _descendants(spare: int | None) -> dict[int, list[str]]:
    """The fields of /proc/PID/stat that follow the name, for each descendant of this process."""
    table = {}
    # Without pathlib, which would take most of the time: every sandbox does this several times a second.
    for name in filter(str.isdigit, os.listdir("/proc") if sys.platform == "linux" else []):  # noqa: PTH208
        with suppress(OSError), open(f"/proc/{name}/stat", "rb", buffering=0) as file:  # noqa: PTH123
            table[int(name)] = file.read(4096).rpartition(b")")[2].decode().split()
    found = [os.getpid()]
    for parent in found:
        found += [pid for pid, fields in table.items() if fields[1:2] == [str(parent)]]
    return {pid: table[pid] for pid in found[1:] if pid != spare}


def usage(spare: int | None) -> tuple[float, float]:
    """CPU seconds and resident megabytes."""
    rows = _descendants(spare).values()
    ticks = sum(int(field) for fields in rows for field in fields[11:15])
    return ticks / os.sysconf("SC_CLK_TCK"), sum(int(fields[21]) for fields in rows) * resource.getpagesize() / 2**20


def warm_megabytes() -> float:
    """Of the relay and the imported framework."""
    own = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return own + usage(None)[1]


def end_group(group: int | None) -> None:
    if group:
        with suppress(OSError):
            os.killpg(group, signal.SIGKILL)


def end_all(spare: int | None, group: int | None = None) -> None:
    end_group(group)
    while alive := _descendants(spare):
        for pid in alive:
            with suppress(OSError):
                os.kill(pid, signal.SIGKILL)
            with suppress(ChildProcessError):
                os.waitpid(pid, os.WNOHANG)
        time.sleep(0.005)


def times_out_of_memory() -> int:
    """How often the container has reached its own memory limit. A full machine does not count."""
    with suppress(OSError, KeyError):
        return int(dict(map(str.split, Path("/sys/fs/cgroup/memory.events").read_text().splitlines()))["oom"])
    with suppress(OSError):
        return int(Path("/sys/fs/cgroup/memory/memory.failcnt").read_text())
    return 0
