"""The files of a workspace, and the tools that an agent with none of its own gets for them."""

from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import NamedTuple

from lab.families.schema import Episode, Family, Parameter, Tool, Workspace


class File(NamedTuple):
    content: bytes
    executable: bool = False

    @property
    def text(self) -> str:
        return self.content.decode(errors="replace")


Files = dict[str, File]
Changes = dict[str, File | None]
"""By path. Null is a file that was removed."""

LIST, READ, WRITE, RUN = "workspace_list", "workspace_read", "workspace_write", "workspace_run"
_PATH = Parameter(description="From the top of the workspace, as in src/main.py.")
TOOLS = {
    LIST: Tool(
        description="List the files of the workspace, which holds the user's project.",
        parameters={"path": Parameter(description="A folder. Leave out for all of them.", optional=True)},
    ),
    READ: Tool(description="Read a file of the workspace.", parameters={"path": _PATH}),
    WRITE: Tool(
        description="Create a file in the workspace, or replace the whole of one.",
        parameters={"path": _PATH, "content": Parameter()},
    ),
    RUN: Tool(
        description="Run a shell command at the top of the workspace. It has python3, and no network or input.",
        parameters={"command": Parameter()},
    ),
}


def as_changes(workspace: Workspace | None) -> Changes:
    """A family has no modes, so a script is known by its first line."""
    texts = workspace.files if workspace else {}
    return {path: None if text is None else File(text.encode(), text.startswith("#!")) for path, text in texts.items()}


def overlaid(files: Mapping[str, File], changes: Changes) -> Files:
    """A new file also takes the place of a folder at its path, and of a file where it needs a folder."""
    new = {path: file for path, file in changes.items() if file is not None}
    folders = {folder for path in new for folder in _folders(path)}
    kept = (path for path in files if path not in changes and path not in folders and not new.keys() & _folders(path))
    return dict(sorted(({path: files[path] for path in kept} | new).items()))


def _folders(path: str) -> set[str]:
    return set(map(str, PurePosixPath(path).parents[:-1]))


def laid_out(family: Family, episode: Episode) -> Files | None:
    """What the episode starts with. Null if it has no workspace."""
    if family.workspace is None and episode.workspace is None:
        return None
    return overlaid(overlaid({}, as_changes(family.workspace)), as_changes(episode.workspace))
