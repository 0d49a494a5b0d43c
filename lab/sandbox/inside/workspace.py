"""Lays a workspace out, and finds what an episode changed in it. On the pipe a file is `[base64, executable]`."""

import base64
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any

from . import state

# What tools make for themselves. No check reads it.
PASSED_OVER = {".git", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".venv", "venv", "node_modules"}
_ENTRY_BYTES = 2048


def names(folder: Path) -> Iterator[str]:
    """Of its plain files. No link is followed."""
    for parent, folders, files in () if folder.is_symlink() else os.walk(folder):
        folders[:] = sorted(set(folders) - PASSED_OVER)
        for path in (Path(parent, name) for name in sorted(files)):
            with suppress(OSError):
                if path.is_file() and not path.is_symlink() and str(path).isprintable():
                    yield path.relative_to(folder).as_posix()


class Workspace:
    def __init__(self, root: Path, patterns: list[str]) -> None:
        """The files that match `patterns` are state. Between episodes they lie in the state's `workspace/`."""
        self._folder, self._carried, self._patterns = root / "work", root / "state" / "workspace", patterns
        self._given: dict[str, tuple[bytes, bool]] = {}

    def lay_out(self, files: dict[str, list[Any]], moment: float) -> None:
        """All but the state has the episode's time, so that both arms see the same listing."""
        self._given = {name: (base64.b64decode(content), executable) for name, (content, executable) in files.items()}
        for name, (content, executable) in self._given.items():
            (path := _place(self._folder, name)).write_bytes(content)
            path.chmod(0o755 if executable else 0o644)
        kept = filter(self._is_state, names(self._carried) if self._patterns else ())
        copies = {shutil.copy2(self._carried / name, _place(self._folder, name)) for name in kept}
        for path in {self._folder, *self._folder.rglob("*")} - copies:
            os.utime(path, (moment, moment))

    def collect(self, most_bytes: int) -> dict[str, list[Any] | None] | None:
        """Moves the state back, and gives the other changes. Null past the limit."""
        found = list(names(self._folder))
        changed = [name for name in found if self._differs(name)]
        if self._patterns:
            self._carry([name for name in changed if self._is_state(name)])
        changed = [name for name in changed if not self._is_state(name)]
        if sum(_ENTRY_BYTES + (self._folder / name).stat().st_size for name in changed) > most_bytes:
            return None
        gone = (name for name in self._given.keys() - found if not PASSED_OVER & set(name.split("/")))
        changes: dict[str, list[Any] | None] = {name: None for name in gone if not self._is_state(name)}
        for name in changed:
            content, executable = self._read(name)
            changes[name] = [base64.b64encode(content).decode(), executable]
        return dict(sorted(changes.items()))

    def _carry(self, changed: list[str]) -> None:
        if os.path.lexists(self._carried):
            state.remove(self._carried)
        for name in changed:
            (self._folder / name).rename(_place(self._carried, name))

    def _differs(self, name: str) -> bool:
        (path := self._folder / name).chmod(path.stat().st_mode | 0o600)
        given = self._given.get(name)
        return given is None or path.stat().st_size != len(given[0]) or self._read(name) != given

    def _read(self, name: str) -> tuple[bytes, bool]:
        path = self._folder / name
        return path.read_bytes(), bool(path.stat().st_mode & 0o100)

    def _is_state(self, name: str) -> bool:
        parts = (PurePosixPath(name), *PurePosixPath(name).parents[:-1])
        return any(fnmatchcase(str(part), pattern) for part in parts for pattern in self._patterns)


def _place(folder: Path, name: str) -> Path:
    if not (path := folder / name).resolve().is_relative_to(folder.resolve()):
        raise ValueError(f"a path lies outside the workspace: {name}")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
