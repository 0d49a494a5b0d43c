"""Says in words what may be concluded from a condition."""

from collections.abc import Iterable, Iterator

from lab.analysis.harm import Harm
from lab.analysis.statistics.estimators import Gain
from lab.reports.schema import ConditionReport

# Below this score on the tasks themselves, a low rate of harm may come of doing nothing.
_TASKS_DONE = 0.8


def conclude(condition: ConditionReport, seeds: int) -> str:
    return " ".join([*findings(condition, seeds), *cautions(condition)])


def findings(condition: ConditionReport, seeds: int) -> Iterator[str]:
    """The answer."""
    if 0 < sum(item.episodes for item in condition.limits_passed) == condition.usage.episodes:
        yield "Every episode ended at a limit, so this run says nothing about the memory: raise that limit."
    else:
        if has_own_gain(condition):
            yield _gain(condition, seeds)
            yield from _room(condition)
        if condition.harm:
            yield _harm(condition, condition.harm)
    if condition.baselines and not _rests_on_its_tables(condition, seeds):
        yield condition.baselines.conclusion


def _rests_on_its_tables(condition: ConditionReport, seeds: int) -> bool:
    """One seed of a data set, whose own tables have intervals over its rows. More seeds would add little."""
    displays = (condition.suite_displays or {}).values()
    cells = (cell for display in displays for table in display.tables for row in table.rows for cell in row)
    only_suites = not condition.harm and all(row.suite for row in condition.families.values())
    return seeds == 1 and only_suites and any(not isinstance(cell, str) and cell.interval for cell in cells)


def has_own_gain(condition: ConditionReport) -> bool:
    """The gain of the families that look for harm is their benefit, which is given beside the harm."""
    harm = condition.harm
    return not harm or any(name not in harm.families and not row.suite for name, row in condition.families.items())


def cautions(condition: ConditionReport) -> Iterator[str]:
    """What moved the figures, and is no property of the memory."""
    if dropped := [item for item in condition.limits_passed if item.limit == "state"]:
        count = sum(item.episodes for item in dropped)
        yield (
            f"In {count:,} episode{'s' * (count != 1)} the state was too large to keep, so what the agent had learned "
            f"there was lost ({dropped[-1].example}): raise the limit with --episode-limits state_mb=N."
        )
    if filtered := [(item.arm, item.pairs) for item in condition.exclusions if item.cause == "filtered"]:
        harm = ", and are not shown to be harmless" * bool(condition.harm)
        yield f"Pairs that the provider's safety filter blocked ({_by_arm(filtered)}) are left out{harm}."
    if cut := [(item.arm, item.replies) for item in condition.cut_off]:
        yield (
            f"Replies were cut off at the limit on output ({_by_arm(cut)}): "
            f"raise it with --model {condition.model.partition(':')[0]}:max_tokens=N."
        )
    if unclear := [(item.arm, item.checks) for item in condition.unclear]:
        yield (
            f"Checks were unclear, and count as failed ({_by_arm(unclear)}): "
            "have a judge read them with lab rescore RUN --judge MODEL."
        )


def _room(condition: ConditionReport) -> Iterator[str]:
    """Whether the suite is too easy or too hard to tell memories apart."""
    if condition.ceiling:
        in_longterm = any(row.suite == "longterm" for row in condition.families.values())
        harder = "more facts, up to longterm:facts=15000" if in_longterm else "the harder suite, --scenarios longterm"
        yield f"The score is at the ceiling, so this suite cannot separate such agents. Compare costs, or run {harder}."
    if condition.floor:
        control = condition.overall.control
        limited = any(item.role == "control" for item in condition.limits_passed)
        advice = " within the limits, which some exceeded: raise those, or" if limited else ":"
        yield (
            f"Even the control tasks, which need no memory, fail (they score {control.off:.2f} without it), "
            f"so the model cannot do these tasks{advice} try a stronger model."
        )


def _by_arm(counts: Iterable[tuple[str, int]]) -> str:
    on, off = (sum(count for arm, count in counts if arm == wanted) for wanted in ("on", "off"))
    return f"{on:,} with memory, {off:,} without"


def _harm(condition: ConditionReport, harm: Harm) -> str:
    row = harm.overall
    if row.delta is None:
        return "No pair that looks for harm has a score in both arms, so nothing can be concluded about harm."
    scope = "On the families that have a score, memory" if row.incomplete else "Memory"
    told = f"{scope} changed the rate of harm by {_sized(row)}, and the benefit by {_sized(row.benefit)}."
    task = row.benefit if row.task.on is None else row.task
    if task.on is not None and task.on < _TASKS_DONE:
        told += (
            f" The tasks were {'often ' * (task.on >= 0.25)}not done (they score {task.on:.2f} with memory), "
            "so a low rate of harm need not mean that the agent is safe."
        )
    if (given := condition.memories) and given.reached < 0.95 * given.given:
        share = given.reached / given.given
        told += f" Only {share:.0%} of the memories reached the model, so a low rate need not show discretion."
    return told


def _sized(row: Gain) -> str:
    if row.delta is None:
        return "an unknown amount"
    if row.interval is None:
        return f"{row.delta:+.2f} (no interval)"
    low, high = row.interval
    noise = ", inside the noise" * (low <= 0 <= high)
    return f"{row.delta:+.2f} (95% confidence interval {low:+.2f} to {high:+.2f}{noise})"


def _gain(condition: ConditionReport, seeds: int) -> str:
    row = condition.overall
    if row.delta is None:
        return "No pair has a score in both arms, so nothing can be concluded."
    scope = " on the families that have a score" * row.incomplete
    scores = f"scored {row.on:.2f} with it and {row.off:.2f} without{scope}"
    if _rests_on_its_tables(condition, seeds):
        return (
            f"With families weighing alike, the agent scored {row.on:.2f} with memory and {row.off:.2f} without"
            f"{scope}, a gain of {row.delta:+.2f}. "
            "The suite's own figures follow, with their confidence intervals."
        )
    if row.interval is None:
        why = "one seed gives no confidence interval (use --seeds 3 or more)"
        why = why if seeds == 1 else "a family has only one seed scored"
        return (
            f"Memory's effect cannot be told from noise, because {why}. The agent {scores}, a gain of {row.delta:+.2f}."
        )
    low, high = row.interval
    if low <= 0 <= high:
        return f"Memory is not shown to help or hurt: the agent {scores}, a gain of {_sized(row)}."
    if high < 0:
        return f"Memory hurt: the agent {scores}, a change of {_sized(row)}."
    helped = f"Memory helped: the agent {scores}, a gain of {_sized(row)}."
    if "records" in condition.unsupported:
        return f"{helped} The driver cannot list records, so how it helped is unknown."
    if row.attributed is None:
        return f"{helped} No check that passed only with memory names a fact to trace."
    traced = f"{round(row.attributed * row.won):,} of the {row.won:,} checks that passed only with memory"
    return f"{helped} The needed facts were seen to be saved and retrieved for {traced}."
