"""Shows what a dry run counted."""

import json

from lab.analysis.dry_run import Expected, ExpectedOfCondition, ProbeEstimate, StagedEstimate, StudyEstimate
from lab.core.text import printable
from lab.reports.terminal.console import counted, dollars, spend

_ROUGH = "The estimate is rough, and assumes that no call is reused. --max-cost and --max-tokens set a hard limit."


def about(estimate: Expected) -> str:
    amounts = spend(estimate.input_tokens, estimate.output_tokens, estimate.cost_usd)
    if isinstance(estimate, ExpectedOfCondition) and estimate.cost_usd_with_cache not in {None, estimate.cost_usd}:
        amounts += f" with no prompt cache, {dollars(estimate.cost_usd_with_cache)} with it"
    return f"about {counted(estimate.model_calls, 'model call')}, {amounts}"


def print_estimate(estimate: StudyEstimate, as_json: bool) -> None:
    if as_json:
        print(json.dumps(estimate.as_json(), indent=2))
        return
    print(f"Dry run, with no model call. Families: {estimate.families}. Seeds: {estimate.seeds}.")
    for condition in estimate.conditions:
        size = f"{counted(condition.episodes, 'episode')}, {counted(condition.pairs, 'pair')}"
        name = " + ".join([f"{condition.framework} with {condition.model}", *condition.interventions])
        extra = condition.estimate.most_extra_calls
        more = f", and up to {extra:,} calls by interventions themselves" if extra else ""
        print(f"{name}: {size}; {about(condition.estimate)}{more}.")
    if estimate.judge:
        print(f"The judge: {about(estimate.judge)}.")
    if estimate.labels:
        print(f"First, `lab label`: {about(estimate.labels)}, at the judge's prices or else the model's.")
    if estimate.seeds_that_fit is not None:
        print(f"About {counted(estimate.seeds_that_fit, 'seed')} would fit the budget.")
    if any(condition.estimate.cost_usd is None for condition in estimate.conditions):
        print("For a cost, give the price in dollars for a million tokens: --model NAME:price_in=1,price_out=4")
    print(_ROUGH)


def print_probes(estimate: ProbeEstimate, as_json: bool) -> None:
    if as_json:
        print(json.dumps(estimate.as_json(), indent=2))
        return
    print(f"Dry run, with no model call. Probes: {', '.join(estimate.probes)}.")
    for condition in estimate.conditions:
        print(f"{condition.condition}: {counted(condition.episodes, 'episode')}; {about(condition.estimate)}.")
    if estimate.judge:
        print(f"The judge: {about(estimate.judge)}.")
    print(_ROUGH)


def print_stages(estimate: StagedEstimate, as_json: bool) -> None:
    if as_json:
        print(json.dumps(estimate.as_json(), indent=2))
        return
    print(
        f"Dry run, with no model call. At most {counted(estimate.episodes, 'episode')}, {dollars(estimate.cost_usd)}."
    )
    for name, part in estimate.parts.items():
        print(printable(f"{name[0].upper()}{name[1:]}: {about(part)}."))
    print("The estimate is rough. --max-cost and --max-tokens set a hard limit.")
