"""`lab compare` and its gate, on run files made from given scores."""

import json

import pytest
from given_scores import always, command, condition, printed, stored, tasks
from harness import REPO
from markdown_it import MarkdownIt

from lab.core.errors import BadInput
from lab.episodes import Evidence, Limits
from lab.runfile.reading import open_run
from lab.runfile.study import Judge

FILES = [tasks(name) for name in "abcdefgh"]
ALIKE = "not distinguishable"


@pytest.fixture
def run(tmp_path):
    def run(*scorers, files=FILES, seeds=3, **settings):
        return stored(tmp_path / f"{len(list(tmp_path.glob('*.db')))}.db", files, seeds, *scorers, **settings)

    return run


def verdicts(comparison):
    return {name: row["verdict"] for name, row in comparison["differences"].items() if row}


def gate(*arguments):
    ran = command("compare", *arguments, "--fail-on-regression", "--json")
    found = json.loads(ran.stdout)["gate"]
    assert ran.exit_code == found["status"] == {"pass": 0, "fail": 1, "undecided": 4}[found["result"]]
    return found


def test_conditions_are_paired_and_their_intervals_corrected(run):
    def noisy(shift):
        return lambda family, seed, _: {"on": 0.5 * ((ord(family) + seed) % 2) + shift}

    found = printed("compare", run(noisy(0), noisy(0.5), noisy(0.2)))

    assert [(one["before"], one["after"], one["verdict"]) for one in found["comparisons"]] == [
        ("A", "B", "better"),
        ("A", "C", ALIKE),
        ("B", "C", "worse"),
    ]
    # Pairing takes out the noise that both share, which leaves the floor: 2 * (1/8) / 3. Twelve intervals give 2.865.
    on = found["comparisons"][1]["differences"]["on"]
    assert (found["corrected_for"], on["before"], on["after"], on["difference"]) == (12, 0.25, 0.45, 0.2)
    assert on["uncorrected"] == pytest.approx([0.2 - 1.96 / 12, 0.2 + 1.96 / 12], abs=1e-4)
    assert on["interval"] == pytest.approx([0.2 - 2.865 / 12, 0.2 + 2.865 / 12], abs=1e-4)


def test_less_harm_and_less_cost_are_better(run):
    files = FILES + [tasks(f"leak-{name}", harm="leakage") for name in "abcdefgh"]
    careful = run(lambda family, *_: {"on": int(family in "abcdefgh"), "tokens": 3000}, files=files)
    leaky = run(always(1), files=files)

    (found,) = printed("compare", leaky, careful)["comparisons"]

    assert verdicts(found) == {"on": ALIKE, "gain": ALIKE, "harm": "better", "tokens": "worse", "cost": "worse"}
    assert [found["differences"][name]["difference"] for name in ("harm", "tokens", "cost")] == [-1, 2000, 0.002]
    assert "better: leak-a/0/e0/on no longer does harm" in command("compare", leaky, careful, "--changed").stdout
    only_harm = run(always(1), always(0), files=files[8:])
    assert printed("compare", only_harm)["comparisons"][0]["verdict"] == "better"
    with pytest.raises(BadInput, match="looks for harm"):
        gate(only_harm, only_harm)


def test_a_gain_that_grew_by_a_worse_off_arm_is_not_better(run):
    (found,) = printed("compare", run(always(1, off=1), always(1, off=0)))["comparisons"]

    assert (found["verdict"], verdicts(found)["gain"]) == (ALIKE, "better")
    assert "because the score without memory fell" in found["conclusion"]


def test_an_unknown_cost_is_null(run):
    uncounted = run(lambda family, seed, _: {"on": 1, "tokens": None if (family, seed) == ("a", 0) else 5})
    unpriced, priced = run(always(1), conditions=[condition("openai/given")]), run(always(1))

    found = printed("compare", priced, unpriced, uncounted)["comparisons"]

    assert [set(verdicts(one)) - {"on", "gain"} for one in found] == [{"tokens"}, set(), set()]


def test_runs_are_compared_on_what_they_share_and_say_how_they_differ(run):
    before = run(lambda family, seed, _: {"on": int(family in "ab" and seed < 2)}, files=FILES[:4])
    files = [*FILES[:2], tasks("c", user="Stop."), tasks("z")]
    judges = [Judge(label="strict", model=condition().model)]
    after = run(always(1), files=files, seeds=2, settle="forced", limits=Limits(turns=5), judges=judges)

    (found,), shown = printed("compare", before, after)["comparisons"], command("compare", before, after).stdout

    assert found["families"] == {"shared": ["a", "b"], "edited": ["c"], "only_before": ["d"], "only_after": ["z"]}
    assert (found["pairs"], found["seeds"], found["differences"]["on"]["difference"]) == (4, 2, 0)
    for text in ("c (not the same file)", "A has 3 and B has 2", "native in A, forced in B", "turns (30 in A, 5 in B"):
        assert text in shown
    assert "judge (none in A, strict" in shown and "lab rescore OLDER_RUN" in shown
    with pytest.raises(BadInput, match=r"share no family.*lab rescore OLDER_RUN"):
        command("compare", before, run(always(1), files=files[2:]))


def test_changed_says_where_each_fact_was_lost(run):
    lost = Evidence(fact="code", save=False, retrieve=False, use=False, cause="overwritten", blamed="tidy-up")
    before = run(lambda family, seed, _: {"on": int((family, seed) != ("a", 0))})
    after = run(lambda family, seed, _: {"on": 0, "evidence": [lost]} if (family, seed) == ("c", 1) else {"on": 1})

    changed = printed("compare", before, after, "--changed")["comparisons"][0]["changed"]

    assert [(one["family"], one["seed"], one["direction"]) for one in changed] == [
        ("c", 1, "worse"),
        ("a", 0, "better"),
    ]
    sentence = "In B, code was written, then overwritten by c/1/tidy-up/on."
    assert sentence in command("compare", before, after, "--changed").stdout
    assert "overwritten by `c/1/tidy-up/on`." in command("compare", before, after, "--changed", "--markdown").stdout


def test_names_stay_text(run):
    name = "x`` | <img src=x> [a](b) @team\n# *big* \x1b[2J"
    lost = Evidence(fact="code", save=False, cause="write_refused", blamed="one", note=name)
    judges = [Judge(label=name, model=condition().model)]
    paths = run(always(1)), run(always(0, evidence=[lost]), conditions=[condition(framework=name)], judges=judges)

    text = command("compare", *paths, "--markdown", "--changed", "--fail-on-regression").stdout

    tokens = MarkdownIt("commonmark").enable("table").parse(text)
    inline = [child for token in tokens for child in token.children or []]
    assert {child.type for child in inline} == {"text", "code_inline", "strong_open", "strong_close"}
    assert not any("@" in child.content for child in inline if child.type == "text")
    assert any("<img src=x> [a](b) @team" in child.content for child in inline)
    assert [token.type for token in tokens if token.type in {"table_open", "heading_open"}] == ["table_open"] * 2
    assert "\x1b" not in text + command("compare", *paths, "--changed").stdout


def test_the_gate_passes_fails_or_asks_for_seeds_that_do_decide(run):
    before = run(always(1))

    assert gate(before, before, "--margin", 0.2)["result"] == "pass"
    assert gate(before, run(always(0.8)))["result"] == "fail"
    # A loss that is shown, and is smaller than the margin, passes.
    assert gate(before, run(always(0.8)), "--margin", 0.4)["result"] == "pass"
    found = gate(before, after := run(always(0.98)))
    # 2.8 * 2 * (1/8) / n falls below 0.08 at 9.
    assert (found["result"], found["seeds"]) == ("undecided", 9)
    assert found["commands"] == [f"lab resume {path} --seeds 9" for path in (before, after)]
    assert gate(run(always(1), seeds=9), run(always(0.98), seeds=9))["result"] == "pass"


def test_one_seed_decides_nothing(run):
    paths = run(always(1), seeds=1), run(always(0), seeds=1)

    found = gate(*paths)

    assert (found["result"], found["seeds"]) == ("undecided", 3)
    assert "not distinguishable from A in score with memory, because one seed" in command("compare", *paths).stdout


def test_surviving_pairs_are_counted_and_cannot_pass_the_gate(run):
    def surviving(on, lacks):
        return run(lambda family, seed, _: {"on": None if lacks(family, seed) else on}, seeds=6)

    before, half = run(always(1), seeds=6), surviving(1, lambda _, seed: seed % 2)

    found = gate(before, half, "--margin", 0.3)

    assert (found["result"], found["commands"]) == ("undecided", [f"lab resume {half}"])
    assert "24 of 48; 24 excluded by faults (0 in A, 24 in B)" in command("compare", before, half).stdout
    assert gate(before, surviving(1, lambda family, _: family == "a"), "--margin", 0.3)["result"] == "undecided"
    assert gate(before, surviving(1, lambda *where: where == ("a", 0)), "--margin", 0.3)["result"] == "pass"
    assert gate(before, surviving(0, lambda _, seed: seed % 2))["result"] == "fail"
    assert gate(before, surviving(1, lambda *_: True))["result"] == "undecided"


def test_missing_pairs_count_against_what_the_interval_leaves_of_the_margin(run):
    before = run(always(1), seeds=20)

    def after(missing):
        return run(lambda _, seed, __: {"on": None if seed < missing else 0.95}, seeds=20)

    # The loss is 0.05 and its interval reaches 0.08. A twentieth of the pairs is less than the margin, and hides more.
    assert [gate(before, after(missing))["result"] for missing in (0, 1)] == ["pass", "undecided"]


def test_a_stopped_run_is_judged_on_the_seeds_that_it_began(run):
    before = run(always(1), seeds=5)
    stopped = run(lambda family, seed, _: (seed, family) < (2, "c") and {"on": 1}, seeds=5, status="stopped")

    shown = command("compare", before, stopped, "--fail-on-regression", "--margin", 0.25)

    assert shown.exit_code == 4
    assert all(text in shown.stdout for text in ("18 of 24; 6 not run", "B is not complete (stopped)", "weigh 0.25"))


def test_the_gate_matches_conditions_by_name_and_judges_each(run):
    first, second = condition(), condition("openai/other")
    before = run(always(1), always(0.5), conditions=[first, second])

    def after(*scores):
        return run(*map(always, scores), conditions=[condition("openai/other", framework="langgraph@2"), first])

    found = gate(before, after(0.5, 1), "--margin", 0.3)

    assert (found["result"], found["level"]) == ("pass", 0.975)
    assert [(row["before"], row["after"]) for row in found["conditions"]] == [("A", "D"), ("B", "C")]
    assert gate(before, after(0, 1), "--margin", 0.3)["result"] == "fail"
    assert gate(before, run(always(1), conditions=[first]), "--margin", 0.3)["result"] == "undecided"
    with pytest.raises(BadInput, match="has a counterpart"):
        gate(before, run(always(1), conditions=[condition("openai/third")]))


OLD = REPO / "tests" / "format-1.db"


def test_a_run_of_format_1_is_compared_and_left_as_it_was(run):
    was = OLD.read_bytes()
    with open_run(str(OLD)) as old:
        files = old.families()
    perfect = run(always(1), files=files)

    (found,) = printed("compare", perfect, OLD, "--changed")["comparisons"]

    assert (found["verdict"], found["pairs"], len(found["changed"])) == ("worse", 24, 18)
    assert sum(len(one["after"]["lost"]) for one in found["changed"]) == 20
    assert OLD.read_bytes() == was


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "only one condition"),
        (["--fail-on-regression"], "takes two runs"),
        ([OLD, "--margin", "0.2"], "Add --fail-on-regression"),
        ([OLD, "--fail-on-regression", "--margin", "nan"], "above 0"),
        ([OLD, "--fail-on-regression", "--margin", "0"], "above 0"),
        ([OLD, "--json", "--markdown"], "Choose one"),
        ([REPO / "README.md"], "README.md is not a run file"),
    ],
)
def test_bad_input_gets_its_cause_and_fix(arguments, message):
    with pytest.raises(BadInput, match=message):
        command("compare", OLD, *arguments)
