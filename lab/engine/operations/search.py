"""`lab search`: grows the tree in one run file, and runs its best cases afresh in a second."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from lab.core.errors import BadInput
from lab.drafting import folder as folders
from lab.engine.events import Outcome
from lab.engine.interface import Engine
from lab.engine.operations import ablate
from lab.engine.preparation.model_check import budget_left
from lab.engine.preparation.resources import Needs
from lab.engine.schedules.ablation import episodes_per_seed
from lab.engine.schedules.search import SearchSchedule, tree_of
from lab.engine.studies.search_plan import SearchPlan
from lab.engine.studies.stored import Overrides
from lab.runfile import writing
from lab.runfile.reading import StorageError, open_run
from lab.runfile.study import Study
from lab.search import samples
from lab.search.confirmation import Finalist, SearchReport, retrials

SEARCH, CONFIRMATION = "search.db", "confirmation.db"
_SETTINGS = "settings"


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
    outcome = Outcome(folder / SEARCH) if (folder / CONFIRMATION).exists() else _grow(engine, planned, folder / SEARCH)
    if outcome.status == "complete":
        outcome = _confirm(engine, planned, folder)
    return Searched(outcome, _report(planned, folder, outcome))


def _identity(study: Study) -> dict[str, object]:
    return {
        "--framework, --model or --intervention": [
            (c.label, c.framework_hash, [chosen.hash for chosen in c.interventions]) for c in study.conditions
        ],
        "--generator": study.author and study.author.label,
        "--judge": [judge.label for judge in study.judges],
        "--episode-limits": study.limits,
    }


def _refuse_another(planned: SearchPlan, folder: Path) -> None:
    with open_run(str(folder / SEARCH)) as run:
        now = planned.settings.model_dump(mode="json")
        then = _identity(run.study) | run.decisions().get(_SETTINGS, now)
    for what, value in (_identity(planned.plan.study) | now).items():
        if then.get(what) != value:
            raise BadInput(
                f"{folder} holds a search that differs in its {what.replace('_', ' ')}. "
                "Give the options that began it, or choose another --out."
            )


def _grow(engine: Engine, planned: SearchPlan, path: Path) -> Outcome:
    study, settings, spent = planned.plan.study, planned.settings, (0.0, 0.0)
    if path.exists():
        with open_run(str(path)) as begun:
            study, spent = _continued(study, begun.study), begun.spent()
    needs = Needs([planned.example()], spent=spent, author=True)
    with engine.prepare(study, planned.plan.used, needs) as resources:
        study.sandbox = resources.sandbox
        if not path.exists():
            writing.create(path, study, [])
        with writing.open_writer(path) as run:
            run.set_study(study)
            run.decide(_SETTINGS, settings.model_dump(mode="json"))
            run.set_status("interrupted")
            schedule = SearchSchedule(run, settings)
            most = settings.cases * settings.samples * episodes_per_seed([planned.example()])
            outcome = engine.run(run, schedule, resources, "episodes", most, run.count_finished())
            if outcome.status == "complete" and (reason := _nothing_tried(schedule)):
                outcome = replace(outcome, status="stopped", reason=reason)
            with suppress(StorageError):
                run.set_status(outcome.status, outcome.reason)
            return outcome


def _continued(study: Study, begun: Study) -> Study:
    """A budget that is not given again still holds."""
    continued = study.model_copy(update=begun.model_dump(include={"id", "max_cost", "max_tokens"}))
    Overrides(max_cost=study.max_cost, max_tokens=study.max_tokens).set_budget(continued)
    return continued


def _nothing_tried(schedule: SearchSchedule) -> str | None:
    """Finding no failure must not be said of an agent that was never tested."""
    nodes = list(schedule.tree.nodes.values())
    if any(node.trial for node in nodes):
        return None
    return f"no case could be tried. The last: {nodes[-1].note or 'the agent exceeded a limit, or had no verdict'}"


def _confirm(engine: Engine, planned: SearchPlan, folder: Path) -> Outcome:
    with writing.open_writer(folder / SEARCH) as run:
        run.set_study(_continued(planned.plan.study.model_copy(update={"sandbox": run.study.sandbox}), run.study))
        study, best = run.study, tree_of(run, planned.settings).best(planned.settings.finalists)
        tokens, cost = (max(left, 0) for left in budget_left(study, run.spent()))
        max_cost, max_tokens = study.max_cost and cost, study.max_tokens and int(tokens)
        if (folder / CONFIRMATION).exists():
            overrides = Overrides(planned.fresh.base_url, max_cost=max_cost, max_tokens=max_tokens)
            return ablate.resume(engine, folder / CONFIRMATION, overrides)
        if not best:
            return Outcome(folder / SEARCH)
        for node in (node for node in best if planned.settings.padding and node.padding is None):
            engine.say(f"Warning: {planned.settings.name(node.number)} could not be padded, and is tested as it is.")
        engine.say(f"The {len(best)} best of the cases now run again, on fresh samples.")
        given = {"out": str(folder / CONFIRMATION), "max_cost": max_cost, "max_tokens": max_tokens}
        return ablate.ablate(engine, planned.fresh.model_copy(update=given), list(map(planned.final, best)))


def _report(planned: SearchPlan, folder: Path, outcome: Outcome) -> SearchReport:
    paths = [path for path in (folder / SEARCH, folder / CONFIRMATION) if path.exists()]
    study, spent, states = planned.plan.study, [], Counter[str]()
    for path in paths:
        with open_run(str(path)) as run:
            spent.append(run.spent())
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
        tokens=round(sum(tokens for tokens, _ in spent)),
        cost_usd=round(sum(cost for _, cost in spent), 4) if all(model.priced for model in planned.models) else None,
    )


def _finalists(planned: SearchPlan, folder: Path) -> list[Finalist]:
    """Writes each confirmed case, unless its file is there: the user may have edited it."""
    goal, found = planned.settings.goal, []
    with open_run(str(folder / CONFIRMATION)) as run:
        files = run.families()
        by_model = [
            retrials(goal, condition.model.label, [samples.of(run, goal, file.name, index) for file in files])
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
