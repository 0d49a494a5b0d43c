"""All that changes how a report's numbers are read. It is shown with or without --verbose."""

from collections import Counter
from collections.abc import Iterator

from lab.core.faults import ENDINGS
from lab.reports.conclusion import cautions
from lab.reports.schema import ConditionReport, Report
from lab.reports.terminal.console import counted
from lab.sandbox.kinds import NO_WALLS

_ARMS = {"on": "with memory", "off": "without memory"}


def of_condition(condition: ConditionReport) -> Iterator[str]:
    if condition.overall.incomplete or (condition.harm and condition.harm.overall.incomplete):
        yield "*: incomplete, since a family has no task that was scored both with and without memory."
    yield from condition.notes
    if condition.unsupported:
        yield f"Its driver does not support {', '.join(condition.unsupported)}: what depends on that is unknown."
    for fault in condition.exclusions:
        where = "a learn episode before them" if fault.in_learn else f"the episode {_ARMS[fault.arm]}"
        yield f"Excluded: {counted(fault.pairs, f'{fault.role} pair')}. In {where}, {ENDINGS[fault.cause].meaning}."
        if fault.example != ENDINGS[fault.cause].meaning and (lines := fault.example.strip().splitlines()):
            # A traceback ends with its cause, and the other details begin with theirs.
            yield f"  The last: {lines[-1 if fault.cause in {'driver', 'sandbox', 'worker'} else 0][:300]}"
    for limit in condition.limits_passed:
        episodes = counted(limit.episodes, f"{limit.role} episode")
        yield f"In {episodes} {_ARMS[limit.arm]}, {ENDINGS[limit.limit].meaning}. That counts as its own failure."
    refused = Counter(record.family for record in condition.preload_refused)
    for family, count in refused.items() if len(refused) <= 5 else [(f"{len(refused)} families", refused.total())]:
        yield f"Did not fit: {counted(count, 'preloaded record')} of {family}, over all seeds. --json has the reasons."
    yield from cautions(condition)
    if condition.sandbox == "process":
        yield f"Warning: {NO_WALLS}."


def of_run(report: Report) -> Iterator[str]:
    yield from report.notes
    for name, (taken, total) in report.subsets.items():
        yield f"This is a subset of {'the families' if name == 'families' else name}: {taken} of {total}."
    for name, reason in report.unbuilt.items():
        yield f"{name} did not run: {reason.splitlines()[0]}"
    if report.scorings > 1:
        yield f"This run was rescored {counted(report.scorings - 1, 'time')}. The run file keeps the earlier scores."
    if report.status != "complete":
        seeds, why = report.seeds_compared, report.status.replace("interrupted", "interrupted, or still going")
        covered = f"the {counted(len(seeds), 'seed')} that every condition" if seeds else "the pairs that"
        yield f"This run is not complete ({why}): the figures cover {covered} finished."
