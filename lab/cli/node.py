"""The command that makes this machine a node of a cluster."""

from typing import Annotated

import typer


def node(
    address: Annotated[str, typer.Argument(help="This machine's address, as the other nodes reach it.")],
    options: Annotated[list[str] | None, typer.Argument(metavar="[-- OPTION...]", help="For `ray start`.")] = None,
    join: Annotated[str | None, typer.Option(metavar="HEAD:PORT", help="Default: be the head, on port 6379.")] = None,
) -> None:
    """Run a node of a Ray cluster for --ray, until Ctrl-C."""
    from lab.engine.executors.ray.cluster import require_reachable
    from lab.engine.executors.ray.node import run_node

    if join:
        require_reachable(join, "--join")
    run_node(address, join, options or [])
