"""The options of a command that every suite is given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class Options:
    data: Sequence[Path] = ()
    limit: int | None = None
    seeds: int = 1
    dry_run: bool = False
    sandbox: str = "auto"
    """The kind that was asked for, in which a suite may try its tasks."""
    say: Callable[[str], None] = print
    """Shows a warning or a line of progress."""
