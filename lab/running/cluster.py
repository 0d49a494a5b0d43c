"""Joins a Ray cluster that is already running."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from lab.errors import BadInput
from lab.gateway.models import Model


@contextmanager
def cluster_ray(address: str, models: Sequence[Model]) -> Iterator[dict[str, str]]:
    """Yields the variables for its workers."""
    os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_UV_RUN_RUNTIME_ENV="0")
    import ray

    try:
        ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise BadInput(f"The Ray cluster at {address} could not be joined: {error}") from None
    try:
        vendors = [re.escape(model.litellm_name.partition("/")[0].upper()) for model in models if model.key() is None]
        yield {name: value for name, value in os.environ.items() if any(re.match(f"{v}_", name) for v in vendors)}
    finally:
        ray.shutdown()
