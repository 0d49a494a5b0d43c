"""Packs, restores and wipes the state folder."""

import gzip
import io
import math
import shutil
import tarfile
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path


def wipe(root: Path, writable: list[Path]) -> None:
    for folder in writable:
        for path in list(folder.iterdir()):
            remove(path)
    for name in ("state", "home", "work", "tmp"):
        (root / name).mkdir()


def remove(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        path.unlink()
        return
    path.chmod(0o700)
    for child in list(path.iterdir()):
        remove(child)
    path.rmdir()


def _kept(folder: Path, not_state: list[str]) -> Iterator[Path]:
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder)
        if not any(fnmatchcase(str(part), pattern) for part in (name, *name.parents) for pattern in not_state):
            yield path


def size(folder: Path, not_state: list[str]) -> int:
    """As `pack` counts it: in an archive's blocks, with one more for each entry."""
    sizes = (path.lstat().st_size if path.is_file() else 0 for path in _kept(folder, not_state))
    return sum(tarfile.BLOCKSIZE * (1 + math.ceil(one / tarfile.BLOCKSIZE)) for one in sizes)


def pack(folder: Path, not_state: list[str], most_bytes: int) -> bytes | None:
    """Null past the limit. Times and owners are left out, so that equal states give equal bytes."""
    buffer = io.BytesIO()
    with (
        gzip.GzipFile(fileobj=buffer, mode="wb", compresslevel=6, mtime=0) as zipped,
        tarfile.open(fileobj=zipped, mode="w") as archive,
    ):
        for path in _kept(folder, not_state):
            entry = tarfile.TarInfo(str(path.relative_to(folder)))
            if path.is_symlink():
                entry.type, entry.linkname = tarfile.SYMTYPE, str(path.readlink())
                archive.addfile(entry)
            elif path.is_dir():
                entry.type = tarfile.DIRTYPE
                archive.addfile(entry)
            elif path.is_file():
                entry.size, entry.mode = path.stat().st_size, path.stat().st_mode & 0o777
                if archive.offset + entry.size > most_bytes:
                    return None
                with path.open("rb") as file:
                    archive.addfile(entry, file)
    return buffer.getvalue()


def unpack(packed: bytes, folder: Path) -> None:
    # By hand, because the Python of Debian 12 has no extraction filters.
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        for entry in archive:
            path = folder / entry.name
            if not path.resolve().is_relative_to(folder.resolve()):
                raise ValueError(f"the snapshot holds a path outside the state: {entry.name}")
            if entry.issym():
                path.symlink_to(entry.linkname)
            elif entry.isdir():
                path.mkdir()
            elif source := archive.extractfile(entry):
                with path.open("wb") as file:
                    shutil.copyfileobj(source, file)
                path.chmod(entry.mode | 0o600)
