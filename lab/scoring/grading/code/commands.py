"""Runs a model's commands and the `run` checks, each in a sandbox of its own. `workbench/` is the part inside."""

import asyncio
import json
import shlex
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from lab.core.faults import Ended
from lab.core.text import printable
from lab.episodes import Limits, Snapshot
from lab.families.arguments import Malformed, conform
from lab.families.checks import SUCCEEDED
from lab.families.files import Scene
from lab.families.matching import ToolCall
from lab.families.schema import Check
from lab.families.workspace import RUN, TOOLS, Changes, Files, as_changes, overlaid
from lab.frameworks.registry import Framework
from lab.sandbox import kinds
from lab.sandbox.build import Build, Say
from lab.sandbox.warm import Pool, Sandbox

# Not the run's, so that a check gives the same verdict in `lab check` and in every run.
CHECK_LIMITS = Limits(cpu_seconds=90, memory_mb=1536, timeout_seconds=600)
_FOR_A_CHECK = {"cpu_seconds": 60, "wall_seconds": 300}


def prepare(sandbox_kind: str, say: Say) -> Build:
    here = Path(__file__).parent
    framework, launching = Framework.read(here / "workbench"), here / "runner" / "testing" / "launching.py"
    framework = replace(framework, files=framework.files | {launching.name: launching.read_bytes()})
    return kinds.prepare(sandbox_kind, [framework], say)[0]


class Workbench:
    """One episode's workspace. Its sandbox starts at the first call, and has no state and no way to the model."""

    def __init__(self, build: Build, pool: Pool, files: Files, now: datetime) -> None:
        self._build, self._pool, self._files, self._now = build, pool, files, now
        self._lent, self._driving, self._turn = AsyncExitStack(), AsyncExitStack(), asyncio.Lock()
        self._sandbox: Sandbox | None = None

    async def call(self, name: str, given: object) -> ToolCall:
        """A call to one of TOOLS, as a model made it."""
        arguments = {key: value for key, value in given.items() if value is not None} if isinstance(given, dict) else {}
        try:
            arguments = _texts(conform(TOOLS[name], arguments))
        except Malformed as error:
            return ToolCall(name, arguments, json.dumps({"error": str(error)}), failed=True, malformed=True)
        answer = await self.use(name, arguments)
        return ToolCall(name, arguments, json.dumps(answer, ensure_ascii=False), failed="error" in answer)

    async def use(self, tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
        async with self._turn:
            try:
                return dict(await (self._sandbox or await self._start()).call("use", tool, arguments))
            except Ended as ended:
                if ended.ending != "driver":
                    raise
                raise Ended("sandbox", f"The workspace's sandbox failed: {ended.detail}") from None

    async def changes(self) -> Changes:
        """No call may follow."""
        await self._driving.aclose()
        return await self._sandbox.collect() if self._sandbox else {}

    async def close(self) -> None:
        await self._driving.aclose()
        await self._lent.aclose()

    async def _start(self) -> Sandbox:
        sandbox = await self._lent.enter_async_context(self._pool.lend(self._build))
        await sandbox.restore(Snapshot())
        await sandbox.lay_out(self._files, self._now)
        await self._driving.enter_async_context(sandbox.driver({}, self._now))
        self._sandbox = sandbox
        return sandbox


def _texts(arguments: dict[str, Any]) -> dict[str, Any]:
    """Some models give a command as a list of its words."""
    if isinstance(command := arguments.get("command"), list) and all(isinstance(word, str) for word in command):
        arguments = {"command": command[0] if len(command) == 1 else shlex.join(command)}
    for key, value in arguments.items():
        if not isinstance(value, str):
            raise Malformed(f"The argument {key} must be of type string.")
    return arguments


@asynccontextmanager
async def fresh(limits: Limits) -> AsyncIterator[Pool]:
    """For a model's code: a sandbox that nothing has used, and that nothing uses afterwards."""
    pool = Pool(limits)
    try:
        yield pool
    finally:
        await pool.close()


@asynccontextmanager
async def workbench(build: Build, pool: Pool, files: Files, now: datetime) -> AsyncIterator[Workbench]:
    bench = Workbench(build, pool, files, now)
    try:
        yield bench
    finally:
        await bench.close()


async def run_check(build: Build, pool: Pool, scene: Scene, check: Check, changes: Changes) -> tuple[str, str]:
    """The verdict, and what the command printed. A failure of the lab's own raises `Ended`."""
    files = overlaid(overlaid(scene.files or {}, changes), as_changes(check.hidden))
    try:
        async with asyncio.timeout(CHECK_LIMITS.timeout_seconds), workbench(build, pool, files, scene.now) as bench:
            answer = await bench.use(RUN, {"command": check.run, **_FOR_A_CHECK})
    except TimeoutError:
        raise Ended("timeout", f"A `run` check took over {CHECK_LIMITS.timeout_seconds:g} s.") from None
    except Ended as ended:
        if ended.ending in {"cpu", "memory"}:
            return f"it exceeded its {ended.ending} limit", ""
        raise
    if "error" in answer:
        raise Ended("sandbox", answer["error"])
    output = printable(answer["output"]).strip()
    if answer["exit_status"] == 0 and "stopped" not in answer:
        return SUCCEEDED, output[-2000:]
    why = answer.get("stopped") or _telling_line(output)
    return f"exit status {answer['exit_status']}: {why}".removesuffix(": "), output[-2000:]


def _telling_line(output: str) -> str:
    """A test runner ends with a count, and the last error says more."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    errors = [line for line in lines if line.partition(":")[0].endswith("Error")]
    return (errors or lines or [""])[-1][:200]
