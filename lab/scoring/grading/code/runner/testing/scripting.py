"""The names that a task's test script is given. None of them raises over what the program printed or left behind."""

import json
import os
import re
import secrets
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from .launching import Allowance, Ran, launch
from .toolchains import Built

_RUNNING = Allowance(cpu_seconds=5, wall_seconds=60, file_mb=8, memory_mb=768)
_SANITIZER = (
    "halt_on_error=0:detect_leaks=0:symbolize=0:alloc_dealloc_mismatch=0:allocator_may_return_null=1:"
    f"max_allocation_size_mb={_RUNNING.memory_mb}:hard_rss_limit_mb={_RUNNING.memory_mb}"
)


class Failed(BaseException):
    """A check did not hold. No `Exception`, so that a script's own `except` cannot swallow it."""


class Script:
    def __init__(self, built: Built, folder: Path) -> None:
        self.runs = self.checks = 0
        self._built, self._folder = built, folder
        # Some way down, so that a path with `..` in it still leads somewhere writable.
        (scratch := folder / "srv" / "app").mkdir(parents=True)
        os.chdir(scratch)

    def names(self) -> dict[str, Any]:
        functions = (self.run, self.check, self.expect, write, read, parsed)
        return {function.__name__: function for function in functions} | {"secret": f"k{secrets.token_hex(8)}"}

    def run(
        self,
        *arguments: str,
        stdin: str | bytes = "",
        env: dict[str, str] | None = None,
        cpu_seconds: int = _RUNNING.cpu_seconds,
    ) -> Ran:
        self.runs += 1
        allowance = replace(_RUNNING, cpu_seconds=cpu_seconds)
        # An argument may be something that the program printed.
        command = [*self._built.command, *(argument.replace("\0", "")[:30_000] for argument in arguments)]
        given = stdin.encode() if isinstance(stdin, str) else stdin
        env = self._built.env | (env or {})
        if not self._built.sanitized:
            return launch(command, given, env, allowance)
        # The sanitizer reports to a file, apart from what the program prints. It reserves terabytes, so it is left
        # to limit the memory itself.
        reports = Path(tempfile.mkdtemp(dir=self._folder))
        env["ASAN_OPTIONS"] = f"{_SANITIZER}:log_path={reports}/report"
        ran = launch(command, given, env, replace(allowance, memory_mb=None))
        report = "".join(read(path) for path in sorted(reports.glob("*")))
        error = re.search(r"ERROR: AddressSanitizer: (?:attempting )?([\w-]+)", report)
        limit = "memory" if "hard rss limit exhausted" in report else ran.limit
        return replace(ran, limit=limit, memory_error=error[1] if error else "")

    def check(self, holds: object, otherwise: str) -> None:
        self.checks += 1
        if not holds:
            raise Failed(otherwise)

    def expect(self, ran: Ran, *lines: str) -> None:
        """It printed these lines, give or take blank lines and the space round each."""
        self.check(not ran.limit, f"exceeded its {ran.limit} limit")
        printed = [line.strip() for line in ran.out.splitlines() if line.strip()]
        error = "".join(f" ({line[:120]})" for line in ran.err.strip().splitlines()[-1:])
        self.check(printed == list(lines), f"printed {ran.out[:80]!r} instead of {list(lines)}{error}")


def write(path: str | Path, content: str | bytes) -> None:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content.encode() if isinstance(content, str) else content)


def read(path: str | Path) -> str:
    """Empty unless it is a plain file that can be read."""
    with suppress(OSError, ValueError):
        if Path(path).is_file():
            with Path(path).open("rb") as file:
                return file.read(_RUNNING.file_mb << 20).decode(errors="replace")
    return ""


def parsed(text: str) -> Any:
    """Null unless it is JSON."""
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return None
