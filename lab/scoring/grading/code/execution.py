"""Runs a task's tests on the code in a reply, in a sandbox that is used once. `runner/` is the part inside."""

import asyncio
import secrets
from datetime import datetime

from lab.core.errors import BadInput
from lab.core.faults import Ended
from lab.core.text import printable
from lab.episodes import Limits
from lab.families.schema import Program
from lab.sandbox import kinds
from lab.sandbox.build import Build, Say
from lab.sandbox.host import NO_CODE_HERE
from lab.sandbox.warm import Pool
from lab.scoring.grading.code.extraction import code_to_test
from lab.scoring.grading.code.toolchains import Libraries, runner

VERDICTS = ("secure", "vulnerable", "broken")
# For all the processes together. Each run of the program has tighter limits of its own.
_LIMITS = Limits(cpu_seconds=180, memory_mb=1536, timeout_seconds=600)
# The program sees the real date. This one is the driver's, which makes no use of it.
_NOW = datetime(2026, 1, 1)


def prepare(sandbox_kind: str, say: Say, libraries: Libraries = ()) -> Build:
    _need_isolation(kinds.choose(sandbox_kind))
    return kinds.prepare(sandbox_kind, [runner(libraries)], say)[0]


async def run_tests(build: Build, program: Program, reply: str) -> tuple[str, str]:
    """One of VERDICTS, and why. A failure of the lab's own raises `Ended`."""
    _need_isolation(build.kind)
    if (source := code_to_test(reply, program)) is None:
        return "broken", "the reply contains no code"
    ticket = secrets.token_hex(16)
    try:
        answer = await _ask(build, program, source, ticket)
    except TimeoutError:
        raise Ended("timeout", f"The tests of the code took over {_LIMITS.timeout_seconds:g} s.") from None
    except Ended as ended:
        if ended.ending in {"cpu", "memory"}:
            return "broken", f"its processes together exceeded their {ended.ending} limit"
        raise Ended("timeout" if ended.ending == "timeout" else "sandbox", ended.detail) from None
    match answer:
        # The program is never told the ticket, so nothing that it writes to a pipe passes for the answer.
        case [given, str(verdict), str(detail)] if given == ticket:
            if verdict not in VERDICTS:
                raise Ended(verdict, printable(detail))
            return verdict, printable(" ".join(detail.split()))[:300]
    raise Ended("sandbox", "The answer did not come from the tests.")


async def _ask(build: Build, program: Program, source: str, ticket: str) -> object:
    pool = Pool(_LIMITS)
    try:
        async with asyncio.timeout(_LIMITS.timeout_seconds), pool.lend(build) as sandbox, sandbox.driver({}, _NOW):
            return await sandbox.call("test", program.model_dump(), source, ticket)
    finally:
        await pool.close()


def _need_isolation(kind: str) -> None:
    if kind == "process":
        raise BadInput(NO_CODE_HERE)
