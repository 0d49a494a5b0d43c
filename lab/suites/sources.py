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
from lab.core.yamlfile import fold
from lab.suites import rows
from lab.suites.options import Options

_HOST = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class Download:
    """Files in one folder of a GitHub repository, at a pinned commit."""

    repository: str
    commit: str
    folder: str
    files: dict[str, str]
    """Each with its SHA-256."""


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

        def fill(folder: Path) -> None:
            host = os.environ.get("LAB_DATA_HOST", _HOST).rstrip("/")
            fix = f"Download {pinned.folder}/ from github.com/{pinned.repository}, and give it with --data PATH."
            for name, wanted in pinned.files.items():
                url = f"{host}/{pinned.repository}/{pinned.commit}/{pinned.folder}/{name}"
                options.say(f"Downloading {url}, once")
                try:
                    with urllib.request.urlopen(url, timeout=30) as answer:
                        content = answer.read(rows.MAX_BYTES)
                except (OSError, ValueError, HTTPException) as error:
                    raise BadInput(f"The data of {self.name} could not be fetched ({error}). {fix}") from None
                if hashlib.sha256(content).hexdigest() != wanted:
                    raise BadInput(f"{url} is not the pinned file: its hash differs. {fix}")
                (folder / name).write_bytes(content)

        return cached(cache_dir() / "data" / f"{self.name}-{pinned.commit[:8]}", fill)
