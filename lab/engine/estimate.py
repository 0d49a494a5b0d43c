"""What some work would take, worked out without calling a model."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Sequence

from lab.analysis.dry_run import (
    ConditionEstimate,
    ConditionProbes,
    Expected,
    ExpectedOfCondition,
    ProbeEstimate,
    StudyEstimate,
)
from lab.core.errors import BadInput
from lab.engine.schedules.ablation import episodes_per_seed
from lab.engine.schedules.follow_ups import missing_probes
from lab.engine.studies.plan import StudyPlan
from lab.episodes import TOLD_PROBE, Job, Observed, Usage
from lab.families.checks import is_a_test, to_grade
from lab.families.files import FamilyFile, Scene
from lab.families.world import definitions
from lab.frameworks.registry import Framework
from lab.gateway.models import Model
from lab.runfile.queries import usage
from lab.runfile.reading import RunFile
from lab.runfile.study import Condition, Judge
from lab.scoring.grading import verdicts
from lab.suites.labels import MissingLabels

_CHARACTERS_A_TOKEN = 4
_CALLS_IN_A_WORKSPACE, _MOST_READ_TOKENS = 3, 8000  # to list, read and test, and what is read at most
_OUTPUT_TOKENS_A_CALL = 250
_OUTPUT_TOKENS_A_DRAFT = 1000
_FEWEST_TOKENS_CACHED = 1024


def priced(model: Model | None, calls: int, tokens_in: int, tokens_out: int) -> Expected:
    cost = model.cost(Usage(input_tokens=tokens_in, output_tokens=tokens_out)) if model else None
    rounded = None if cost is None else round(cost, 4)
    return Expected(model_calls=calls, input_tokens=tokens_in, output_tokens=tokens_out, cost_usd=rounded)


def _with_the_cache(model: Model, calls: int, episodes: int, tokens_in: int, tokens_out: int) -> float | None:
    """An episode's first call writes the cache, and its later calls read all but what the last exchange added."""
    size = tokens_in // max(calls, 1)
    if size < _FEWEST_TOKENS_CACHED or model.settings.price_cached is None:
        cost = model.cost(Usage(input_tokens=tokens_in, output_tokens=tokens_out))
    else:
        read = max(calls - episodes, 0) * (size - _OUTPUT_TOKENS_A_CALL)
        cached = {"cached_tokens": read, "cache_write_tokens": tokens_in - read}
        cost = model.cost(Usage(input_tokens=tokens_in, output_tokens=tokens_out, **cached))
    return None if cost is None else round(cost, 4)


def labelling(votes: MissingLabels, model: Model | None) -> Expected:
    """A reply lists every key again, which is about a third of its prompt."""
    tokens = votes.characters // _CHARACTERS_A_TOKEN
    return priced(model, votes.calls, tokens, tokens // 3)


def drafting(calls: int, characters: int, model: Model) -> Expected:
    """First drafts alone: how many will need a repair cannot be known."""
    written = min(_OUTPUT_TOKENS_A_DRAFT, model.settings.max_tokens)
    return priced(model, calls, characters // _CHARACTERS_A_TOKEN, calls * written)


def generating(sizes: Sequence[tuple[int, int]], model: Model) -> Expected:
    """From the characters of each call's prompt and reply."""
    read, written = (sum(size[side] for size in sizes) // _CHARACTERS_A_TOKEN for side in (0, 1))
    return priced(model, len(sizes), read, written)


def _tokens(*parts: object) -> int:
    return len(json.dumps(parts)) // _CHARACTERS_A_TOKEN


def estimate(planned: StudyPlan) -> StudyEstimate:
    """Assumes a call for each turn and each step of the solution, and one more to save or to look something up."""
    study, families = planned.study, planned.scenarios.families
    scenes = [scene for file in families for scene in file.scenes(0)]
    calls = own_tokens = 0
    said = Counter[str]()  # tokens so far, by family
    histories = Counter[int]()  # on-arm calls, by the tokens of the sessions before them
    for scene in scenes:
        episode, learn = scene.episode, scene.episode.role == "learn"
        # A data set's request is answered in one call.
        count = (
            len(scene.turns) + sum(bool(step.call) for step in episode.solution) + (learn or not scene.family.sampled)
        )
        if scene.files is not None:
            count += _CALLS_IN_A_WORKSPACE + sum(bool(step.write or step.run) for step in episode.solution)
        own_tokens += count * _tokens([item.text for item in scene.family.memories(episode)]) * bool(scene.family.suite)
        histories[said[scene.family.name]] += count
        said[scene.family.name] += learn * _tokens(scene.turns, [tool.returns for tool in scene.tools.values()])
        count = count + (study.settle == "forced") if learn else 2 * count
        calls += count
        own_tokens += count * _tokens(scene.turns, definitions(scene), scene.world)
        own_tokens += count * min(_tokens([file.text for file in (scene.files or {}).values()]), _MOST_READ_TOKENS)
    conditions, episodes = list[ConditionEstimate](), episodes_per_seed(families) * study.seeds
    for condition, parts in zip(study.conditions, planned.used, strict=True):
        output = calls * min(_OUTPUT_TOKENS_A_CALL, condition.model.settings.max_tokens) * study.seeds
        # A setting may hold a whole prompt.
        prompt = parts.framework.manifest.prompt_tokens + _tokens(*condition.framework_settings.values())
        most = _history_limit(condition, parts.framework)
        history = sum(min(size, most) * count for size, count in histories.items())
        tokens = (own_tokens + calls * prompt + history) * study.seeds
        expected = ExpectedOfCondition(
            **dict(priced(condition.model, calls * study.seeds, tokens, output)),
            most_extra_calls=episodes * sum(p.make().settings.max_calls for p in parts.interventions),
            cost_usd_with_cache=_with_the_cache(condition.model, calls * study.seeds, episodes, tokens, output),
        )
        conditions.append(
            ConditionEstimate(
                framework=condition.framework,
                model=condition.model.label,
                interventions=condition.intervention_labels,
                episodes=episodes,
                pairs=sum(scene.episode.role == "eval" for scene in scenes) * study.seeds,
                estimate=expected,
            )
        )
    judge = study.judges[0].model if study.judges else None
    judging = _judging(scenes, next(iter(study.judges), None), study.seeds * len(conditions))
    spends, votes = [found.estimate for found in conditions] + [judging], planned.scenarios.unlabelled
    return StudyEstimate(
        families=len(families),
        seeds=study.seeds,
        conditions=conditions,
        judge=judging if judging.model_calls else None,
        labels=labelling(votes, judge or study.conditions[0].model) if votes else None,
        seeds_that_fit=_fitting(spends, study.seeds, study.max_tokens, study.max_cost),
    )


def _history_limit(condition: Condition, framework: Framework) -> int:
    """The most tokens of earlier sessions in one request."""
    if not (setting := framework.manifest.shows_history):
        # A layer is taken to fill the agent's budget, if it has one.
        budget = framework.settings(condition.framework_settings)["budget_chars"] if framework.manifest.layer else 0
        return int(budget) // _CHARACTERS_A_TOKEN
    characters, context = framework.settings(condition.framework_settings)[setting], condition.model.settings.context
    return min(int(characters) // _CHARACTERS_A_TOKEN, context) if characters else context


def _judging(scenes: Iterable[Scene], judge: Judge | None, times: int) -> Expected:
    model, rubrics = (judge.model, judge.rubrics) if judge else (None, {})
    asked = [(scene, name) for scene in scenes for name in to_grade(scene.episode, bool(judge)) if not is_a_test(name)]
    tokens = sum(
        _tokens(verdicts.request(name, rubrics, scene, Observed())) + _OUTPUT_TOKENS_A_CALL for scene, name in asked
    )
    return priced(model, 2 * times * len(asked), 2 * times * tokens, 2 * times * len(asked) * _OUTPUT_TOKENS_A_CALL)


def _fitting(spends: list[Expected], seeds: int, max_tokens: int | None, max_cost: float | None) -> int | None:
    tokens = sum(spend.input_tokens + spend.output_tokens for spend in spends)
    cost = sum(spend.cost_usd or 0 for spend in spends)
    fits = [cap * seeds / total for cap, total in ((max_tokens, tokens), (max_cost, cost)) if cap is not None and total]
    return math.floor(min(fits)) if fits else None


def probing(run: RunFile, families: Sequence[FamilyFile], names: Sequence[str]) -> ProbeEstimate:
    """Each probe is taken to cost what its eval did, and `told` what the off arm did, plus the facts."""
    evals, stateless = usage.of_evals(run, "on"), usage.of_evals(run, "off")
    if not evals:
        raise BadInput(f"{run.path} has no finished eval to probe. Continue it with: lab resume {run.path}")
    judged = Counter[str]()
    totals, count = [Counter[str]() for _ in run.study.conditions], 0
    for work in (work for batch in missing_probes(run, families, names) for work in batch):
        count += 1
        if isinstance(work, Job) and work.alteration and not work.alteration.impossible:
            episode_id, spent = evals[work.key[:4]]
            if work.key.arm == TOLD_PROBE:
                _, spent = stateless.get(work.key[:4], (episode_id, spent))
                spent = spent._replace(tokens_in=spent.tokens_in + spent.calls * _tokens(work.alteration.told or ""))
            totals[work.key.condition].update(spent._asdict() | {"episodes": 1})
            for judge in run.study.judges[:1]:
                judged.update(usage.of_grading(run, episode_id, judge.label)._asdict())
    conditions = [
        ConditionProbes(
            condition=condition.label,
            episodes=total["episodes"],
            estimate=priced(condition.model, total["calls"], total["tokens_in"], total["tokens_out"]),
        )
        for condition, total in zip(run.study.conditions, totals, strict=True)
    ]
    found = ProbeEstimate(probes=list(names), work=count, conditions=conditions, judge=None)
    if judged["calls"]:
        found.judge = priced(run.study.judges[0].model, judged["calls"], judged["tokens_in"], judged["tokens_out"])
    return found
