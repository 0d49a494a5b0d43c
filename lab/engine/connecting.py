"""Connects this process to Ray, and words what can go wrong with Ray's installation."""

import logging
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any
from unittest.mock import patch

from lab.core.errors import BadInput
from lab.core.text import printable


def require_ray() -> None:
    if find_spec("ray"):
        return
    if (platform.system(), platform.machine()) == ("Darwin", "x86_64"):
        raise BadInput(
            "Running episodes needs Ray, whose pinned release has no build for Intel Macs. Run the lab on Linux, or in "
            "a Linux container; on Apple silicon, install it with an arm64 Python. Run files can still be read here."
        )
    raise BadInput("Running episodes needs Ray, which is not installed. Install the lab with its dependencies.")


def connect(**options: Any) -> None:
    """`ray.init`. It would send our command line and folders as UTF-8, which a name in another encoding is not."""
    import ray
    from ray.job_config import JobConfig

    class Job(JobConfig):
        def _serialize(self) -> Any:
            self._py_driver_sys_path = [path for path in self._py_driver_sys_path if printable(path) == path]
            return super()._serialize()

    with (
        patch("ray._private.utils.get_entrypoint_name", return_value="lab"),
        patch.object(sys.modules["__main__"], "__file__", "lab", create=True),
    ):
        ray.init(job_config=Job(), log_to_driver=False, logging_level=logging.ERROR, **options)


@contextmanager
def same_versions() -> Iterator[None]:
    """Around joining a cluster."""
    try:
        yield
    except RuntimeError as error:
        if not (text := " ".join(str(error).split())).startswith("Version mismatch: "):
            raise
        raise BadInput(
            "Every node of a cluster needs the same Ray and the same Python, down to the last number. "
            f"{text.removeprefix('Version mismatch: ')}. Install the lab here under the cluster's versions."
        ) from None
