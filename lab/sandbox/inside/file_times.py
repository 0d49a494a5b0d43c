"""Decides the modification times that a snapshot keeps.

The kernel dates a file by the machine's clock. Kept as it is, that time would mean nothing beside the episode's date,
and would differ from run to run.
"""

import stat
import time
from datetime import UTC, datetime

from .state import Entries

_SECOND = 10**9
_STEP = _SECOND // 1000
_NUDGE = _STEP // 1000
_COARSE = 2 * _SECOND  # a file system's clock may lag by this much
_SAME_SESSION = 3600 * _SECOND


class FileTimes:
    """Made just before a state is restored."""

    def __init__(self) -> None:
        self.restored: Entries = {}
        self._since = time.time_ns() - _COARSE

    def after_an_episode(self, now: str, entries: Entries) -> dict[str, int]:
        """What it wrote is dated at its start, a millisecond apart in the order of writing. Other times stay."""
        times = {name: about.st_mtime_ns for name, about in entries.items()}
        until = time.time_ns() + _COARSE
        written = {name for name, at in times.items() if self._since <= at <= until and at != self._was(name)}
        start = int(datetime.fromisoformat(now).replace(tzinfo=UTC).timestamp()) * _SECOND
        # Several episodes may have one date.
        last = max([start, *(at for name, at in times.items() if name not in written and at < start + _SAME_SESSION)])
        # Apart, since chance decides whether a file and its folder are written in one tick of the clock.
        folders = {name for name in written if stat.S_ISDIR(entries[name].st_mode)}
        for names in (folders, written - folders):
            ordered = sorted(names, key=lambda name: (times[name], name))
            places = {entries[name].st_ino: place for place, name in enumerate(ordered, 1)}  # hard links share one
            times |= {name: last + places[entries[name].st_ino] * _STEP for name in ordered}
        return times

    def after_an_edit(self, now: str, entries: Entries) -> dict[str, int]:
        """The lab's edit must not make a memory the most recent. A microsecond still tells a cache that it changed."""
        times = self.after_an_episode(now, entries)
        renamed = {about.st_ino: about for name, about in self.restored.items() if name not in entries}
        for name, about in entries.items():
            if old := self.restored.get(name) or renamed.get(about.st_ino):
                times[name] = old.st_mtime_ns + _NUDGE * (about.st_mtime_ns != old.st_mtime_ns)
        return times

    def _was(self, name: str) -> int | None:
        return self.restored[name].st_mtime_ns if name in self.restored else None
