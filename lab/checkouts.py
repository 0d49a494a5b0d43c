"""Builds a user's working copy into a package, and writes nothing in their folder."""

import hashlib
import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from lab import installers
from lab.errors import BuildFailed
from lab.messages import address
from lab.places import cache_dir, cached

_NO_SOURCE = {".git", ".venv", "venv", "node_modules", "__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache"}


@dataclass(frozen=True)
class Built:
    name: str
    version: str
    file: str
    content: bytes
    hash: str
    """Of the files in the package, so that a change which does not reach it makes no new version."""


def wheel(folder: Path) -> Built:
    failure = f"The working copy in {folder} could not be built."
    try:
        sources = {name: _sha((folder / name).read_bytes()) for name in _sources(folder)}
    except OSError as error:
        raise BuildFailed(f"{failure} {error}") from None

    def fill(target: Path) -> None:
        with tempfile.TemporaryDirectory(dir=target) as copy:
            for name in sources:
                Path(copy, name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(folder / name, Path(copy, name))
            # Fixed times give equal wheels. The copy has no git history from which to derive a version.
            env = {"SOURCE_DATE_EPOCH": "315532800", "SETUPTOOLS_SCM_PRETEND_VERSION": "0"}
            arguments = ["build", "--wheel", "--python", sys.executable, "--out-dir", str(target)]
            installers.uv(arguments, Path(copy), failure, **{k: os.environ.get(k, v) for k, v in env.items()})

    file = next(cached(cache_dir() / "wheels" / address([sources, sys.implementation.cache_tag]), fill).glob("*.whl"))
    with zipfile.ZipFile(file) as archive:
        members = {name: _sha(archive.read(name)) for name in archive.namelist()}
    name, version = file.name.split("-")[:2]
    return Built(name, version, file.name, file.read_bytes(), address(members)[:12])


def tarball(folder: Path, conda: Sequence[str]) -> Built:
    """Packed as it stands: its build scripts would write in the folder."""
    with tempfile.TemporaryDirectory() as target:
        arguments = ["pack", "--ignore-scripts", str(folder.resolve())]
        installers.npm(arguments, Path(target), f"The working copy in {folder} could not be packed.", conda)
        file = next(Path(target).glob("*.tgz"))
        content = file.read_bytes()
    with tarfile.open(fileobj=io.BytesIO(content)) as archive:
        members = {entry.name: _sha(data.read()) for entry in archive if (data := archive.extractfile(entry))}
    about = json.loads((folder / "package.json").read_bytes())
    return Built(about["name"], about["version"], file.name, content, address(members)[:12])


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
