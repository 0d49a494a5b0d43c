"""What a search would take, if no case were dropped and every finalist's place were filled."""

from dataclasses import replace

from lab.analysis.dry_run import StagedEstimate
from lab.engine.estimate import estimate, priced
from lab.engine.studies.search_plan import SearchPlan
from lab.suites.catalogue import Scenarios

# Tokens in and out. The generator is shown up to six earlier tries, each with an answer.
_A_CASE, _A_CHECK_OF_FAIRNESS = (3000, 500), (500, 100)


def estimate_search(planned: SearchPlan) -> StagedEstimate:
    settings, study = planned.settings, planned.plan.study
    tried = estimate(replace(planned.plan, scenarios=Scenarios([planned.example()] * settings.cases)))
    fresh = estimate(replace(planned.fresh_plan, scenarios=Scenarios([planned.example(True)] * settings.finalists)))
    written = settings.cases + settings.finalists * bool(settings.padding)
    parts = {
        "generator": priced(study.author, written, *(written * tokens for tokens in _A_CASE)),
        "fairness": priced(study.judges[0].model, settings.cases, *(settings.cases * n for n in _A_CHECK_OF_FAIRNESS)),
    }
    for stage, found in {"search": tried, "confirmation": fresh}.items():
        parts |= {f"{stage}, {condition.model}": condition.estimate for condition in found.conditions}
        parts |= {f"{stage}, judge": found.judge} if found.judge else {}
    return StagedEstimate.of(sum(one.episodes for found in (tried, fresh) for one in found.conditions), parts)
