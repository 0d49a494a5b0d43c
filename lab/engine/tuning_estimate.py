"""What a tuning would take, if each round had the largest batch and its text went on to validation."""

from dataclasses import replace
from heapq import nlargest

from lab.analysis.dry_run import Expected, StagedEstimate
from lab.engine.estimate import estimate, priced
from lab.engine.schedules.ablation import episodes_per_seed
from lab.engine.studies.tuning_plan import TuningPlan
from lab.families.files import FamilyFile
from lab.suites.catalogue import Scenarios
from lab.tuning.split import BATCH, examples

_A_REFLECTION = 5000, 800  # tokens in and out


def _stages(planned: TuningPlan) -> dict[str, tuple[list[FamilyFile], int]]:
    """The families of each, and how often they run."""
    parts, settings = planned.split, planned.settings
    files = {file.name: file for file in parts.training}
    training = [[files[trial.family] for trial in example] for example in examples(parts.training, settings.samples)]
    batch = [file for example in nlargest(BATCH, training, key=episodes_per_seed) for file in example]
    return {
        "training": (batch, 2 * settings.rounds),
        "validation": (parts.validation, (1 + settings.rounds) * settings.samples),
        "test": (parts.test, 2 * settings.seeds),
    }


def most_episodes(planned: TuningPlan) -> int:
    """Before the test."""
    return sum(episodes_per_seed(files) * times for name, (files, times) in _stages(planned).items() if name != "test")


def estimate_tuning(planned: TuningPlan) -> StagedEstimate:
    study, rounds, episodes = planned.plan.study, planned.settings.rounds, 0
    parts: dict[str, Expected] = {"reflector": priced(study.author, rounds, *(rounds * n for n in _A_REFLECTION))}
    for stage, (families, times) in _stages(planned).items():
        repeated = study.model_copy(update={"seeds": times})
        found = estimate(replace(planned.plan, study=repeated, scenarios=Scenarios(families)))
        episodes += found.conditions[0].episodes
        parts[f"{stage}, {found.conditions[0].model}"] = found.conditions[0].estimate
        parts |= {f"{stage}, judge": found.judge} if found.judge else {}
    return StagedEstimate.of(episodes, parts)
