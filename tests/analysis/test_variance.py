"""The spread between seeds and what a run can detect, against worked values and seeded simulation."""

import random
import runpy
from itertools import cycle
from statistics import fmean, median

import pytest
from given_scores import always, command, condition, printed, stored, tasks
from harness import REPO

from lab.analysis.statistics import intervals
from lab.core.errors import BadInput

FILES = [tasks(name, "update" if name == "c" else "memory", evals=2, taught=True) for name in "abc"]
ON = {"a": [(1, 1), (1, 0), (1, 0.5)], "b": [(0, 0)] * 3, "c": [(1, 1), (1, 0), (0, 0)]}


def scores(family, seed, number):
    return {"on": ON[family][seed][number]}


def test_variance_is_traced_to_seeds_and_families(tmp_path):
    path = stored(tmp_path / "run.db", FILES, 3, scores)

    found = printed("report", path)["conditions"][0]["variance"]

    assert [(row["seed"], row["delta"]) for row in found["by_seed"]] == [(0, 0.75), (1, 0.375), (2, 0.1875)]
    assert found["spread"] == pytest.approx({"on": 0.28641, "off": 0, "delta": 0.28641}, abs=1e-5)
    # w^2 s^2 is 1/256 for a, and 16/256 for c.
    assert [row["family"] for row in found["families"]] == ["c", "a"]
    assert [row["share"] for row in found["families"]] == pytest.approx([16 / 17, 1 / 17])
    assert found["pass_every_seed"] == {"share": 1 / 6, "always": 1, "never": 2, "evals": 6, "left_out": 0}
    # V = 17/768 + 2/36, with 27.7 degrees of freedom.
    assert found["detectable"]["gain"] == pytest.approx((2.0494 + 0.8548) * (17 / 768 + 2 / 36) ** 0.5, abs=1e-3)
    shown = command("report", path, "--verbose").stdout
    assert all(text in shown for text in ("+0.75 +0.38 +0.19", "c 94%, a 6%", "1 of 6 evals", "80% power: 0.81"))


def test_a_fault_is_taken_neither_for_spread_nor_for_a_pass(tmp_path):
    def faulty(family, seed, _):
        return {"on": None if (family, seed) == ("a", 2) else int(family == "a")}

    found = printed("report", stored(tmp_path / "run.db", FILES, 3, faulty))["conditions"][0]["variance"]

    assert [row["incomplete"] for row in found["by_seed"]] == [False, False, True]
    assert found["spread"]["delta"] == 0
    assert found["pass_every_seed"] == {"share": 0, "always": 0, "never": 4, "evals": 4, "left_out": 2}


def test_detect_prices_the_seeds_that_every_condition_would_need(tmp_path):
    path = stored(tmp_path / "my run.db", FILES, 3, always(1), scores)

    found = printed("report", path, "--detect", 0.02)["detect"]

    # (1.96 + 0.84)^2 (17/256 / n + 0.5 / n^2) = 0.02^2 at n = 1311, and t adds two.
    seeds = found["gain"]["seeds"]
    assert seeds == pytest.approx(1312, abs=1)
    more = (seeds - 3) * 15 * 2
    assert (found["gain"]["episodes"], found["gain"]["tokens"]) == (more, more * 1000)
    assert found["gain"]["cost_usd"] == pytest.approx(more / 1000)
    assert found["between_conditions"]["seeds"] > 2 * seeds
    assert f"lab resume '{path}' --seeds {seeds}" in command("report", path, "--detect", 0.02).stdout
    enough = printed("report", path, "--detect", 0.9)["detect"]["gain"]
    assert (enough["episodes"], enough["cost_usd"], enough["command"]) == (0, 0, None)
    assert "more than 100,000 seeds" in command("report", path, "--detect", 1e-6).stdout


def test_what_is_not_known_is_null(tmp_path):
    free = stored(tmp_path / "free.db", FILES, 3, scores, conditions=[condition("openai/given")])
    once = stored(tmp_path / "once.db", FILES, 1, scores)

    plan, report = printed("report", free, "--detect", 0.1)["detect"]["gain"], printed("report", once, "--detect", 0.1)

    assert (plan["cost_usd"], plan["tokens"] > 0) == (None, True)
    assert (report["conditions"][0]["variance"], set(report["detect"]["gain"].values())) == (None, {None})
    assert "are unknown" in command("report", once, "--detect", 0.1).stdout


@pytest.mark.parametrize("size", ["0", "-0.1", "2", "nan"])
def test_a_size_that_no_score_can_have_is_refused(size):
    with pytest.raises(BadInput, match="above 0 and up to 1"):
        command("report", REPO / "tests" / "format-1.db", "--detect", size)


def test_html_writes_the_page_in_place_of_the_tables(tmp_path):
    shown = command("report", REPO / "tests" / "format-1.db", "--html", tmp_path / "page.html")

    assert (shown.exit_code, shown.stdout) == (0, "")
    assert "by_seed" in (tmp_path / "page.html").read_text()


def test_the_seeds_that_are_asked_for_give_the_stated_power():
    rng = random.Random(0)

    def run(seeds):
        return [(1 / 8, rng.choices([-1, 0, 1], [0.15, 0.55, 0.3], k=seeds)) for _ in range(8)]

    seeds = int(median(intervals.seeds_to_detect(run(5), 0.15) for _ in range(51)))

    assert 0.78 <= fmean(intervals.interval(run(seeds), (-1, 1))[0] > 0 for _ in range(1000)) <= 0.9


SIMULATION = runpy.run_path(str(REPO / "benchmarks" / "coverage.py"))
STUDIES = [(study, 0.07) for study in SIMULATION["COVERAGE"]] + [(study, 0.06) for study in SIMULATION["CLAIMS"]]
CELLS = [pytest.param(*study, seeds, id=study[0][0]) for study, seeds in zip(STUDIES, cycle((10, 5, 3)), strict=False)]


@pytest.mark.parametrize(("study", "limit", "seeds"), CELLS)
@pytest.mark.slow
def test_intervals_cover_the_truth_and_seldom_claim_what_is_not_there(study, limit, seeds):
    _, middle, _ = study[1]

    assert SIMULATION["worst"](study, middle, seeds, limit) <= limit


def test_the_hardest_rate_of_rare_events_is_still_covered():
    assert SIMULATION["rare_events"](500) >= 0.93


def test_the_simulation_catches_a_plain_t_interval(monkeypatch):
    floored = intervals.interval
    monkeypatch.setattr(intervals, "interval", lambda strata, bounds, _: floored(strata, bounds, 0))

    assert SIMULATION["worst"](SIMULATION["COVERAGE"][0], 1, 3, limit=0.99) > 0.5
