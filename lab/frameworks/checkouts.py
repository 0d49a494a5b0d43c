"""Builds a folder of source into a package, and writes nothing in a user's folder."""

import hashlib
import io
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from email import message_from_bytes
from pathlib import Path
from typing import Any

from lab.core.errors import BuildFailed
from lab.core.messages import address
from lab.core.paths import cache_dir, cached
from lab.frameworks import installers

Say = Callable[[str], None]

_METADATA = re.compile(r"[^/]+\.dist-info/METADATA")
_NO_SOURCE = {".git", ".venv", "venv", "node_modules", "__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache"}


@dataclass(frozen=True)
class Built:
    name: str
    version: str
    file: str
    content: bytes
    hash: str
    """Of the files in the package, so that a change which does not reach it makes no new version."""
    python: str = ""
    requires: Sequence[str] = ()


def wheel(folder: Path, package: str, called: str, as_tree: bool, say: Say) -> Built:
    """Its own wheel if it builds one and `as_tree` is false, or else its source tree. Messages name it `called`."""
    from lab.frameworks import source_trees

    failure = f"{called} could not be built."
    try:
        sources = {name: _sha((folder / name).read_bytes()) for name in _sources(folder)}
    except OSError as error:
        raise BuildFailed(f"{failure} {error}") from None
    # Fixed times give equal wheels. The copy has no git history from which to derive a version.
    fixed = {"SOURCE_DATE_EPOCH": "315532800", "SETUPTOOLS_SCM_PRETEND_VERSION": "0"}
    env = {key: os.environ.get(key, value) for key, value in fixed.items()}

    def fill(target: Path) -> None:
        say(f"Building {package} from its source, once for each change")
        with tempfile.TemporaryDirectory(dir=target) as copy:
            for name in sources:
                Path(copy, name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(folder / name, Path(copy, name))
            refusal = None
            if not as_tree:
                try:
                    arguments = ["build", "--wheel", "--python", sys.executable, "--out-dir", str(target)]
                    installers.uv(arguments, Path(copy), "", **env)
                    return
                except BuildFailed as error:
                    refusal = _last_error(str(error))
            source_trees.pack(Path(copy), sources, package, target, failure, env)
            if refusal is not None:
                say(f"It does not build a wheel{refusal}, so it will be imported from its source tree")

    key = address([sources, sys.implementation.cache_tag, package, as_tree])
    file = next(cached(cache_dir() / "wheels" / key, fill).glob("*.whl"))
    with zipfile.ZipFile(file) as archive:
        members = {name: _sha(archive.read(name)) for name in archive.namelist()}
        about = message_from_bytes(archive.read(next(filter(_METADATA.fullmatch, members))))
    name, version = file.name.split("-")[:2]
    python, requires = about.get("Requires-Python", ""), about.get_all("Requires-Dist", [])
    return Built(name, version, file.name, file.read_bytes(), address(members)[:12], python, requires)


def _last_error(log: str) -> str:
    errors = re.findall(r"\w*Error: .*", log)
    return f" ({errors[-1].strip()})" if errors else ""


def tarball(folder: Path, called: str, conda: Sequence[str], commit: str = "") -> Built:
    """A user's folder is packed as it stands, as its build would write in it. The lab's copy of a `commit` is built."""
    failure = f"{called} could not be packed."

    def fill(target: Path) -> None:
        if commit and {"prepare", "prepack"} & _about(folder, failure).get("scripts", {}).keys():
            installers.npm(["install"], folder, failure, conda)
        installers.npm(
            ["pack", *([] if commit else ["--ignore-scripts"]), str(folder.resolve())], target, failure, conda
        )

    with tempfile.TemporaryDirectory() as spare:
        target = cached(cache_dir() / "tarballs" / commit if commit else Path(spare, "packed"), fill)
        file = next(target.glob("*.tgz"))
        content = file.read_bytes()
    with tarfile.open(fileobj=io.BytesIO(content)) as archive:
        members = {entry.name: _sha(data.read()) for entry in archive if (data := archive.extractfile(entry))}
    about = _about(folder, failure)
    return Built(about["name"], about["version"], file.name, content, address(members)[:12])


def _about(folder: Path, failure: str) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / "package.json").read_bytes()))
    except (OSError, ValueError, TypeError):
        raise BuildFailed(f"{failure} It has no package.json that can be read.") from None


def _sources(folder: Path) -> Iterator[str]:
    """What git does not ignore. Outside git, all but what tools leave behind."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    listed = (
        subprocess.run(command, cwd=folder, capture_output=True, check=False).stdout if shutil.which("git") else b""
    )
    for name in os.fsdecode(listed).split("\0")[:-1] or [path.name for path in folder.iterdir()]:
        path = folder / name
        if _NO_SOURCE & set(Path(name).parts) or (not listed and _left_behind(path)):
            continue
        if path.is_file():
            yield name
        elif path.is_dir() and not folder.resolve().is_relative_to(path.resolve()):
            yield from (f"{name.rstrip('/')}/{inner}" for inner in _sources(path))


def _left_behind(path: Path) -> bool:
    # setuptools would put a stale build/lib into the wheel.
    return path.suffix == ".egg-info" or (path.name == "build" and (path / "lib").is_dir())


def _sha(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
