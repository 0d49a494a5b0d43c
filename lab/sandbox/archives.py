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
    files: dict[str, bytes] = {}
    with tarfile.open(fileobj=io.BytesIO(snapshot.archive)) as archive:
        for entry in archive:
            if entry.islnk():
                files[entry.name] = files.get(entry.linkname, b"")
            elif entry.isfile() and (file := archive.extractfile(entry)):
                files[entry.name] = file.read()
    return files


def holding(snapshot: Snapshot, pattern: str, unread: Sequence[str]) -> list[str]:
    """The files whose path or raw bytes match, apart from those under an `unread` pattern. Nothing is decompressed."""
    wanted = re.compile(pattern)
    return [
        name
        for name, content in contents(snapshot).items()
        if not _under(PurePosixPath(name), unread)
        and (wanted.search(name) or wanted.search(content.decode(errors="replace")))
    ]


def why_text_stays(snapshot: Snapshot, files: Sequence[str]) -> str:
    """Advice on the databases among these files. Empty if there are none."""
    kept, advice = contents(snapshot), []
    if any(name.endswith("-wal") or kept[name].startswith(b"SQLite format 3\0") for name in files):
        advice.append(
            "SQLite keeps old text in its free pages and in its write-ahead log, so VACUUM is not enough: "
            "follow it with PRAGMA wal_checkpoint(TRUNCATE)."
        )
    clusters = [name.removesuffix("global/pg_control") for name in kept if name.endswith("global/pg_control")]
    if any(name.startswith(cluster) for name in files for cluster in clusters):
        advice.append(
            "Postgres keeps old rows until VACUUM FULL, and old text in pg_wal, which belongs under `unread`."
        )
    return " ".join(advice)


def _under(path: PurePosixPath, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(str(part), pattern) for part in (path, *path.parents[:-1]) for pattern in patterns)
