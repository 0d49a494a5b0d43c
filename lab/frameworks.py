"""Finds a framework by name or by path, and reads its folder. The engine holds no framework's name."""

import hashlib
import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from pydantic import create_model

from lab import releases, settings
from lab.errors import BadInput, suggest
from lab.installers import LOCK, locked
from lab.manifest import Manifest as Manifest
from lab.places import shipped, typed_path
from lab.releases import RELEASE, REQUIREMENTS
from lab.yamlfile import Document

MANIFEST = "framework.yaml"
MAX_BYTES = 20_000_000
_TYPES = {"string": str, "integer": int, "number": float, "boolean": bool}


@dataclass(frozen=True)
class Framework:
    manifest: Manifest
    files: dict[str, bytes]
    """All that a machine needs to build it, a working copy's package included."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        _require(folder, MANIFEST)
        manifest = Document.read(folder / MANIFEST).validate(Manifest)
        if not manifest.command:
            _require(folder, "driver.py", REQUIREMENTS)
        elif (folder / "driver.py").exists():
            raise BadInput(f"{folder} has both a driver.py and a `command` in its manifest. Keep one.")
        files: dict[str, bytes] = {}
        size = 0
        for path in folder.rglob("*"):
            parts = path.relative_to(folder).parts
            if path.is_file() and not any(part[0] == "." or part == "__pycache__" for part in parts):
                size += 0 if parts[0] == releases.BUILT else path.stat().st_size
                if size > MAX_BYTES:
                    raise BadInput(f"{folder} holds over {MAX_BYTES // 10**6} MB. Give the driver a folder of its own.")
                files["/".join(parts)] = path.read_bytes()
        framework = cls(releases.described(manifest, files), files)
        framework.settings({})
        try:
            locked(files.get(LOCK, b'{"packages": {}}'))
        except (ValueError, KeyError, TypeError):
            raise BadInput(f"{folder / LOCK} cannot be read. Make it again, with npm 7 or later.") from None
        return framework

    @cached_property
    def hash(self) -> str:
        return digest(self.files)

    @property
    def pins(self) -> list[str]:
        """What is installed, for the run file."""
        requirements = self.files.get(REQUIREMENTS, b"").decode(errors="replace")
        pins = re.findall(r"^[\w.\[\]-]+==\S+", requirements, re.MULTILINE)
        npm = list(self.manifest.npm.items())
        if npm and LOCK in self.files:
            entries = [(path, entry) for path, entry in locked(self.files[LOCK]).items() if path]
            npm = [
                (path.rpartition("node_modules/")[2], entry.get("version", ""))
                for path, entry in entries
                if "resolved" not in entry or not entry["resolved"].startswith("file:")
            ]
        pins += [f"conda:{spec}" for spec in self.manifest.conda]
        pins += sorted({f"npm:{name}=={version}" for name, version in npm})
        return [*json.loads(self.files.get(RELEASE, b"{}")).get("pins", []), *pins]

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
    """`name` may end in `@VERSION` or `@FOLDER`, for another release of its package or a working copy."""
    base, wanted = _split(name)
    if not (folder := _folder(base)):
        raise BadInput(f"There is no framework or folder called {base!r}. {suggest(base, known())}")
    framework = Framework.read(folder)
    if wanted is None:
        return framework
    files = releases.swap(framework.manifest, framework.files, wanted)
    return Framework(releases.described(framework.manifest, files), files)


def label(name: str, framework: Framework) -> str:
    """How reports name what `find(name)` gave. It holds no path."""
    base, wanted = _split(name)
    version = "" if wanted is None else f"@{framework.manifest.version}"
    return f"{base}{version}" if base in known() else f"{framework.manifest.name}{version}#{framework.hash[:6]}"


def _folder(name: str) -> Path | None:
    folder = known().get(name) or typed_path(name)
    return folder if name and folder.is_dir() else None


def _split(name: str) -> tuple[str, str | None]:
    """Either path may have an @ of its own."""
    if _folder(name) or "@" not in name[1:]:
        return name, None
    ways = [(name[:at], name[at + 1 :]) for at in range(1, len(name)) if name[at] == "@"]
    return next((way for way in ways if (folder := _folder(way[0])) and (folder / MANIFEST).exists()), ways[0])


def _require(folder: Path, *names: str) -> None:
    for name in names:
        if not (folder / name).is_file():
            raise BadInput(f"{folder} has no {name}. A framework's folder is described in docs/frameworks.md.")
