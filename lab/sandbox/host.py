"""The two kinds of sandbox that run the host's own Python: `bubblewrap`, and `process`, which isolates nothing."""

import os
import platform
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from contextlib import suppress
from pathlib import Path

from lab.core.errors import BadInput, BuildFailed
from lab.core.messages import address
from lab.core.paths import cache_dir, cached
from lab.episodes import Limits
from lab.frameworks.registry import Framework
from lab.sandbox.build import (
    BUNDLE,
    PACKAGES,
    ROOT,
    Build,
    Say,
    environment_key,
    install,
    install_others,
    stage,
    variables,
    with_node,
)

_NAMESPACES = (
    "Allow unprivileged user namespaces. On Ubuntu 24.04 and later, AppArmor refuses them: give bwrap a profile that "
    "allows `userns`, or run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0"
)
NO_CODE_HERE = (
    "Code that a model wrote is never run in the process sandbox, which isolates nothing. "
    "Start Docker or install bubblewrap, and use --sandbox docker or --sandbox bubblewrap."
)
_PATH = "/usr/local/bin:/usr/bin:/bin"
_NAMES = {
    "passwd": "nobody:x:65534:65534:nobody:/nonexistent:/usr/sbin/nologin\n",
    "group": "nogroup:x:65534:\n",
    "hosts": "127.0.0.1 localhost sandbox\n",
}
_SCRATCH_BYTES = str(256 << 20)


class _Child:
    def __init__(self, command: list[str], env: dict[str, str], root: str) -> None:
        self.root = root
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the child
        # Its own session, so that Ctrl-C reaches the lab alone and episodes are ended in good order.
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log, env=env, start_new_session=True
        )
        assert self._process.stdin and self._process.stdout
        self._in, self._out = self._process.stdin, self._process.stdout

    def read(self) -> bytes:
        if not (data := os.read(self._out.fileno(), 1 << 16)):
            self._out.close()
        return data

    def write(self, data: bytes) -> None:
        self._in.write(data)
        self._in.flush()

    def log(self) -> str:
        with suppress(ValueError):
            self._log.seek(0)
            return self._log.read()[-2000:].decode(errors="replace")
        return ""

    def close(self) -> None:
        with suppress(OSError):
            self._in.close()
        try:
            self._process.wait(5)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._log.close()


def _python() -> Path:
    """The interpreter behind the lab's virtual environment."""
    return Path(getattr(sys, "_base_executable", sys.executable)).resolve()


def _names() -> list[str]:
    """Mounts that name the user and `localhost`, as an image does. Postgres will not run as a user with no name."""

    def fill(folder: Path) -> None:
        for name, text in _NAMES.items():
            (folder / name).write_text(text)

    folder = cached(cache_dir() / "names" / address(_NAMES), fill)
    return [part for name in _NAMES for part in ("--ro-bind", str(folder / name), f"/etc/{name}")]


def program_on_host(name: str) -> Path | None:
    """Where one of a manifest's `programs` is. A library stands there as the whole path of one of its files."""
    found = name if name.startswith("/") else shutil.which(name, path=_PATH)
    return Path(found) if found and Path(found).exists() else None


def _prepare(kind: str, framework: Framework, say: Say) -> Build:
    programs = framework.manifest.programs
    if missing := [name for name in programs if not program_on_host(name)]:
        raise BuildFailed(
            f"{framework.manifest.name} needs {', '.join(missing)} under /usr. Use --sandbox docker, or on Debian: "
            f"apt-get install {' '.join(programs[name] for name in missing)}"
        )
    # A Node that is only a link under /usr, as a version manager's may be, is not in the sandbox.
    node = shutil.which("node", path=_PATH)
    framework = with_node(framework, bool(node and Path(node).resolve().is_relative_to("/usr")))
    bundle = stage(framework)

    def fill(folder: Path) -> None:
        say(f"Installing the packages of {framework.manifest.name}, once")
        options = ["--python", str(_python()), "--compile-bytecode"]
        install(framework, bundle, folder, platform.python_version(), options)
        install_others(framework, bundle, folder)

    key = environment_key(framework, sys.implementation.cache_tag or "", sysconfig.get_platform())
    return Build(kind, framework.manifest, str(cached(cache_dir() / "environments" / key, fill)), bundle)


class Process:
    def missing(self) -> str | None:
        return None

    def prepare(self, framework: Framework, say: Say) -> Build:
        if framework.manifest.services:
            raise BuildFailed(
                f"{framework.manifest.name} has `services`, and in the process sandbox its episodes would share their "
                "ports with each other and with this machine. Use --sandbox docker or --sandbox bubblewrap."
            )
        if framework.manifest.absolute_paths:
            raise BuildFailed(
                f"{framework.manifest.name} keeps its folder's path in its state, and the process sandbox has no fixed "
                "one. Use --sandbox docker or --sandbox bubblewrap."
            )
        if framework.manifest.workspace:
            raise BadInput(NO_CODE_HERE)
        return _prepare("process", framework, say)

    def launch(self, build: Build, limits: Limits) -> _Child:
        root = str(Path(tempfile.mkdtemp(prefix="lab-sandbox-")).resolve())
        command = build.command(str(_python()), root, build.environment, str(build.bundle))
        return _Child(command, variables(str(build.bundle)), root)


class Bubblewrap:
    def missing(self) -> str | None:
        if not shutil.which("bwrap"):
            return "bwrap is not on the PATH. On Linux, install the package bubblewrap."
        command, python = self._walls([])
        done = subprocess.run([*command, python, "-S", "-c", ""], capture_output=True, text=True, check=False)
        if done.returncode:
            return f"bwrap cannot start a sandbox ({done.stderr.strip()}). {_NAMESPACES}"
        return None

    def prepare(self, framework: Framework, say: Say) -> Build:
        return _prepare("bubblewrap", framework, say)

    def launch(self, build: Build, limits: Limits) -> _Child:
        mounts = ["--ro-bind", build.environment, PACKAGES, "--ro-bind", str(build.bundle), BUNDLE]
        command, python = self._walls(mounts + (_names() if build.manifest.services else []))
        return _Child([*command, *build.command(python)], {}, ROOT)

    def _walls(self, mounts: list[str]) -> tuple[list[str], str]:
        """The command up to the program, and where Python is inside."""
        command = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--unshare-user", "--as-pid-1", "--new-session"]
        command += ["--uid", "65534", "--gid", "65534", "--cap-drop", "ALL", "--hostname", "sandbox", "--clearenv"]
        for path in map(Path, ["/usr", "/bin", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/alternatives"]):
            link = ["--symlink", str(path.readlink())] if path.is_symlink() else ["--ro-bind-try", str(path)]
            command += [*link, str(path)]
        python, prefix, env = _python(), Path(sys.base_prefix).resolve(), variables()
        if not prefix.is_relative_to("/usr"):
            # At a neutral path, so that the host's own reaches no prompt and no run file.
            command += ["--ro-bind", str(prefix), "/opt/python"]
            python, env["LD_LIBRARY_PATH"] = "/opt/python" / python.relative_to(prefix), "/opt/python/lib"
        command += ["--proc", "/proc", "--dev", "/dev", *mounts]
        for folder in (ROOT, "/tmp", "/dev/shm"):
            command += ["--size", _SCRATCH_BYTES, "--tmpfs", folder]
        command += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/"]
        return [*command, *(part for name, value in env.items() for part in ("--setenv", name, value))], str(python)
