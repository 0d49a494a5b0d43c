"""Swaps a framework's package for another release or a working copy, by changing the framework's files."""

import json
import re
import sys
from collections.abc import Callable
from pathlib import Path

from lab import checkouts, installers
from lab.errors import BadInput
from lab.installers import LOCK
from lab.manifest import Manifest
from lab.messages import address
from lab.places import cache_dir, cached, typed_path

Files = dict[str, bytes]

REQUIREMENTS = "requirements.txt"
BUILT = "lab-release"
"""The folder among a framework's files that holds a working copy's package."""
RELEASE = f"{BUILT}/release.json"
"""What differs from the manifest as written."""
_REQUIREMENT = re.compile(r"([A-Za-z0-9][\w.-]*)(\[.*?\])?\s*==\s*([^\s;\\]+)\s*(;[^#\\]*)?")


def described(manifest: Manifest, files: Files) -> Manifest:
    release = json.loads(files.get(RELEASE, b"{}"))
    return manifest.model_copy(update={key: release[key] for key in ("version", "npm") if key in release})


def swap(manifest: Manifest, files: Files, wanted: str) -> Files:
    package, folder = manifest.package, typed_path(wanted)
    if not package:
        raise BadInput(f"{manifest.name} has no other versions: its manifest names no `package`.")
    on_npm = package in manifest.npm
    if not on_npm and _canonical(package) not in _pinned(files):
        raise BadInput(
            f"{manifest.name}'s `package` is {package}, which is pinned in neither {REQUIREMENTS} nor `npm`."
        )
    source: str | checkouts.Built
    if re.fullmatch(r"\d[\w.+!-]*", wanted):
        if wanted == (manifest.npm[package] if on_npm else _pinned(files)[_canonical(package)][3]):
            return files
        source = wanted
    elif wanted and folder.is_dir():
        source = checkouts.tarball(folder, manifest.conda) if on_npm else checkouts.wheel(folder)
        if _canonical(source.name) != _canonical(package):
            raise BadInput(f"{folder} builds the package {source.name}, and {manifest.name} runs {package}.")
    else:
        raise BadInput(
            f"{wanted!r} is neither a version nor a folder. "
            f"Write {manifest.name}@{manifest.version}, or {manifest.name}@./checkout for a working copy."
        )
    return files | _resolved(manifest, files, source, _with_npm if on_npm else _with_uv)


def _resolved(
    manifest: Manifest,
    files: Files,
    source: str | checkouts.Built,
    resolve: Callable[[Manifest, Files, str, Path], dict[str, object]],
) -> Files:
    """Kept in the cache, so that one name means the same pins tomorrow."""
    what = source if isinstance(source, str) else f"./{BUILT}/{source.hash}/{source.file}"

    def fill(folder: Path) -> None:
        mark: dict[str, object] = {}
        (folder / BUILT).mkdir()
        if not isinstance(source, str):
            (folder / what).parent.mkdir()
            (folder / what).write_bytes(source.content)
            version = f"{source.version.partition('+')[0]}+checkout.{source.hash}"
            prefix = "npm:" if manifest.package in manifest.npm else ""
            mark = {"version": version, "pins": [f"{prefix}{manifest.package}=={version}"]}
        (folder / RELEASE).write_text(json.dumps(resolve(manifest, files, what, folder) | mark))

    pins = [files.get(name, b"").decode(errors="replace") for name in (REQUIREMENTS, LOCK)]
    folder = cached(
        cache_dir() / "releases" / address([manifest.package, manifest.python, manifest.npm, pins, what]), fill
    )
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def _failure(manifest: Manifest, what: str) -> str:
    if what.startswith("./"):
        return f"The dependencies of the working copy of {manifest.package} could not be resolved."
    return f"{manifest.package} {what} could not be had. Check that this release exists, and your network."


def _with_uv(manifest: Manifest, files: Files, what: str, folder: Path) -> dict[str, object]:
    """Every other pin stays where it can, so that two releases differ in as little else as may be."""
    from packaging.specifiers import SpecifierSet

    pinned, local = _pinned(files), what.startswith("./")
    own = pinned.pop(package := _canonical(manifest.package or ""))
    line = f"{what}{own[2] or ''}" if local else f"{own[1]}{own[2] or ''}=={what}"
    lines = [text.strip() for text in files[REQUIREMENTS].decode(errors="replace").splitlines()]
    options = [text for text in lines if text.startswith("-") and not text.startswith("--hash")]
    unpinned = [text for text in lines if text and text[0] not in "-#" and not _REQUIREMENT.match(text)]
    wishes = [f"{match[1]}{match[2] or ''} {match[4] or ''}" for match in pinned.values()]
    # The framework's folder may hold a wheel or an index of its own.
    for name in (name for name in files if name != REQUIREMENTS):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(files[name])
    (wished := folder / "lab-wishes.in").write_text("\n".join([*options, line, *wishes, *unpinned]))
    # uv prefers the versions that are in its output file already.
    (output := folder / REQUIREMENTS).write_text("\n".join(match[0] for match in pinned.values()))
    python = next((f"3.{n}" for n in range(11, 30) if SpecifierSet(manifest.python).contains(f"3.{n}.99")), "3.11")
    arguments = ["pip", "compile", wished.name, "-o", REQUIREMENTS, "--universal", "--no-header", "--no-annotate"]
    arguments += ["--quiet", "--python", sys.executable, "--python-version", python]
    installers.uv([*arguments, *(["--no-emit-package", package] if local else [])], folder, _failure(manifest, what))
    output.write_text("\n".join([*options, *output.read_text().splitlines(), *([line] if local else []), ""]))
    for name in [wished.name, *(name for name in files if name != REQUIREMENTS)]:
        (folder / name).unlink()
    return {} if local else {"version": _pinned({REQUIREMENTS: output.read_bytes()})[package][3]}


def _with_npm(manifest: Manifest, files: Files, what: str, folder: Path) -> dict[str, object]:
    package = manifest.package or ""
    packages = manifest.npm | {package: f"file:{what[2:]}" if what.startswith("./") else what}
    (project := folder / "package.json").write_text(installers.npm_project(packages))
    if LOCK in files:
        (folder / LOCK).write_bytes(files[LOCK])
    arguments = ["install", "--package-lock-only", "--ignore-scripts"]
    installers.npm(arguments, folder, _failure(manifest, what), manifest.conda)
    project.unlink()
    (folder / LOCK).write_bytes(lock := installers.without_addresses((folder / LOCK).read_bytes()))
    return {"version": installers.locked(lock)[f"node_modules/{package}"]["version"], "npm": packages}


def _pinned(files: Files) -> dict[str, re.Match[str]]:
    lines = files.get(REQUIREMENTS, b"").decode(errors="replace").splitlines()
    return {_canonical(match[1]): match for line in lines if (match := _REQUIREMENT.match(line.strip()))}


def _canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
