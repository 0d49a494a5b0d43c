"""A pool whose sandboxes note what an episode's result does not keep."""

import asyncio
import base64
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from lab.core.faults import Ended
from lab.episodes import Limits, Snapshot
from lab.sandbox.archives import contents
from lab.sandbox.build import Build
from lab.sandbox.pipe import Handler, HttpReply
from lab.sandbox.warm import Pool, Sandbox

_QUIET_SECONDS = 0.7
_LOG_SECONDS = 5


@dataclass
class SideEffects:
    log: str = ""
    """The tail of what the framework printed."""
    after_settle: list[str] | None = None
    """What it still did once `settle` had returned. Null if that never did."""
    listed: list[Any] = field(default_factory=list)
    """What `records` gave just before the snapshot."""


class ObservedPool(Pool):
    def __init__(self, limits: Limits, lists: bool) -> None:
        super().__init__(limits)
        self.noticed = SideEffects()
        """Of the last loan."""
        self._lists = lists

    @asynccontextmanager
    async def lend(self, build: Build) -> AsyncIterator[Sandbox]:
        self.noticed = SideEffects()
        async with super().lend(build) as sandbox:
            yield _ObservedSandbox(sandbox, self.noticed, self._lists, bool(build.manifest.services))


class _ObservedSandbox(Sandbox):
    def __init__(self, sandbox: Sandbox, noticed: SideEffects, lists: bool, has_services: bool) -> None:
        vars(self).update(vars(sandbox))
        self._noticed, self._lists, self._has_services = noticed, lists, has_services
        self._asked = self._answered = 0

    @asynccontextmanager
    async def driver(
        self, settings: dict[str, Any], now: datetime, handler: Handler | None = None
    ) -> AsyncIterator[None]:
        async def counted(op: str, body: str) -> HttpReply:
            assert handler
            self._asked += 1
            reply = await handler(op, body)
            self._answered += 1
            return reply

        async with super().driver(settings, now, counted if handler else None):
            try:
                yield
            finally:
                with suppress(Ended, TimeoutError):
                    log = await asyncio.wait_for(self.pipe.ask("log"), _LOG_SECONDS)
                    self._noticed.log = log.strip() or self._noticed.log

    async def call(self, method: str, *arguments: Any) -> Any:
        value = await super().call(method, *arguments)
        if method == "settle":
            answered, before = self._answered, await self._held()
            await asyncio.sleep(_QUIET_SECONDS)
            after = await self._held()
            late = [f"changed {name}" for name in sorted({*before, *after}) if before.get(name) != after.get(name)]
            self._noticed.after_settle = late + (["was calling the gateway"] if self._asked > answered else [])
        return value

    async def snapshot(self, settings: dict[str, Any], now: datetime, edited: bool = False) -> Snapshot:
        if self._lists:
            async with self.driver(settings, now):
                listed = await self.call("records")
                self._noticed.listed = listed if isinstance(listed, list) else []
        return await super().snapshot(settings, now, edited)

    async def _held(self) -> Mapping[str, object]:
        """A server writes its files when it likes, and is stopped before a snapshot. So there the records count."""
        if self._has_services:
            return {"its records": await self.call("records")} if self._lists else {}
        size = await self.pipe.ask("pack", most_bytes=self._limits.state_mb << 20)
        return contents(Snapshot(archive=base64.b64decode(await self.pipe.ask("get", offset=0, size=size))))
