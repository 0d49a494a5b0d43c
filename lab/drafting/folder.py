"""A folder of model-written families. No file in it is ever replaced, and none is left half written."""

import itertools
import os
import re
from pathlib import Path

from lab.core.text import printable
from lab.families.files import FamilyFile

_LONGEST_NAME = 58  # leaves room for a number


def free_name(folder: Path, words: str) -> str:
    """It begins with the folder's, since a run may hold other families too."""
    stem = "-".join(re.findall(r"[^\W_]+", f"{folder.name[:24]} {words or 'family'}"))
    stem = stem.encode()[:_LONGEST_NAME].decode(errors="ignore").rstrip("-")
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(name for name in names if not os.path.lexists(folder / f"{name}.yaml"))


def write(folder: Path, file: FamilyFile, origin: str) -> Path:
    """`origin` completes the words "Model-written"."""
    path, partial = folder / f"{file.name}.yaml", folder / f".{file.name}.partial"
    comment = printable(" ".join(f"Model-written {origin}. Read it before you rely on it or share it.".split()))
    partial.write_text(f"# {comment}\n{file.document.text}", "utf-8")
    return partial.rename(path)
