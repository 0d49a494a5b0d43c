"""A warm sandbox, which runs one episode at a time, and the pool that lends them out."""

import asyncio
import base64
import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from datetime import datetime
from typing import Any

from pydantic import TypeAdapter, ValidationError

from lab.core.faults import ENDINGS, Ended
from lab.core.records import Record
from lab.episodes import Limits, Snapshot
from lab.families.workspace import Changes, File, Files
from lab.sandbox.build import ROOT, Build
from lab.sandbox.kinds import KINDS
from lab.sandbox.pipe import Channel, Handler, HttpReply, Pipe

_CHUNK = 1 << 19
_BOOT_SECONDS = 180
_HALT_SECONDS = 30
_CHANGES_MB = 8
IDLE_MB = 1024


class Sandbox:
    def __init__(self, channel: Channel, limits: Limits, stop_seconds: float = 0) -> None:
        """`stop_seconds` is the longest that its services may take to stop."""
        self.pipe = Pipe(channel)
        self.idle_mb = 0.0
        """The memory that it holds between episodes."""
        self.output = ""
        """The end of what the last driver printed."""
        self._root = channel.root
        self._limits, self._halt_seconds = limits, _HALT_SECONDS + stop_seconds

    async def restore(self, snapshot: Snapshot) -> None:
        """Wipes everything writable, and leaves this snapshot as the state."""
        for offset in range(0, len(snapshot.archive), _CHUNK):
            chunk = base64.b64encode(snapshot.archive[offset : offset + _CHUNK]).decode()
            await self.pipe.ask("put", chunk=chunk, first=offset == 0)
        await self.pipe.ask("restore", empty=not snapshot.archive)

    async def lay_out(self, files: Files, now: datetime) -> None:
        """After `restore`: fills the working folder, and adds the files of the state that belong there."""
        sent = {path: [base64.b64encode(file.content).decode(), file.executable] for path, file in files.items()}
        await self.pipe.ask("lay_out", files=sent, now=now.isoformat())

    async def collect(self) -> Changes:
        """Once the driver has ended: takes those back into the state, and gives what else has changed."""
        changes = await self.pipe.ask("collect", most_bytes=_CHANGES_MB << 20)
        return {path: file and File(base64.b64decode(file[0]), file[1]) for path, file in changes.items()}

    @asynccontextmanager
    async def driver(
        self, settings: dict[str, Any], now: datetime, handler: Handler | None = None
    ) -> AsyncIterator[None]:
        """A fresh process with a driver in it, for `call`, and its services. Afterwards no process of it is left."""

        async def handle(path: str, body: str) -> HttpReply:
            # A `process` sandbox has a folder of its own, which would make the prompts of a pair differ.
            assert handler
            return await handler(path, body.replace(self._root, ROOT))

        self.pipe.handler, self.output = handle if handler else None, ""
        try:
            job = {"settings": settings, "now": now.isoformat(), **self._limits.model_dump(exclude={"tokens"})}
            await self.pipe.ask("spawn", job=job, follow=bool(self.pipe.on_output))
            yield
        finally:
            await self.pipe.stop_answering()
            try:
                output = await asyncio.wait_for(self.pipe.ask("halt"), self._halt_seconds)
                self.output = str(output).replace(self._root, ROOT)
            except (TimeoutError, Ended):
                self.pipe.broken = self.pipe.broken or "The episode's processes could not be stopped."

    async def call(self, method: str, *arguments: Any) -> Any:
        return await self.pipe.ask("call", method=method, arguments=arguments)

    async def snapshot(self, settings: dict[str, Any], now: datetime, edited: bool = False) -> Snapshot:
        """`edited` says that the changes are the lab's, so that files keep their times."""
        size = await self.pipe.ask("pack", most_bytes=self._limits.state_mb << 20, now=now.isoformat(), edited=edited)
        chunks = [await self.pipe.ask("get", offset=offset, size=_CHUNK) for offset in range(0, size, _CHUNK)]
        snapshot = Snapshot(archive=b"".join(map(base64.b64decode, chunks)))
        # Listed from the copy, so that the records are those that the next episode will really have.
        await self.restore(snapshot)
        async with self.driver(settings, now):
            try:
                snapshot.records = TypeAdapter(list[Record]).validate_python(await self.call("records"))
            except ValidationError as error:
                raise Ended(
                    "driver", f"records() must return a list of objects with store, id and text. {error}"
                ) from None
            except Ended as ended:
                # Listing is the lab's work, so a limit that it meets is not the agent's failure.
                raise Ended("driver" if ENDINGS[ended.ending].scored else ended.ending, ended.detail) from None
        return snapshot


class Pool:
    def __init__(
        self, limits: Limits, idle_mb: float = IDLE_MB, on_output: Callable[[bytes], None] | None = None
    ) -> None:
        """`idle_mb` bounds what is kept warm for frameworks other than the one that is wanted."""
        self._limits, self._idle_mb, self._on_output = limits, idle_mb, on_output
        self._idle: dict[Sandbox, str] = {}  # the longest idle first
        self._booting = asyncio.Semaphore(max(2, os.cpu_count() or 2))
        self.booted = 0

    @asynccontextmanager
    async def lend(self, build: Build) -> AsyncIterator[Sandbox]:
        key = f"{build.kind} {build.bundle}"
        await self._trim(key)
        sandbox = next(
            (idle for idle in reversed(self._idle) if self._idle[idle] == key and not idle.pipe.broken), None
        )
        if sandbox:
            del self._idle[sandbox]
        else:
            sandbox = await self._boot(build)
        try:
            yield sandbox
        except BaseException as error:
            if not isinstance(error, Ended) or error.ending in {"sandbox", "timeout"}:
                sandbox.pipe.broken = "An earlier episode may have left files or processes in it."
            raise
        finally:
            if sandbox.pipe.broken:
                await sandbox.pipe.close()
            else:
                self._idle[sandbox] = key

    async def _trim(self, wanted: str) -> None:
        others = [sandbox for sandbox, key in self._idle.items() if key != wanted and not sandbox.pipe.broken]
        closing = [sandbox for sandbox in self._idle if sandbox.pipe.broken]
        while sum(sandbox.idle_mb for sandbox in others) > self._idle_mb:
            closing.append(others.pop(0))
        for sandbox in closing:
            del self._idle[sandbox]
        await asyncio.gather(*(sandbox.pipe.close() for sandbox in closing))

    async def _boot(self, build: Build) -> Sandbox:
        cpu_seconds = self._limits.cpu_seconds + build.manifest.start_seconds
        limits = self._limits.model_copy(update={"cpu_seconds": cpu_seconds})
        async with self._booting:
            try:
                channel = await asyncio.to_thread(KINDS[build.kind].launch, build, limits)
            except Exception as error:
                raise Ended("sandbox", f"The sandbox did not start: {error}") from None
            sandbox = Sandbox(channel, limits, build.manifest.service_seconds)
            sandbox.pipe.on_output = self._on_output
            try:
                sandbox.idle_mb = await asyncio.wait_for(sandbox.pipe.ask("ready"), _BOOT_SECONDS)
            except BaseException as error:
                await sandbox.pipe.close()
                if isinstance(error, TimeoutError):
                    raise Ended("timeout", f"Importing the driver timed out after {_BOOT_SECONDS} s.") from None
                raise
        self.booted += 1
        return sandbox

    async def close(self) -> None:
        sandboxes = list(self._idle)
        self._idle.clear()
        with suppress(Exception):
            await asyncio.gather(*(sandbox.pipe.close() for sandbox in sandboxes))
