"""Starts a private Ray that stays on loopback."""

import os
import secrets
import shutil
import site
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from lab.engine.executors.ray import patches
from lab.engine.executors.ray.connection import connect

_LOCK = "ablation-lab.lock"
REAL_HOME = "LAB_REAL_HOME"
"""A worker goes back to it, for the cache and for Docker's and the providers' settings."""
CLUSTERS = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"
QUIET = {
    # Despite the name it works on Linux too. Without it, Ray finds its address by routing towards a public one.
    CLUSTERS: "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    # Under `uv run`, Ray would copy the working folder and build its environment again.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}
# Ray keeps the first token that a process gives it, and a search or a tuning starts Ray again for its test.
_TOKEN = secrets.token_hex(32)
_SETTINGS = QUIET | {
    "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0",
    # Loopback is open to every user of the machine, and the workers hold keys.
    "RAY_AUTH_MODE": "token",
    "PYTHONSAFEPATH": "1",
    # It would start a spare process for each CPU.
    "RAY_enable_worker_prestart": "false",
    "RAY_prestart_worker_first_driver": "false",
    # Every episode waits on its worker, and Ray would give that the lowest priority.
    "RAY_worker_niceness": "0",
    # Nothing reads them.
    "RAY_task_events_report_interval_ms": "0",
    "RAY_enable_metrics_collection": "false",
}


@contextmanager
def embedded_ray() -> Iterator[dict[str, str]]:
    """Yields the variables that its workers lack: none, as they inherit ours."""
    with (
        private_home() as private,
        _environment(_SETTINGS | {"RAY_AUTH_TOKEN": _TOKEN}),
        ExitStack() as kept,
    ):
        import ray

        kept.enter_context(patches.without_agents())
        with _environment(private), patches.without_helper_processes():
            connect(
                address="local",
                num_cpus=os.cpu_count() or 1,
                num_gpus=0,
                object_store_memory=256 << 20,
                include_dashboard=False,
                _node_ip_address="127.0.0.1",
                _temp_dir=private["HOME"],
            )
        try:
            yield {}
        finally:
            ray.shutdown()


@contextmanager
def private_home() -> Iterator[dict[str, str]]:
    """Yields the variables that move Ray's processes into it."""
    # Ray's socket paths must fit in 107 bytes, and it takes them for UTF-8.
    short = None if len(tempfile.gettempdir()) <= 20 and tempfile.gettempdir().isascii() else "/tmp"
    with _private_folder(Path(short or tempfile.gettempdir())) as private:
        # Unless this file is in its home, Ray asks the cloud metadata addresses who hosts it, even with reports off.
        (Path(private) / "ray_bootstrap_config.yaml").write_text("{}\n")
        yield {"HOME": private, REAL_HOME: str(Path.home()), "PYTHONUSERBASE": site.getuserbase()}


@contextmanager
def _private_folder(parent: Path) -> Iterator[str]:
    """A killed lab cannot remove its folder, so each clears away those whose lock nobody holds."""
    for lock in parent.glob(f"lab-*/{_LOCK}"):
        with suppress(OSError), FileLock(lock, blocking=False):
            shutil.rmtree(lock.parent)
    with (
        tempfile.TemporaryDirectory(prefix="lab-", dir=parent, ignore_cleanup_errors=True) as private,
        FileLock(Path(private) / "new"),
    ):
        (Path(private) / "new").rename(Path(private) / _LOCK)  # only now, or another lab could take it first
        yield private


@contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in variables}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value
