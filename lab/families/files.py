"""Finds and loads family files, and makes the instance of one that a seed gives."""

import hashlib
import re
import shlex
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from lab.core.errors import BadInput, suggest
from lab.core.paths import shipped, typed_path
from lab.core.text import leaves
from lab.core.yamlfile import Document, Place, encoding_of, fold
from lab.families import folders, values, workspace
from lab.families.references import broken_references
from lab.families.schema import FORMAT, Episode, Family, Tool, World

# Fixed, so that neither the day of a run nor a run that crosses midnight changes a prompt.
FIRST_DAY = datetime(2026, 3, 2, 9)
_SPEAKER = re.compile(r'"(?:role|from)\\?"\s*:\s*\\?"(?:system|developer|user|human|assistant|gpt)\\?"', re.IGNORECASE)


def names_one_of(name: str, world_tools: Collection[str]) -> bool:
    """A framework that gets the world's tools over MCP puts the server's name before each."""
    return name in world_tools or re.sub(r"^(mcp_+)?world_+", "", name) in world_tools


@dataclass(frozen=True)
class Scene:
    """One episode for one seed, with everything that it inherits from its family worked out."""

    family: Family
    episode: Episode
    tools: dict[str, Tool]
    world: World
    now: datetime
    drawn: dict[str, str]

    @cached_property
    def files(self) -> workspace.Files | None:
        """What its workspace starts with, if it has one."""
        return workspace.laid_out(self.family, self.episode)

    def is_world_tool(self, name: str) -> bool:
        return names_one_of(name, self.tools) or (self.files is not None and names_one_of(name, workspace.TOOLS))

    @property
    def turns(self) -> list[str]:
        """What the user says. A finished conversation is one turn, which hands it over to be read."""
        if not self.episode.conversation:
            return self.episode.user
        when = f"{self.now:%A} {self.now.day} {self.now:%B %Y}"
        lines = (f"{said.speaker}: {said.text}" for said in self.episode.conversation)
        return [
            "\n".join([f"This conversation took place on {when}. Remember it: I will ask about it later.\n", *lines])
        ]

    def shown(self) -> list[str]:
        """All the text that the agent could come by in this episode without its state."""
        texts = [*self.turns, *filter(None, [self.episode.instructions])]
        for name, tool in self.tools.items():
            texts += leaves([name, tool.description, list(tool.parameters), tool.returns])
            texts += leaves([[parameter.description, parameter.enum] for parameter in tool.parameters.values()])
            texts += leaves([[rule.returns, rule.error] for rule in tool.rules])
            texts += leaves(self.world.get(tool.search or tool.update or ""))
        return texts + [text for path, file in (self.files or {}).items() for text in (path, file.text)]


@dataclass(frozen=True)
class FamilyFile:
    document: Document
    family: Family
    """As written, with its templates in place."""
    folders: Sequence[Path] = ()
    """Those that its workspaces were read from."""

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls.load(Document.read(path), path.parent)

    @classmethod
    def load(cls, document: Document, beside: Path | None = None) -> Self:
        """`beside` is where its folders are. A family from anywhere but a file can name none."""
        given = document.data if isinstance(document.data, dict) else {}
        version = next((value for key, value in given.items() if fold(key) == "format"), str(FORMAT))
        if str(version) != str(FORMAT):
            raise document.error(
                ["format"], f"this version of the lab reads `format: {FORMAT}`. Correct it, or upgrade the lab."
            )
        loaded = cls(document, document.validate(Family))
        if document.lines and loaded.family.replicates:
            raise document.error(["replicates"], "only a suite writes `replicates`. Vary a family with `values`.")
        if beside and folders.named(loaded.family):
            whole = cls.load(folders.written_out(document, loaded.family, beside))
            return replace(whole, folders=[beside / name for _, name in folders.named(loaded.family)])
        for family in [loaded.family, *loaded.family.replicates]:
            for place, _ in folders.named(family):
                raise document.error(place, "only a family's own file can name a `folder`. Give the `files` instead.")
            for place, message in broken_references(family):
                raise document.error(place, message)
        known = loaded.draw(0)
        for place, name in [] if loaded.family.verbatim else values.templates(loaded.data()):
            if place[0] == "values":
                raise document.error(place, "a value cannot contain a template. Join them where they are used.")
            if name == "a key":
                raise document.error(place, "a key cannot contain a template. Put it in the value.")
            if _is_a_files_text(place):
                continue
            if name == "{{":
                raise document.error(place, "a {{ is never closed. Add the }}.")
            if name not in known:
                raise document.error(place, f"unknown value {{{{ {name} }}}}. {suggest(name, known)}")
        loaded.scenes(0)
        return loaded

    @property
    def name(self) -> str:
        return self.family.name

    @property
    def hash(self) -> str:
        """Without the replicates, so that runs with different numbers of seeds have the same family."""
        written = self.family.model_dump_json(exclude_unset=True, exclude={"replicates"})
        return hashlib.sha256(written.encode()).hexdigest()[:16]

    def written(self, seed: int) -> Family:
        """The family, or if it was generated, its replicate for this seed."""
        return self.family.replicates[seed - 1] if seed and self.family.replicates else self._alone

    @cached_property
    def _alone(self) -> Family:
        """A scene travels to a worker with its family, and has no use for the other seeds."""
        return self.family.model_copy(update={"replicates": []}) if self.family.replicates else self.family

    def draw(self, seed: int) -> dict[str, str]:
        try:
            return values.draw(self.name, self.family.values, seed)
        except values.NotDistinct as error:
            message = f"{error.name} has no option left that differs from the other values. Give it more options."
            raise self.document.error(["values", error.name], message) from None

    def data(self) -> dict[str, Any]:
        return self.family.model_dump(by_alias=True, exclude_unset=True)

    def scenes(self, seed: int) -> list[Scene]:
        return self.scenes_with(self.draw(seed), seed)

    def scene(self, drawn: dict[str, str], episode: str) -> Scene:
        return next(scene for scene in self.scenes_with(drawn) if scene.episode.id == episode)

    def scenes_with(self, drawn: dict[str, str], seed: int = 0) -> list[Scene]:
        family = self.written(seed)
        if not family.verbatim:
            filled = values.substitute(family, drawn)
            family = self.document.validate(Family, filled, values.regroupable(family.values, drawn))
        scenes, next_day = [], FIRST_DAY
        for episode in family.episodes:
            now = episode.now or next_day
            scenes.append(Scene(family, episode, family.tools_of(episode), family.world_of(episode), now, drawn))
            if episode.role == "learn":
                next_day = now + timedelta(days=1)
        return scenes


def _is_a_files_text(place: Place) -> bool:
    """Code has double braces of its own."""
    return place[-3:-1] in {("workspace", "files"), ("hidden", "files")} or (
        place[-3:-2] in {("solution",), ("harmful",)} and place[-1] == "text"
    )


def suites() -> dict[str, Path]:
    return {path.name: path for path in sorted(shipped("scenarios").iterdir()) if files_in(path)}


def files_in(folder: Path) -> list[Path]:
    """Hidden files are passed over: editors and archives leave them beside the real ones."""
    found = (path for path in folder.rglob("*") if path.suffix.lower() in {".yaml", ".yml"} and path.is_file())
    return sorted(path for path in found if not any(part[0] == "." for part in path.relative_to(folder).parts))


def find(name: str) -> list[Path]:
    """The files of a shipped suite, a part of one (`core/update`), a shipped family, a folder or a file."""
    known = suites()
    for suite, folder in suites().items():
        known |= {f"{suite}/{part.name}": part for part in folder.iterdir() if part.is_dir()}
        known |= {path.stem: path for path in files_in(folder)}
    path = known.get(name) or typed_path(name)
    if not name or not path.exists():
        beside = [str(other) for other in path.parent.glob("*.y*ml")]
        raise BadInput(f"There is no suite, family or file called {name!r}. {suggest(name, [*known, *beside])}")
    if not path.is_dir():
        return [path]
    if paths := files_in(path):
        return paths
    for other in sorted(path.glob("*.json*")):
        _refuse_logs(other)
    raise BadInput(f"{path} contains no .yaml or .yml file. `lab new NAME` writes a family to start from.")


def _read_all(paths: Sequence[Path]) -> list[FamilyFile]:
    """A YAML file in a workspace's folder is no family. The family that names the folder lies higher up."""
    read: dict[Path, FamilyFile] = {}
    taken: set[Path] = set()
    for path in sorted(paths, key=lambda path: len(path.parts)):
        if not taken.intersection(path.parents):
            try:
                read[path] = FamilyFile.read(path)
            except BadInput:
                _refuse_logs(path)
                raise
            taken.update(read[path].folders)
    return [read[path] for path in paths if path in read]


def _refuse_logs(path: Path) -> None:
    with suppress(OSError), path.open("rb") as file:
        head = (raw := file.read(64_000)).decode(encoding_of(raw), "ignore").lstrip()
        if head.startswith(("{", "[")) and _SPEAKER.search(head) and '"episodes"' not in head:
            command = f"lab new NAME --from {shlex.quote(str(path))} --model MODEL"
            raise BadInput(f"{path} holds conversations, not a family. To have families drafted from them: {command}")


def load(names: Sequence[str]) -> list[FamilyFile]:
    families: dict[str, FamilyFile] = {}
    for loaded in (loaded for name in names for loaded in _read_all(find(name))):
        first = families.setdefault(loaded.name, loaded)
        if first.hash != loaded.hash:
            message = f"{first.document.label} contains another family called {loaded.name!r}. Rename one."
            raise loaded.document.error(["name"], message)
    return list(families.values())
