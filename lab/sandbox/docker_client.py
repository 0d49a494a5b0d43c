"""Talks to a Docker engine, whatever its log driver and the user's settings: pulls, builds and starts containers."""

import tarfile
import tempfile
import warnings
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from socket import SHUT_RDWR
from typing import Any

import docker
from docker.auth import AuthConfig
from docker.errors import APIError, DockerException
from docker.utils.socket import SocketError, next_frame_header, read_exactly

from lab.episodes import Limits
from lab.sandbox.build import ROOT, variables

LABEL = "ablation-lab"
_STDERR = 2
# 38 is PR_SET_NO_NEW_PRIVS, which every later process inherits and none can clear.
_GIVE_UP_PRIVILEGES = (
    "import ctypes, os, sys\n"
    "if ctypes.CDLL(None).prctl(38, *map(ctypes.c_ulong, (1, 0, 0, 0))): sys.exit('prctl failed')\n"
    "os.execvp(sys.argv[1], sys.argv[1:])"
)


def connect(timeout: int = 600) -> docker.DockerClient:
    return docker.from_env(timeout=timeout)


def pull(client: docker.DockerClient, name: str) -> None:
    try:
        with warnings.catch_warnings(action="ignore"):
            client.images.pull(name)
    except APIError:
        raise
    except (DockerException, ValueError, KeyError):
        # The helper that the user's config.json names is gone or broken, and a public image needs no login.
        client.images.pull(name, auth_config={})


def build(client: docker.DockerClient, folder: Path, tag: str, network: str) -> None:
    # Every base is on this machine. The SDK would still ask each credential helper, unless it holds some login already.
    vars(client.api)["_auth_configs"] = AuthConfig({"auths": {"none.invalid": {}}})
    with tempfile.TemporaryFile(dir=folder.parent) as context:
        with tarfile.open(fileobj=context, mode="w") as archive:
            for path in sorted(folder.iterdir()):
                archive.add(path, path.name, filter=_for_everyone)
        context.seek(0)
        options: dict[str, Any] = {"network_mode": network, "forcerm": True, "use_config_proxy": False}
        client.images.build(fileobj=context, custom_context=True, tag=tag, **options)


def _for_everyone(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    """The sandbox's user owns none of it, and the host's umask may have let only the owner read."""
    entry.mode = 0o755 if entry.isdir() or entry.mode & 0o100 else 0o644
    return entry


class Container:
    root = ROOT

    def __init__(self, image: str, command: Sequence[str], name: str, limits: Limits, by_itself: bool) -> None:
        """`by_itself` has the first process give up new privileges, for an engine that cannot do that for it."""
        self._client = connect()
        self._log = b""
        api = self._client.api
        # The relay ends an episode at its limit. This is the backstop, with room for the relay and the scratch files.
        memory = f"{limits.memory_mb + 768}m"
        host = api.create_host_config(
            network_mode="none",
            read_only=True,
            tmpfs=dict.fromkeys((ROOT, "/tmp"), "rw,exec,size=256m,mode=1777"),
            cap_drop=["ALL"],
            security_opt=[] if by_itself else ["no-new-privileges"],
            mem_limit=memory,
            memswap_limit=memory,
            pids_limit=512,
            log_config=docker.types.LogConfig(type="none"),
            auto_remove=True,
        )
        # With stdin open and no detach, the engine closes it when we go. The relay then exits, and is removed.
        self._id = api.create_container(
            image,
            entrypoint=[*["python3", "-I", "-S", "-c", _GIVE_UP_PRIVILEGES] * by_itself, *command],
            environment=variables(),
            stdin_open=True,
            user="65534:65534",
            hostname="sandbox",
            labels={LABEL: name},
            host_config=host,
            use_config_proxy=False,
        )["Id"]
        try:
            self._stream: Any = api.attach_socket(self._id, {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1})
            self._socket = getattr(self._stream, "_sock", self._stream)
            self._socket.settimeout(None)
            api.start(self._id)
        except BaseException:
            with suppress(DockerException, OSError):  # the engine may have removed it already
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
