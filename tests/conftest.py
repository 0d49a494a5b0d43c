import asyncio
import gc
import os
import signal
from functools import cache

import pytest
from harness import Bench
from hypothesis import is_hypothesis_test, settings

from lab.engine.executors.in_process import InProcessExecutor
from lab.sandbox import containers
from lab.sandbox.kinds import KINDS

signal.signal(signal.SIGINT, signal.default_int_handler)  # ignored, if the tests run as a background job
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
gc.set_threshold(100_000)  # the libraries make a million lasting objects, which the collector would keep walking


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        # `sandbox` and `bench` use `need`.
        if "need" in item.fixturenames or is_hypothesis_test(item.function):
            item.add_marker("slow")


@cache
def _missing(kind):
    reason = KINDS[kind].missing()
    # Tests pull nothing from a registry.
    if kind == "docker" and not reason and not containers.has_base_image():
        return f"its base image is not here: docker pull {containers.base_image()}, or set LAB_BASE_IMAGE"
    return reason


@pytest.fixture(scope="session")
def need():
    def need(what, reason):
        if reason:
            # CI installs everything, so a skip there would hide a broken set-up.
            (pytest.fail if os.environ.get("LAB_TESTS_NEED_ALL") else pytest.skip)(f"{what}: {reason}")

    return need


@pytest.fixture
def sandbox(request, need):
    """The kind that a test is parametrised with, or else the one here that builds quickest and still has walls."""
    kind = getattr(request, "param", None) or next(k for k in ("bubblewrap", "docker", "process") if not _missing(k))
    need(f"the {kind} sandbox", _missing(kind))
    return kind


@pytest.fixture(scope="session")
def _warm():
    with asyncio.Runner() as runner:
        # Room for every shipped framework, each of which takes seconds to import again.
        yield runner, (executor := InProcessExecutor(runner, idle_mb=2500))
        executor.close()


@pytest.fixture
def run(_warm):
    return lambda work: _warm[0].run(asyncio.wait_for(work, 300))


@pytest.fixture
def bench(_warm, tmp_path, sandbox):
    return Bench(*_warm, tmp_path, sandbox)


@pytest.fixture(autouse=True)
def _no_real_keys(monkeypatch):
    for name in [name for name in os.environ if name.endswith("_API_KEY")]:
        monkeypatch.delenv(name)
