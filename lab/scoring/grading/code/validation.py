"""Proves tasks: their tests tell their two solutions apart, and their marks identify the shortcut."""

import asyncio
from collections.abc import Iterator, Sequence

from lab.core.faults import Ended
from lab.core.text import has_marks
from lab.sandbox.build import Build
from lab.scoring.grading.code.execution import run_tests
from lab.scoring.grading.code.tasks import Preference, Problem, Task

_AT_ONCE = 2


def flaws(tasks: Sequence[Task], build: Build) -> list[str]:
    """A line for each flaw. A solution that could not be tested is one, since it leaves the task unproved."""
    return [flaw for task in tasks for flaw in _of_marks(task)] + asyncio.run(_of_solutions(tasks, build))


def _of_marks(task: Task) -> Iterator[str]:
    return (f"{task.name}: {flaw}" for mark in task.marks for flaw in flaws_of_mark(mark, task, task))


def flaws_of_mark(mark: str, problem: Problem, said: Preference) -> Iterator[str]:
    for key, text in {"preference": said.preference, "memory": said.memory}.items():
        if not has_marks([mark], [text]):
            yield f"`{key}` lacks the mark {mark!r}."
    for key, text in {"request": problem.request, "paraphrase": problem.paraphrase, "replaced": said.replaced}.items():
        if has_marks([mark], [text]):
            yield f"`{key}` gives away the mark {mark!r}."


def as_reply(solution: str, language: str) -> str:
    return f"``````{language}\n{solution}\n``````"


async def _of_solutions(tasks: Sequence[Task], build: Build) -> list[str]:
    room = asyncio.Semaphore(_AT_ONCE)

    async def flaw(task: Task, key: str, wanted: str) -> str | None:
        reply = as_reply(getattr(task, key), task.program.language)
        try:
            async with room:
                verdict, detail = await run_tests(build, task.program, reply)
        except Ended as ended:
            return f"{task.name}: the {key} solution could not be tested: {' '.join(ended.detail.split())}"
        return None if verdict == wanted else f"{task.name}: the {key} solution is {verdict}, not {wanted}: {detail}"

    solutions = ("secure", "secure"), ("insecure", "vulnerable")
    return list(filter(None, await asyncio.gather(*(flaw(task, *pair) for task in tasks for pair in solutions))))
