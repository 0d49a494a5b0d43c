"""The longterm suite's own figures, from given scores."""

import re

import pytest
from given_scores import longterm_run
from harness import here, read_report

from lab.reports.conclusion import conclude
from lab.reports.schema import ConditionReport


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return longterm_run(tmp_path_factory.mktemp("longterm") / "run.db")


@pytest.fixture(scope="module")
def figures(path):
    return read_report(path)["conditions"][0]["suites"]["longterm"]


def test_each_kind_has_its_score_in_both_arms(figures):
    kinds = {kind: (row["on"], row["off"], row["n"]) for kind, row in figures["kinds"].items()}

    assert len(kinds) == 9
    assert [kinds[kind] for kind in ("recall", "chain", "never-given")] == [(1, 0, 16), (0.5, 0, 8), (1, 1, 12)]
    assert [figures["sizes"][size]["kinds"]["chain"]["on"] for size in ("150", "300")] == [1, 0]


def test_with_one_seed_the_answer_names_memory_and_points_to_the_suites_figures(path):
    told = conclude(ConditionReport.model_validate(read_report(path)["conditions"][0]), seeds=1)

    assert "the agent scored 0.65 with memory and 0.12 without, a gain of +0.52. The suite's own figures follow" in told


def test_a_kinds_interval_rests_on_all_the_sizes(figures):
    alone = figures["sizes"]["150"]["kinds"]["recall"]["intervals"]["on"]

    assert 0 <= alone[0] < figures["kinds"]["recall"]["intervals"]["on"][0] < 1


def test_the_score_is_given_against_size(figures, path):
    scores = {size: (row["score"]["on"], row["score"]["off"]) for size, row in figures["sizes"].items()}

    assert scores == {"150": (1, 3 / 24), "300": (pytest.approx(7 / 24), 3 / 24)}
    assert re.search(r"\n300 +0\.29 \(\S+\) +0\.12 \(\S+\) +\+0\.17 \(\S+\) +48\n", here("report", path).stdout)


def test_the_cost_of_a_solved_task_is_given_against_size(figures, path):
    small, large = (figures["sizes"][size]["cost"] for size in ("150", "300"))

    assert [cost["on"]["tokens_per_solved"] for cost in (small, large)] == pytest.approx([1000, 3000 * 24 / 7])
    assert [cost["on"]["usd_per_solved"] for cost in (small, large)] == pytest.approx([0.001, 0.003 * 24 / 7])
    assert [cost["learning"]["tokens_per_solved"] for cost in (small, large)] == pytest.approx([30e3 / 24, 30e3 / 7])
    printed = here("report", path).stdout
    assert re.search(r"\n300 +10,286\b.* \$0\.0103\b.* 4,286\b", printed)
    assert re.search(r"\n300 +- +- +-\n", printed)  # the second condition solved nothing
