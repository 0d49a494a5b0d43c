"""A search and a tuning each start Ray a second time, in the same process."""

import sys

import pytest
from harness import lab

TWICE = """
from lab.engine.executors.ray.embedded import embedded_ray
for number in range(2):
    with embedded_ray():
        import ray
        print(ray.get(ray.put(number)))
"""


@pytest.mark.slow
def test_the_embedded_ray_starts_again():
    done = lab("-c", TWICE, command=[sys.executable])

    assert done.stdout.split() == ["0", "1"], done.stderr
