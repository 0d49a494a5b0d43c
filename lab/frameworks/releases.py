"""Swaps a framework's package for another release or for its source, by changing the framework's files."""

import json
import re
import sys
from pathlib import Path

from lab.core.errors import BadInput
from lab.core.messages import address
from lab.core.paths import cache_dir, cached, typed_path
from lab.frameworks import checkouts, installers, sources
from lab.frameworks.checkouts import Built, Say
from lab.frameworks.installers import LOCK
from lab.frameworks.manifest import Manifest, lowest_python, minors
from lab.frameworks.sources import GIT, Repository

Files = dict[str, bytes]

REQUIREMENTS = "requirements.txt"
BUILT = "lab-release"
"""The folder among a framework's files that holds a package that was built from source."""
RELEASE = f"{BUILT}/release.json"
"""What differs from the manifest as written."""
_REQUIREMENT = re.compile(r"([A-Za-z0-9][\w.-]*)(\[.*?\])?\s*==\s*([^\s;\\]+)\s*(;[^#\\]*)?")


def described(manifest: Manifest, files: Files) -> Manifest:
    release = json.loads(files.get(RELEASE, b"{}"))
    return manifest.model_copy(update={key: release[key] for key in ("version", "npm", "python") if key in release})


def is_a_version(wanted: str) -> bool:
    return bool(re.fullmatch(r"\d[\w.+!-]*", wanted))


def swap(manifest: Manifest, files: Files, wanted: str | None, as_tree: bool, say: Say) -> Files:
    """`wanted` is a version, a folder, a repository, or null for the pinned release."""
    if not (package := manifest.package):
        raise BadInput(f"{manifest.name} has no other versions: its manifest names no `package`.")
    if wanted is not None and not is_a_version(wanted):
        return files | _with_source(manifest, files, *_built(manifest, wanted, as_tree, say))
    pin = _pinned(files).get(_canonical(package))
    if not (pinned := manifest.npm.get(package) or (pin and pin[3])):
        raise BadInput(
            f"{manifest.name}'s `package` is {package}, which is pinned in neither {REQUIREMENTS} nor `npm`."
        )
    if as_tree and package not in manifest.npm:
        folder = sources.published(package, wanted or pinned)
        built = checkouts.wheel(folder, package, f"{package} {wanted or pinned}", as_tree, say)
        return files | _with_source(manifest, files, built, built.version)
    return files if wanted in {None, pinned} else files | _resolved(manifest, files, wanted or "")


def _built(manifest: Manifest, wanted: str, as_tree: bool, say: Say) -> tuple[Built, str]:
    """The package, and a version that tells it from any other."""
    package = manifest.package or ""

    def build(folder: Path, called: str, commit: str = "") -> tuple[Built, str]:
        if package in manifest.npm:
            built = checkouts.tarball(folder, called, manifest.conda, commit)
        else:
            built = checkouts.wheel(folder, package, called, as_tree, say)
        if _canonical(built.name) != _canonical(package):
            raise BadInput(f"{called} builds the package {built.name}, and {manifest.name} runs {package}.")
        return (
            built,
            f"{built.version.partition('+')[0]}+{f'git.{commit[:12]}' if commit else f'checkout.{built.hash}'}",
        )

    if wanted.startswith(GIT):
        repository = Repository.parse(wanted)
        say(f"Fetching {repository.without_credentials()}")
        with repository.checked_out() as (folder, commit):
            return build(folder, str(repository.without_credentials()), commit)
    if wanted and typed_path(wanted).is_dir():
        return build(typed_path(wanted), f"The working copy in {typed_path(wanted)}")
    raise BadInput(
        f"{wanted!r} is neither a version nor a folder. "
        f"Write {manifest.name}@{manifest.version}, or for its source {_source_route(manifest)}."
    )


def _source_route(manifest: Manifest) -> str:
    return f"{manifest.name}@{GIT}URL#TAG or {manifest.name}@./checkout"


def _with_source(manifest: Manifest, files: Files, built: Built, version: str) -> Files:
    prefix = "npm:" if manifest.package in manifest.npm else ""
    mark = {"version": version, "pins": [f"{prefix}{manifest.package}=={version}"]}
    if (python := _python(manifest, files, built)) != manifest.python:
        mark["python"], manifest = python, manifest.model_copy(update={"python": python})
    changed = _resolved(manifest, files, f"./{BUILT}/{built.hash}/{built.file}", built.content)
    return changed | {RELEASE: json.dumps(json.loads(changed[RELEASE]) | mark).encode()}


def _python(manifest: Manifest, files: Files, built: Built) -> str:
    """The manifest's range as far as this source runs on it, or else the source's own.

    A source may admit an old Python only so that it can be upgraded from there, and declare its dependencies for the
    new one alone. It would then run, unsupported, on what is left of the release's pins.
    """
    from packaging.requirements import Requirement

    always = {name for name, pin in _pinned(files).items() if not pin[4]}
    markers = [r.marker for r in map(Requirement, built.requires) if _canonical(r.name) in always]

    def has_dependencies(minor: int) -> bool:
        python = {"python_version": f"3.{minor}", "python_full_version": f"3.{minor}.99"}
        return any(not marker or marker.evaluate(python) for marker in markers)

    declared, ours = minors(built.python), minors(manifest.python)
    usable = declared[next((at for at, minor in enumerate(declared) if has_dependencies(minor)), 0) :]
    shared = [minor for minor in ours if minor in usable] or usable
    if shared == ours or not shared:
        return manifest.python
    return f">=3.{shared[0]}" + ("" if shared[-1] == minors("")[-1] else f",<3.{shared[-1] + 1}")


def _resolved(manifest: Manifest, files: Files, what: str, content: bytes | None = None) -> Files:
    """`what` is a version, or the path of `content`. Kept in the cache, so that it means the same pins tomorrow."""
    resolve = _with_npm if manifest.package in manifest.npm else _with_uv

    def fill(folder: Path) -> None:
        (folder / BUILT).mkdir()
        if content:
            (folder / what).parent.mkdir()
            (folder / what).write_bytes(content)
        (folder / RELEASE).write_text(json.dumps(resolve(manifest, files, what, folder)))

    pins = [files.get(name, b"").decode(errors="replace") for name in (REQUIREMENTS, LOCK)]
    folder = cached(
        cache_dir() / "releases" / address([manifest.package, manifest.python, manifest.npm, pins, what]), fill
    )
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def _failure(manifest: Manifest, what: str) -> str:
    if what.startswith("./"):
        return f"The dependencies of the source of {manifest.package} could not be resolved."
    return (
        f"{manifest.package} {what} could not be fetched. Check that this release exists, and your network. "
        f"If it is not published, run it from source: {_source_route(manifest)}."
    )


def _with_uv(manifest: Manifest, files: Files, what: str, folder: Path) -> dict[str, object]:
    """Every other pin stays where it can, so that two releases differ in as little else as may be."""
    pinned, local = _pinned(files), what.startswith("./")
    own = pinned.pop(package := _canonical(manifest.package or ""), None)
    extras = (own and own[2]) or ""
    line = f"{what}{extras}" if local else f"{package}{extras}=={what}"
    lines = [text.strip() for text in files.get(REQUIREMENTS, b"").decode(errors="replace").splitlines()]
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
    python = lowest_python(manifest.python)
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
