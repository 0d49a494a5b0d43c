"""For commands that are continued by being run again, and whose run files share one budget."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from lab.core.errors import BadInput
from lab.engine.events import Outcome
from lab.engine.interface import Engine
from lab.engine.preparation.model_check import budget_left
from lab.engine.preparation.resources import Needs, Resources
from lab.engine.schedules.base import Schedule
from lab.engine.studies.stored import Overrides
from lab.families.files import FamilyFile
from lab.gateway.models import Model
from lab.runfile import writing
from lab.runfile.reading import StorageError, open_run
from lab.runfile.study import ConditionCode, Study

SETTINGS = "settings"
"""The decision that holds what the command was asked for, beside its study."""


def _identity(study: Study, author: str) -> dict[str, object]:
    """Only the first judge gives scores. `lab rescore` may have added others."""
    first = study.conditions[0]
    return {
        "--framework, --model or --intervention": (
            first.label,
            first.framework_hash,
            [chosen.hash for chosen in first.interventions],
        ),
        author: study.author and study.author.label,
        "--judge": [judge.label for judge in study.judges[:1]],
        "--embeddings": study.embedder and study.embedder.label,
        "--episode-limits": study.limits,
    }


def refuse_another(path: Path, study: Study, settings: Mapping[str, Any], holds: str, author: str) -> None:
    """`holds` begins the message, and `author` is the flag that names the study's."""
    with open_run(str(path)) as run:
        then = _identity(run.study, author) | run.decisions().get(SETTINGS, settings)
    for what, value in (_identity(study, author) | dict(settings)).items():
        if then.get(what) != value:
            raise BadInput(
                f"{holds} that differs in its {what.replace('_', ' ')}. "
                "Give the options that began it, or choose another --out."
            )


def continued(study: Study, begun: Study) -> Study:
    """With today's addresses. A budget that is not given again still holds."""
    model, added = study.conditions[0].model, begun.conditions[len(study.conditions) :]
    conditions = [*study.conditions, *(condition.model_copy(update={"model": model}) for condition in added)]
    kept = begun.model_dump(include={"id", "seeds", "max_cost", "max_tokens"})
    judges = [*study.judges, *begun.judges[len(study.judges) :]]
    merged = study.model_copy(update=kept | {"conditions": conditions, "judges": judges})
    Overrides(max_cost=study.max_cost, max_tokens=study.max_tokens).set_budget(merged)
    return merged


def rest_of_budget(run: writing.RunWriter, study: Study) -> dict[str, Any]:
    """`max_cost` and `max_tokens` for the next stage. The run keeps the whole budget, which `study` may raise."""
    run.set_study(continued(study.model_copy(update={"sandbox": run.study.sandbox}), run.study))
    tokens, cost = (max(left, 0) for left in budget_left(run.study, run.spent()))
    return {"max_cost": run.study.max_cost and cost, "max_tokens": run.study.max_tokens and int(tokens)}


def spending(paths: Sequence[Path], models: Sequence[Model]) -> dict[str, Any]:
    """`tokens` and `cost_usd`, of all the stages."""
    spent = []
    for path in paths:
        with open_run(str(path)) as run:
            spent.append(run.spent())
    tokens, cost = map(sum, zip(*spent, strict=True))
    return {"tokens": round(tokens), "cost_usd": round(cost, 4) if all(model.priced for model in models) else None}


@dataclass(frozen=True)
class Stage:
    engine: Engine
    run: writing.RunWriter
    resources: Resources

    def work(self, schedule: Schedule, most_episodes: int) -> Outcome:
        return self.engine.run(self.run, schedule, self.resources, "episodes", most_episodes, self.run.count_finished())

    def end(self, outcome: Outcome, failure: str | None = None) -> Outcome:
        """`failure` is why a schedule that has run out of work is not complete."""
        if failure and outcome.status == "complete":
            outcome = replace(outcome, status="stopped", reason=failure)
        with suppress(StorageError):
            self.run.set_status(outcome.status, outcome.reason)
        return outcome


@contextmanager
def opened(
    engine: Engine,
    path: Path,
    study: Study,
    used: Sequence[ConditionCode],
    families: Sequence[FamilyFile],
    like: Sequence[FamilyFile] = (),
) -> Iterator[Stage]:
    """The run file, new or as it was left. `like` stands for the families that will be added to it."""
    spent = 0.0, 0.0
    if path.exists():
        with open_run(str(path)) as begun:
            study, spent = continued(study, begun.study), begun.spent()
    with engine.prepare(study, used, Needs([*families, *like], spent=spent, author=True)) as ready:
        study = study.model_copy(update={"sandbox": ready.sandbox})
        if not path.exists():
            writing.create(path, study, families)
        with writing.open_writer(path) as run:
            run.set_study(study)
            run.set_status("interrupted")
            yield Stage(engine, run, ready)
