"""Finds a framework by name or by path, and reads its folder. The engine holds no framework's name."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from pydantic import create_model

from lab.core import settings
from lab.core.errors import BadInput, suggest
from lab.core.paths import shipped, typed_path, without_this_machine
from lab.core.yamlfile import Document
from lab.frameworks import reference_agent, releases
from lab.frameworks.checkouts import Say
from lab.frameworks.installers import LOCK, locked
from lab.frameworks.manifest import Manifest as Manifest
from lab.frameworks.releases import RELEASE, REQUIREMENTS
from lab.frameworks.sources import GIT, Repository

MANIFEST = "framework.yaml"
MAX_BYTES = 20_000_000
_TYPES = {"string": str, "integer": int, "number": float, "boolean": bool}


@dataclass(frozen=True)
class Framework:
    manifest: Manifest
    files: dict[str, bytes]
    """All that a machine needs to build it, a package that was built from source included."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        _require(folder, MANIFEST)
        manifest = Document.read(folder / MANIFEST).validate(Manifest)
        manifest, files = _routed(folder, manifest)
        size = 0
        for path in folder.rglob("*"):
            parts = path.relative_to(folder).parts
            if path.is_file() and not any(part[0] == "." or part == "__pycache__" for part in parts):
                size += 0 if parts[0] == releases.BUILT else path.stat().st_size
                if size > MAX_BYTES:
                    raise BadInput(
                        f"{folder} is larger than {MAX_BYTES // 10**6} MB. Give the driver a folder of its own."
                    )
                files["/".join(parts)] = path.read_bytes()
        framework = cls(releases.described(manifest, files), files)
        framework.settings({})
        try:
            locked(files.get(LOCK, b'{"packages": {}}'))
        except (ValueError, KeyError, TypeError):
            raise BadInput(f"{folder / LOCK} cannot be read. Regenerate it with npm 7 or later.") from None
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

    def needs_source(self, given: Mapping[str, str]) -> bool:
        keys = {key for key, setting in self.manifest.settings.items() if setting.needs_source} & given.keys()
        return bool(keys) and self.settings({key: given[key] for key in keys}) != self.settings({})


def _routed(folder: Path, manifest: Manifest) -> tuple[Manifest, dict[str, bytes]]:
    """The manifest as its route completes it, and the files that the route adds. A staged copy has its own."""
    has_driver = (folder / "driver.py").exists()
    if has_driver and (key := "a `command`" if manifest.command else "`mcp`" if manifest.mcp else None):
        raise BadInput(f"{folder} has both a driver.py and {key} in its manifest. Keep one.")
    if manifest.command:
        return manifest, {}
    if manifest.mcp:
        manifest, words = reference_agent.for_server(manifest)
    elif not has_driver and (folder / reference_agent.LAYER).is_file():
        if manifest.tools:
            raise BadInput(f"{folder} is a memory layer, whose tools are the agent's. Take `tools` out of {MANIFEST}.")
        manifest, words = reference_agent.for_layer(manifest, folder / reference_agent.LAYER)
    else:
        _require(folder, "driver.py", *([] if manifest.npm or manifest.conda else [REQUIREMENTS]))
        return manifest, {}
    return manifest, {reference_agent.WORDS: words}


def digest(files: dict[str, bytes]) -> str:
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    return hashlib.sha256(json.dumps(hashes, sort_keys=True).encode()).hexdigest()[:16]


def known() -> dict[str, Path]:
    return {path.parent.name: path.parent for path in sorted(shipped("frameworks").glob(f"*/{MANIFEST}"))}


def find(name: str, given: Mapping[str, str] | None = None, say: Say = lambda _: None) -> Framework:
    """`name` may end in `@VERSION`, `@FOLDER` or `@git+URL#REF`. The settings `given` may call for its source too."""
    base, wanted = _split(name)
    if not (folder := _folder(base)):
        raise BadInput(f"There is no framework or folder called {base!r}. {suggest(base, known())}")
    framework = Framework.read(folder)
    as_tree = framework.needs_source(given or {})
    if wanted is None and not as_tree:
        return framework
    files = releases.swap(framework.manifest, framework.files, wanted, as_tree, say)
    return Framework(releases.described(framework.manifest, files), files)


def label(name: str, framework: Framework) -> str:
    """How reports name what `find(name)` gave. It holds no path."""
    base, wanted = _split(name)
    version = "" if wanted is None else f"@{framework.manifest.version}"
    return f"{base}{version}" if base in known() else f"{framework.manifest.name}{version}#{framework.hash[:6]}"


def editable(name: str) -> str | None:
    """`name` with whole paths, or null for a release or a commit, which does not change."""
    base, wanted = _split(name)
    if wanted is not None and (releases.is_a_version(wanted) or wanted.startswith(GIT)):
        return None
    base = base if base in known() else str(typed_path(base).resolve())
    return base if wanted is None else f"{base}@{typed_path(wanted).resolve()}"


def for_sharing(text: str, name: str) -> str:
    """A text about `name`, without the paths and credentials that `name` holds."""
    base, wanted = _split(name)
    paths = [] if base in known() else [base]
    if wanted and wanted.startswith(GIT):
        repository = Repository.parse(wanted)
        text = text.replace(wanted, str(repository.without_credentials()))
        paths += [repository.url] if repository.is_local else []
    elif wanted and not releases.is_a_version(wanted):
        paths.append(wanted)
    for path in paths:
        whole = typed_path(path).resolve()
        forms = {form for form in (path, str(typed_path(path)), str(whole)) if form.startswith(("/", "~"))}
        for form in sorted(forms, key=len, reverse=True):
            text = re.sub(rf"(?<![\w./]){re.escape(form)}", f"./{whole.name}".replace("\\", "/"), text)
    return without_this_machine(text)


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
