"""Finds a public data set: where --data says, or else at its pinned address. None is shipped with the lab."""

import hashlib
import os
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from http.client import HTTPException
from pathlib import Path

from lab.core.errors import BadInput
from lab.core.paths import cache_dir, cached
from lab.core.yamlfile import fold
from lab.suites import rows
from lab.suites.options import Options

_HOST = "https://raw.githubusercontent.com"
_AT_ONCE = 4


@dataclass(frozen=True)
class Download:
    """Files in one folder of a GitHub repository, at a pinned commit."""

    repository: str
    commit: str
    folder: str
    files: dict[str, str]
    """Each with its SHA-256."""

    @staticmethod
    def listed(path: Path) -> dict[str, str]:
        """`files`, from the output of sha256sum."""
        return {name: digest for digest, name in map(str.split, path.read_text().splitlines())}


@dataclass(frozen=True)
class Source:
    name: str
    column: str
    """One that each of its rows has."""
    download: Download | None = None
    """For when no --data is given."""

    def read(self, options: Options) -> Iterator[rows.Row]:
        paths = [self._within(path) for path in options.data] or [self._fetched(options)]
        # With several suites, each takes the paths that are its own.
        own = [path for path in paths if len(paths) == 1 or self._is_own(path)] or paths
        return (row for path in own for row in rows.read(path, self.column))

    @property
    def sign(self) -> str:
        """What its data is known by."""
        return f"column called `{self.column}`"

    def claims(self, path: Path) -> bool:
        return self._is_own(self._within(path))

    def _within(self, path: Path) -> Path:
        folders = [self.name, self.download.folder] if self.download else [self.name]
        return next((path / folder for folder in folders if (path / folder).is_dir()), path)

    def _is_own(self, path: Path) -> bool:
        try:
            return any(fold(self.column) in row.cells for row in rows.read(path, self.column))
        except rows.MissingColumn:
            return False
        except BadInput:
            return True  # reading it will then name the fault

    def _fetched(self, options: Options) -> Path:
        if not (pinned := self.download):
            raise BadInput(f"{self.name} needs its data. Add --data PATH.")

        host = os.environ.get("LAB_DATA_HOST", _HOST).rstrip("/")
        address = f"{host}/{pinned.repository}/{pinned.commit}/{pinned.folder}"
        fix = f"Download {pinned.folder}/ from github.com/{pinned.repository}, and give it with --data PATH."

        def fetch(folder: Path, name: str) -> None:
            try:
                with urllib.request.urlopen(f"{address}/{name}", timeout=30) as answer:
                    content = answer.read(rows.MAX_BYTES)
            except (OSError, ValueError, HTTPException) as error:
                raise BadInput(f"The data of {self.name} could not be fetched ({error}). {fix}") from None
            if hashlib.sha256(content).hexdigest() != pinned.files[name]:
                raise BadInput(f"{address}/{name} is not the pinned file: its hash differs. {fix}")
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)

        def fill(folder: Path) -> None:
            first, *others = pinned.files
            options.say(f"Downloading {address}/{first}{f' and {len(others)} more' if others else ''}, once")
            with ThreadPoolExecutor(_AT_ONCE) as threads:
                list(threads.map(partial(fetch, folder), pinned.files))

        return cached(cache_dir() / "data" / f"{self.name}-{pinned.commit[:8]}", fill)


@dataclass(frozen=True)
class Checkout(Source):
    """A data set that is a tree of source files. Its `column` is a pattern that some of their paths match."""

    @property
    def sign(self) -> str:
        return f"file like `{self.column}`"

    def folder(self, options: Options) -> Path:
        """--data may name it, or the repository that holds it."""
        if not options.data:
            return self._fetched(options)
        own = [self._within(path) for path in options.data if self.claims(path)]
        if len(own) > 1:
            raise BadInput(f"--data gives {self.name} twice. Keep one.")
        if not own:
            given = " or ".join(map(str, options.data))
            origin = f"github.com/{self.download.repository}" if self.download else self.name
            raise BadInput(f"There is no {self.sign} in {given}. Give --data a checkout of {origin}.")
        return own[0]

    def _is_own(self, path: Path) -> bool:
        return any(path.glob(self.column))

    def _within(self, path: Path) -> Path:
        inner = path / self.download.folder if self.download else path
        return inner if self._is_own(inner) else path
