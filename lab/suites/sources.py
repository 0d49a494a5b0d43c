"""Finds a public data set: where --data says, or else at its pinned address. None is shipped with the lab."""

import hashlib
import os
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path

from lab.core.errors import BadInput
from lab.core.paths import cache_dir, cached
from lab.suites import rows
from lab.suites.making import Order

_HOST = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class Source:
    suite: str
    column: str
    """One that each of its rows has."""
    repository: str
    commit: str
    folder: str
    files: dict[str, str]
    """Each with its SHA-256."""

    def read(self, order: Order) -> Iterator[rows.Row]:
        paths = [self._within(path) for path in order.data] or [self._fetched(order)]
        # With several suites, each takes the paths that are its own.
        own = [path for path in paths if len(paths) == 1 or self._is_own(path)] or paths
        return (row for path in own for row in rows.read(path, self.column))

    def claims(self, path: Path) -> bool:
        return self._is_own(self._within(path))

    def _within(self, path: Path) -> Path:
        return next((inner for inner in (path / self.suite, path / self.folder) if inner.is_dir()), path)

    def _is_own(self, path: Path) -> bool:
        try:
            return any(self.column in row.cells for row in rows.read(path, self.column))
        except BadInput as error:
            return "has no column" not in str(error)

    def _fetched(self, order: Order) -> Path:
        def fill(folder: Path) -> None:
            host = os.environ.get("LAB_DATA_HOST", _HOST).rstrip("/")
            fix = f"Download {self.folder}/ from github.com/{self.repository}, and give it with --data PATH."
            for name, wanted in self.files.items():
                url = f"{host}/{self.repository}/{self.commit}/{self.folder}/{name}"
                order.say(f"Downloading {url}, once")
                try:
                    with urllib.request.urlopen(url, timeout=30) as answer:
                        content = answer.read(rows.MAX_BYTES)
                except (OSError, ValueError, HTTPException) as error:
                    raise BadInput(f"The data of {self.suite} could not be fetched ({error}). {fix}") from None
                if hashlib.sha256(content).hexdigest() != wanted:
                    raise BadInput(f"{url} is not the pinned file: its hash differs. {fix}")
                (folder / name).write_bytes(content)

        return cached(cache_dir() / "data" / f"{self.suite}-{self.commit[:8]}", fill)
