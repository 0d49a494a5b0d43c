"""The report's schema, and what the terminal shows with and without --verbose."""

import json

import jsonschema
import pytest
from given_scores import always, command, costly_mitigation, printed, stored, tasks
from harness import REPO

from lab.reports.schema import json_schema

EXAMPLE = REPO / "traces" / "example.db"
SCHEMA = json.loads((REPO / "docs" / "report.schema.json").read_text())


def test_the_published_schema_is_current():
    assert json_schema() == SCHEMA, "Run `make schema`."


@pytest.mark.parametrize("path", [EXAMPLE, REPO / "tests" / "format-1.db", REPO / "tests" / "format-2.db", None])
@pytest.mark.slow
def test_reports_fit_the_schema(path, tmp_path):
    path = path or costly_mitigation(tmp_path / "run.db")

    for flags in ([], ["--detect", 0.1]):
        jsonschema.validate(printed("report", path, *flags), SCHEMA)


def test_the_schema_refuses_a_report_that_lacks_a_figure():
    report = printed("report", EXAMPLE)
    del report["conditions"][0]["overall"]["delta"]

    with pytest.raises(jsonschema.ValidationError, match="delta"):
        jsonschema.validate(report, SCHEMA)


def test_the_answer_comes_first_then_one_table_then_a_fix_that_can_be_followed():
    short, long = (command("report", EXAMPLE, *flags).stdout for flags in ([], ["--verbose"]))

    lines = short.splitlines()
    assert lines[1].startswith("Memory helped: the agent scored 0.29 with it and 0.00 without")
    (rule,) = (at for at, line in enumerate(lines) if line.startswith("───"))
    assert any(line.startswith("Fix first: retrieved, not used (14 of the 20 lost") for line in lines[rule:])
    traced = command(*next(line for line in lines if "To see it" in line).split()[4:]).stdout
    assert "check failed" in traced
    for text in ("seed by seed", "swapped", "Stored at the start", "stored, never retrieved"):
        assert (text in short, text in long) == (False, True)


def test_what_changes_how_a_number_is_read_needs_no_flag(tmp_path):
    def faulty(family, seed, _):
        return seed < 2 and {"on": None if family == "a" else 1}

    path = stored(tmp_path / "run.db", [tasks("a"), tasks("b")], 3, faulty, status="stopped")
    whole = stored(tmp_path / "whole.db", [tasks("a"), tasks("b")], 3, always(1))

    for text in ("Excluded: 2 eval pairs", "The provider is down.", "*: incomplete", "not complete (stopped)"):
        assert (text in command("report", path).stdout, text in command("report", whole).stdout) == (True, False)
