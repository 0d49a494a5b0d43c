"""Puts a framework through three sessions and three edits of its state. `steps.py` judges what happened."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from lab.core.faults import ENDINGS, Ended
from lab.core.records import MAX_STATE_MB, Record
from lab.engine.conformance.observed_pool import ObservedPool, SideEffects
from lab.engine.conformance.scenes import BYSTANDER, MARKS, PRELOADED, scenes
from lab.engine.conformance.stand_in import StandIn
from lab.engine.worker.episode import Setup, run_episode
from lab.episodes import PRELOAD, Job, Key, Limits, Observed, Snapshot
from lab.gateway.budget import Ledger
from lab.gateway.models import Model
from lab.gateway.session import Gateway, Rules
from lab.sandbox.build import Build
from lab.sandbox.warm import Sandbox

REWRITTEN = {mark: f"{mark[4:]}77xk" for mark in MARKS}
_MORE_ROOM = f"Set `state_mb` in the manifest, up to {MAX_STATE_MB}, or list under `not_state` what need not be kept."


@dataclass
class Trial:
    noticed: SideEffects
    ending: str = "done"
    detail: str = ""
    start: Snapshot = field(default_factory=Snapshot)
    left: Snapshot = field(default_factory=Snapshot)
    observed: Observed = field(default_factory=Observed)
    refused: list[dict[str, str]] = field(default_factory=list)
    saved: bool = False
    """The model called a tool that saves."""

    @property
    def failure(self) -> str | None:
        meaning = ENDINGS[self.ending].meaning
        detail = f"{self.detail}. {_MORE_ROOM}" if self.ending == "state" else self.detail
        return None if self.ending == "done" else meaning + ("" if detail == meaning else f"\n{detail}")


@dataclass
class Trials:
    """One is null if the adapter declares that it cannot do it, or one that it builds on failed."""

    first: Trial
    """From the preloaded state, with a forced settle."""
    preload: Trial | None = None
    second: Trial | None = None
    """From the first's snapshot, with a native settle."""
    empty: Trial | None = None
    """In the sandbox that the others have used. The model fails at its second turn."""
    removal: Trial | None = None
    rewrite: Trial | None = None


def to_remove(records: list[Record]) -> list[Record]:
    return [r for r in records if any(mark in r.text for mark in MARKS if mark != BYSTANDER)]


class Examiner:
    def __init__(self, build: Build, settings: dict[str, Any], model: Model, limits: Limits) -> None:
        self._build, self._settings, self._model, self._limits = build, settings, model, limits
        self._unsupported = set(build.manifest.unsupported)
        self._pool = ObservedPool(limits, lists="records" not in self._unsupported)
        self._scenes = scenes()

    async def run(self) -> Trials:
        try:
            preload = None if "write" in self._unsupported else await self._episode("first", Snapshot(), "preload")
            trials = Trials(await self._episode("first", preload.left if preload else Snapshot()), preload)
            if trials.first.failure:
                return trials
            trials.second = await self._episode("second", trials.first.left)
            trials.empty = await self._episode("empty", Snapshot())
            if not self._unsupported & {"records", "remove"}:
                start = preload.left if preload and preload.left.records else trials.first.left
                trials.removal = await self._edit(start, _remove)
            if "rewrite" not in self._unsupported:
                trials.rewrite = await self._edit(trials.first.left, _rewrite)
            return trials
        finally:
            await self._pool.close()

    def _job(self, name: str, start: Snapshot, role: str | None = None) -> Job:
        scene = self._scenes[name]
        key = Key(0, scene.family.name, 0, PRELOAD if role else name, "on")
        return Job(key, role or scene.episode.role, scene, start)

    def _rules(self, job: Job) -> tuple[Rules, StandIn]:
        model = StandIn(self._model, self._build.manifest, job)
        return Rules(model, self._build.manifest, self._limits, ()), model

    async def _episode(self, name: str, start: Snapshot, role: str | None = None) -> Trial:
        job = self._job(name, start, role)
        rules, model = self._rules(job)
        setup = Setup(self._build, self._settings, rules, forced=name == "first")
        result = await run_episode(job, setup, self._pool, Ledger())
        left = result.snapshot or Snapshot()
        return Trial(
            self._pool.noticed, result.ending, result.detail, start, left, result.observed, result.refused, model.saved
        )

    async def _edit(self, start: Snapshot, edit: Callable[[Sandbox], Awaitable[None]]) -> Trial:
        job = self._job("second", start)
        gateway = Gateway(job, self._rules(job)[0], Ledger())
        trial = partial(Trial, start=start)
        try:
            seconds = self._build.manifest.wall_seconds(self._limits.timeout_seconds)
            async with self._pool.lend(self._build) as sandbox, asyncio.timeout(seconds):
                await sandbox.restore(start)
                async with sandbox.driver(self._settings, job.scene.now, gateway.handle):
                    await edit(sandbox)
                    await sandbox.call("end_edits")
                return trial(
                    self._pool.noticed, left=await sandbox.snapshot(self._settings, job.scene.now, edited=True)
                )
        except Ended as error:
            ended = error
        except TimeoutError:
            ended = gateway.ended.result() if gateway.ended.done() else Ended("timeout")
        return trial(self._pool.noticed, ended.ending, ended.detail)


async def _remove(sandbox: Sandbox) -> None:
    """Lists again after each removal, since an id may be a position."""

    async def targets() -> list[Record]:
        return to_remove([Record.model_validate(record) for record in await sandbox.call("records")])

    for _ in await targets():
        for record in (await targets())[:1]:
            await sandbox.call("remove", record.model_dump())


async def _rewrite(sandbox: Sandbox) -> None:
    for store in PRELOADED:
        await sandbox.call("rewrite", store, list(REWRITTEN.items()))
