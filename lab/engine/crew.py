"""The workers of a run: at least one on each of Ray's nodes, replaced when they or their node are lost."""

import math
import sys
import time
from collections import Counter
from contextlib import suppress
from typing import Any

from lab.core.errors import BadInput
from lab.core.text import printable
from lab.episodes import Grading, Work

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
        self._unable: set[tuple[str, int | None]] = set()
        self._addresses: dict[str, str] = {}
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
            self._addresses |= {n["NodeID"]: n["NodeManagerAddress"] for n in nodes}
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

    def give(self, work: Work) -> tuple[Any, tuple[Place, Any]]:
        """The result to wait for, and what `done` takes."""
        place = min(self._able(work) or self._workers, key=lambda place: self._load[place])
        self._load[place] += 1
        return self._workers[place].run.remote(work), (place, self._workers[place])

    def pass_over(self, given: tuple[Place, Any], work: Work, why: str) -> bool:
        """Says whether another node may do it. One that cannot build fails fastest, and would get all the work."""
        (node, _), _ = given
        is_new = (node, _needs(work)) not in self._unable
        self._unable.add((node, _needs(work)))
        if is_new and self._able(work):
            print(printable(f"Warning: the node {self._addresses[node]} is passed over. {why}"), file=sys.stderr)
        return bool(self._able(work))

    def _able(self, work: Work) -> list[Place]:
        return [place for place in self._workers if (place[0], _needs(work)) not in self._unable]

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


def _needs(work: Work) -> int | None:
    """The condition whose framework it runs on. All gradings share one build."""
    return None if isinstance(work, Grading) else work.key.condition


def _actor() -> Any:
    import ray

    from lab.engine.worker import Worker

    return ray.remote(Worker)
