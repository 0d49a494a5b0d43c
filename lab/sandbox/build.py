"""What every kind of sandbox is made from: a framework's packages, its driver, and the relay."""

import json
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from lab.errors import BadInput, BuildFailed
from lab.frameworks import Framework, Manifest, digest
from lab.places import cache_dir, cached

Say = Callable[[str], None]

# Sets the date that the agent sees without touching the framework's code.
CLOCK = "time-machine==3.6.0"
ROOT = "/sandbox"
PACKAGES = "/opt/packages"
BUNDLE = "/opt/bundle"


@dataclass(frozen=True)
class Build:
    """A framework, made ready for one kind of sandbox on this machine."""

    kind: str
    manifest: Manifest
    environment: str
    """An image's name, or a folder of packages."""
    bundle: Path

    def command(self, python: str, root: str = ROOT, packages: str = PACKAGES, bundle: str = BUNDLE) -> list[str]:
        setup = {
            "root": root,
            "scratch": ["/tmp", "/dev/shm"] if root == ROOT else [],
            "remove_root": root != ROOT,
            "packages": packages,
            "driver": f"{bundle}/driver",
            "env": self.manifest.env,
            "not_state": self.manifest.not_state,
        }
        return [python, "-S", "-s", "-P", "-B", "-u", "-m", "lab_inside", json.dumps(setup)]


def variables(bundle: str = BUNDLE) -> dict[str, str]:
    # A fixed hash seed, or two sandboxes could list a set in different orders, and the arms' prompts would differ.
    return {"PYTHONPATH": bundle, "PYTHONHASHSEED": "0", "PYTHONUTF8": "1"}


def stage(framework: Framework) -> Path:
    """A copy of the driver and the relay, so that editing them cannot change a run in progress."""
    files = {f"driver/{name}": content for name, content in framework.files.items()}
    files |= {f"lab_inside/{path.name}": path.read_bytes() for path in Path(__file__).with_name("inside").glob("*.py")}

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
    return digest({"pins": framework.files["requirements.txt"], "for": " ".join([CLOCK, *target]).encode()})


def install(framework: Framework, bundle: Path, target: Path, python: str, options: Sequence[str]) -> None:
    from packaging.specifiers import SpecifierSet
    from uv import find_uv_bin

    name, wanted = framework.manifest.name, framework.manifest.python
    if not SpecifierSet(wanted).contains(python, prereleases=True):
        raise BadInput(
            f"{name} needs Python {wanted}, and this sandbox would have {python}. "
            "Use --sandbox docker with a fitting LAB_BASE_IMAGE, or install the lab under such a Python."
        )
    command = [find_uv_bin(), "pip", "install", "--target", str(target), *options, "-r", "requirements.txt", CLOCK]
    done = subprocess.run(command, cwd=bundle / "driver", capture_output=True, text=True, check=False)
    if done.returncode:
        tail = "\n".join(done.stderr.strip().splitlines()[-12:])
        raise BuildFailed(f"The packages of {name} could not be installed. Check its pins and your network.\n{tail}")
