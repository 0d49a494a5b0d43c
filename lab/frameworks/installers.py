"""Runs the package managers on the host, with the user's own settings for each: uv, rattler, npm and git."""

import asyncio
import json
import os
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, cast

from lab.core.errors import BuildFailed
from lab.core.messages import address
from lab.core.paths import cache_dir, cached

LOCK = "package-lock.json"
NODE = "nodejs==26.10.0"
"""For packages from npm, where no other Node is named or found."""
_QUIET = {"DO_NOT_TRACK": "1", "SCARF_ANALYTICS": "false", "NO_COLOR": "1"}
# Set inside a git hook. They would turn a command that is meant for the cache on the user's own repository.
_OF_A_REPOSITORY = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"}
# uv's exit status does not tell this failure from others.
_NO_BUILD_TOOLS = re.compile(r"Failed to (resolve|install) requirements from")
_NPM_OPTIONS = ["--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error"]


class BuildToolsUnavailable(BuildFailed):
    """What a package's build requires could not be installed, so the build was never tried."""


def _run(command: Sequence[str], folder: Path, failure: str, env: Mapping[str, str]) -> str:
    done = subprocess.run(
        command,
        cwd=folder,
        env={**{k: v for k, v in os.environ.items() if k not in _OF_A_REPOSITORY}, **_QUIET, **env},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode:
        log = (done.stderr or done.stdout).strip().splitlines()[-12:]
        kind = BuildToolsUnavailable if any(map(_NO_BUILD_TOOLS.search, log)) else BuildFailed
        raise kind("\n".join([failure, *log]))
    return done.stdout


def uv(arguments: Sequence[str], folder: Path, failure: str, **env: str) -> str:
    """`failure` is the error's message, to which the log's tail is added."""
    from uv import find_uv_bin

    return _run([find_uv_bin(), *arguments], folder, failure, env)


def git(arguments: Sequence[str], folder: Path, failure: str) -> str:
    """It runs none of the user's hooks, asks for no password, and gives the same files on every machine."""
    if not (program := shutil.which("git")):
        raise BuildFailed("There is no git on the PATH. Install it, or give a folder that holds the source.")
    options = [f"core.hooksPath={os.devnull}", "core.autocrlf=false", "core.fsmonitor=false", "gc.auto=0"]
    command = [program, *(part for option in options for part in ("-c", option)), *arguments]
    return _run(command, folder, failure, {"GIT_TERMINAL_PROMPT": "0"})


def conda(specs: Sequence[str], target: Path, seen_at: str, machine: str | None = None, glibc: str = "") -> None:
    """Installs from conda-forge: for this machine, or else for a Linux with this processor and glibc."""
    import rattler

    async def install() -> None:
        subdir: Any = machine and ("linux-64" if machine == "x86_64" else f"linux-{machine}")
        system = {"__unix": "0", "__linux": "5.10", "__glibc": glibc or "0"}
        virtual: Sequence[Any] = [
            rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0"))
            for name, version in system.items()
        ]
        records = await rattler.solve(
            ["conda-forge"],
            specs,
            platforms=[subdir, "noarch"] if subdir else None,
            virtual_packages=virtual if subdir else rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            records,
            target,
            platform=subdir and rattler.Subdir(subdir),
            show_progress=False,
            alternative_target_prefix=seen_at,
        )

    try:
        # In a thread, since the caller may have an event loop of its own, as a notebook does.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, install()).result()
    except Exception as error:
        tail = "\n".join(str(error).strip().splitlines()[-12:])
        raise BuildFailed(f"{', '.join(specs)} could not be installed from conda-forge.\n{tail}") from None


def node_in(conda_specs: Sequence[str]) -> list[str]:
    return [spec for spec in conda_specs if spec.startswith("nodejs=")]


def npm(arguments: Sequence[str], folder: Path, failure: str, conda_specs: Sequence[str]) -> str:
    """Runs the npm of the Node that `conda_specs` name, or else the host's, or else that of `NODE`."""
    path = os.environ.get("PATH", "")
    if node := node_in(conda_specs) or ([] if shutil.which("npm") else [NODE]):
        prefix = cache_dir() / "tools" / address(node)
        path = f"{cached(prefix, lambda partial: conda(node, partial, str(prefix))) / 'bin'}{os.pathsep}{path}"
    if not (program := shutil.which("npm", path=path)):
        raise BuildFailed(f"{failure} The Node that the manifest names has no npm. Name another.")
    return _run([program, *arguments, *_NPM_OPTIONS], folder, failure, {"PATH": path})


def npm_project(packages: Mapping[str, str]) -> str:
    """The package.json that installs these."""
    return json.dumps({"name": "framework", "private": True, "dependencies": dict(packages)})


def locked(lock: bytes) -> dict[str, dict[str, Any]]:
    """The packages of an npm lock file, by path."""
    return cast(dict[str, dict[str, Any]], json.loads(lock)["packages"])


def without_addresses(lock: bytes) -> bytes:
    """A lock file that serves with any registry, with a line for each package."""

    def needed(key: str, value: Any) -> bool:
        return key not in {"funding", "license", "deprecated", "resolved"} or str(value).startswith("file:")

    packages = {path: {k: v for k, v in entry.items() if needed(k, v)} for path, entry in locked(lock).items()}
    lines = ",\n".join(f"{json.dumps(path)}: {json.dumps(entry)}" for path, entry in packages.items())
    return f'{{"name": "framework", "lockfileVersion": 3, "packages": {{\n{lines}\n}}}}\n'.encode()
