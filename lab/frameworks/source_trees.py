"""Packs a source tree so that installing it does what an editable install would: it goes on the path as it stands.

The pack has the form of a wheel, so everything that pins, builds, ships and resumes a working copy serves for it too.
"""

import csv
import io
import re
import sys
import tempfile
import tomllib
import zipfile
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from importlib.metadata import distributions
from itertools import product
from pathlib import Path

from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.version import Version

from lab.core.errors import BuildFailed
from lab.frameworks import installers

FOLDER = "lab-source"
"""Where the tree lies among the packages. Python cannot import that name."""
MAX_BYTES = 1_000_000_000


@dataclass(frozen=True)
class Declared:
    """What a project says of itself."""

    name: str
    version: str
    python: str = ""
    requires: list[str] = field(default_factory=list)
    extras: list[str] = field(default_factory=list)
    entry_points: str = ""
    roots: list[str] = field(default_factory=list)
    """The folders in the tree that go on the path."""


def pack(tree: Path, names: Collection[str], package: str, target: Path, failure: str, env: Mapping[str, str]) -> None:
    """`tree` is a copy of the files in `names`, in which its build may write."""
    sizes = {name: (tree / name).stat().st_size for name in names if _is_wanted(name)}
    if sum(sizes.values()) > MAX_BYTES:
        raise BuildFailed(
            f"{failure} Its source is over {MAX_BYTES // 10**6:,} MB, and the largest file is "
            f"{max(sizes, key=sizes.__getitem__)}. Have git ignore what it does not need to run."
        )
    try:
        declared = _by_its_build(tree, failure, env)
    except BuildFailed as error:
        # Without the network, a project that needs its build would be kept as one that has none.
        offline = isinstance(error, installers.BuildToolsUnavailable)
        if offline or not any(name.endswith(".py") and name != "setup.py" for name in sizes):
            raise
        try:
            declared = _by_its_files(tree, package)
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            raise error from None
    # Such as the file that holds its version.
    generated = (path.relative_to(tree).as_posix() for path in tree.rglob("*.py") if path.is_file())
    kept = {*sizes, *(name for name in generated if _is_wanted(name) and not name.startswith("build/"))}
    _write(declared, tree, sorted(kept), target)


def _is_wanted(name: str) -> bool:
    """Not a developer's keys, which the framework would load; its tests; or a name that no archive can hold."""
    return name.isprintable() and not re.search(r"^tests/|(^|/)\.env(\.[^/]*|rc)?$", name)


def _by_its_build(tree: Path, failure: str, env: Mapping[str, str]) -> Declared:
    with tempfile.TemporaryDirectory(dir=tree.parent) as site:
        arguments = ["pip", "install", "--no-deps", "--python", sys.executable, "--target", site, "--editable", "."]
        installers.uv(arguments, tree, failure, **env)
        found = next(iter(distributions(path=[site])))
        paths = [Path(line) for file in Path(site).glob("*.pth") for line in file.read_text().splitlines()]
        return Declared(
            found.name,
            found.version,
            found.metadata["Requires-Python"] if "Requires-Python" in found.metadata else "",  # noqa: SIM401
            found.requires or [],
            found.metadata.get_all("Provides-Extra") or [],
            found.read_text("entry_points.txt") or "",
            [path.relative_to(tree).as_posix() for path in paths if path.is_relative_to(tree) and path.is_dir()],
        )


def _by_its_files(tree: Path, package: str) -> Declared:
    """For a project that has no build, or none that runs on this Python."""
    file = tree / "pyproject.toml"
    project = tomllib.loads(file.read_text()).get("project", {}) if file.exists() else {}
    if project and "dependencies" not in project.get("dynamic", []):
        requires = [Requirement(text) for text in project.get("dependencies", [])]
    else:
        lines = (re.sub(r"(^|\s)#.*", "", line) for line in (tree / "requirements.txt").read_text().splitlines())
        requires = [Requirement(line.strip()) for line in lines if line.strip()]
    texts, extras = [str(requirement) for requirement in requires], project.get("optional-dependencies", {})
    for extra, listed in extras.items():
        for requirement in map(Requirement, listed):
            also = f" and ({requirement.marker})" if requirement.marker else ""
            requirement.marker = Marker(f'extra == "{extra}"{also}')
            texts.append(str(requirement))
    groups = {"console_scripts": project.get("scripts", {})} | project.get("entry-points", {})
    points = (f"[{group}]\n" + "".join(f"{k} = {v}\n" for k, v in groups[group].items()) for group in groups)
    return Declared(
        project.get("name", package),
        str(Version(project.get("version", "0"))),
        project.get("requires-python", ""),
        texts,
        list(extras),
        "".join(points),
        [".", *(["src"] if (tree / "src").is_dir() else [])],
    )


def _is_for_another_system(requirement: Requirement, extras: list[str]) -> bool:
    """The resolver would fetch such an address all the same, as it pins for every system at once."""
    if not (requirement.url and (marker := requirement.marker)):
        return False
    cases = product(("linux", "darwin"), range(11, 30), ["", *extras])
    return not any(
        marker.evaluate({"sys_platform": s, "python_version": f"3.{n}", "python_full_version": f"3.{n}.0", "extra": e})
        for s, n, e in cases
    )


def _write(declared: Declared, tree: Path, names: list[str], target: Path) -> None:
    stem = f"{re.sub(r'[-_.]+', '_', declared.name).lower()}-{declared.version}"
    requires = [text for text in declared.requires if not _is_for_another_system(Requirement(text), declared.extras)]
    metadata = ["Metadata-Version: 2.1", f"Name: {declared.name}", f"Version: {declared.version}"]
    metadata += [f"Requires-Python: {declared.python}"] if declared.python else []
    metadata += [*(f"Provides-Extra: {extra}" for extra in declared.extras), *(f"Requires-Dist: {r}" for r in requires)]
    own = {
        f"{FOLDER}.pth": "".join(f"{Path(FOLDER, root)}\n" for root in declared.roots or ["."]),
        f"{stem}.dist-info/METADATA": "\n".join([*metadata, ""]),
        f"{stem}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{stem}.dist-info/entry_points.txt": declared.entry_points,
    }
    record = io.StringIO()
    listed = [*(f"{FOLDER}/{name}" for name in names), *own, f"{stem}.dist-info/RECORD"]
    csv.writer(record).writerows([name, "", ""] for name in listed)
    with zipfile.ZipFile(target / f"{stem}-py3-none-any.whl", "w") as wheel:

        def add(name: str, content: bytes | str, mode: int = 0o644) -> None:
            entry = zipfile.ZipInfo(name)  # with a fixed date, so that equal trees give equal bytes
            entry.external_attr = (0o100000 | mode) << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)

        for name in names:
            add(
                f"{FOLDER}/{name}", (tree / name).read_bytes(), 0o755 if (tree / name).stat().st_mode & 0o100 else 0o644
            )
        for name, text in (own | {listed[-1]: record.getvalue()}).items():
            add(name, text)
