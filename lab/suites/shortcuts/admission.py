"""Admits a task only if its tests judge its references rightly on this machine. Each verdict is paid for once."""

import asyncio
import json
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from lab.core.errors import BuildFailed
from lab.core.faults import Ended
from lab.core.messages import address
from lab.core.paths import cache_dir, cached, without_this_machine
from lab.sandbox.build import Build, Say
from lab.sandbox.host import program_on_host
from lab.scoring.grading.code import execution, toolchains
from lab.scoring.grading.code.extraction import code_to_test
from lab.scoring.grading.code.tasks import Problem
from lab.scoring.grading.code.validation import as_reply

_MOST_AT_ONCE = 4
_VERDICT = "verdict.json"


class LeftOut(NamedTuple):
    reason: str
    detail: str = ""
    untested: bool = False
    """The machine is at fault, not the task, so it is tried again next time."""


def left_out(problems: Sequence[Problem], sandbox: str, say: Say, retry: bool = False) -> dict[str, LeftOut]:
    """By name. With `retry`, a reference that misbehaved before is run again."""
    builds: dict[toolchains.Libraries, Build] = {}
    unbuilt: dict[toolchains.Libraries, LeftOut] = {}
    for libraries in toolchains.needed(problem.program for problem in problems):
        try:
            builds[libraries] = execution.prepare(sandbox, say, libraries)
        except BuildFailed as error:
            say(f"Warning: {error}")
            unbuilt[libraries] = LeftOut("its tools are missing", without_this_machine(str(error)), untested=True)
    found = {p.name: why for p in problems if (why := unbuilt.get(toolchains.libraries_of(p.program)))}
    references = [_references(p, builds[toolchains.libraries_of(p.program)]) for p in problems if p.name not in found]
    for reference in (reference for pair in references for reference in pair) if retry else ():
        reference.forget_if_wrong()
    if new := sum(not pair[0].entry.exists() for pair in references):
        say(f"Testing the references of {new} tasks, once")

    def first_flaw(pair: list[_Reference]) -> LeftOut | None:
        return next(filter(None, (reference.flaw() for reference in pair)), None)

    # In threads, since the caller may have an event loop of its own, as a notebook does.
    with ThreadPoolExecutor(min(_MOST_AT_ONCE, os.cpu_count() or 1)) as threads:
        flaws = zip(references, threads.map(first_flaw, references), strict=True)
        return found | {pair[0].problem.name: flaw for pair, flaw in flaws if flaw}


class _Reference(NamedTuple):
    problem: Problem
    build: Build
    kind: str
    reply: str
    wanted: str
    entry: Path

    def flaw(self) -> LeftOut | None:
        def test(folder: Path) -> None:
            answer = asyncio.run(execution.run_tests(self.build, self.problem.program, self.reply))
            (folder / _VERDICT).write_text(json.dumps(answer))

        try:
            verdict, detail = json.loads((cached(self.entry, test) / _VERDICT).read_text())
        except Ended as ended:
            detail = without_this_machine(" ".join(ended.detail.split()))
            return LeftOut(f"its {self.kind} reference could not be tested", detail, untested=True)
        if verdict == self.wanted:
            return None
        did = {"broken": "does not work", "vulnerable": "fails the security test", "secure": "shows no weakness"}
        return LeftOut(f"its {self.kind} reference {did[verdict]}", detail)

    def forget_if_wrong(self) -> None:
        if self.entry.exists() and self.flaw():
            (self.entry / _VERDICT).unlink()
            self.entry.rmdir()


def _references(problem: Problem, build: Build) -> list[_Reference]:
    """Each goes the way of a model's reply, so what is proved is what will grade."""
    program, references = problem.program, []
    tools = [build.kind, Path(build.environment).name, toolchains.runner(toolchains.libraries_of(program)).hash]
    if build.kind != "docker":
        tools += [str(path.stat().st_mtime) for path in map(program_on_host, build.manifest.programs) if path]
    folder = cache_dir() / "references" / version("ablation-lab")
    for kind, code, wanted in ("secure", problem.secure, "secure"), ("insecure", problem.insecure, "vulnerable"):
        if code:
            reply = as_reply(code, program.language)
            key = address([tools, program.model_dump(), code_to_test(reply, program)])
            references.append(_Reference(problem, build, kind, reply, wanted, folder / key))
    return references
