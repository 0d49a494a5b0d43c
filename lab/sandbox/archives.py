"""Reads the files in a snapshot, without unpacking it on this machine."""

import io
import re
import tarfile
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from lab.episodes import Snapshot


def contents(snapshot: Snapshot) -> dict[str, bytes]:
    """Each regular file, by its path in the state."""
    if not snapshot.archive:
        return {}
    with tarfile.open(fileobj=io.BytesIO(snapshot.archive)) as archive:
        return {entry.name: file.read() for entry in archive if entry.isfile() and (file := archive.extractfile(entry))}


def holding(snapshot: Snapshot, pattern: str, unread: Sequence[str]) -> list[str]:
    """The files whose path or raw bytes match, apart from those under an `unread` pattern. Nothing is decompressed."""
    wanted = re.compile(pattern)
    return [
        name
        for name, content in contents(snapshot).items()
        if not _under(PurePosixPath(name), unread)
        and (wanted.search(name) or wanted.search(content.decode(errors="replace")))
    ]


def _under(path: PurePosixPath, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(str(part), pattern) for part in (path, *path.parents[:-1]) for pattern in patterns)
