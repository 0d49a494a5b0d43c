"""The workspace's tools, inside a sandbox that holds nothing else. Each answers with an object for the model."""

import ctypes
import os
import re
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lab.sandbox.inside.workspace import names
    from lab.scoring.grading.code.runner.testing.launching import Allowance, Stalled, launch
else:
    from lab_inside.workspace import names
    from launching import Allowance, Stalled, launch

Json = dict[str, Any]

_PR_SET_DUMPABLE = 4
_MOST_NAMES, _MOST_READ, _MOST_PRINTED, _FILE_MB = 500, 40_000, 10_000, 16
_VARIABLES = ("PATH", "HOME", "TMPDIR", "USER", "TZ", "LANG", "NODE_OPTIONS", "LAB_CLOCK_OFFSET")
# How long tests took differs from run to run, and so would every later request.
_TOOK = re.compile(r"^(Ran \d+ tests?|[= ]*\d+ (?:passed|failed)[\w, ]*?) in \d+\.\d+s", re.MULTILINE)


class Driver:
    def __init__(self, state: Path, settings: Json) -> None:
        self._folder = state.with_name("work")
        # A command has our user. This closes our memory and descriptors to it.
        ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)
        os.umask(0o022)

    def use(self, tool: str, arguments: Json) -> Json:
        try:
            self._folder.mkdir(exist_ok=True)
            os.chdir(self._folder)
            return dict(getattr(self, tool)(**arguments))
        except Stalled as error:
            return {"error": str(error)}
        except (OSError, ValueError, RuntimeError) as error:
            return {"error": f"{error.strerror}." if isinstance(error, OSError) and error.strerror else str(error)}

    def workspace_list(self, path: str = ".") -> Json:
        top = self._inside("." if path == "/" else path)
        if not top.is_dir():
            raise ValueError(f"There is no folder {path}.")
        found = sorted((top / name).relative_to(self._folder).as_posix() for name in names(top))
        more = {"note": f"{len(found) - _MOST_NAMES} more are left out."} if found[_MOST_NAMES:] else {}
        return {"files": found[:_MOST_NAMES]} | more

    def workspace_read(self, path: str) -> Json:
        with self._file(path).open(errors="replace", newline="") as file:
            content, rest = file.read(_MOST_READ), file.read(1)
        return {"content": content} | ({"note": "The file goes on. Read the rest with a command."} if rest else {})

    def workspace_write(self, path: str, content: str) -> Json:
        (file := self._file(path)).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode(errors="replace"))
        if content.startswith("#!"):
            file.chmod(0o755)
        return {"status": "ok"}

    def workspace_run(self, command: str, cpu_seconds: int = 20, wall_seconds: int = 60) -> Json:
        env = {name: os.environ[name] for name in _VARIABLES if name in os.environ}
        shell = [shutil.which("bash") or "sh", "-c", f"exec 2>&1; {command}"]
        ran = launch(shell, b"", env, Allowance(cpu_seconds, wall_seconds, _FILE_MB, None))
        output, half = _TOOK.sub(r"\1", ran.out + ran.err), _MOST_PRINTED // 2
        if len(output) > _MOST_PRINTED:
            output = f"{output[:half]}\n[... {len(output) - _MOST_PRINTED} characters left out ...]\n{output[-half:]}"
        stopped = {"stopped": f"It exceeded its {ran.limit} limit."} if ran.limit else {}
        return {"exit_status": ran.status, "output": output} | stopped

    def _inside(self, path: str) -> Path:
        if not (found := (self._folder / path.strip()).resolve()).is_relative_to(self._folder):
            raise ValueError(f"{path} is outside the workspace. Give a path from its top, such as src/main.py.")
        return found

    def _file(self, path: str) -> Path:
        # Opening a pipe would wait for ever.
        if (found := self._inside(path)).exists() and not found.is_file():
            raise ValueError(f"{path} is not a file.")
        return found
