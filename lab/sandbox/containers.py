"""The `docker` sandbox. Packages are fetched on the host for the image's platform, so a build needs no network."""

import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import docker
from docker.errors import APIError, BuildError, DockerException, ImageNotFound, InvalidConfigFile

from lab.core.errors import BuildFailed, CannotStart
from lab.core.paths import building, cache_dir
from lab.episodes import Limits
from lab.frameworks.manifest import lowest_python
from lab.frameworks.registry import Framework, digest
from lab.sandbox import docker_client
from lab.sandbox.build import (
    BUNDLE,
    CONDA,
    NPM,
    PACKAGES,
    Build,
    NoBaseImage,
    Say,
    environment_key,
    install,
    install_others,
    stage,
    with_node,
)
from lab.sandbox.docker_client import LABEL, Container

_LAYOUT = "readable by all"
"""Part of an image's name, so that one built in an earlier way is not taken for it."""
_DESCRIBE = (
    "import json, platform as p, shutil\n"
    "print(json.dumps([p.python_version(), p.machine(), p.libc_ver()[1], bool(shutil.which('npm'))]))"
)
# Official images ship their standard library without bytecode, and a sandbox cannot write any.
_COMPILE = (
    "import compileall, py_compile, sysconfig\n"
    f"for folder in {PACKAGES!r}, sysconfig.get_path('stdlib'):\n"
    "    compileall.compile_dir(folder, quiet=2, workers=0, "
    "invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)"
)
_NPM_SCRIPTS = f"RUN cd {PACKAGES}/{NPM} && PATH={PACKAGES}/{CONDA}/bin:$PATH npm rebuild --offline\n"


def base_image(pythons: str = "") -> str:
    return os.environ.get("LAB_BASE_IMAGE") or f"python:{lowest_python(pythons)}-slim-bookworm"


def has_base_image() -> bool:
    with closing(docker_client.connect()) as client, suppress(DockerException):
        return bool(client.images.get(base_image()))
    return False


@dataclass(frozen=True, kw_only=True)
class _Image(Build):
    by_itself: bool
    """See `Container`."""


class _Trial(NamedTuple):
    """What a first container said of its image, and how it had to be started."""

    python: str
    machine: str
    glibc: str
    has_npm: bool
    by_itself: bool


class Docker:
    def missing(self) -> str | None:
        try:
            with closing(docker_client.connect(timeout=10)) as client:
                client.ping()
        except (InvalidConfigFile, ValueError) as error:
            return f"Docker's config.json cannot be used ({error}). Fix it, or set DOCKER_CONFIG to another folder."
        except (DockerException, OSError):
            return "Docker is not reachable. Start Docker, or set DOCKER_HOST, and check that you have access to it."
        return None

    def prepare(self, framework: Framework, say: Say) -> Build:
        bundle, name = stage(framework), framework.manifest.name
        try:
            with closing(docker_client.connect()) as client:
                base = _base(client, framework, say)
                trial = _tried(base, base_image(framework.manifest.python), os.environ.get("DOCKER_HOST"))
                framework = with_node(framework, trial.has_npm or "npm" in framework.manifest.programs.values())
                base = _with_programs(client, base, framework, say)
                key = environment_key(framework, base, _LAYOUT)
                environment = f"{LABEL}/environment:{key}"
                with _building(client, environment) as context:
                    if context:
                        say(f"Building the image of {name}, once: fetching its packages")
                        _fetch_packages(trial, framework, bundle, context / "packages")
                        say(f"Building the image of {name}, once: copying and compiling them")
                        compile_step = json.dumps(["python3", "-c", _COMPILE])
                        steps = f"FROM {base}\nUSER root\nCOPY packages {PACKAGES}\nRUN {compile_step}\n"
                        steps += _NPM_SCRIPTS if framework.manifest.npm else ""
                        (context / "Dockerfile").write_text(steps)
                # A layer of its own, so that a changed driver does not install the packages again.
                image = f"{LABEL}/sandbox:{digest({key: bundle.name.encode()})}"
                with _building(client, image) as context:
                    if context:
                        shutil.copytree(bundle, context / "bundle")
                        steps = f"FROM {environment}\nCOPY --chown=65534:65534 bundle {BUNDLE}\n"
                        (context / "Dockerfile").write_text(steps)
        except (DockerException, OSError) as error:
            log = (
                "".join(str(part.get("stream", "")) for part in error.build_log)
                if isinstance(error, BuildError)
                else ""
            )
            reason = f"Docker could not build the image of {name}: {error}. Try --sandbox bubblewrap."
            raise BuildFailed("\n".join([reason, *log.strip().splitlines()[-12:]])) from None
        return _Image("docker", framework.manifest, image, bundle, by_itself=trial.by_itself)

    def launch(self, build: Build, limits: Limits) -> Container:
        by_itself = isinstance(build, _Image) and build.by_itself
        return Container(build.environment, build.command("python3"), build.manifest.name, limits, by_itself)


@cache
def _tried(image: str, name: str, host: str | None) -> _Trial:
    """Starts the image behind a sandbox's walls, once for each `host`, so that a refusal shows before any build."""
    # Under snap, AppArmor lets no container that has `no-new-privileges` start its first program.
    for by_itself in (False, True):
        try:
            with closing(Container(image, ["python3", "-c", _DESCRIBE], "trial", Limits(), by_itself)) as container:
                if said := b"".join(iter(container.read, b"")):
                    python, machine, glibc, has_npm = json.loads(said.splitlines()[-1])
                    return _Trial(python, machine, glibc, has_npm, by_itself)
                reason = container.log().strip()
        except APIError as error:
            reason = str(error.explanation)
    raise CannotStart(
        f"Docker cannot start a sandbox from {name} ({reason}). Check that the image has python3. "
        "If this is snap's Docker, install the engine from Docker's or your distribution's packages."
    )


def _base(client: docker.DockerClient, framework: Framework, say: Say) -> str:
    name = base_image(framework.manifest.python)
    with suppress(ImageNotFound):
        return str(client.images.get(name).id)
    say(f"Pulling {name}, once")
    try:
        docker_client.pull(client, name)
        return str(client.images.get(name).id)
    except DockerException as error:
        reason = getattr(error, "explanation", None) or error
        raise NoBaseImage(
            f"The base image {name} could not be pulled ({reason}). Set LAB_BASE_IMAGE to an image that has python3."
        ) from None


def _with_programs(client: docker.DockerClient, base: str, framework: Framework, say: Say) -> str:
    if not (packages := " ".join(sorted(set(framework.manifest.programs.values())))):
        return base
    image = f"{LABEL}/programs:{digest({base: packages.encode()})}"
    # The one step that has a network. No model's code is in it.
    with _building(client, image, network="host") as context:
        if context:
            say(f"Building an image with {packages}, once")
            apt = f"apt-get update && apt-get install -y --no-install-recommends {packages} && apt-get clean"
            (context / "Dockerfile").write_text(f"FROM {base}\nUSER root\nRUN {apt}\n")
    return str(client.images.get(image).id)


@contextmanager
def _building(client: docker.DockerClient, tag: str, network: str = "none") -> Iterator[Path | None]:
    """Gives a folder to fill, and builds the image from it; or None, if the image exists."""
    with building(cache_dir() / "images" / tag.partition(":")[2]):
        if client.images.list(name=tag):
            yield None
            return
        with tempfile.TemporaryDirectory(dir=cache_dir() / "images") as context:
            yield Path(context)
            docker_client.build(client, Path(context), tag, network)


def _fetch_packages(trial: _Trial, framework: Framework, bundle: Path, target: Path) -> None:
    python, machine, glibc, *_ = trial
    # uv knows only some of glibc's versions by name, and wheels for an older one work too.
    minor = max(known for known in (17, 28, 31, 34, 36, 39) if known <= int(glibc.split(".")[1])) if glibc else None
    wheels = f"{machine}-manylinux_2_{minor}" if minor else f"{machine}-unknown-linux-musl"
    options = ["--python", sys.executable, "--python-version", python, "--python-platform", wheels]
    install(framework, bundle, target, python, options)
    install_others(framework, bundle, target, (machine, glibc))
