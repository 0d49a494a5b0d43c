"""Runs one node of a Ray cluster, so that it tries no address but those of the cluster."""

import os
import socket

from lab.core.errors import BadInput
from lab.engine.executors.ray import patches
from lab.engine.executors.ray.connection import require_ray, same_versions
from lab.engine.executors.ray.embedded import CLUSTERS, QUIET, private_home


def run_node(address: str, join: str | None, options: list[str]) -> None:
    """Blocks until the node is stopped. `options` are those of `ray start`."""
    require_ray()
    if not os.environ.get("RAY_AUTH_TOKEN", "").strip():
        raise BadInput(
            "Without a token, anyone who can reach a node can run code on it. "
            "Set RAY_AUTH_TOKEN to one secret on every node, such as the output of: openssl rand -hex 32"
        )
    try:
        with socket.create_server((address, 0)) as own:
            ip = own.getsockname()[0]
    except (OSError, TypeError) as error:
        raise BadInput(f"{address!r} is not an address of this machine ({error}). `hostname -I` lists them.") from None
    if ip == "0.0.0.0":
        raise BadInput("Give the one address at which the other nodes reach this one. `hostname -I` lists them.")
    role = [f"--address={join}"] if join else ["--head", "--include-dashboard=false"]
    with private_home() as private:
        # Ray reads this once, at import. The command needs it on in order to join, and the processes that the command
        # starts need it off, or they find their address by routing towards a public one.
        os.environ.update(QUIET | private | {CLUSTERS: "1" if join else "0", "RAY_AUTH_MODE": "token"})
        from ray.scripts.scripts import start

        os.environ.update(QUIET)
        with patches.with_own_address(ip), same_versions():
            start(["--block", f"--node-ip-address={ip}", *role, *options], prog_name="ray start")
