"""Joins a Ray cluster that is already running."""

import os
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import lab
from lab.core.errors import BadInput
from lab.engine.executors.ray.connection import connect, same_versions
from lab.engine.executors.ray.embedded import QUIET
from lab.frameworks.registry import digest
from lab.gateway.models import Model

RELEASE = "LAB_ENGINE"
"""The coordinator's release, for the workers of a node that joins after the check."""


@contextmanager
def cluster_ray(address: str, models: Sequence[Model]) -> Iterator[dict[str, str]]:
    """Yields the variables for its workers: those from which LiteLLM reads a key for itself."""
    os.environ.update(QUIET | ({"RAY_AUTH_MODE": "token"} if os.environ.get("RAY_AUTH_TOKEN") else {}))
    import ray

    try:
        with same_versions():
            connect(address=address)
    except (ConnectionError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
        raise BadInput(f"Ray at {address} could not be joined. Run the lab on one of its nodes. {error}") from None
    try:
        _require_this_lab()
        yield {RELEASE: release_hash()} | {name: value for model in models for name, value in model.variables().items()}
    finally:
        ray.shutdown()


def require_reachable(address: str, option: str = "--ray") -> None:
    """Ray itself would go on trying for minutes."""
    if address == "auto":
        return
    try:
        parts = urlsplit(f"//{address}")
        if not (parts.hostname and parts.port) or "/" in address:
            raise ValueError("write it as HOST:PORT")
        socket.create_connection((parts.hostname, parts.port), timeout=10).close()
    except (OSError, ValueError) as error:
        raise BadInput(f"{option} {address}: {error}. Give the address and port of the cluster's head.") from None


def release_hash() -> str:
    root = Path(lab.__file__).parent
    sources = (path for path in root.rglob("*.py") if path.relative_to(root).parts[0] != "shipped")
    return digest({str(path.relative_to(root)): path.read_bytes() for path in sources})


def _require_this_lab() -> None:
    """Workers score episodes, so a node with another release would change the numbers in silence."""
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy as On

    nodes = [node for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")]  # type: ignore[no-untyped-call]
    asked = [
        ray.remote(release_hash).options(num_cpus=0, scheduling_strategy=On(n["NodeID"], False)).remote() for n in nodes
    ]
    for node, answer in zip(nodes, asked, strict=True):
        try:
            same = ray.get(answer, timeout=120) == release_hash()
        except ray.exceptions.RayError:
            same = False
        if not same:
            raise BadInput(
                f"The node {node['NodeManagerAddress']} does not have this release of the lab. Install it there."
            )
