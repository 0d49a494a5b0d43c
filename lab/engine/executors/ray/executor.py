"""Keeps at least one worker on each of Ray's nodes, and replaces those that are lost."""

import math
import pickle
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass
from typing import Any

from lab.core.errors import BadInput
from lab.engine.executors.interface import POLL_SECONDS, Amount, ExecutorLost, Workers
from lab.engine.executors.ray.cluster import cluster_ray, require_reachable
from lab.engine.executors.ray.connection import require_ray
from lab.engine.executors.ray.embedded import embedded_ray
from lab.engine.executors.ray.ledger_actor import LedgerActor
from lab.engine.executors.ray.worker_actor import WorkerActor
from lab.engine.worker.dispatch import WorkerConfig
from lab.episodes import Job, Result, Work
from lab.gateway.models import Model
from lab.sandbox.build import Say

# Each worker costs an import of LiteLLM: seconds, and some hundreds of megabytes.
_EPISODES_A_WORKER = 32
_SECONDS_BETWEEN_LOOKS = 10
_SECONDS_WITHOUT_A_NODE = 120

Place = tuple[str, int]
"""A node's id, and which of its workers."""


@dataclass
class RayExecutor:
    cluster: str | None = None

    def require(self) -> None:
        require_ray()

    def check(self, models: Sequence[Model]) -> None:
        if self.cluster:
            if any(model.local_size for model in models):
                raise BadInput("The local model only serves this machine. With --ray, give a server with --base-url.")
            require_reachable(self.cluster)

    @contextmanager
    def start(self, config: WorkerConfig, budget: Amount, slots: int, say: Say) -> Iterator[Workers]:
        connection = cluster_ray(self.cluster, config.models) if self.cluster else embedded_ray()
        # Ray prints its own warnings, such as that of a lost node, where the results go.
        with redirect_stdout(sys.stderr), connection as variables:
            from ray.exceptions import RayError

            try:
                actors = _Actors(config, budget, slots, variables, say)
                yield actors
                actors.close()
            except RayError as error:  # a worker's loss is handled, so this is the ledger or Ray itself
                raise ExecutorLost(f"Ray lost a process that the run needs ({type(error).__name__})") from None


class _Actors:
    def __init__(self, config: WorkerConfig, budget: Amount, slots: int, variables: dict[str, str], say: Say) -> None:
        import ray

        self._config, self._slots, self._say = config, slots, say
        # Beside the coordinator, so that it outlives any other node. Every call in flight may be waiting in it.
        self._ledger = _actor(LedgerActor, ray.get_runtime_context().get_node_id(), 1_000_000, *budget)
        self._arguments = [ray.put(argument) for argument in (config, self._ledger, variables)]
        self._workers: dict[Place, Any] = {}
        self._running: dict[Any, tuple[Work, Place, Any]] = {}
        self._load: Counter[Place] = Counter()
        self._unable: set[tuple[str, int | None]] = set()
        self._addresses: dict[str, str] = {}
        self._looked, self._last_up, self._cancelled = -math.inf, time.monotonic(), False
        if not self.are_up():
            raise BadInput("No node of this Ray cluster has a CPU. Start a worker node, and run again.")

    def are_up(self) -> bool:
        if time.monotonic() - self._looked > _SECONDS_BETWEEN_LOOKS:
            self._looked = time.monotonic()
            self._start_missing_workers()
        if self._workers:
            self._last_up = time.monotonic()
        elif time.monotonic() - self._last_up > _SECONDS_WITHOUT_A_NODE:
            raise ExecutorLost("the cluster has no worker node left")
        return bool(self._workers)

    def _start_missing_workers(self) -> None:
        import ray

        nodes = ray.nodes()  # type: ignore[no-untyped-call]
        cpus = {n["NodeID"]: n["Resources"]["CPU"] for n in nodes if n["Alive"] and n["Resources"].get("CPU")}
        self._addresses |= {n["NodeID"]: n["NodeManagerAddress"] for n in nodes}
        for node, count in cpus.items():
            share = self._slots * count / sum(cpus.values())
            for number in range(min(math.ceil(share / _EPISODES_A_WORKER), math.ceil(count))):
                if (node, number) not in self._workers:
                    self._workers[node, number] = _actor(WorkerActor, node, self._slots + 2, *self._arguments)

    def submit(self, work: Work) -> None:
        place = min(self._able(work) or self._workers, key=lambda place: self._load[place])
        self._load[place] += 1
        worker = self._workers[place]
        self._running[worker.run_pickled.remote(pickle.dumps(work))] = work, place, worker

    def collect(self) -> Iterator[tuple[Work, Result]]:
        import ray

        if not self._running:
            time.sleep(POLL_SECONDS)
        arrived, others = ray.wait(list(self._running), timeout=POLL_SECONDS)
        if arrived and others:
            arrived += ray.wait(others, num_returns=len(others), timeout=0)[0]
        for done in arrived:
            work, place, worker = self._running.pop(done)
            self._load[place] -= 1
            try:
                result, failed = pickle.loads(ray.get(done)), False
            except ray.exceptions.RayError as error:
                cause = getattr(error, "cause", None)
                result, failed = self._config.fault(work, cause), True
                if not cause and self._workers.get(place) is worker:
                    del self._workers[place]
                    # Ray is slower to give up a node than an actor. While others can work, it is given time to.
                    self._looked = time.monotonic() if self._workers else -math.inf
            if result.ending == "build" and not self._cancelled and self._skip_node(place[0], work, result.detail):
                self.submit(work)
                continue
            if failed:  # a worker that returns a result has done this itself
                self._ledger.abandon.remote(work.id)
            yield work, result

    def _skip_node(self, node: str, work: Work, why: str) -> bool:
        """Says whether another node may do it. One that cannot build fails fastest, and would get all the work."""
        is_new = (node, _build_of(work)) not in self._unable
        self._unable.add((node, _build_of(work)))
        if is_new and self._able(work):
            self._say(f"Warning: the node {self._addresses[node]} is skipped. {why}")
        return bool(self._able(work))

    def _able(self, work: Work) -> list[Place]:
        return [place for place in self._workers if (place[0], _build_of(work)) not in self._unable]

    def spent(self) -> Amount:
        import ray

        tokens, cost = ray.get(self._ledger.spent.remote())
        return tokens, cost

    def cancel(self) -> None:
        self._cancelled = True
        for worker in self._workers.values():
            worker.stop.remote()

    def close(self) -> None:
        import ray

        with suppress(ray.exceptions.RayError):
            ray.get([worker.close.remote() for worker in self._workers.values()], timeout=20)


def _build_of(work: Work) -> int | None:
    """The condition whose framework it runs on. All other work shares one build."""
    return work.key.condition if isinstance(work, Job) else None


def _actor(kind: type, node: str, calls: int, *arguments: Any) -> Any:
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy as On

    actor: Any = ray.remote(kind)
    return actor.options(num_cpus=0, max_concurrency=calls, scheduling_strategy=On(node, False)).remote(*arguments)
