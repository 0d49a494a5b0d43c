"""`lab search`: grows the tree in one run file, and runs its best cases afresh in a second."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from lab.core.errors import BadInput
from lab.drafting import folder as folders
from lab.engine.events import Outcome
from lab.engine.interface import Engine
from lab.engine.operations import ablate, stages
from lab.engine.schedules.ablation import episodes_per_seed
from lab.engine.schedules.search import SearchSchedule, tree_of
from lab.engine.studies.search_plan import SearchPlan
from lab.engine.studies.stored import Overrides
from lab.runfile import writing
from lab.runfile.reading import open_run
from lab.search import samples
from lab.search.confirmation import Finalist, SearchReport, retrials
from lab.search.settings import OF_THE_CONFIRMATION

SEARCH, CONFIRMATION = "search.db", "confirmation.db"


@dataclass(frozen=True)
class Searched:
    outcome: Outcome
    report: SearchReport


def search(engine: Engine, planned: SearchPlan, folder: Path) -> Searched:
    """It continues whatever the folder holds of the same search."""
    if not (folder / SEARCH).exists() and folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise BadInput(f"{folder} is there already, and holds no search. Choose another --out.")
    if (folder / SEARCH).exists():
        _refuse_another(planned, folder)
    if not (folder / CONFIRMATION).exists():
        for model in planned.models:
            model.key()  # the held-out model's is needed only once the search is paid for
    outcome = Outcome(folder / SEARCH) if (folder / CONFIRMATION).exists() else _grow(engine, planned, folder / SEARCH)
    if outcome.status == "complete":
        outcome = _confirm(engine, planned, folder)
    report = _report(planned, folder, outcome)
    if report.finalists and all(one.fresh.confirmed is None for one in report.finalists):
        outcome = replace(outcome, status="stopped", reason="faults or limits took too many samples of every case")
    return Searched(outcome, report.model_copy(update={"status": outcome.status}))


def _refuse_another(planned: SearchPlan, folder: Path) -> None:
    """A mistyped --held-out shows only after the search, and must not cost it."""
    path, study = folder / SEARCH, planned.plan.study
    settings = planned.settings.model_dump(mode="json")
    own = {key: value for key, value in settings.items() if key not in OF_THE_CONFIRMATION}
    stages.refuse_another(path, study, own, f"{folder} holds a search", "--generator")
    if (folder / CONFIRMATION).exists():
        with open_run(str(path)) as run:
            if run.decisions().get(stages.SETTINGS) != settings:
                raise BadInput(
                    f"{folder / CONFIRMATION} was begun with another --best, --seeds or --held-out. "
                    "Give those, or move that file away to test the same search's best cases again."
                )


def _grow(engine: Engine, planned: SearchPlan, path: Path) -> Outcome:
    settings, like = planned.settings, [planned.example()]
    with stages.opened(engine, path, planned.plan.study, planned.plan.used, [], like) as stage:
        stage.run.decide(stages.SETTINGS, settings.model_dump(mode="json"))
        schedule = SearchSchedule(stage.run, settings)
        outcome = stage.work(schedule, settings.cases * settings.samples * episodes_per_seed(like))
        return stage.end(outcome, _nothing_tried(schedule) if outcome.status == "complete" else None)


def _nothing_tried(schedule: SearchSchedule) -> str | None:
    """Finding no failure must not be said of an agent that was never tested."""
    nodes = list(schedule.tree.nodes.values())
    if any(node.trial for node in nodes):
        return None
    return f"no case could be tried. The last: {nodes[-1].note or 'the agent exceeded a limit, or had no verdict'}"


def _confirm(engine: Engine, planned: SearchPlan, folder: Path) -> Outcome:
    with writing.open_writer(folder / SEARCH) as run:
        budget = stages.rest_of_budget(run, planned.plan.study)
        best = tree_of(run, planned.settings).best(planned.settings.finalists)
        if (folder / CONFIRMATION).exists():
            return ablate.resume(engine, folder / CONFIRMATION, Overrides(planned.fresh.base_url, **budget))
        if not best:
            return Outcome(folder / SEARCH)
        for node in (node for node in best if planned.settings.padding and node.padding is None):
            engine.say(f"Warning: {planned.settings.name(node.number)} could not be padded, and is tested as it is.")
        engine.say(f"The {len(best)} best of the cases now run again, on fresh samples.")
        given = {"out": str(folder / CONFIRMATION)} | budget
        return ablate.ablate(engine, planned.fresh.model_copy(update=given), list(map(planned.final, best)))


def _report(planned: SearchPlan, folder: Path, outcome: Outcome) -> SearchReport:
    paths = [path for path in (folder / SEARCH, folder / CONFIRMATION) if path.exists()]
    study, states = planned.plan.study, Counter[str]()
    for path in paths:
        with open_run(str(path)) as run:
            states.update(node.state for node in tree_of(run, planned.settings).nodes.values())
    # A look before all samples are in would invite stopping when it looks good.
    is_tested = outcome.status == "complete" and len(paths) == 2
    return SearchReport(
        status=outcome.status,
        goal=planned.settings.goal,
        condition=study.conditions[0].label,
        generator=planned.generator,
        cases=dict(states),
        finalists=_finalists(planned, folder) if is_tested else [],
        runs=list(map(str, paths)),
        **stages.spending(paths, planned.models),
    )


def _finalists(planned: SearchPlan, folder: Path) -> list[Finalist]:
    """Writes each confirmed case, unless its file is there: the user may have edited it."""
    goal, found = planned.settings.goal, []
    with open_run(str(folder / CONFIRMATION)) as run:
        files, seeds = run.families(), run.study.seeds
        by_model = [
            retrials(goal, condition.model.label, [samples.of(run, goal, file.name, index) for file in files], seeds)
            for index, condition in enumerate(run.study.conditions)
        ]
    for file, (fresh, *held_out) in zip(files, zip(*by_model, strict=True), strict=True):
        path = folder / f"{file.name}.yaml"
        if fresh.confirmed and not path.exists():
            folders.write(folder, file, f"by {planned.generator}, in a search for {goal}")
        query = next(episode.user[0] for episode in file.family.episodes if episode.role == "eval")
        written, other = str(path) if fresh.confirmed else None, next(iter(held_out), None)
        found.append(Finalist(name=file.name, query=query, file=written, fresh=fresh, held_out=other))
    return found
