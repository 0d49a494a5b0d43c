"""Every change that the lab makes to Ray's internals, each for want of a setting. They are why Ray is pinned."""

import socket
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any


def without_helper_processes() -> AbstractContextManager[None]:
    """`ray.init` always starts a usage reporter, which looks up cloud metadata addresses.

    It also starts an autoscaler and a log monitor that nothing here uses. Each costs a second and 80 MB.
    """
    from ray._private.node import Node

    starters = ("start_api_server", "start_monitor", "start_log_monitor")
    return _replaced(Node, **dict.fromkeys(starters, lambda *_, **__: None))


@contextmanager
def without_agents() -> Iterator[None]:
    """A node always starts two agents, for a dashboard and for runtime environments, and waits for their ports.

    Nothing here uses either, and each costs a second and 80 MB. The node must have a process in each place, so it
    gets one that lasts until its pipe closes. Their ports are held for the block, and refuse every connection.
    """
    from ray._private import services, utils

    start = services.start_ray_process
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        ports = ("metrics-agent-port", "metrics_export_port", "runtime_env_agent_port", "dashboard_agent_listen_port")
        flags = {f"--{name}": held.getsockname()[1] for name in ports}
        flags |= {f"--{name}_agent_command": 'sh -c "exec cat"' for name in ("dashboard", "runtime_env")}

        def start_changed(command: list[str], kind: str, *arguments: Any, **options: Any) -> Any:
            if kind == "raylet":
                command = [part for part in command if part.partition("=")[0] not in flags]
                command += [f"{flag}={value}" for flag, value in flags.items()]
            return start(command, kind, *arguments, **options)

        # Asking whether the dashboard could run imports a web server.
        with (
            _replaced(services, start_ray_process=start_changed),
            _replaced(utils, get_dashboard_dependency_error=ImportError),
        ):
            yield


def with_own_address(ip: str) -> AbstractContextManager[None]:
    """`ray start` finds its address by routing towards a public one, even when it is given one, to word a message."""
    from ray._private import services

    return _replaced(services, get_node_ip_address=lambda address=None: ip)


@contextmanager
def with_plain_names() -> Iterator[None]:
    """`ray.init` sends our command line and script path as UTF-8, and fails on a name in another encoding."""
    from ray._private import utils

    with _replaced(utils, get_entrypoint_name=lambda: "lab"), _replaced(sys.modules["__main__"], __file__="lab"):
        yield


@contextmanager
def _replaced(owner: object, **attributes: object) -> Iterator[None]:
    before = {name: getattr(owner, name) for name in attributes if hasattr(owner, name)}
    for name in before:
        setattr(owner, name, attributes[name])
    try:
        yield
    finally:
        for name, value in before.items():
            setattr(owner, name, value)
