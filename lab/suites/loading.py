"""Finds a suite's plug-in by name or by path, and imports it. Shipped ones and the user's own load the same way.

A user's own is copied into the cache when a command names its path, and always runs from that copy. A run file holds
only its hash, so opening one runs no code but the lab's and what this user has named before.
"""

import ast
import re
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from pydantic import BaseModel, ValidationError

from lab.core import settings
from lab.core.errors import BadInput, near_matches, suggest
from lab.core.messages import address
from lab.core.paths import cache_dir, cached, shipped, typed_path
from lab.frameworks.registry import digest
from lab.runfile import study
from lab.suites.interface import Suite

ENTRY = "suite.py"
"""The file that makes a folder a plug-in."""
MAX_BYTES = 20_000_000
SUBSET_OF_FILES = "families"
"""The name under which a run records that --limit left out some family files."""
_MANUAL = 'See "Writing a suite" in docs/suites.md.'


@dataclass(frozen=True)
class Plugin:
    name: str
    path: Path
    """A file or a folder."""
    hash: str | None = None
    """Null for a shipped one."""

    @property
    def _entry(self) -> Path:
        return self.path / ENTRY if self.path.is_dir() else self.path

    @property
    def summary(self) -> str:
        return (ast.get_docstring(ast.parse(self._entry.read_bytes())) or "").partition("\n")[0]

    @cached_property
    def suite(self) -> Suite[Any]:
        # As a module of a package of its own, so that a folder's files can import each other.
        package = f"lab_suite_{address(str(self.path))[:16]}"
        sys.modules.setdefault(package, ModuleType(package)).__path__ = [str(self._entry.parent)]
        with self.explained():
            module = import_module(f"{package}.{self._entry.stem}")
            own = (value for value in vars(module).values() if getattr(value, "__module__", None) == module.__name__)
            kinds = [value for value in own if isinstance(value, type) and issubclass(value, Suite)]
            if len(kinds) != 1:
                raise BadInput(f"{self._shown(self._entry)} must define one subclass of lab.suites.Suite. {_MANUAL}")
            self._check(kinds[0])
            suite = kinds[0]()
        suite.name = self.name
        return suite

    def _check(self, kind: type[Suite[Any]]) -> None:
        file, methods = self._shown(self._entry), [name for name in vars(Suite) if name[0] != "_"]
        for name in vars(kind).keys() - methods:
            # A misspelt `report` would otherwise just leave the figures out.
            if name[0] != "_" and near_matches(name, methods):
                raise BadInput(
                    f"{file}: a suite has no member called {name!r}. {suggest(name, methods)} "
                    "If it is your own, begin its name with an underscore."
                )
        if kind.__abstractmethods__:
            raise BadInput(f"{file}: {kind.__name__} needs a method `read(self, settings, options)`. {_MANUAL}")
        if not (isinstance(kind.settings, type) and issubclass(kind.settings, BaseModel)):
            raise BadInput(f"{file}: `settings` must be a Pydantic model's class, as in `settings = Settings`.")

    def settings(self, given: Mapping[str, str]) -> BaseModel:
        return settings.validate(self.suite.settings, given, self.name)

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turns an error in the plug-in's code into one that names its file and line."""
        try:
            yield
        except BadInput:
            raise
        except (Exception, SystemExit) as error:
            frames = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
            frames += [(error.filename or "", error.lineno)] if isinstance(error, SyntaxError) else []
            own = [f"{self._shown(Path(file))}:{line}" for file, line in frames if Path(file).is_relative_to(self.path)]
            cause = str(error)
            if isinstance(error, ValidationError):
                first = error.errors()[0]
                cause = f"{'.'.join(map(str, [error.title, *first['loc']]))}: {first['msg']}"
            if isinstance(error, ImportError | FileNotFoundError):
                cause += f". A suite that needs files of its own is a folder with a {ENTRY}. {_MANUAL}"
            place = own[-1] if own else self._shown(self._entry)
            raise BadInput(f"{place}: {type(error).__name__}: {cause}") from error

    def _shown(self, file: Path) -> Path:
        return file.relative_to(self.path.parent)


def _is_plugin(path: Path) -> bool:
    return (path / ENTRY).is_file() or (path.suffix == ".py" and path.is_file())


def _name(path: Path) -> str:
    return path.name.removesuffix(".py")


def known() -> dict[str, Plugin]:
    return {_name(path): Plugin(_name(path), path) for path in sorted(shipped("suites").iterdir()) if _is_plugin(path)}


def find(name: str) -> Plugin | None:
    """A shipped suite, or the one at a path that the user gave, which is trusted from then on."""
    ours = known()
    if name in ours or not name or not _is_plugin(path := typed_path(name)):
        return ours.get(name)
    path = path.absolute().parent.resolve() if path.name == ENTRY else path.resolve() if path.is_dir() else path
    files, name = _files(path), _name(path)
    if name in ours and _files(ours[name].path) == files:
        return ours[name]
    if name in ours or name == SUBSET_OF_FILES:
        raise BadInput(f"{path} would be reported as the lab's own {name!r}. Rename it.")
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]*", name):
        raise BadInput(f"{path}: a suite is named after it. Rename it with small letters, digits, - and _ alone.")

    def fill(folder: Path) -> None:
        for relative, content in files.items():
            (folder / relative).parent.mkdir(parents=True, exist_ok=True)
            (folder / relative).write_bytes(content)

    pinned = digest(files)
    return Plugin(name, cached(cache_dir() / "suites" / pinned, fill) / path.name, pinned)


def _files(path: Path) -> dict[str, bytes]:
    """By their paths from the folder that holds the plug-in."""
    files, size = {}, 0
    try:
        for file in path.rglob("*") if path.is_dir() else [path]:
            parts = file.relative_to(path.parent).parts
            if file.is_file() and not any(part[0] == "." or part == "__pycache__" for part in parts[1:]):
                if (size := size + file.stat().st_size) > MAX_BYTES:
                    raise BadInput(
                        f"{path} holds over {MAX_BYTES // 10**6} MB. Give the suite a folder of its own, "
                        "and large data with --data."
                    )
                files["/".join(parts)] = file.read_bytes()
    except OSError as error:
        raise BadInput(f"{error.filename} cannot be read: {error.strerror}. Check its permissions.") from None
    return files


def trusted(recorded: study.Suite) -> Plugin | None:
    """The plug-in behind a run's suite, if this machine has it. No path is made from the run file's text."""
    if recorded.hash is None:
        return known().get(recorded.name)
    copies = (Plugin(_name(path), path, path.parent.name) for path in cache_dir().glob("suites/*/*"))
    return next((plugin for plugin in copies if (plugin.name, plugin.hash) == (recorded.name, recorded.hash)), None)
