"""Reads the folders that a family names into the family itself, so that its hash and the run file hold their files."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lab.core.errors import suggest
from lab.core.yamlfile import Document, Place, read_text
from lab.families.schema import Family, Workspace

MAX_CHARACTERS = 1_000_000
_LITTER = {".git", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".DS_Store", "Thumbs.db"}


def workspaces(family: Family) -> Iterator[tuple[Place, Workspace]]:
    """With the `hidden` files of checks."""
    found: list[tuple[Place, Workspace | None]] = [(("workspace",), family.workspace)]
    for index, episode in enumerate(family.episodes):
        found.append((("episodes", index, "workspace"), episode.workspace))
        found += [(("episodes", index, "checks", n, "hidden"), check.hidden) for n, check in enumerate(episode.checks)]
    return ((place, workspace) for place, workspace in found if workspace)


def named(family: Family) -> list[tuple[Place, str]]:
    return [(place, workspace.folder) for place, workspace in workspaces(family) if workspace.folder]


def written_out(document: Document, family: Family, beside: Path) -> Document:
    """It keeps the label and the lines, so that an error still points into the file."""
    data, size = family.model_dump(mode="json", by_alias=True, exclude_unset=True), 0
    for place, name in named(family):
        folder, files = beside / name, dict[str, str]()
        if not folder.is_dir():
            others = [path.name for path in folder.parent.glob("*") if path.is_dir()]
            raise document.error(place, f"there is no folder {name!r} beside this file. {suggest(name, others)}")
        if not folder.resolve().is_relative_to(beside.resolve()):
            raise document.error(place, f"{name!r} is a link that leads out of this file's folder. Copy it here.")
        for path in _entries(folder):
            if path.is_symlink() or not path.is_file():
                raise document.error(place, f"{path} is a link or a device. Put a plain file in its place.")
            files[relative := path.relative_to(folder).as_posix()] = text = read_text(path)
            if "\0" in text:
                raise document.error(place, f"{path} is not text. Remove it from the folder.")
            if (size := size + len(relative) + len(text) + 16) > MAX_CHARACTERS:
                message = f"the family's folders hold more than {MAX_CHARACTERS:,} characters. Use smaller ones."
                raise document.error(place, message)
        workspace: Any = data
        for step in place:
            workspace = workspace[step]
        del workspace["folder"]
        both = files | workspace.get("files", {})
        workspace["files"] = {path: text for path, text in both.items() if text is not None or path not in files}
    return Document(document.label, json.dumps(data, indent=1), data, document.lines)


def _entries(folder: Path) -> Iterator[Path]:
    for path in sorted(path for path in folder.iterdir() if path.name not in _LITTER):
        yield from _entries(path) if path.is_dir() and not path.is_symlink() else [path]
