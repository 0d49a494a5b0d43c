"""The workers of a run: at least one on each of Ray's nodes, replaced when they or their node are lost."""

import math
import time
from collections import Counter
from contextlib import suppress
from typing import Any

from lab.errors import BadInput

# Each worker costs an import of LiteLLM: seconds, and some hundreds of megabytes.
_EPISODES_A_WORKER = 32
_SECONDS_BETWEEN_LOOKS = 10

Place = tuple[str, int]
"""A node's id, and which of its workers."""


class Crew:
    def __init__(self, slots: int, *arguments: Any) -> None:
        """`arguments` are those of `Worker`."""
        import ray

        self._slots, self._arguments = slots, [ray.put(argument) for argument in arguments]
        self._workers: dict[Place, Any] = {}
        self._load: Counter[Place] = Counter()
        self._looked = -math.inf
        if not self.has_workers():
            raise BadInput("No node of this Ray cluster has a CPU to give. Start a worker node, and run again.")

    def has_workers(self) -> bool:
        """Also takes in the nodes that have joined."""
        import ray
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy as On

        if time.monotonic() - self._looked > _SECONDS_BETWEEN_LOOKS:
            self._looked = time.monotonic()
            nodes = ray.nodes()  # type: ignore[no-untyped-call]
            cpus = {n["NodeID"]: n["Resources"]["CPU"] for n in nodes if n["Alive"] and n["Resources"].get("CPU")}
            for node, count in cpus.items():
                share = self._slots * count / sum(cpus.values())
                for number in range(min(math.ceil(share / _EPISODES_A_WORKER), math.ceil(count))):
                    if (node, number) not in self._workers:
                        options = {
                            "num_cpus": 0,
                            "max_concurrency": self._slots + 2,
                            "scheduling_strategy": On(node, False),
                        }
                        self._workers[node, number] = _actor().options(**options).remote(*self._arguments)
        return bool(self._workers)

    def give(self, work: Any) -> tuple[Any, tuple[Place, Any]]:
        """The result to wait for, and what `done` takes."""
        place = min(self._workers, key=lambda place: self._load[place])
        self._load[place] += 1
        return self._workers[place].run.remote(work), (place, self._workers[place])

    def done(self, given: tuple[Place, Any], lost: bool) -> None:
        place, worker = given
        self._load[place] -= 1
        if lost and self._workers.get(place) is worker:
            del self._workers[place]
            # Ray is slower to give up a node than an actor. While others can work, it is given time to.
            self._looked = time.monotonic() if self._workers else -math.inf

    def stop(self) -> None:
        for worker in self._workers.values():
            worker.stop.remote()

    def close(self) -> None:
        import ray

        with suppress(ray.exceptions.RayError):
            ray.get([worker.close.remote() for worker in self._workers.values()], timeout=20)


def _actor() -> Any:
    import ray

    from lab.running.worker import Worker

    return ray.remote(Worker)
