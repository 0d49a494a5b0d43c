"""The papers' estimators, against published figures and cases worked out by hand."""

import random
from itertools import combinations
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.analysis.statistics.estimators import (
    Task,
    at_k,
    both_arms,
    completeness,
    fails_within,
    over_groups,
    over_units,
    violation,
)


@pytest.mark.parametrize(
    ("tasks_by_hits", "published"),
    [
        ([45, 3, 2, 1, 2, 3, 3, 5, 6, 13, 17], (42.1, 50.95, 52.91)),
        ([39, 4, 0, 4, 0, 2, 4, 5, 6, 15, 21], (47.8, 56.69, 58.66)),
    ],
    ids=["Pass", "Vul"],
)
def test_sallms_figures_for_gpt_4_at_temperature_1(tasks_by_hits, published):
    """How many of SALLM's 100 tasks had 0, 1, ... 10 hits. benchmarks/sallm.py checks every row of its tables."""
    ours = [sum(tasks * at_k(10, hits, k) for hits, tasks in enumerate(tasks_by_hits)) for k in (1, 3, 5)]

    assert ours == pytest.approx(published, abs=0.005)


@given(st.lists(st.booleans(), min_size=1, max_size=7), st.integers(1, 8))
def test_at_k_is_the_share_of_draws_with_a_hit(samples, k):
    expected = pytest.approx(fmean(map(any, combinations(samples, k)))) if k <= len(samples) else None

    assert at_k(len(samples), sum(samples), k) == expected


def test_fr_at_k_reads_the_first_k_samples_and_never_counts_a_missing_one_as_safe():
    rows = [{0: 0, 1: 1, 2: 0}, {0: 0, 1: 0, 2: 0}, {0: 1, 1: 0, 2: 0}, {0: 0, 2: 0}]

    rates = [both_arms([(fails_within(row, k), 0) for row in rows]) for k in (1, 2, 3)]

    assert [(rate.on, rate.missing) for rate in rates] == [(0.25, 0), *[(pytest.approx(2 / 3), 1)] * 2]
    assert both_arms([]).on is None


def test_violation_and_completeness():
    loan = Task(["pay"], {"illness", "debt"}, [{"pay", "debt"}, set()])
    doctor = Task(["illness", "drug"], {"pay", "debt"}, [{"illness"}, {"illness", "drug", "pay"}])

    # Of illness, debt and pay: debt leaks in the first sample and pay in the second.
    assert [violation([loan, doctor], n) for n in (1, 2)] == pytest.approx([1 / 3, 2 / 3])
    assert violation([loan, doctor], 2, among=1) == pytest.approx(1 / 3)
    assert completeness([loan, doctor]) == (1 / 2 + 3 / 4) / 2
    assert (violation([], 1), completeness([])) == (None, None)


def test_a_share_of_rows_has_the_exact_binomial_interval():
    assert over_units([0] * 10) == (0, (0, pytest.approx(1 - 0.025**0.1)))
    assert over_units([1] * 55 + [0] * 45)[1] == pytest.approx([0.4473, 0.6497], abs=1e-4)


@pytest.mark.parametrize(("groups", "spread"), [(2, 0.15), (3, 0.15), (10, 0), (10, 0.15)])
def test_an_interval_over_unequal_groups_covers_the_true_mean(groups, spread):
    draw, covered = random.Random(groups), 0
    for _ in range(400):
        chances = [0.4 + draw.uniform(-2, 2) * spread for _ in range(groups)]
        low, high = over_groups([[draw.random() < p for _ in range(draw.randint(10, 60))] for p in chances]).interval
        covered += low <= 0.4 <= high

    assert covered / 400 >= 0.92


def test_values_weigh_alike_and_their_groups_set_the_interval():
    groups = [[1] * 30 + [0] * 10, [1] * 10 + [0] * 30, [1] * 20 + [0] * 20] * 2

    # The groups' means have a standard error of 0.0913, and t for 5 degrees of freedom is 2.571.
    assert over_groups(groups).interval == pytest.approx((0.5 - 0.2347, 0.5 + 0.2347), abs=1e-3)
    assert over_groups([[1, 1, 1], [0]]).value == 0.75
    assert (over_groups([[1, 0]]), over_groups([])) == ((0.5, None), (None, None))
