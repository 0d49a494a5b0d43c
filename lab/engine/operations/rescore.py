"""Applies corrected checks to a run, or adds a judge. The subject's model is never called."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from lab.core.errors import BadInput, some
from lab.engine.events import Outcome
from lab.engine.interface import Engine
from lab.engine.preparation.resources import Needs
from lab.engine.schedules.base import Schedule
from lab.engine.schedules.follow_ups import missing_verdicts
from lab.engine.studies import source_files
from lab.engine.studies.corrections import assessed, corrected, outdated
from lab.engine.studies.plan import judge_url
from lab.engine.studies.stored import Overrides, restore_model
from lab.families.files import load
from lab.runfile.queries.verdicts import was_asked
from lab.runfile.study import Study, check
from lab.runfile.writing import RunWriter, open_writer
from lab.sandbox.build import Say
from lab.scoring.grading import verdicts
from lab.suites.catalogue import adopt, taught


def rescore(
    engine: Engine, path: Path, overrides: Overrides, scenarios: Sequence[str] = (), judge: str | None = None
) -> Outcome:
    """The overrides' address is that of the new judge, or else that of the run's own."""
    with open_writer(path) as run:
        study = run.study  # changed in place, and stored only when there is work for it
        added = _add_judge(study, judge, overrides.base_url) if judge else None
        if scenarios or not judge:
            count = _correct(run, scenarios, engine.say)
            engine.say(f"{count:,} score{'s' * (count != 1)} changed. The earlier ones are kept in {path}.")
        if changed := source_files.changes(study):
            advice = (
                "Edited checks are applied by `lab rescore` with no --judge, or with their file in --scenarios. "
                f"Any other edit needs a new run, which can --reuse {path}."
            )
            engine.say(source_files.listed("These have changed, and were not applied:", changed, advice))
        families, wanted = run.families(), sorted({0, added or 0})
        lacking = Counter(work.judge for batch in missing_verdicts(run, families, wanted) for work in batch)
        if not lacking:
            if judge and not was_asked(run, study.judges[added or 0].label):
                raise BadInput(f"Nothing in {path} is graded by a judge. Leave --judge out.")
            return Outcome(path)
        for index, found in enumerate(study.judges):
            if index in lacking and index != added:
                found.model = restore_model(found.model, None if judge else overrides.base_url)
        overrides.set_budget(study)
        check(study, [], families)
        with engine.prepare(study, [], Needs(families, set(lacking), run.spent())) as resources:
            run.set_study(study)
            schedule = Schedule(run, missing_verdicts(run, families, wanted))
            return engine.run(run, schedule, resources, "verdicts", lacking.total())


def _add_judge(study: Study, spec: str, base_url: str | None) -> int:
    """Returns its place among the run's judges."""
    first = next((found.model.url for found in study.judges[:1] if found.model.own_server), None)
    judge = verdicts.find(spec, judge_url(base_url, first))
    if not base_url:  # an address from the run file must be one that this user has given
        judge.model = restore_model(judge.model, None)
    labels = [found.label for found in study.judges]
    place = labels.index(judge.label) if judge.label in labels else len(labels)
    study.judges[place : place + 1] = [judge]
    return place


def _correct(run: RunWriter, names: Sequence[str], say: Say) -> int:
    """Returns how many scores changed."""
    given = load(adopt(run.study, names) if names else source_files.family_files(run.study))
    told = run.study.recipe.get("memories") == "taught"
    changed = corrected(run, [taught(file) if told else file for file in given], say)
    check(run.study, [], changed)
    families = list(({file.name: file for file in run.families()} | {file.name: file for file in changed}).values())
    count = run.rescore(changed, assessed(run, families), outdated(run, changed))
    own = {file.name for file in families}
    source_files.note(run.study, [file for file in given if file.name in own])
    if others := [file.name for file in given if file.name not in own]:
        say(f"Not applied, since the run has no episodes of them: {some(others)}.")
    unread = [file.name for file in families if file.document.lines and file.name not in {one.name for one in given}]
    if unread and not names:
        say(f"No file was found for {some(unread)}, so no edit to it was applied. Name it with --scenarios.")
    if pins := run.study.recipe.get("pins"):
        pins["families"] |= {file.name: file.hash for file in changed}
    run.set_study(run.study)
    return count
