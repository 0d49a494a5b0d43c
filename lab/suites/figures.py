"""Has each of a run's suites work out its part of one condition's report."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pydantic_core import to_json

from lab.analysis.pairs import Pair
from lab.core.errors import BadInput
from lab.core.paths import without_this_machine
from lab.runfile.reading import RunFile
from lab.suites import loading
from lab.suites.display import Display
from lab.suites.interface import Report
from lab.suites.results import Results


class Figures(NamedTuple):
    """Each by the suite's name."""

    values: dict[str, dict[str, Any]]
    displays: dict[str, Display]


def figures(run: RunFile, index: int, every: Mapping[int, Sequence[Pair]]) -> Figures:
    """A plug-in that fails, or that this machine lacks, loses its own figures and no others."""
    found = Figures({}, {})
    for suite in (suite for suite in run.study.suites if suite.name != loading.SUBSET_OF_FILES):
        again = "lab rescore RUN --scenarios PATH"
        try:
            if not (plugin := loading.trusted(suite)):
                raise BadInput(f"its code is not in the run file. If you have it and trust it: {again}")
            values, display = _reported(plugin, Results.of(run, suite, index, every))
        except BadInput as error:
            cause = without_this_machine(str(error))
            fix = f"\nOnce it is corrected: {again}" if plugin and plugin.hash else ""
            found.displays[suite.name] = Display(notes=[f"The figures of {suite.name} are not shown: {cause}{fix}"])
        else:
            found.values[suite.name], found.displays[suite.name] = values, display
    return found


def _reported(plugin: loading.Plugin, results: Results) -> tuple[dict[str, Any], Display]:
    with plugin.explained():
        if not isinstance(report := plugin.suite.report(results), Report):
            raise TypeError("`report` must return a lab.suites.Report")
        display = Display.model_validate({"tables": report.tables, "charts": report.charts, "notes": report.notes})
        display.tables = [table for table in display.tables if table.rows]
        return json.loads(to_json(dict(report.figures), inf_nan_mode="null")), display
