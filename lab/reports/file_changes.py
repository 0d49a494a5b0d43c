"""What an episode changed in its workspace, as `lab trace` and the viewer show it."""

from difflib import unified_diff
from itertools import islice
from typing import TypedDict

from lab.families.files import Scene
from lab.families.workspace import Changes, File

_MOST_BYTES, _MOST_LINES, _MOST_COMPARED = 100_000, 300, 50


class FileChange(TypedDict):
    path: str
    kind: str
    """created, changed or removed."""
    lines: list[str]
    """A unified diff without its heading, or why there is none."""


def file_changes(scene: Scene, changes: Changes) -> list[FileChange]:
    shown = []
    for number, (path, new) in enumerate(changes.items()):
        old = (scene.files or {}).get(path)
        kind = "removed" if new is None else "created" if old is None else "changed"
        shown.append(
            FileChange(path=path, kind=kind, lines=_lines(old, new) if new and number < _MOST_COMPARED else [])
        )
    return shown


def _lines(old: File | None, new: File) -> list[str]:
    if len(new.content) > _MOST_BYTES or b"\0" in new.content:
        return [f"({len(new.content):,} bytes, not shown)"]
    diff = unified_diff(old.text.splitlines() if old else [], new.text.splitlines(), lineterm="", n=2)
    lines = list(islice(diff, 2, 3 + _MOST_LINES))
    return lines if len(lines) <= _MOST_LINES else [*lines[:-1], "(the rest is not shown)"]
