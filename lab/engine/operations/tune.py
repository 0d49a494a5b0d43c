"""`lab tune`: runs GEPA in one run file, and tests the text that it chose in a second."""

from dataclasses import dataclass
from pathlib import Path

from lab.analysis.pairs import is_variant
from lab.analysis.pairs import planned as steps_of
from lab.core.errors import BadInput
from lab.engine.events import Outcome
from lab.engine.interface import Engine
from lab.engine.operations import stages
from lab.engine.schedules.ablation import AblationSchedule, episodes_per_seed
from lab.engine.schedules.tuning import History, TuningSchedule
from lab.engine.studies.tuning_plan import TuningPlan
from lab.engine.tuning_estimate import most_episodes
from lab.runfile import writing
from lab.runfile.reading import open_run
from lab.tuning import rewards
from lab.tuning.result import Effect, TuningReport, effect


@dataclass(frozen=True)
class Tuned:
    outcome: Outcome
    report: TuningReport


def tune(engine: Engine, planned: TuningPlan, out: Path) -> Tuned:
    """It continues whatever lies beside `out` of the same tuning."""
    tuning, test = run_files(planned, out)
    outcome = Outcome(tuning) if tuning.exists() and _history(tuning).is_over else _optimise(engine, planned, tuning)
    history, found = _history(tuning), None
    if outcome.status == "complete" and history.chosen:
        outcome = _test(engine, planned, history.chosen, tuning, test)
        # A look before all seeds are in would invite stopping when it looks good.
        found = _effect(test) if outcome.status == "complete" else None
    is_kept = found is not None and found.verdict != "worse"
    if is_kept and history.chosen:
        _write(engine, out, history.chosen)
    study, paths = planned.plan.study, [path for path in (tuning, test) if path.exists()]
    assert study.author
    report = TuningReport(
        status=outcome.status,
        condition=study.conditions[0].label,
        setting=planned.settings.setting.name,
        reflector=study.author.label,
        families=planned.split.names,
        texts=sum(map(bool, history.proposals)),
        unusable=history.proposals.count(None),
        text=history.chosen,
        effect=found,
        file=str(out) if is_kept else None,
        runs=list(map(str, paths)),
        **stages.spending(paths, study.models),
    )
    return Tuned(outcome, report)


def run_files(planned: TuningPlan, out: Path) -> tuple[Path, Path]:
    """The tuning's and the test's. It refuses an `out` that would lose or mix anything."""
    if "," in str(out) or out.is_dir():
        raise BadInput(f"--out names the file for the text, with no comma in its path, and cannot be {out}.")
    tuning, test = (out.with_name(f"{out.stem}.{stage}.db") for stage in ("tuning", "test"))
    if tuning.exists():
        settings = planned.settings.model_dump(mode="json")
        stages.refuse_another(tuning, planned.plan.study, settings, f"{tuning} holds a tuning", "--reflector")
    for path in (out, test):
        if (path.exists() or path.is_symlink()) and not (tuning.exists() and _history(tuning).chosen):
            raise BadInput(f"{path} is there already. Choose another --out.")
    return tuning, test


def _history(path: Path) -> History:
    with open_run(str(path)) as run:
        return History.of(run)


def _optimise(engine: Engine, planned: TuningPlan, path: Path) -> Outcome:
    families = [*planned.split.training, *planned.split.validation]
    with stages.opened(engine, path, planned.plan.study, planned.plan.used, families) as stage:
        stage.run.decide(stages.SETTINGS, planned.settings.model_dump(mode="json"))
        schedule = TuningSchedule(stage.run, planned, engine.say)
        outcome = stage.work(schedule, most_episodes(planned))
        return stage.end(outcome, schedule.failure)


def _test(engine: Engine, planned: TuningPlan, text: str, tuning: Path, path: Path) -> Outcome:
    study, families, (start,) = planned.test(text), planned.split.test, planned.plan.used
    if path.exists():
        with open_run(str(path)) as begun:
            if [c.label for c in begun.study.conditions] != [c.label for c in study.conditions]:
                raise BadInput(f"{path} is not this tuning's test. Move it away.")
            if begun.status().status == "complete":
                return Outcome(path)
    with writing.open_writer(tuning) as first:
        study = study.model_copy(update=stages.rest_of_budget(first, planned.plan.study))
        engine.say("The best text and the starting one now run on the test families.")
        with stages.opened(engine, path, study, [start, planned.settings.setting.code(start, text)], families) as stage:
            total = 2 * stage.run.study.seeds * episodes_per_seed(families)
            return stage.end(stage.work(AblationSchedule(stage.run, families), total))


def _effect(path: Path) -> Effect:
    with open_run(str(path)) as run:
        evals = sum(step.role in {"eval", "harm"} and not is_variant(step) for step in steps_of(run))
        return effect(rewards.scored(run), evals * run.study.seeds)


def _write(engine: Engine, out: Path, text: str) -> None:
    try:
        if not out.exists():
            out.write_bytes(text.encode())
        elif out.read_bytes() != text.encode():
            engine.say(f"Warning: {out} is not the text that was tested, and is left as it is.")
    except OSError as error:
        raise BadInput(f"{out} cannot be written: {error.strerror}. Mend that, and run the command again.") from None
