"""A shell for a person to look around in, on a terminal of its own or on pipes."""

import asyncio
import base64
import fcntl
import os
import shutil
import struct
import termios
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path


class Shell:
    def __init__(self, size: list[int] | None, show: Callable[[str], None]) -> None:
        """`size` is the rows and columns of the person's terminal, if there is one. `show` takes base64."""
        self._show, self._is_terminal = show, size is not None
        if size:
            self._output, self._its_input = os.openpty()
            self._input, self._its_output = os.dup(self._output), os.dup(self._its_input)
            fcntl.ioctl(self._output, termios.TIOCSWINSZ, struct.pack("HHHH", *size, 0, 0))
        else:
            (self._its_input, self._input), (self._output, self._its_output) = os.pipe(), os.pipe()

    async def run(self, folder: Path, term: str) -> int:
        process = await asyncio.create_subprocess_exec(
            shutil.which("bash") or "sh",
            stdin=self._its_input,
            stdout=self._its_output,
            stderr=self._its_output,
            cwd=folder,
            env=os.environ | {"TERM": term},
            preexec_fn=partial(os.login_tty, 0) if self._is_terminal else None,
        )
        asyncio.get_running_loop().add_reader(self._output, self._pass_on)
        status = await process.wait()
        asyncio.get_running_loop().remove_reader(self._output)
        os.set_blocking(self._output, False)
        with suppress(OSError):
            for _ in range(64):  # something that it left running may never stop printing
                self._pass_on()
        return status

    def say(self, text: str) -> None:
        self._show(base64.b64encode(f"{text}\n".replace("\n", "\r\n" if self._is_terminal else "\n").encode()).decode())

    def _pass_on(self) -> None:
        self._show(base64.b64encode(os.read(self._output, 1 << 16)).decode())

    async def type(self, keys: str) -> None:
        """Nothing at all ends the input."""
        if not (data := base64.b64decode(keys)):
            os.close(self._input)
        while data:
            data = data[await asyncio.to_thread(os.write, self._input, data) :]
