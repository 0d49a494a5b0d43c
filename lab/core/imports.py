"""Keeps a library from importing an optional package that the lab does not need it to use."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without(*packages: str) -> Iterator[None]:
    """In the block, and for this thread alone, those that are not imported yet seem not to be installed."""
    thread = threading.get_ident()

    class Refusal:
        def find_spec(self, name: str, path: object, target: object = None) -> None:
            if name in packages and threading.get_ident() == thread:
                raise ModuleNotFoundError(f"No module named {name!r}", name=name)

    # New lists, since another thread may be walking the old one.
    sys.meta_path = [refusal := Refusal(), *sys.meta_path]
    try:
        yield
    finally:
        sys.meta_path = [finder for finder in sys.meta_path if finder is not refusal]
