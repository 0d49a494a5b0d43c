"""Finds a framework by name or by path, and reads its manifest. The engine holds no framework's name."""

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, create_model, field_validator

from lab import settings
from lab.errors import BadInput, suggest
from lab.families.schema import Kind, Many, Name
from lab.own_tools import OwnTool
from lab.places import shipped, typed_path
from lab.yamlfile import Document, Form, problem

MANIFEST = "framework.yaml"
MAX_BYTES = 20_000_000
_TYPES = {"string": str, "integer": int, "number": float, "boolean": bool}


class Setting(Form):
    type: Kind | Literal["file"]
    """A `file` is given by its path, and the driver gets its text."""
    default: str


class Manifest(Form):
    format: int = Field(ge=1, le=1)
    name: Name
    version: str
    summary: str = ""
    python: str = ">=3.11"
    env: dict[str, str] = {}
    """Variables that are set before the driver is imported. `{state}` is the state's folder."""
    not_state: Many[str] = []
    """Patterns of paths in that folder that no snapshot keeps."""
    tools: dict[str, OwnTool] = {}
    background: Many[str] = []
    """How the messages begin with which the framework starts a model call of its own."""
    settings: dict[str, Setting] = {}
    prompt_tokens: int = 2000
    """The size of a first request without the world's tools, for cost estimates."""
    memory_mb: int = Field(0, ge=0)
    """What an episode needs, if that is more than the lab's default limit."""
    embeddings: bool = False
    """It calls the gateway's /v1/embeddings, so that model is made ready before the run."""
    programs: dict[str, Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9+.-]+$")]] = {}
    """Programs that it runs, each with its Debian package. Docker's image gets them; the other kinds use the host's."""
    unread: Many[str] = []
    """Patterns of paths that a snapshot keeps and the framework never shows to a model. A probe leaves marks there."""
    unsupported: Many[Literal["records", "write", "remove", "rewrite", "settle"]] = []
    """What its driver cannot do. Whatever depends on that is reported as unknown."""
    notes: Many[str] = []
    """Shown under each report of it."""

    @field_validator("python")
    @classmethod
    def _is_a_range(cls, text: str) -> str:
        from packaging.specifiers import InvalidSpecifier, SpecifierSet

        try:
            SpecifierSet(text)
        except InvalidSpecifier:
            raise problem('`python` should be a range of versions, such as ">=3.11,<3.14".') from None
        return text


@dataclass(frozen=True)
class Framework:
    manifest: Manifest
    files: dict[str, bytes]

    @classmethod
    def read(cls, folder: Path) -> Self:
        for name in (MANIFEST, "driver.py", "requirements.txt"):
            if not (folder / name).is_file():
                raise BadInput(f"{folder} has no {name}. A framework's folder is described in docs/frameworks.md.")
        document = Document.read(folder / MANIFEST)
        files: dict[str, bytes] = {}
        size = 0
        for path in folder.rglob("*"):
            parts = path.relative_to(folder).parts
            if path.is_file() and not any(part[0] == "." or part == "__pycache__" for part in parts):
                if (size := size + path.stat().st_size) > MAX_BYTES:
                    raise BadInput(f"{folder} holds over {MAX_BYTES // 10**6} MB. Give the driver a folder of its own.")
                files["/".join(parts)] = path.read_bytes()
        framework = cls(document.validate(Manifest), files)
        framework.settings({})
        return framework

    @property
    def hash(self) -> str:
        return digest(self.files)

    @property
    def pins(self) -> list[str]:
        """What is installed, for the run file."""
        return re.findall(r"^[\w.\[\]-]+==\S+", self.files["requirements.txt"].decode(errors="replace"), re.MULTILINE)

    def settings(self, given: dict[str, str]) -> dict[str, Any]:
        declared = self.manifest.settings
        fields: dict[str, Any] = {key: (_TYPES.get(item.type, str), ...) for key, item in declared.items()}
        texts = {key: item.default for key, item in declared.items()} | given
        return dict(settings.validate(create_model("Settings", **fields), texts, self.manifest.name))


def digest(files: dict[str, bytes]) -> str:
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    return hashlib.sha256(json.dumps(hashes, sort_keys=True).encode()).hexdigest()[:16]


def known() -> dict[str, Path]:
    return {path.parent.name: path.parent for path in sorted(shipped("frameworks").glob(f"*/{MANIFEST}"))}


def find(name: str) -> Framework:
    folder = known().get(name) or typed_path(name)
    if not name or not folder.is_dir():
        raise BadInput(f"There is no framework or folder called {name!r}. {suggest(name, known())}")
    return Framework.read(folder)


def label(name: str, framework: Framework) -> str:
    """How reports name what `find(name)` gave. It holds no path."""
    return name if name in known() else f"{framework.manifest.name}#{framework.hash[:6]}"
