"""Every change that the lab makes to Ray's internals, each for want of a setting. They are why Ray is pinned."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager


def without_helper_processes() -> AbstractContextManager[None]:
    """`ray.init` always starts a usage reporter, which looks up cloud metadata addresses.

    It also starts an autoscaler and a log monitor that nothing here uses. Each costs a second and 80 MB.
    """
    from ray._private.node import Node

    starters = ("start_api_server", "start_monitor", "start_log_monitor")
    return _replaced(Node, **dict.fromkeys(starters, lambda *_, **__: None))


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
