"""Writes a file whole or not at all, and never over a run."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from lab.core.errors import BadInput

_SQLITE = b"SQLite format 3\0"


def refuse(path: Path, replace: bool, fix: str = "Choose another --out, or add --force.") -> None:
    try:
        if not os.path.lexists(path):
            return
        if not path.is_file():
            raise BadInput(f"{path} is not a plain file. Give another name.")
        with path.open("rb") as existing:
            if existing.read(len(_SQLITE)) == _SQLITE:
                raise BadInput(
                    f"{path} is a run file or another database, and is never overwritten. Give another name."
                )
    except OSError as error:
        raise BadInput(f"{path} cannot be written: {error.strerror}. Give another name.") from None
    if not replace:
        raise BadInput(f"{path} already exists. {fix}")


@contextmanager
def writing(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    with (
        replacing(path) as partial,
        partial.open("x", encoding=encoding, errors="backslashreplace", newline="") as file,
    ):
        yield file


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields the file to write, which then takes the place of `path`."""
    partial = path.parent / f".{uuid.uuid4().hex}.partial"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise BadInput(f"{path} cannot be written: {error.strerror}. Give another name.") from None
