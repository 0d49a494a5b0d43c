"""Runs a run's on-arm evals again from altered snapshots. Its own episodes are left alone."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from lab.analysis.dry_run import ProbeEstimate
from lab.core.errors import BadInput, suggest
from lab.engine.estimate import probing
from lab.engine.events import Outcome
from lab.engine.interface import Engine
from lab.engine.preparation.resources import Needs
from lab.engine.schedules.base import Schedule
from lab.engine.schedules.follow_ups import missing_probes
from lab.engine.studies.stored import Overrides
from lab.families.files import FamilyFile, load
from lab.runfile.reading import RunFile, open_run
from lab.runfile.study import check
from lab.runfile.writing import open_writer


def estimate_probes(path: Path, probes: Sequence[str], names: Sequence[str] = ()) -> ProbeEstimate:
    with open_run(str(path)) as run:
        return probing(run, _named(run, names), probes)


def probe(
    engine: Engine, path: Path, overrides: Overrides, probes: Sequence[str], names: Sequence[str] = ()
) -> Outcome:
    """`names` are families, suites or capabilities. Without any, every family is probed."""
    estimate = estimate_probes(path, probes, names)
    if not estimate.work:
        return Outcome(path)
    with open_writer(path) as run:
        study, families = overrides.study(run.study), _named(run, names)
        check(study, used := overrides.parts(study, engine.say, any_driver=True), families)
        with engine.prepare(study, used, Needs(families, spent=run.spent())) as resources:
            run.set_study(study)
            total = sum(condition.episodes for condition in estimate.conditions)
            return engine.run(run, Schedule(run, missing_probes(run, families, probes)), resources, "probes", total)


def _named(run: RunFile, names: Sequence[str]) -> list[FamilyFile]:
    families, chosen = run.families(), set[str]()
    for name in names:
        found = {file.name for file in families if name in {file.name, file.family.suite, file.family.capability}}
        with suppress(BadInput):
            found = found or {file.name for file in load([name])} & {file.name for file in families}
        if not found:
            raise BadInput(f"{run.path} has no family {name!r}. {suggest(name, (file.name for file in families))}")
        chosen |= found
    return [file for file in families if file.name in chosen or not names]
