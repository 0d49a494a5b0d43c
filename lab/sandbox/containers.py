"""The `docker` sandbox. Packages are fetched on the host for the image's platform, so a build needs no network."""

import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from socket import SHUT_RDWR
from typing import Any

import docker
from docker.errors import BuildError, DockerException, ImageNotFound
from docker.utils.socket import SocketError, next_frame_header, read_exactly

from lab.episodes import Limits
from lab.errors import BuildFailed
from lab.frameworks import Framework, digest
from lab.manifest import lowest_python
from lab.places import building, cache_dir
from lab.sandbox.build import (
    BUNDLE,
    CONDA,
    NPM,
    PACKAGES,
    ROOT,
    Build,
    NoBaseImage,
    Say,
    environment_key,
    install,
    install_others,
    stage,
    variables,
)

LABEL = "ablation-lab"
_STDERR = 2
_DESCRIBE = "import json, platform as p; print(json.dumps([p.python_version(), p.machine(), p.libc_ver()[1]]))"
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


def _client() -> docker.DockerClient:
    return docker.from_env(timeout=600)


def has_base_image() -> bool:
    with closing(_client()) as client, suppress(DockerException):
        return bool(client.images.get(base_image()))
    return False


class _Container:
    root = ROOT

    def __init__(self, build: Build, limits: Limits) -> None:
        self._client = _client()
        self._log = b""
        api = self._client.api
        # The relay ends an episode at its limit. This is the backstop, with room for the relay and the scratch files.
        memory = f"{limits.memory_mb + 768}m"
        host = api.create_host_config(
            network_mode="none",
            read_only=True,
            tmpfs=dict.fromkeys((ROOT, "/tmp"), "rw,exec,size=256m,mode=1777"),
            cap_drop=["ALL"],
            security_opt=["no-new-privileges"],
            mem_limit=memory,
            memswap_limit=memory,
            pids_limit=512,
            log_config=docker.types.LogConfig(type="none"),
            auto_remove=True,
        )
        # With stdin open and no detach, the engine closes it when we go. The relay then exits, and is removed.
        self._id = api.create_container(
            build.environment,
            entrypoint=build.command("python3"),
            environment=variables(),
            stdin_open=True,
            user="65534:65534",
            hostname="sandbox",
            labels={LABEL: build.manifest.name},
            host_config=host,
            use_config_proxy=False,
        )["Id"]
        try:
            self._stream: Any = api.attach_socket(self._id, {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1})
            self._socket = getattr(self._stream, "_sock", self._stream)
            self._socket.settimeout(None)
            api.start(self._id)
        except BaseException:
            api.remove_container(self._id, force=True)
            raise

    def read(self) -> bytes:
        with suppress(SocketError):
            while (header := next_frame_header(self._stream))[1] >= 0:
                data: bytes = read_exactly(self._stream, header[1])
                if header[0] == _STDERR:
                    self._log = (self._log + data)[-2000:]
                elif data:
                    return data
        return b""

    def write(self, data: bytes) -> None:
        self._socket.sendall(data)

    def log(self) -> str:
        return self._log.decode(errors="replace")

    def close(self) -> None:
        with suppress(DockerException, OSError):
            self._client.api.remove_container(self._id, force=True)
        with suppress(OSError):
            self._socket.shutdown(SHUT_RDWR)
        self._client.close()


class Docker:
    def missing(self) -> str | None:
        try:
            with closing(docker.from_env(timeout=10)) as client:
                client.ping()
        except (DockerException, OSError):
            return "no Docker engine answers. Start Docker, or set DOCKER_HOST, and check that you may use it."
        return None

    def prepare(self, framework: Framework, say: Say) -> Build:
        bundle, name = stage(framework), framework.manifest.name
        try:
            with closing(_client()) as client:
                base = _with_programs(client, _base(client, framework, say), framework, say)
                key = environment_key(framework, base)
                environment = f"{LABEL}/environment:{key}"
                with _building(client, environment) as context:
                    if context:
                        say(f"Building the image of {name}, once: fetching its packages")
                        _fetch_packages(client, base, framework, bundle, context / "packages")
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
        return Build("docker", framework.manifest, image, bundle)

    def launch(self, build: Build, limits: Limits) -> _Container:
        return _Container(build, limits)


def _base(client: docker.DockerClient, framework: Framework, say: Say) -> str:
    name = base_image(framework.manifest.python)
    with suppress(ImageNotFound):
        return str(client.images.get(name).id)
    say(f"Pulling {name}, once")
    try:
        client.images.pull(name)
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
            client.images.build(path=context, tag=tag, network_mode=network, forcerm=True, use_config_proxy=False)


def _fetch_packages(client: docker.DockerClient, base: str, framework: Framework, bundle: Path, target: Path) -> None:
    output = client.containers.run(base, entrypoint=["python3", "-c", _DESCRIBE], network_mode="none", remove=True)
    python, machine, glibc = json.loads(output)
    # uv knows only some of glibc's versions by name, and wheels for an older one work too.
    minor = max(known for known in (17, 28, 31, 34, 36, 39) if known <= int(glibc.split(".")[1])) if glibc else None
    wheels = f"{machine}-manylinux_2_{minor}" if minor else f"{machine}-unknown-linux-musl"
    options = ["--python", sys.executable, "--python-version", python, "--python-platform", wheels]
    install(framework, bundle, target, python, options)
    install_others(framework, bundle, target, (machine, glibc))
