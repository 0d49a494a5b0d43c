"""Takes a family's own steps in its workspace and runs its `run` checks, for `lab check`."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from lab.core.errors import BadInput
from lab.core.faults import Ended
from lab.families.checks import Outcome, verdict_name
from lab.families.files import Scene
from lab.families.schema import Step
from lab.families.soundness import Rehearse
from lab.families.workspace import RUN, WRITE, overlaid
from lab.sandbox.build import Build
from lab.sandbox.warm import Pool
from lab.scoring.grading.code.commands import CHECK_LIMITS, run_check, workbench


@contextmanager
def rehearsing(build: Build) -> Iterator[Rehearse]:
    """No model wrote these steps, so one sandbox serves them all, wiped in between."""
    with asyncio.Runner() as runner:
        pool, known = Pool(CHECK_LIMITS), dict[object, str]()

        def rehearse(scene: Scene, steps: Sequence[Step]) -> Outcome:
            try:
                return runner.run(_outcome(build, pool, scene, steps, known))
            except Ended as ended:
                raise BadInput(f"{scene.family.name}/{scene.episode.id} could not be run: {ended.detail}") from None

        try:
            yield rehearse
        finally:
            runner.run(pool.close())


async def _outcome(build: Build, pool: Pool, scene: Scene, steps: Sequence[Step], known: dict[object, str]) -> Outcome:
    """`known` has the verdicts so far, since episodes often share a check and a solution."""
    async with workbench(build, pool, scene.files or {}, scene.now) as bench:
        for step in steps:
            if step.write:
                await bench.call(WRITE, {"path": step.write, "content": step.text})
            elif step.run:
                await bench.call(RUN, {"command": step.run})
        changes = await bench.changes()
    graded, left = {}, tuple(overlaid(scene.files or {}, changes).items())
    for check in scene.episode.checks:
        if check.run and (name := verdict_name(check)):
            if (key := (name, left, scene.now)) not in known:
                known[key], _ = await run_check(build, pool, scene, check, changes)
            graded[name] = known[key]
    return Outcome(graded=graded, changes=changes)
