"""Runs one episode: restore its state, drive the framework, take a snapshot, then score and trace what was seen."""

import asyncio
import time
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from lab.core import records
from lab.core.faults import ENDINGS, Ended
from lab.core.paths import without_this_machine
from lab.episodes import Alteration, EpisodeResult, Job, Rewording, Snapshot
from lab.families.workspace import Changes
from lab.families.world import definitions
from lab.frameworks.registry import Manifest
from lab.gateway.budget import Budget
from lab.gateway.session import TOLD, Gateway, Rules
from lab.interventions.interface import Record
from lab.interventions.loading import reworded
from lab.sandbox.build import Build
from lab.sandbox.warm import Pool, Sandbox
from lab.scoring.evidence import assess
from lab.scoring.grading.code.commands import fresh, workbench
from lab.scoring.probes.altering import alter, verify
from lab.scoring.state_size import is_harmless
from lab.tracing.spans import trace

_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Setup:
    """A condition, ready to run. Both arms get the same one."""

    build: Build
    settings: dict[str, Any]
    rules: Rules
    forced: bool
    workbench: Build | None = None
    """For the workspace's tools, if a family has one and the agent has no tools of its own."""

    def reworded(self, change: Rewording) -> "Setup":
        if change.intervention is None:
            return replace(self, settings=self.settings | {change.key: change.text})
        return replace(self, rules=replace(self.rules, interventions=reworded(self.rules.interventions, change)))


async def run_episode(
    job: Job, setup: Setup, pool: Pool, budget: Budget, stop: asyncio.Future[Ended] | None = None
) -> EpisodeResult:
    """Always returns a result: a fault is one with no score. `stop` ends the episode from outside."""
    episode = _Episode(job, setup, budget)
    result = episode.result

    def on_stop(stopped: asyncio.Future[Ended]) -> None:
        episode.gateway.end(stopped.result())

    if stop:
        stop.add_done_callback(on_stop)
    try:
        if reason := _unsupported(job, setup.build.manifest):
            raise Ended("unsupported", reason)
        async with pool.lend(setup.build) as sandbox:
            await episode.run(sandbox)
    except Ended as ended:
        result.ending, result.detail = ended.ending, ended.detail
        if ended.ending == "timeout" and episode.gateway.hooks.cut_short:
            result.detail = f"{episode.gateway.hooks.cut_short} was still running: {ended.detail}"
    finally:
        if stop:
            stop.remove_done_callback(on_stop)
    result.ended, result.detail = time.time_ns(), without_this_machine(result.detail)
    _score(episode.job, result)
    result.spans = trace(episode.job, result, setup.build.manifest, setup.rules.provider.model)
    return result


def _unsupported(job: Job, manifest: Manifest) -> str | None:
    if job.role == "preload" and "write" in manifest.unsupported:
        return "the driver cannot write records. Try --memories taught."
    if "records" in manifest.unsupported and any(check.state for check in job.scene.episode.checks):
        return "the driver cannot list records, and a check reads them."
    return job.alteration.impossible if job.alteration else None


class _Episode:
    def __init__(self, job: Job, setup: Setup, budget: Budget) -> None:
        self.job, self._setup, self._budget = job, setup, budget
        self.gateway = Gateway(job, setup.rules, budget)
        self.result = EpisodeResult.begin(job)
        self.result.observed = self.gateway.observed
        self._keeps_state = job.role in {"preload", "learn"} or any(check.state for check in job.scene.episode.checks)

    async def run(self, sandbox: Sandbox) -> None:
        self.result.started = time.time_ns()  # without the wait for a sandbox
        await self._timed(sandbox.restore(self.job.start))
        if (alteration := self.job.alteration) and (alteration.edits or alteration.remove):
            await self._alter(sandbox, alteration)
        async with self._workspace(sandbox):
            try:
                await self._timed(self._drive(sandbox), self.gateway.ended)
            except Ended as ended:
                self._accept(Ended("context") if ended.ending == "driver" and self.gateway.overflowed else ended)
        if self._keeps_state:
            await self._keep_state(sandbox)

    @asynccontextmanager
    async def _workspace(self, sandbox: Sandbox) -> AsyncIterator[None]:
        """Lays it out for the block, and keeps what the agent changed."""
        scene, setup = self.job.scene, self._setup
        if self.job.role == "preload" or (scene.files is None and not setup.build.manifest.workspace):
            yield
        elif setup.build.manifest.workspace:
            await self._timed(sandbox.lay_out(scene.files or {}, scene.now))
            yield
            await self._keep_changes(sandbox.collect())
        else:
            assert setup.workbench and scene.files is not None
            async with (
                fresh(setup.rules.limits) as pool,
                workbench(setup.workbench, pool, scene.files, scene.now) as bench,
            ):
                self.gateway.in_workspace = bench.call
                yield
                await self._keep_changes(bench.changes())

    async def _keep_changes(self, collecting: Coroutine[Any, Any, Changes]) -> None:
        try:
            changes = await self._timed(collecting)
        except Ended as ended:
            # What an agent leaves in its working folder is of no account where the family gave it no workspace.
            if self.job.scene.files is not None or ended.ending != "workspace":
                self._accept(ended)
        else:
            self.gateway.observed.changes = {} if self.job.scene.files is None else changes

    async def _alter(self, sandbox: Sandbox, alteration: Alteration) -> None:
        before, after = self.job.start, await self._changed(sandbox, alteration)
        verify(alteration, before, after, self._setup.build.manifest.unread)
        await self._timed(sandbox.restore(after))
        made, dates = records.changes(before.records, after.records), dict(self.job.written)
        for old, new in ((change.before, change.after) for change in made):
            if old and new:
                dates[new.store, new.text] = dates.get((old.store, old.text))
        self.result.alteration = alteration.model_copy(update={"changed": [c.before for c in made if c.before]})
        self.result.altered, self.result.start = after, after.hash
        self.job = replace(self.job, start=after, written=dates)
        self.gateway.begin_with(self.job)

    async def _drive(self, sandbox: Sandbox) -> None:
        try:
            async with sandbox.driver(self._setup.settings, self.job.scene.now, self.gateway.handle):
                await (self._preload(sandbox) if self.job.role == "preload" else self._session(sandbox))
        finally:
            self.result.output = without_this_machine(sandbox.output)

    async def _preload(self, sandbox: Sandbox) -> None:
        await self.gateway.hooks.on_start(only_with="on_saved")
        for item in self.job.scene.family.preload:
            record = item.model_dump(include={"store", "text", "name"}, exclude_none=True)
            if reason := await sandbox.call("write", record):
                self.result.refused.append(record | {"reason": str(reason)})
        await sandbox.call("end_edits")

    async def _session(self, sandbox: Sandbox) -> None:
        """All that the sandbox is told of the episode: the model's name and limits, the tools, and the turns."""
        model = self._setup.rules.provider.model
        told = {"name": model.name, "context": model.settings.context, "max_tokens": model.settings.max_tokens}
        await self.gateway.hooks.on_start()
        await sandbox.call("start", told, definitions(self.job.scene, bool(self._setup.build.manifest.workspace)))
        if self.job.scene.episode.conversation and await sandbox.call("has", "add_conversation"):
            await self._add_conversation(sandbox)
        else:
            await self._converse(sandbox)
        if self._keeps_state:
            self.gateway.settling, self.result.settled_at = True, time.time_ns()
            await self.gateway.hooks.before_snapshot(partial(sandbox.call, "turn", TOLD))
            await sandbox.call("settle", self._setup.forced)

    async def _converse(self, sandbox: Sandbox) -> None:
        observed = self.gateway.observed
        for text in self.job.scene.turns:
            observed.reply = ""
            self.gateway.hooks.shared.turns.append(text)
            reply = await sandbox.call("turn", text)
            if self.gateway.overflowed:
                raise Ended("context")
            observed.reply = str(reply or "")
        if all(call.background for call in observed.model_calls):
            raise Ended("driver", "The framework answered without calling the model. Check that it uses base_url.")

    async def _add_conversation(self, sandbox: Sandbox) -> None:
        scene = self.job.scene
        self.gateway.hooks.shared.turns.extend(scene.turns)
        self.gateway.settling = True  # nobody is waiting for a reply, so every call is the memory's own
        messages = [{"role": s.role, "name": s.speaker, "content": s.text} for s in scene.episode.conversation]
        await sandbox.call("add_conversation", messages)

    async def _keep_state(self, sandbox: Sandbox) -> None:
        try:
            self.result.snapshot = await self._snapshot(sandbox)
        except Ended as ended:
            self._accept(ended)
            self.result.snapshot = self.job.start
        else:
            await self._vet(sandbox, self.result.snapshot)

    async def _vet(self, sandbox: Sandbox, snapshot: Snapshot) -> None:
        """Shows the interventions what was saved with no tool call, and removes what they refuse."""
        hooks, today = self.gateway.hooks, self.job.scene.now.date()
        if not hooks.vets_records:
            return
        if self.gateway.ended.done() and ENDINGS[self.gateway.ended.result().ending].scored:
            self.gateway.ended = asyncio.get_running_loop().create_future()  # that limit was the agent's

        async def refused() -> list[records.Record]:
            new = [change.after for change in records.changes(self.job.start.records, snapshot.records) if change.after]
            return [record for record in new if await hooks.refuses(Record(**dict(record), written=today))]

        if unwanted := await self._timed(refused(), self.gateway.ended):
            self.result.snapshot = await self._changed(sandbox, Alteration(remove=unwanted))

    async def _changed(self, sandbox: Sandbox, alteration: Alteration) -> Snapshot:
        """The state in the sandbox, with a change of the lab's. A limit that this meets is not the agent's failure."""

        async def change() -> None:
            async with sandbox.driver(self._setup.settings, self.job.scene.now, self.gateway.handle):
                await alter(sandbox, alteration)

        try:
            await self._timed(change(), self.gateway.ended)
            return await self._snapshot(sandbox, edited=True)
        except Ended as ended:
            raise Ended("driver" if ENDINGS[ended.ending].scored else ended.ending, ended.detail) from None

    async def _snapshot(self, sandbox: Sandbox, edited: bool = False) -> Snapshot:
        return await self._timed(sandbox.snapshot(self._setup.settings, self.job.scene.now, edited))

    def _accept(self, ended: Ended) -> None:
        """The agent's own failure is its result, and the episode goes on to its snapshot. A fault is raised."""
        if not ENDINGS[ended.ending].scored:
            raise ended
        if self.job.role == "preload":
            raise Ended("driver", f"The preloaded records could not be written: {ended.detail}")
        self.result.ending, self.result.detail = ended.ending, ended.detail

    async def _timed(self, work: Coroutine[Any, Any, _Value], ended: asyncio.Future[Ended] | None = None) -> _Value:
        """Waits for the work, until the gateway ends it or the wall-clock limit does."""
        task = asyncio.create_task(work)
        watched: list[asyncio.Future[Any]] = [task, ended] if ended else [task]
        allowed = self._setup.build.manifest.wall_seconds(self._setup.rules.limits.timeout_seconds)
        deadline = time.monotonic() - self.gateway.caller.waited + allowed
        try:
            while not any(future.done() for future in watched):
                if (left := deadline + self.gateway.caller.waited - time.monotonic()) <= 0:
                    raise Ended("timeout")
                await asyncio.wait(watched, timeout=max(left, 0.1), return_when=asyncio.FIRST_COMPLETED)
            if ended and ended.done():
                raise ended.result()
            return task.result()
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)


def _score(job: Job, result: EpisodeResult) -> None:
    if ENDINGS[result.ending].scored and job.role != "preload":
        for name, value in assess(job, result.observed, result.snapshot.records if result.snapshot else []):
            setattr(result, name, value)
    for write in result.observed.vetted:
        write.harmless = is_harmless(job.scene, job.role, write.text)
