"""Starts the manifest's `services`, waits until they are ready, and stops them so that their files are whole."""

import asyncio
import os
import shlex
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from . import children
from .record_files import filled

Json = dict[str, Any]

_OUTPUT_IN_AN_ERROR = 1500  # bytes
_PAUSE = 0.04


class Failed(Exception):
    """Says which service, what went wrong, and what it printed."""


@dataclass(frozen=True)
class _Surroundings:
    state: Path
    packages: str
    placeholders: dict[str, str]
    env: dict[str, str]
    show: Callable[[bytes], None]


class Services:
    """Those of one driver's process, or of a shell. The relay owns them, so they outlive a driver that crashes."""

    def __init__(self, setup: Json, root: Path, job: Json, show: Callable[[bytes], None]) -> None:
        """`job` has the episode's `settings`, `now` and `url`. `show` is given all that the services print."""
        self._state, self._all, self._ready = root / "state", list[_Service](), False
        if setup["services"]:
            offset = datetime.fromisoformat(job["now"]).replace(tzinfo=UTC).timestamp() - time.time()
            env = os.environ | children.prepare(setup, root, job["url"], offset) | {"LAB_GATEWAY": f"{job['url']}/v1"}
            values = children.placeholders(setup, self._state, job["settings"]) | {"base_url": env["LAB_GATEWAY"]}
            around = _Surroundings(self._state, setup["packages"], values, env, show)
            self._all = [_Service(name, declared, around) for name, declared in setup["services"].items()]

    async def start(self) -> None:
        """In the manifest's order, so that one can use those before it."""
        is_new = not any(self._state.iterdir())
        for service in self._all:
            await service.start(is_new)
        self._ready = True

    def check(self) -> None:
        """A framework may swallow the errors of a dead server, and would be scored as one that remembers nothing."""
        for service in self._all:
            service.check("while it was in use")

    async def stop(self) -> str | None:
        """Says what went wrong, if one did not stop cleanly."""
        if self._all and not self._ready:
            return "The services were never ready."
        failures = []
        for service in reversed(self._all):
            try:
                await service.stop()
            except Failed as failure:
                failures.append(str(failure))
        return "\n".join(failures) or None

    def close(self) -> None:
        while self._all:
            self._all.pop().close()


class _Service:
    def __init__(self, name: str, declared: Json, around: _Surroundings) -> None:
        self._name, self._declared, self._around = name, declared, around
        self._seconds: float = self._declared["timeout_seconds"]
        self._process: subprocess.Popen[bytes] | None = None
        self._printed = b""
        self._output, self._its_output = os.pipe()
        os.set_blocking(self._output, False)
        asyncio.get_running_loop().add_reader(self._output, self._read)

    async def start(self, is_new: bool) -> None:
        if is_new and self._declared["setup"]:
            setup = self._launch("setup", self._its_output)
            if not await _within(self._seconds, lambda: setup.poll() is not None):
                raise self._failed(f"did not finish its `setup` in {self._seconds:g} s. Raise its `timeout_seconds`.")
            if setup.returncode:
                raise self._failed(f"could not be set up: its `setup` {_exit(setup.returncode)}.")
        if self._declared["port"] and self._listens():
            raise self._failed(f"cannot have port {self._declared['port']}, which is in use. Give it another.")
        self._process = self._launch("command", self._its_output)
        deadline = time.monotonic() + self._seconds
        while lacking := await self._lacking(deadline):
            self.check("before it was ready")
            if time.monotonic() + _PAUSE >= deadline:
                fix = "Correct that, or raise its `timeout_seconds`."
                raise self._failed(f"was not ready after {self._seconds:g} s: {lacking}. {fix}")
            await asyncio.sleep(_PAUSE)

    async def _lacking(self, deadline: float) -> str | None:
        """The sign of readiness that it does not give yet."""
        if self._declared["port"] and not self._listens():
            return f"nothing listens on port {self._declared['port']} of 127.0.0.1"
        if not self._declared["ready"]:
            return None
        with tempfile.TemporaryFile() as output:
            trial = self._launch("ready", output.fileno())
            # The last trial too gets time to answer, so that the error can quote it.
            if not await _within(max(deadline - time.monotonic(), 2), lambda: trial.poll() is not None):
                return "its `ready` command did not end"
            output.seek(0)
            said = output.read()[-300:].decode(errors="replace").strip()
        return f"its `ready` command {_exit(trial.returncode)}{said and f' ({said})'}" if trial.returncode else None

    def _listens(self) -> bool:
        with socket.socket() as client:
            client.settimeout(1)
            return client.connect_ex(("127.0.0.1", self._declared["port"])) == 0

    def check(self, when: str) -> None:
        if self._process and (status := self._process.poll()) is not None:
            raise self._failed(f"{_exit(status)} {when}.{'' if status else ' It must stay in the foreground.'}")

    async def stop(self) -> None:
        if not (process := self._process):
            return
        self.check("while it was in use")
        sent = signal.Signals[self._declared["stop_signal"]]
        with suppress(ProcessLookupError):
            os.killpg(process.pid, sent)  # the group, since the command may be a script that started the server
        if not await _within(self._seconds, partial(_has_ended, process)):
            fix = "Check its `stop_signal`, or raise its `timeout_seconds`."
            raise self._failed(
                f"had not stopped {self._seconds:g} s after {sent.name}, so its state was not kept. {fix}"
            )
        if process.returncode not in {0, -sent, 128 + sent}:
            raise self._failed(f"{_exit(process.returncode)} on {sent.name}, so its state was not kept.")

    def close(self) -> None:
        self._read()
        asyncio.get_running_loop().remove_reader(self._output)
        os.close(self._output)
        os.close(self._its_output)

    def _launch(self, key: str, output: int) -> subprocess.Popen[bytes]:
        around, fill = self._around, partial(filled, values=self._around.placeholders)
        command = children.program(list(map(fill, self._declared[key])), around.packages)
        try:
            return subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=around.state,
                env=around.env | {name: fill(value) for name, value in self._declared["env"].items()},
                start_new_session=True,
            )
        except OSError as error:
            fix = "Name its package under `conda`, `npm` or `programs`, or in requirements.txt."
            raise self._failed(f"cannot run {shlex.quote(command[0])}: {error.strerror}. {fix}") from None

    def _read(self) -> None:
        with suppress(BlockingIOError):
            self._around.show(data := os.read(self._output, 1 << 20))
            self._printed = (self._printed + data)[-_OUTPUT_IN_AN_ERROR:]

    def _failed(self, what: str) -> Failed:
        self._read()
        printed = self._printed.decode(errors="replace").strip()
        output = f"The end of its output:\n{printed}" if printed else "It printed nothing."
        return Failed(f"The service {self._name} {what} {output}")


async def _within(seconds: float, holds: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + seconds
    while not holds():
        if time.monotonic() > deadline:
            return False
        await asyncio.sleep(_PAUSE / 4)
    return True


def _has_ended(leader: subprocess.Popen[bytes]) -> bool:
    """With the rest of its group, which this process has adopted."""
    if leader.poll() is None:
        return False
    try:
        os.waitpid(-leader.pid, os.WNOHANG)
    except ChildProcessError:
        return True
    return False


def _exit(status: int) -> str:
    return f"exited with status {status}" if status >= 0 else f"was ended by signal {-status}"
