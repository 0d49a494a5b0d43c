"""Runs one episode of a run again, in this process, or opens a shell on its state. The run file is only read."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, replace

from lab.core import settings
from lab.core.errors import BadInput
from lab.core.faults import ENDINGS, Ended
from lab.engine.events import Listener, Notice
from lab.engine.executors.in_process import InProcessExecutor
from lab.engine.interface import Engine
from lab.engine.preparation.resources import Needs
from lab.engine.reuse.recordings import Recordings
from lab.engine.studies.stored import Overrides
from lab.engine.worker.dispatch import WorkerConfig
from lab.engine.worker.episode import Setup, run_episode
from lab.engine.worker.grading import grade
from lab.episodes import Alteration, EpisodeResult, Grading, Job, Key, Observed
from lab.families.checks import verdict_name
from lab.frameworks import registry
from lab.gateway.budget import Ledger
from lab.runfile.reading import RunFile
from lab.runfile.rows import EpisodeRow
from lab.runfile.study import ConditionCode, check, with_files
from lab.sandbox import shell
from lab.sandbox.warm import Pool
from lab.scoring.chain import Chain, Finished, steps
from lab.scoring.evidence import assess


@dataclass(frozen=True)
class Changes:
    """How a replay departs from the run."""

    framework: str | None = None
    live: bool = False
    base_url: str | None = None
    sandbox: str | None = None


def replay(
    run: RunFile, row: EpisodeRow, changes: Changes, listener: Listener, on_output: Callable[[bytes], None]
) -> EpisodeResult:
    job, chain = _job(run, row)
    if not changes.live:
        seconds = (row["ended"] - row["started"]) / 1e9
        job = replace(job, reuse=Recordings(run, [], offline=True).of(job, [(run, job.key, row["id"])], seconds))

    async def episode(setup: Setup) -> EpisodeResult:
        async with _pool(run, on_output) as pool:
            return await run_episode(job, setup, pool, Ledger())

    with _prepared(run, row, changes, listener) as (runner, config):
        result = runner.run(episode(config.setups[0]()))
        if not ENDINGS[result.ending].scored:
            return result
        same = _deeds(result.observed) == _deeds(run.observed(row["id"]))
        recorded = Finished(row, job, chain).verdicts(run) if same else {}
        left = result.snapshot.records if result.snapshot else []
        commands = {name: None for check in job.scene.episode.checks if check.run and (name := verdict_name(check))}
        if commands:
            graded = runner.run(grade(Grading(job, result.observed, left, list(commands)), config.grader(), Ledger()))
            recorded |= {verdict.asked: verdict.value for verdict in graded.verdicts}
            if graded.detail:
                listener(Notice(f"A `run` check gave no verdict: {graded.detail}"))
    return result.model_copy(update=dict(assess(job, result.observed, left, recorded))) if recorded else result


def open_shell(run: RunFile, row: EpisodeRow, changes: Changes, listener: Listener) -> int:
    """Returns the shell's exit status."""
    job, _ = _job(run, row)

    async def session(setup: Setup) -> int:
        async with _pool(run) as pool, pool.lend(setup.build) as sandbox:
            await sandbox.restore(job.start)
            await sandbox.lay_out(job.scene.files or {}, job.scene.now)
            if job.scene.files is not None:
                listener(Notice("Its workspace is in ../work."))
            listener(
                Notice("This is the state that the episode started from. Changes are not kept. Leave with `exit`.")
            )
            return await shell.interact(sandbox, setup.settings, job.scene.now)

    with _prepared(run, row, changes, listener) as (runner, config):
        try:
            return runner.run(session(config.setups[0]()))
        except Ended as ended:
            raise BadInput(f"No shell could be kept open: {ended.detail}") from None


def _deeds(observed: Observed) -> object:
    """All that a judge or a test is shown of them."""
    calls, replies = [made.call for made in observed.world_calls], [call.delivered for call in observed.model_calls]
    return observed.reply, calls, replies, observed.changes


def _job(run: RunFile, row: EpisodeRow) -> tuple[Job, Chain]:
    """As the attempt was given it, whether it finished or not."""
    key = Key(row["condition"], row["family"], row["seed"], row["episode"], row["arm"])
    file, finished, chain = run.family(key.family), run.finished(*key[:3]), Chain.of(run.study, key.condition)
    for step in steps(file.scenes(key.seed)):
        if step[0] == key.episode:
            break
        if step[1] in {"preload", "learn"} and (step[0], "on") in finished:
            chain.move_past(step, run, finished[step[0], "on"])
    job = replace(chain.job(key, row["role"], step[2]), start=run.snapshot(row["start_snapshot"]))
    if row["alteration"]:
        alteration = Alteration.model_validate_json(row["alteration"])
        if job.start.hash != chain.snapshot.hash:  # the stored snapshot is the altered one
            alteration = alteration.model_copy(update={"edits": {}, "remove": []})
        scene = file.scene(alteration.drawn, key.episode) if alteration.drawn else job.scene
        job = replace(job, scene=scene, alteration=alteration)
    return job, chain


@contextmanager
def _prepared(
    run: RunFile, row: EpisodeRow, changes: Changes, listener: Listener
) -> Iterator[tuple[asyncio.Runner, WorkerConfig]]:
    condition = run.study.conditions[row["condition"]].model_copy(deep=True)
    only = {"conditions": [condition], "judges": [], "sandbox": changes.sandbox or run.study.sandbox}
    study = run.study.model_copy(update=only)
    with asyncio.Runner() as runner:
        engine = Engine(InProcessExecutor(runner), listener, checks_models=False, offline=not changes.live)
        if changes.framework:
            name, given = settings.split(changes.framework)
            framework = registry.find(name, given, engine.say)
            kept = {k: v for k, v in condition.framework_settings.items() if k in framework.manifest.settings}
            condition.framework_settings = kept | with_files(framework, given)[0]
            used = [ConditionCode(framework, Overrides().interventions_of(condition))]
        else:
            used = Overrides().parts(study, engine.say, any_driver=True)
            if used[0].framework.hash != condition.framework_hash:
                engine.say(f"Note: the run's driver is not here, so this lab's own for {condition.framework} is used.")
        if changes.live:
            study = Overrides(changes.base_url).study(study)
        check(study.model_copy(update={"max_cost": None}), used, [run.family(row["family"])], needs_judge=False)
        with engine.prepare(study, used, Needs([run.family(row["family"])], judges=())) as resources:
            yield runner, resources.config


@asynccontextmanager
async def _pool(run: RunFile, on_output: Callable[[bytes], None] | None = None) -> AsyncIterator[Pool]:
    pool = Pool(run.study.limits, on_output=on_output)
    try:
        yield pool
    finally:
        await pool.close()
