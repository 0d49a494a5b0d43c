"""Connects this process to Ray, and explains a missing or mismatched installation."""

import logging
import platform
import signal
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from lab.core.errors import BadInput
from lab.core.text import printable
from lab.engine.executors.ray import patches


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
    """`ray.init`. Workers would import from the working folder first, where a user's `lab/` or `yaml.py` may lie."""
    import ray
    from ray.job_config import JobConfig

    class Job(JobConfig):
        def _serialize(self) -> Any:
            self._py_driver_sys_path = list(filter(_holds_this_lab, self._py_driver_sys_path))
            return super()._serialize()

    on_sigterm = signal.getsignal(signal.SIGTERM)
    with patches.with_plain_names():
        ray.init(job_config=Job(), log_to_driver=False, logging_level=logging.ERROR, **options)
    signal.signal(signal.SIGTERM, on_sigterm)  # Ray has put its own there


def _holds_this_lab(folder: str) -> bool:
    """As a checkout does. Ray sends the name as UTF-8, which one in another encoding is not."""
    return printable(folder) == folder and Path(folder).resolve() == Path(__file__).resolve().parents[4]


@contextmanager
def same_versions() -> Iterator[None]:
    """Around joining a cluster."""
    try:
        yield
    except RuntimeError as error:
        # Ray has no type for this error, so it is known by where it was raised.
        if traceback.extract_tb(error.__traceback__)[-1].name != "check_version_info":
            raise
        text = " ".join(str(error).split())
        raise BadInput(
            "Every node of a cluster needs the same Ray and the same Python, down to the patch version. "
            f"{text.removeprefix('Version mismatch: ')}. Install the lab here with the cluster's versions."
        ) from None
