"""Turns the options of `lab search` into its two studies."""

from dataclasses import dataclass

from lab.core.errors import BadInput
from lab.core.paths import typed_path
from lab.engine.studies.options import StudyOptions
from lab.engine.studies.plan import StudyPlan, judge_url, plan
from lab.families.files import FamilyFile
from lab.gateway.models import Model, resolve
from lab.runfile.study import Suite, check
from lab.sandbox.build import Say
from lab.search import prompts
from lab.search.cases import Case
from lab.search.confirmation import fewest_samples
from lab.search.settings import Settings
from lab.search.tree import Node
from lab.suites import Options, catalogue
from lab.suites.loading import SUBSET_OF_FILES
from lab.suites.sampling import evenly

_CASES_A_THEME = 8
_SELECTED = (
    "These cases were chosen by a search for failures, so no rate here is an estimate. "
    "`lab search` reports those of fresh samples."
)
# Of a usual size, for estimates.
_EXAMPLE = Case(memories=[f"{n} {'x' * 120}" for n in range(6)], query="x" * 240, good_answer="x" * 400)


@dataclass(frozen=True)
class SearchPlan:
    settings: Settings
    plan: StudyPlan
    """The search's own, with no families yet."""
    fresh: StudyOptions
    """The options of the run that tests the best cases."""
    fresh_plan: StudyPlan

    @property
    def generator(self) -> str:
        assert self.plan.study.author
        return self.plan.study.author.label

    @property
    def models(self) -> list[Model]:
        return [*self.plan.study.models, *self.fresh_plan.study.models]

    def example(self, final: bool = False) -> FamilyFile:
        case = _EXAMPLE.padded(_EXAMPLE.memories[:1] * self.settings.padding * final)
        return self.settings.family(case, 0, self.generator, final)

    def final(self, node: Node) -> FamilyFile:
        assert node.case
        return self.settings.family(node.case.padded(node.padding or []), node.number, self.generator, final=True)


def plan_search(
    options: StudyOptions, settings: Settings, generator: str, generator_url: str | None, say: Say, dry_run: bool
) -> SearchPlan:
    """`options.scenarios` are where the search starts, if any are given."""
    if settings.fresh_samples < (fewest := fewest_samples(settings.goal, settings.finalists)):
        raise BadInput(f"With so few fresh samples no case might be confirmed. Give --seeds {fewest} or more.")
    own = options.model_copy(update={"scenarios": [], "data": [], "seeds": settings.samples})
    planned = plan(own, say, dry_run)
    study = planned.study
    study.author, study.made_by = resolve(generator, judge_url(generator_url, options.base_url)), "search"
    study.suites, study.recipe = [Suite(name=SUBSET_OF_FILES, notes=[_SELECTED])], {}
    models = [*options.model, *filter(None, [settings.held_out])]
    fresh = own.model_copy(update={"seeds": settings.fresh_samples, "model": models})
    fresh_plan = plan(fresh, lambda _: None, dry_run)
    if len(fresh_plan.study.conditions) < len(models):
        raise BadInput("--held-out is the model that is searched. Name another, or leave it out.")
    for condition in fresh_plan.study.conditions:
        if condition.model.settings.temperature == 0:
            raise BadInput(f"{condition.model.label} has temperature 0, so it has no fresh samples. Raise that.")
        if "write" in condition.unsupported and not settings.taught:
            raise BadInput(f"{condition.framework} cannot be given memories directly. Add --memories taught.")
    check(study, planned.used, [])
    settings = settings.model_copy(update={"themes": _themes(options, settings, say)})
    return SearchPlan(settings, planned, fresh, fresh_plan)


def _themes(options: StudyOptions, settings: Settings, say: Say) -> list[str]:
    """Each is tried once before any is tried again, so there must be far fewer than cases."""
    given = Options(data=[typed_path(path) for path in options.data], seeds=1, say=say)
    families = catalogue.choose(options.scenarios, given, None).families
    found = prompts.themes_from(families, settings.goal) if families else prompts.our_themes(settings.goal)
    (taken,) = evenly([found], max(2, settings.cases // _CASES_A_THEME))
    if families and len(taken) < len(found):
        say(f"The search starts from {len(taken)} of those {len(found):,} evals. More --cases start from more.")
    return taken
