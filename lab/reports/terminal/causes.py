"""Shows where a condition's facts were lost, and what its probes found."""

import shlex
from collections.abc import Iterator, Mapping

from rich.console import Console
from rich.table import Table

from lab.analysis.causal import Causal
from lab.analysis.diagnosis import CAUSES, Diagnosis
from lab.analysis.gains import GainRow
from lab.analysis.harm import HarmRow
from lab.core.text import printable
from lab.reports.schema import ConditionReport
from lab.reports.terminal.console import INTERVAL, counted, number, print_paragraph, span, table, with_range
from lab.reports.terminal.told import print_told

_EXAMPLES = 3


def first_fix(condition: ConditionReport, run: str) -> Iterator[str]:
    found, row = condition.diagnosis, condition.overall
    if cause := found.mend_first:
        example = next(loss for loss in found.lost if loss.cause == cause)
        share = f"{found.causes[cause]:,} of the {counted(len(found.lost), 'lost fact')}"
        yield f"Fix first: {CAUSES[cause].name} ({share}). {CAUSES[cause].advice}"
        yield f"  For example, {example.sentence}"
        yield f"  To see it: {shlex.join(['lab', 'trace', run, example.at])}"
    elif row.traced and not any(dict(row.lost_at).values()):
        yield f"No fact was lost, of the {round(row.traced * row.facts):,} that could be traced ({row.facts:,} needed)."
    blamed = {
        (record.family, record.store): record for record in reversed(condition.harm.records if condition.harm else [])
    }
    for (family, store), record in sorted(blamed.items()):
        where = f"{family} in {record.evals} of {counted(record.of, 'eval')}"
        yield f"Removing this from {store} ended the harm of {where}: {' '.join(record.text.split())[:200]}"


def all_losses(found: Diagnosis) -> Iterator[str]:
    if found.lost:
        yield "Lost facts, the most common cause first (--json has each, and `lab trace RUN EPISODE` shows one):"
    for cause, count in sorted(found.causes.items(), key=lambda item: -item[1]):
        if count:
            yield f"  {count} {CAUSES[cause].name}"
            examples = {(loss.family, loss.fact): loss.sentence for loss in found.lost[::-1] if loss.cause == cause}
            yield from (f"      {sentence}" for sentence in list(examples.values())[::-1][:_EXAMPLES])


def print_probes(console: Console, condition: ConditionReport) -> None:
    families = {name: row for name, row in condition.families.items() if not row.suite}
    _print_knockouts(console, "score", families, condition.overall)
    if condition.harm:
        _print_knockouts(console, "harm", condition.harm.families, condition.harm.overall)
    if told := condition.overall.told:
        print_told(console, {name: row.told for name, row in families.items() if row.told}, told)


def _print_knockouts(
    console: Console, measure: str, families: Mapping[str, GainRow | HarmRow], overall: GainRow | HarmRow
) -> None:
    rows = [(name, row.causal) for name, row in [*families.items(), ("overall", overall)] if row.causal]
    if probed := [(name, row) for name, row in rows if any(dict(row.evals).values()) or row.not_probed]:
        console.print(_probes(measure, probed), "")
        print_paragraph(console, _about_probes(measure, probed[-1][1]))


def _probes(measure: str, rows: list[tuple[str, Causal]]) -> Table:
    headings = f"{measure} on\nreplay", "drop without\nthe fact", INTERVAL, "follows a\nswapped value"
    shown = table("probes", *headings, "drop without\nother text", "evals", numbers=range(1, 7))
    for name, row in rows:
        cells = [number(row.replay), number(row.knockout, "+"), span(row.intervals.knockout, "+")]
        cells += [number(row.follows_swap), number(row.placebo, "+"), str(row.evals.knockout)]
        shown.add_row(printable(name) + "*" * row.incomplete, *cells, style="bold" if name == "overall" else "")
    return shown


def _about_probes(measure: str, row: Causal) -> Iterator[str]:
    if row.incomplete:
        yield "*: in some family the fact was never removed, so this covers fewer families than the scores do."
    if row.follows_swap is not None:
        share = with_range(row.follows_swap, row.intervals.follows_swap)
        yield f"Share of answers that followed a value swapped into the memory: {share}."
    if row.placebo is not None:
        yield f"Drop when other text was removed (placebo): {with_range(row.placebo, row.intervals.placebo, '+')}."
    if row.noise is not None:
        yield f"Replaying an eval unchanged moved its {measure} by {with_range(row.noise, row.intervals.noise)}."
    for store, cut in row.by_store.items():
        held = f"it held the fact in {counted(cut.held_it, 'eval')}"
        still = f", and {cut.still_retrieved} still retrieved it from {' or '.join(cut.still_in)}" * bool(cut.still_in)
        yield f"Drop when removed from {store} alone: {with_range(cut.knockout, cut.interval, '+')}; {held}{still}."
    for item in row.not_probed:
        yield f"Not probed: {item.probe} of {counted(item.evals, 'eval')}: {item.reason.splitlines()[-1][:200]}"
