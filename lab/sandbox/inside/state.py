"""Packs, restores and wipes the state folder."""

import io
import math
import os
import shutil
import stat
import tarfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from decimal import Decimal
from fnmatch import fnmatchcase
from pathlib import Path

from . import blocks

Entries = Mapping[str, os.stat_result]
"""By their paths in the folder, which is itself `.`."""

_UNSET = 0o644  # the mode of every folder in a snapshot of format 1 or 2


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


def _kept(
    folder: Path, not_state: list[str], opened: ExitStack, name: str = "."
) -> Iterator[tuple[str, os.stat_result]]:
    """What its owner cannot read is made readable until `opened` closes."""
    path = folder / name
    about = path.lstat()
    if not (needed := {stat.S_IFDIR: 0o500, stat.S_IFREG: 0o400, stat.S_IFLNK: 0o400}.get(stat.S_IFMT(about.st_mode))):
        return  # a socket or a pipe
    if about.st_mode & needed != needed:
        path.chmod(about.st_mode | needed)
        opened.callback(path.chmod, about.st_mode)
    yield name, about
    for child in sorted(entry.name for entry in path.iterdir()) if stat.S_ISDIR(about.st_mode) else []:
        below = f"{name}/{child}".removeprefix("./")
        if not any(fnmatchcase(below, pattern) for pattern in not_state):
            yield from _kept(folder, not_state, opened, below)


def _bytes(entries: Entries) -> int:
    files = {about.st_ino: about.st_size for about in entries.values() if stat.S_ISREG(about.st_mode)}
    return tarfile.BLOCKSIZE * (len(entries) + sum(math.ceil(one / tarfile.BLOCKSIZE) for one in files.values()))


def size(folder: Path, not_state: list[str]) -> int:
    """As `pack` counts it: in an archive's blocks, with one more for each entry."""
    with ExitStack() as opened:
        return _bytes(dict(_kept(folder, not_state, opened)))


def pack(
    folder: Path, not_state: list[str], most_bytes: int, dated: Callable[[Entries], Mapping[str, int]] | None = None
) -> bytes | None:
    """A .tar.gz, or null past the limit. `dated` gives the times to keep, in nanoseconds. Owners are left out."""
    with ExitStack() as opened:
        entries = dict(_kept(folder, not_state, opened))
        if _bytes(entries) > most_bytes:
            return None
        return blocks.join(_parts(folder, entries, dated(entries) if dated else {}))


def _parts(folder: Path, entries: Entries, times: Mapping[str, int]) -> Iterator[bytes]:
    """A header is a part of its own, so that a file's parts do not depend on its name or its time."""
    first_names: dict[int, str] = {}
    for name, about in entries.items():
        entry = tarfile.TarInfo(name)
        entry.mode = about.st_mode & 0o777
        if name in times:
            entry.pax_headers = {"mtime": f"{Decimal(times[name]).scaleb(-9):f}"}
        if stat.S_ISLNK(about.st_mode):
            entry.type, entry.linkname = tarfile.SYMTYPE, str((folder / name).readlink())
        elif stat.S_ISDIR(about.st_mode):
            entry.type = tarfile.DIRTYPE
        elif (first := first_names.setdefault(about.st_ino, name)) != name:
            entry.type, entry.linkname = tarfile.LNKTYPE, first
        else:
            entry.size = about.st_size
        yield entry.tobuf()
        if entry.size:
            padded = entry.size + -entry.size % tarfile.BLOCKSIZE
            with (folder / name).open("rb") as file:
                for offset in range(0, padded, blocks.SIZE):
                    yield file.read(min(blocks.SIZE, entry.size - offset)).ljust(
                        min(blocks.SIZE, padded - offset), b"\0"
                    )
    yield bytes(2 * tarfile.BLOCKSIZE)


def unpack(packed: bytes, folder: Path) -> Entries:
    """Gives the entries that had a time."""
    folder, made = folder.resolve(), []

    def inside(name: str) -> Path:
        if not (path := (folder / name).resolve()).is_relative_to(folder):
            raise ValueError(f"the snapshot holds a path outside the state: {name}")
        return path

    # By hand, because the Python of Debian 12 has no extraction filters.
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        for entry in archive:
            made.append((entry, path := inside(entry.name)))
            if entry.issym():
                path.symlink_to(entry.linkname)
            elif entry.islnk():
                path.hardlink_to(inside(entry.linkname))
            elif entry.isdir():
                path.mkdir(exist_ok=True)
            elif source := archive.extractfile(entry):
                with path.open("wb") as file:
                    shutil.copyfileobj(source, file)
    timed = {}
    # From the deepest, and last: filling a folder changes its time, and its mode may forbid that.
    for entry, path in reversed(made):
        if seconds := entry.pax_headers.get("mtime"):
            os.utime(path, ns=(int(Decimal(seconds).scaleb(9)),) * 2, follow_symlinks=False)
            timed[entry.name] = path.lstat()
        if not entry.issym() and not (entry.isdir() and entry.mode == _UNSET):
            path.chmod(entry.mode & 0o777)
    return timed
