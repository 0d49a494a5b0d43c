"""Writes a run's tables, spans and study as text."""

import csv
import json
from collections.abc import Iterator
from typing import Any, TextIO

import yaml

from lab.core.errors import BadInput
from lab.core.text import plain, printable
from lab.reports.export.tables import Table
from lab.runfile.queries import episodes
from lab.runfile.reading import RunFile
from lab.tracing import content
from lab.tracing.otlp import Trace


def write_csv(run: RunFile, table: Table, out: TextIO) -> None:
    csv.writer(out).writerow(table.kinds)
    rows = ([_cell(value) for value in row.values()] for row in table.rows(run))
    csv.writer(out, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)


def _cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False)
    if not isinstance(value, str):
        return value
    # A spreadsheet runs a cell that begins like a formula, in quotes too. The apostrophe makes it text.
    formula = value.startswith("\t") or plain(value).lstrip().startswith(("=", "+", "-", "@"))
    return "'" * formula + printable(value)


def write_jsonl(run: RunFile, table: Table, out: TextIO) -> None:
    out.writelines(json.dumps(row) + "\n" for row in table.rows(run))


def traces(run: RunFile) -> Iterator[Trace]:
    with_messages = content.wanted()
    for episode_id, trace_id, condition in episodes.traces(run):
        if spans := run.spans(episode_id):
            yield Trace(trace_id, condition, spans, run.observed(episode_id).model_calls if with_messages else ())


def write_otlp(run: RunFile, out: TextIO) -> None:
    """A line for each trace, as OpenTelemetry's file format has it."""
    from lab.tracing.encoding import as_json, readable

    out.writelines(as_json(readable(run.study, [trace])) + "\n" for trace in traces(run))


def study_file(run: RunFile) -> str:
    if not run.study.recipe:
        raise BadInput(
            f"{run.path} has no study file: a run of format 1 recorded none. `lab report` shows what it ran."
        )
    return yaml.safe_dump(run.study.recipe, sort_keys=False)
