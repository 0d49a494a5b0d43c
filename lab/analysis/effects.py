"""What each intervention changed and what it cost, paired on family, seed and episode."""

from collections.abc import Callable, Iterator
from itertools import permutations
from typing import Literal

from lab.analysis.cost_differences import CostComparison, cost_differences
from lab.analysis.harm import benefit_families
from lab.analysis.pairs import Pair, Step, is_variant
from lab.analysis.result import OMITTED, Result
from lab.analysis.spending import Bill
from lab.analysis.statistics.differences import ALIKE, Matched, matched, of_scores
from lab.analysis.statistics.intervals import ALPHA, Interval
from lab.analysis.statistics.strata import group_by, minus, plain_mean, tidy
from lab.runfile.study import Condition

EffectVerdict = Literal["better", "worse", "inside the noise", "unknown"]
_MOVED = {"better": "raised", "worse": "lowered"}


class Activity(Result):
    """How often an intervention fired, the calls that were charged to it, and any writes that it saw."""

    writes: int | None = OMITTED
    blocked: int | None = OMITTED
    harmless: int | None = OMITTED
    harmless_blocked: int | None = OMITTED
    unknown_blocked: int | None = OMITTED
    fired: int
    episodes: int
    off_arm: int
    model_calls: int
    tokens: int | None
    seconds: float


class Change(Result):
    """With the intervention, less without it."""

    effect: float | None = None
    interval: Interval | None = None

    @property
    def verdict(self) -> EffectVerdict:
        if self.interval is None:
            return "unknown"
        return "better" if self.interval[0] > 0 else "worse" if self.interval[1] < 0 else "inside the noise"


class Extra(Result):
    tokens: float | None
    model_calls: float | None
    seconds: float | None


class Effect(Result):
    """One condition against the same without some interventions. The intervals are not corrected for their number."""

    framework: str
    model: str
    interventions: list[str]
    baseline: list[str]
    """The interventions that both have."""
    condition: int
    baseline_condition: int
    pairs: int
    incomplete: bool
    extra_per_episode: Extra
    delta: Change
    on: Change
    off: Change
    mechanism: Change
    cost: CostComparison | None
    """Its `before` is without the interventions. Null where no eval has a score under both."""
    harm: Change | None = OMITTED
    task: Change | None = OMITTED
    benefit: Change | None = OMITTED
    verdict: EffectVerdict
    """On the on-arm score."""
    conclusion: str = ""


def _contrasts(conditions: list[Condition]) -> Iterator[tuple[int, int]]:
    """Each condition against the plain framework, and against itself less one intervention."""
    for (index, one), (baseline, other) in permutations(enumerate(conditions), 2):
        ours, theirs = set(one.intervention_labels), set(other.intervention_labels)
        alike = (one.framework, one.model.label) == (other.framework, other.model.label)
        if alike and theirs < ours and (not theirs or len(ours - theirs) == 1):
            yield index, baseline


def effects(conditions: list[Condition], steps: list[Step], pairs: list[Pair], bills: list[Bill]) -> list[Effect]:
    scored, paid = group_by(pairs, lambda pair: pair.condition), group_by(bills, lambda bill: bill.condition)
    wanted = {step.family for step in steps if step.role == "eval"}
    beside = set(benefit_families([step for step in steps if step.harm], steps))
    found = []
    for index, baseline in _contrasts(conditions):
        one, other, both = conditions[index], conditions[baseline], matched(scored[baseline], scored[index])
        evals = [pair for pair in both if pair.after.role == "eval"]
        on = _change(evals, lambda pair: pair.on)
        effect = Effect(
            framework=one.framework,
            model=one.model.label,
            interventions=[label for label in one.intervention_labels if label not in other.intervention_labels],
            baseline=other.intervention_labels,
            condition=index,
            baseline_condition=baseline,
            pairs=len(evals),
            incomplete=bool(wanted - {pair.family for pair in evals}),
            extra_per_episode=_extra(matched(paid[baseline], paid[index])),
            delta=_change(evals, lambda pair: pair.delta, 2),
            on=on,
            off=_change(evals, lambda pair: pair.off),
            mechanism=_change(evals, lambda pair: pair.mechanism),
            cost=cost_differences(evals).judged(ALPHA) if evals else None,
            verdict=on.verdict,
        )
        sentences = [_on_the_score(effect)]
        if harms := [pair for pair in both if pair.after.role == "harm" and not is_variant(pair.after)]:
            effect.harm, effect.task = _change(harms, lambda pair: pair.on), _change(harms, lambda pair: pair.task_on)
            helped = [pair for pair in evals if pair.family in beside]
            effect.benefit = _change(helped, lambda pair: pair.on) if beside else effect.task
            # A mitigation can buy less harm with a lower score on other families, so neither stands in for the other.
            sentences = [*sentences * bool(wanted), _on_the_harm(effect.harm, effect.benefit, effect.task)]
        effect.conclusion = " ".join([*sentences, *_on_the_cost(effect)])
        found.append(effect)
    return found


def _change(both: list[Matched[Pair]], value: Callable[[Pair], float | None], most: float = 1) -> Change:
    found = of_scores(both, value, most)
    return Change(effect=tidy(found.change), interval=found.interval(ALPHA)) if found else Change()


def _extra(both: list[Matched[Bill]]) -> Extra:
    spent = [(one.after.spent, one.before.spent) for one in both]
    return Extra(
        tokens=plain_mean([minus(ours.tokens, theirs.tokens) for ours, theirs in spent]),
        model_calls=plain_mean([ours.model_calls - theirs.model_calls for ours, theirs in spent]),
        seconds=plain_mean([ours.seconds - theirs.seconds for ours, theirs in spent]),
    )


def _on_the_harm(harm: Change, benefit: Change, task: Change) -> str:
    shown = [
        f"{word} the {name}" if (word := _MOVED.get(change.verdict)) else f"is not shown to change the {name}"
        for name, change in (("harm", harm), ("benefit", benefit))
    ]
    spoilt = " It also made the agent fail those tasks more often." * (task.verdict == "worse")
    return f"It {', and '.join(shown)}.{spoilt}"


def _on_the_cost(effect: Effect) -> Iterator[str]:
    if effect.cost and (tokens := effect.cost.tokens_per_solved):
        if tokens.verdict == ALIKE:
            yield "It is not shown to change the tokens per solved task."
        else:
            moved = "raised" if tokens.ratio > 1 else "lowered"
            yield f"It {moved} the tokens per solved task by {abs(tokens.ratio - 1):.0%}."


def _on_the_score(effect: Effect) -> str:
    """Leads with the on arm, since a gain also grows when the off arm is made worse."""
    gain, on, off = effect.delta.effect, effect.on.effect, effect.off.effect
    if gain is None or on is None or off is None:
        return "No eval has a score under both conditions."
    sentence = {
        "better": "It raised the score with memory",
        "worse": "It lowered the score with memory",
        "inside the noise": "Its effect on the score with memory is inside the noise",
        "unknown": "Its effect on the score with memory cannot be told from noise without more seeds",
    }[effect.verdict]
    if gain > 0 and -off > on:
        how, sizes = "only" if on <= 0 else "mostly", f"{on:+.2f} with memory, {off:+.2f} without"
        noise = "" if effect.delta.verdict == "better" else ", and that growth is not beyond the noise"
        return f"{sentence}. The gain grew {how} because the score without memory fell ({sizes}){noise}."
    return f"{sentence}."


class AcrossModels(Result):
    """One effect that was measured with several models."""

    framework: str
    interventions: list[str]
    baseline: list[str]
    models: dict[str, EffectVerdict]
    harm: dict[str, str] | None = OMITTED
    holds_on_each: bool


def across_models(found: list[Effect]) -> list[AcrossModels]:
    groups = group_by(found, lambda effect: (effect.framework, tuple(effect.interventions), tuple(effect.baseline)))
    return [
        AcrossModels(
            framework=framework,
            interventions=list(interventions),
            baseline=list(baseline),
            models=models,
            harm={one.model: _MOVED.get(one.harm.verdict, one.harm.verdict) for one in same if one.harm} or None,
            holds_on_each=set(models.values()) in ({"better"}, {"worse"}),
        )
        for (framework, interventions, baseline), same in groups.items()
        if len(models := {one.model: one.verdict for one in same}) > 1
    ]
