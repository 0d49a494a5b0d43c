"""Starts a run, or continues one. Both run whatever the run file lacks."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from uuid import uuid4

from lab.core.errors import BadInput
from lab.core.paths import typed_path
from lab.engine.events import Outcome
from lab.engine.interface import Engine
from lab.engine.preparation.resources import Needs, Resources
from lab.engine.reuse import sources
from lab.engine.schedules.ablation import AblationSchedule, episodes_per_seed
from lab.engine.studies import source_files
from lab.engine.studies.options import StudyOptions
from lab.engine.studies.plan import StudyPlan, plan
from lab.engine.studies.stored import Overrides
from lab.families.files import FamilyFile
from lab.runfile import writing
from lab.runfile.reading import TRACES, StorageError
from lab.runfile.study import check
from lab.sandbox import kinds


def checked_plan(engine: Engine, options: StudyOptions, dry_run: bool = False) -> StudyPlan:
    """Refuses bad input and gives the warnings. It writes no run file and calls no model."""
    engine.executor.require()
    planned = plan(options, engine.say, dry_run)
    planned = replace(planned, reused=sources.choose(planned.study, options.reuse, engine.say))
    if options.offline:
        sources.refuse_offline_without_a_source(planned.study)
    if options.out:
        writing.refuse_existing(typed_path(options.out))
    if not engine.executor.cluster:
        kinds.choose(options.sandbox)
    for reason in planned.study.unbuilt.values():
        engine.say(f"error: {reason}\nThe other conditions will run.")
    if any(file.family.sampled for file in planned.scenarios.families) and options.seeds > 1:
        for label in {c.model.label for c in planned.study.conditions if c.model.settings.temperature == 0}:
            engine.say(f"Warning: {label} has temperature 0, so this suite's seeds are not independent samples.")
    return planned


def ablate(engine: Engine, options: StudyOptions, extra: Sequence[FamilyFile] = ()) -> Outcome:
    """`extra` are families that no file holds, to run beside those that the options name."""
    planned, engine = checked_plan(engine, options), replace(engine, offline=options.offline)
    study, families = planned.study, [*planned.scenarios.families, *extra]
    check(study, planned.used, extra)
    with engine.prepare(study, planned.used, Needs(families)) as resources:
        path = typed_path(options.out) if options.out else _new_path(study.conditions[0].framework_name)
        writing.create(path, study.model_copy(update={"sandbox": resources.sandbox}), families)
        source_files.note(study, families, options.framework, options.intervention)
        source_files.note_reused(study, planned.reused)
        with writing.open_writer(path) as run:
            return _run_episodes(engine, run, families, resources)


def resume(
    engine: Engine,
    path: Path,
    overrides: Overrides,
    seeds: int | None = None,
    as_begun: bool = False,
    reuse: Sequence[str] = (),
) -> Outcome:
    """`seeds` is the new total. With `as_begun`, files that were edited since the run began are ignored.

    `reuse` takes the place of what the run was given as --reuse.
    """
    with writing.open_writer(path) as run:
        if command := run.study.made_by:
            raise BadInput(f"{path} was made by `lab {command}`. To continue it, run that command again.")
        families, had = run.families(), run.study.seeds
        if seeds is not None and seeds < had:
            raise BadInput(f"{path} has {had} seeds already, and none can be removed. Give --seeds {had} or more.")
        if (seeds or had) == had and not AblationSchedule(run, families).next():
            if run.status().status != "complete":
                run.set_status("complete")
            if not as_begun and (changed := source_files.changes(run.study)):
                heading = "Nothing was run: the run is finished, and its report is from before these changed:"
                advice = f"For corrected checks, use `lab rescore`. For the rest, start a new run with --reuse {path}."
                engine.say(source_files.listed(heading, changed, advice))
            return Outcome(path, unbuilt=tuple(run.study.unbuilt.values()))
        if not as_begun:
            source_files.refuse_changes(run.study)
            for changed_file in source_files.changes(run.study):
                engine.say(f"Warning: {changed_file} has changed. The run goes on with the copy that it began with.")
        study = overrides.study(run.study)
        study.seeds, used = seeds or had, overrides.parts(study, engine.say)
        study.recipe |= {"seeds": study.seeds} if study.recipe else {}
        check(study, used, families)
        if reuse:
            study.id = study.id or uuid4().hex  # a run of format 1 has none to note its sources under
            source_files.note_reused(study, sources.choose(study, reuse, engine.say))
        else:
            sources.refuse_missing(run)
        if engine.offline:
            sources.refuse_offline_without_a_source(study)
        with engine.prepare(study, used, Needs(families, spent=run.spent())) as resources:
            study.sandbox = resources.sandbox  # still `auto`, if the run stopped before anything was built
            run.set_study(study)
            return _run_episodes(engine, run, families, resources)


def _run_episodes(
    engine: Engine, run: writing.RunWriter, families: Sequence[FamilyFile], resources: Resources
) -> Outcome:
    study, schedule = run.study, AblationSchedule(run, families)
    run.set_status("interrupted")  # what a killed coordinator leaves behind
    total = episodes_per_seed(families) * study.seeds * len(study.conditions)
    outcome = engine.run(run, schedule, resources, "episodes", total, run.count_finished())
    with suppress(StorageError):  # on a full disk it stays interrupted
        run.set_status(outcome.status, outcome.reason, schedule.given_up)
    return replace(outcome, unbuilt=tuple(study.unbuilt.values()))


def _new_path(framework: str) -> Path:
    stem = f"{datetime.now():%Y%m%d-%H%M%S}-{framework}"
    paths = (TRACES / f"{stem}{f'-{number}' if number > 1 else ''}.db" for number in range(1, 1000))
    if path := next((path for path in paths if not path.exists()), None):
        return path
    raise BadInput("No free name is left in traces/. Give one with --out.")
