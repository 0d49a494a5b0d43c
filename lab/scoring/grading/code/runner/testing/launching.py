"""Runs one command within limits. Those on CPU time, memory and output do not depend on the machine's load."""

import os
import resource
import signal
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass


class Stalled(Exception):
    """The wall-clock limit was passed, which load could cause."""


@dataclass(frozen=True)
class Allowance:
    cpu_seconds: int
    wall_seconds: float
    file_mb: int
    """For each file that it writes, and for each of its two outputs."""
    memory_mb: int | None

    def impose(self) -> None:
        memory = self.memory_mb << 20 if self.memory_mb else resource.getrlimit(resource.RLIMIT_DATA)[1]
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
        # A program may ignore the signal at the first limit, but not the one at the second.
        resource.setrlimit(resource.RLIMIT_CPU, (self.cpu_seconds, self.cpu_seconds + 1))
        resource.setrlimit(resource.RLIMIT_FSIZE, (self.file_mb << 20, self.file_mb << 20))


@dataclass(frozen=True)
class Ran:
    out: str
    err: str
    status: int
    limit: str = ""
    """`cpu`, `memory` or `output`, if it was stopped there. Most programs meet the memory limit as an error."""
    memory_error: str = ""
    """What AddressSanitizer found in C or C++, such as `heap-use-after-free`."""


def launch(command: Sequence[str], stdin: bytes, env: Mapping[str, str], allowance: Allowance) -> Ran:
    # Files, not pipes: the size limit then covers the outputs, and a process left behind cannot hold them open.
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        given.write(stdin)
        given.seek(0)
        child = subprocess.Popen(
            command, stdin=given, stdout=out, stderr=err, env=env, start_new_session=True, preexec_fn=allowance.impose
        )
        cpu_seconds = _wait(child, allowance.wall_seconds)
        most = allowance.file_mb << 20
        outputs = [os.pread(file.fileno(), most, 0) for file in (out, err)]
    status, limit = child.returncode, ""
    if status == -signal.SIGXFSZ or most in map(len, outputs):
        limit = "output"
    elif status == -signal.SIGXCPU or cpu_seconds >= allowance.cpu_seconds:
        limit = "cpu"
    elif status == -signal.SIGKILL:
        raise OSError("A command was killed within its limits, as happens when the machine runs out of memory.")
    return Ran(outputs[0].decode(errors="replace"), outputs[1].decode(errors="replace"), status, limit)


def _wait(child: "subprocess.Popen[bytes]", seconds: float) -> float:
    """Ends its whole process group, and gives the CPU time that it used."""
    late = threading.Event()

    def end() -> None:
        with suppress(OSError):
            os.killpg(child.pid, signal.SIGKILL)

    def give_up() -> None:
        late.set()
        end()

    timer = threading.Timer(seconds, give_up)
    timer.start()
    try:
        _, status, usage = os.wait4(child.pid, 0)
    finally:
        timer.cancel()
        timer.join()
        end()
    child.returncode = os.waitstatus_to_exitcode(status)
    if late.is_set():
        raise Stalled(f"A command was still running after {seconds:g} s, within its CPU time.")
    return usage.ru_utime + usage.ru_stime
