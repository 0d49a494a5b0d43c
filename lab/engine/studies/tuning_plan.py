"""Turns the options of `lab tune` into its two studies."""

import uuid
from dataclasses import dataclass

from lab.core.errors import BadInput
from lab.engine.studies.options import StudyOptions
from lab.engine.studies.plan import StudyPlan, judge_url, plan
from lab.gateway.models import resolve
from lab.runfile.study import Condition, Study, Suite, check
from lab.sandbox.build import Say
from lab.suites.loading import SUBSET_OF_FILES
from lab.tuning import target
from lab.tuning.settings import Settings
from lab.tuning.split import Split, split

_SELECTED = (
    "These texts were written and chosen on these families, and most ran on only a few, so no figure here is an "
    "estimate. `lab tune` reports the effect on its test families."
)
_A_PART = "only a tuning's test families ran"


@dataclass(frozen=True)
class TuningPlan:
    settings: Settings
    plan: StudyPlan
    """The tuning's own, with only the starting text so far."""
    split: Split

    def condition(self, text: str) -> Condition:
        return self.settings.setting.condition(self.plan.study.conditions[0], self.plan.used[0], text)

    def test(self, text: str) -> Study:
        """An ordinary study, of the starting text and this one."""
        study, suites = self.plan.study, {file.family.suite for file in self.split.test} | {SUBSET_OF_FILES}
        ran = [suite for suite in self.plan.scenarios.suites if suite.name in suites]
        own = {
            "id": uuid.uuid4().hex,
            "conditions": [study.conditions[0], self.condition(text)],
            "seeds": self.settings.seeds,
            "suites": [suite.model_copy(update={"departures": [*suite.departures, _A_PART]}) for suite in ran],
        }
        return study.model_copy(update=own | {"author": None, "made_by": None})


def plan_tuning(
    options: StudyOptions,
    setting: str | None,
    reflector: str,
    reflector_url: str | None,
    rounds: int,
    samples: int,
    say: Say,
    dry_run: bool,
) -> TuningPlan:
    """`options.seeds` are the test's."""
    planned = plan(options.model_copy(update={"seeds": max(samples, options.seeds)}), say, dry_run)
    study, families = planned.study, planned.scenarios.families
    (start,) = study.conditions
    tuned, parts = target.find(start, planned.used[0], setting), split(families)
    if start.model.settings.temperature == 0 and any(file.family.sampled for file in parts.test):
        raise BadInput(f"{start.model.label} has temperature 0, so this suite has no fresh samples. Raise that.")
    if "write" in start.unsupported and any(file.family.preload for file in families):
        raise BadInput(f"{start.framework} cannot be given memories directly. Add --memories taught.")
    if not tuned.start:
        say(
            f"Warning: {tuned.name} starts empty. If it takes the place of a built-in text, the reflector will not "
            f"see that. To start from one, give it in a file: {tuned.owner}:{tuned.key}=FILE"
        )
    study.author, study.made_by = resolve(reflector, judge_url(reflector_url, options.base_url)), "tune"
    notes = [note for suite in study.suites for note in suite.notes]
    study.suites = [Suite(name=SUBSET_OF_FILES, notes=[_SELECTED, *notes])]
    study.recipe, study.seeds, study.reuses_itself = {}, samples, True
    check(study, planned.used, [])
    hashes = {file.name: file.hash for file in families}
    settings = Settings(setting=tuned, rounds=rounds, samples=samples, seeds=options.seeds, scenarios=hashes)
    return TuningPlan(settings, planned, parts)
