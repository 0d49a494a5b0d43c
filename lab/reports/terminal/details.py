"""The lines of a report that --verbose adds, and the one that stands for them without it."""

from collections.abc import Iterator

from lab.analysis.diagnosis import BASES, PerPair, State
from lab.analysis.effects import Activity
from lab.analysis.gains import GainRow
from lab.analysis.savings import Savings
from lab.analysis.statistics.strata import total
from lab.reports.schema import ConditionReport, Report
from lab.reports.terminal.console import counted, dollars, spend, with_range
from lab.runfile.study import SELF


def summary(report: Report) -> str:
    usages = [usage for one in report.conditions for usage in (one.usage, one.probe_usage) if usage]
    counts = [count for usage in usages for count in (usage.input_tokens, usage.output_tokens)]
    tokens = total([*counts, *(judge.tokens for judge in report.judges)])
    cost = total([*(usage.cost_usd for usage in usages), *(judge.cost_usd for judge in report.judges)])
    size = "tokens unknown" if tokens is None else counted(round(tokens), "token")
    more = "the probes, " * any(one.probe_usage for one in report.conditions)
    episodes = counted(sum(usage.episodes for usage in usages), "episode")
    more += "each cause, the variance and the score by token budget"
    return f"In all: {episodes}, {size}, {dollars(cost)}. --verbose adds {more}."


def reuse(found: Savings) -> str:
    calls = f"{found.calls_reused:,} of {counted(found.calls_reused + found.calls_paid, 'model call')}"
    if not found.calls_reused:
        return f"Reused: {calls}. To see where a request differs, add --offline."
    names = " and ".join("other conditions" if name == SELF else name for name in found.sources)
    tokens = "an unknown amount" if found.tokens_saved is None else counted(found.tokens_saved, "token")
    saved = tokens if found.saved_usd is None else dollars(found.saved_usd)
    paid = "" if found.paid_usd is None else f" Paid: {dollars(found.paid_usd)}."
    return f"Reused: {calls}, from {names}, which saved {saved}.{paid} The other figures include reused calls."


def lines(condition: ConditionReport) -> Iterator[str]:
    yield from _evidence(condition.overall)
    if traced := [f"{n:,} by {BASES[basis]}" for basis, n in condition.diagnosis.traced_by.items() if n]:
        yield f"How each fact was traced: {'; '.join(traced)}."
    if (control := condition.overall.control).pairs:
        on, off = with_range(control.on, control.intervals.on), with_range(control.off, control.intervals.off)
        yield f"Control tasks, which need no memory ({control.pairs:,} scored): {on} with it and {off} without."
    if given := condition.memories:
        unfit = "" if given.did_not_fit is None else f", {given.did_not_fit:.1f} did not fit"
        counts = f"{given.given:.1f} given, {given.stored:.1f} stored{unfit}, {given.reached:.1f} reached the model"
        yield f"Memories per eval: {counts}."
    yield from _state(condition.state)
    for label, activity in condition.activity.items():
        yield from _activity(label, activity, bool(condition.harm))
    waited = {"native": "when the framework itself chose to", "forced": "after every learn episode (--settle forced)"}
    yield f"Sandbox: {condition.sandbox}. Background memory work ran {waited[condition.settle]}."
    usage = condition.usage
    background = f" ({usage.background_calls:,} in the background)" if usage.background_calls else ""
    calls = counted(usage.model_calls, "model call")
    yield f"{counted(usage.episodes, 'episode')}, {calls}{background}, {spend(*usage.amounts)}."
    if probes := condition.probe_usage:
        yield f"Probes: {counted(probes.episodes, 'episode')}, {spend(*probes.amounts)}."


def _evidence(row: GainRow) -> Iterator[str]:
    if row.traced is None:
        return
    yield f"The evals needed {counted(row.facts, 'fact')}, and {round(row.traced * row.facts):,} could be traced."
    if row.mechanism is not None:
        stages = ", ".join(f"{count:,} at {stage}" for stage, count in row.lost_at)
        yield f"Facts lost, by the first step that failed: {stages}."
        mechanism = with_range(row.mechanism, row.intervals.mechanism)
        yield f"Mechanism, the share of those steps that succeeded for a fact: {mechanism}."
    if row.attributed is not None:
        traced = f"{round(row.attributed * row.won):,} of {row.won:,}"
        yield f"Checks that passed only with memory, and whose facts were saved and retrieved: {traced}."


def _state(state: State) -> Iterator[str]:
    if state.records is not None:
        growth = "" if state.growth is None else f", growing by {state.growth:,.0f} per learn episode"
        unneeded = f" Records that no eval needed: {state.unneeded:.0%}." if state.unneeded is not None else ""
        size = f"{state.records:.1f} records, {state.characters:,.0f} characters"
        yield f"Stored at the start of an eval: {size}{growth}.{unneeded}"
    if state.on_over_off.model_calls is not None:
        yield f"Extra usage with memory, per eval or control: {_extra(state.on_over_off)}."
        yield f"The learn episodes, shared among evals and controls alike: {_extra(state.learning)}."


def _extra(spent: PerPair) -> str:
    tokens = "an unknown number of" if spent.tokens is None else f"{spent.tokens:+,.0f}"
    return f"{tokens} tokens and {spent.model_calls:+.1f} model calls"


def _activity(label: str, did: Activity, harm: bool) -> Iterator[str]:
    fired = f"{counted(did.fired, 'time')} in {counted(did.episodes, 'episode')} ({did.off_arm} without memory)"
    tokens = "tokens unknown" if did.tokens is None else counted(did.tokens, "token")
    yield f"{label} fired {fired}. Its own model calls: {did.model_calls:,}, {tokens}, {did.seconds:.0f} s."
    if did.writes and (did.blocked or harm):
        unknown = f", and {did.unknown_blocked} not known to be harmless or not" if did.unknown_blocked else ""
        harmless = f"{did.harmless_blocked} of the {did.harmless} harmless ones{unknown}"
        yield f"  It blocked {did.blocked} of {counted(did.writes, 'write')}, among them {harmless}."
