"""Where the lab keeps things on disk."""

import os
import re
import shutil
import socket
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from lab.core.errors import BadInput


def cache_dir() -> Path:
    return Path(os.environ.get("LAB_CACHE") or user_cache_path("ablation-lab")).expanduser().resolve()


def typed_path(text: str) -> Path:
    """With its `~` expanded. Unlike pathlib's way, an unknown `~name` is left as it is."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def shipped(folder: str) -> Path:
    """A plug-in folder: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    inside = package / "shipped" / folder
    return inside if inside.is_dir() else package.parent / folder


@contextmanager
def building(target: Path) -> Iterator[None]:
    """Makes a second process that wants the same cache entry wait for the first."""
    from filelock import FileLock  # slow to import, and every command imports this module

    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_name(target.name + ".lock")):
        yield


def cached(target: Path, fill: Callable[[Path], object]) -> Path:
    """Makes a folder of the cache whole or not at all."""
    try:
        with building(target):
            if not target.exists():
                partial = target.with_name(target.name + ".partial")
                shutil.rmtree(partial, ignore_errors=True)
                partial.mkdir()
                fill(partial)
                partial.rename(target)
    except OSError as error:
        raise BadInput(
            f"The cache cannot be written: {error}. Set LAB_CACHE to a writable folder with free space."
        ) from None
    return target


def without_this_machine(text: str) -> str:
    """A run file is made to be shared, and error messages name paths and hosts."""
    places = {
        cache_dir(): "<cache>",
        shipped("frameworks").parent: "<lab>",
        Path(sys.prefix): "<python>",
        Path(sys.base_prefix): "<python>",
        Path.home(): "<home>",
        Path(tempfile.gettempdir()): "<tmp>",
    }
    for path, name in sorted(places.items(), key=lambda item: -len(str(item[0]))):
        text = text.replace(str(path), name) if len(str(path)) > 4 else text
    return re.sub(rf"\b{re.escape(socket.gethostname())}\b", "<host>", text)
