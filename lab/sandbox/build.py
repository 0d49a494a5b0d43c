"""What every kind of sandbox is made from: a framework's packages, its driver, and the relay."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lab.core.errors import BadInput, BuildFailed
from lab.core.paths import cache_dir, cached
from lab.episodes import Limits
from lab.families.schema import Store
from lab.frameworks import installers
from lab.frameworks.checkouts import Say as Say
from lab.frameworks.installers import LOCK
from lab.frameworks.own_tools import Write, spell
from lab.frameworks.registry import Framework, Manifest, digest
from lab.frameworks.releases import BUILT, REQUIREMENTS

# Sets the date that the agent sees without touching the framework's code.
CLOCK = "time-machine==3.6.0"
ROOT = "/sandbox"
PACKAGES = "/opt/packages"
BUNDLE = "/opt/bundle"
# Inside the folder of packages, under names that Python cannot import.
CONDA = ".conda"
NPM = ".npm"
_STORES: list[Store] = ["memory", "profile", "skill", "history"]


class NoBaseImage(BadInput):
    """The Docker engine runs, but has nothing to build on."""


@dataclass(frozen=True)
class Build:
    """A framework, made ready for one kind of sandbox on this machine."""

    kind: str
    manifest: Manifest
    environment: str
    """An image's name, or a folder of packages."""
    bundle: Path

    def command(self, python: str, root: str = ROOT, packages: str = PACKAGES, bundle: str = BUNDLE) -> list[str]:
        command = self.manifest.command
        programs = {f"{NPM}/node_modules/.bin": self.manifest.npm, f"{CONDA}/bin": self.manifest.conda}
        setup = {
            "root": root,
            "scratch": ["/tmp", "/dev/shm"] if root == ROOT else [],
            "remove_root": root != ROOT,
            "packages": packages,
            "driver": f"{bundle}/driver",
            "services": {name: service.model_dump() for name, service in self.manifest.services.items()},
            "env": self.manifest.env,
            "not_state": [*self.manifest.not_state, *(command.files if command else [])],
            "path": [f"{packages}/{folder}" for folder, wanted in programs.items() if wanted],
            "command": command and command.model_dump(),
            "workspace": self.manifest.workspace and self.manifest.workspace.model_dump(),
            "layer": self.manifest.layer,
            "embeddings": self.manifest.embeddings,
            **_for_a_server(self.manifest),
        }
        return [python, "-S", "-s", "-P", "-B", "-u", "-m", "lab_inside", json.dumps(setup)]


def _for_a_server(manifest: Manifest) -> dict[str, object]:
    """`adding` has the call that adds a record to each store, with its text and name left open."""
    if not manifest.mcp:
        return {"mcp": None}
    writes = [Write(action="add", store=store, text="{text}", id="{id}") for store in _STORES]
    adding = {write.store: spell(manifest.tools, write) for write in writes}
    return {"mcp": manifest.mcp.model_dump(), "tools": list(manifest.tools), "adding": adding}


def room_for(*manifests: Manifest) -> dict[str, int]:
    """The limits that a manifest can raise, high enough for all of these."""
    return {name: max(getattr(one, name) for one in (Limits(), *manifests)) for name in ("memory_mb", "state_mb")}


def with_node(framework: Framework, has_node: bool) -> Framework:
    """Packages from npm get a Node from conda-forge, unless the manifest names one or the sandbox has its own."""
    manifest = framework.manifest
    if not manifest.npm or has_node or installers.node_in(manifest.conda):
        return framework
    return replace(framework, manifest=manifest.model_copy(update={"conda": [*manifest.conda, installers.NODE]}))


def variables(bundle: str = BUNDLE) -> dict[str, str]:
    # A fixed hash seed, or two sandboxes could list a set in different orders, and the arms' prompts would differ.
    return {"PYTHONPATH": bundle, "PYTHONHASHSEED": "0", "PYTHONUTF8": "1"}


def stage(framework: Framework) -> Path:
    """A copy of the driver and the relay, so that editing them cannot change a run in progress."""
    files = {f"driver/{name}": content for name, content in framework.files.items()}
    inside = Path(__file__).with_name("inside")
    for path in (path for path in inside.rglob("*") if path.suffix in {".py", ".cjs"}):
        files[f"lab_inside/{path.relative_to(inside).as_posix()}"] = path.read_bytes()

    def fill(folder: Path) -> None:
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)

    return cached(cache_dir() / "bundles" / f"{framework.hash}-{digest(files)}", fill)


def staged(framework_hash: str) -> Framework | None:
    """The framework with this hash, if this machine has run it."""
    folders = (path for path in cache_dir().glob("bundles/*/driver") if path.parent.name.startswith(framework_hash))
    return next((found for found in map(Framework.read, folders) if found.hash == framework_hash), None)


def environment_key(framework: Framework, *target: str) -> str:
    parts = {"pins": framework.files.get(REQUIREMENTS, b""), "for": " ".join([CLOCK, *target]).encode()}
    if framework.manifest.conda or framework.manifest.npm:
        parts["others"] = json.dumps([framework.manifest.conda, framework.manifest.npm]).encode()
        parts["lock"] = framework.files.get(LOCK, b"")
    return digest(parts)


def install(framework: Framework, bundle: Path, target: Path, python: str, options: Sequence[str]) -> None:
    from packaging.specifiers import SpecifierSet

    name, wanted = framework.manifest.name, framework.manifest.python
    if not SpecifierSet(wanted).contains(python, prereleases=True):
        raise BuildFailed(
            f"{name} needs Python {wanted}, and this sandbox would have {python}. "
            "Use --sandbox docker, with LAB_BASE_IMAGE unset or set to such a Python, or install the lab under one."
        )
    pins = ["-r", REQUIREMENTS] if REQUIREMENTS in framework.files else []
    arguments = ["pip", "install", "--target", str(target), *options, *pins, CLOCK]
    installers.uv(arguments, bundle / "driver", _failure(framework))


def install_others(framework: Framework, bundle: Path, target: Path, image: tuple[str, str] | None = None) -> None:
    """From conda-forge and npm. For an image, given by its processor and glibc, npm's scripts are left to run there."""
    manifest = framework.manifest
    if manifest.conda:
        installers.conda(manifest.conda, target / CONDA, f"{PACKAGES}/{CONDA}", *image or ())
    if not manifest.npm:
        return
    (folder := target / NPM).mkdir()
    (folder / "package.json").write_text(installers.npm_project(manifest.npm))
    if (bundle / "driver" / BUILT).is_dir():
        shutil.copytree(bundle / "driver" / BUILT, folder / BUILT)
    if LOCK in framework.files:
        (folder / LOCK).write_bytes(framework.files[LOCK])
    arguments = ["ci" if LOCK in framework.files else "install"]
    if image:
        cpu = {"x86_64": "x64", "aarch64": "arm64"}.get(image[0], image[0])
        arguments += ["--ignore-scripts", "--os=linux", f"--cpu={cpu}", f"--libc={'glibc' if image[1] else 'musl'}"]
    installers.npm(arguments, folder, _failure(framework), manifest.conda)


def _failure(framework: Framework) -> str:
    return (
        f"The packages of {framework.manifest.name} could not be installed. Check its pinned versions and your network."
    )
