"""Connects this process's standard input and output to a shell in a sandbox."""

import asyncio
import base64
import os
import sys
import termios
import threading
import tty
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Any

from lab.core.faults import Ended
from lab.sandbox.warm import Sandbox


async def interact(sandbox: Sandbox, settings: dict[str, Any], now: datetime) -> int:
    """Returns the shell's exit status. The sandbox is of no further use."""
    is_terminal, loop = sys.stdin.isatty(), asyncio.get_running_loop()
    size = list(termios.tcgetwinsize(sys.stdin)) if is_terminal else None
    sandbox.pipe.on_output = _show
    term = os.environ.get("TERM", "dumb")
    shell = asyncio.create_task(sandbox.pipe.ask("shell", now=now.isoformat(), settings=settings, size=size, term=term))

    def pass_on_keys() -> None:
        with suppress(OSError, RuntimeError, Ended, CancelledError):
            while True:
                keys = os.read(sys.stdin.fileno(), 4096)
                typed = sandbox.pipe.ask("type", keys=base64.b64encode(keys).decode())
                asyncio.run_coroutine_threadsafe(typed, loop).result()
                if not keys:
                    return

    try:
        with _raw(is_terminal):
            # A thread, since a file cannot be polled, and a daemon, since nobody may ever press another key.
            threading.Thread(target=pass_on_keys, daemon=True).start()
            status = int(await shell)
    finally:
        sandbox.pipe.broken = "A shell has run in it."
    return status if status >= 0 else 128 - status


def _show(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


@contextmanager
def _raw(is_terminal: bool) -> Iterator[None]:
    """Every key, Ctrl-C too, goes to the shell's own terminal."""
    if not is_terminal:
        yield
        return
    before = termios.tcgetattr(sys.stdin)
    tty.setraw(sys.stdin, termios.TCSANOW)
    try:
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSADRAIN, before)
