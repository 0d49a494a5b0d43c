"""The cost of being right, on run files made from given scores and tokens."""

import json

import pytest
from given_scores import always, command, condition, printed, stored, tasks, with_intervention
from harness import family

from lab.core.errors import BadInput

FILES = [tasks(name, evals=2, taught=True) for name in "abcdefgh"]
ALIKE = "not distinguishable"


@pytest.fixture
def run(tmp_path):
    def run(*scorers, files=FILES, seeds=3, **settings):
        return stored(tmp_path / f"{len(list(tmp_path.glob('*.db')))}.db", files, seeds, *scorers, **settings)

    return run


def reported(path):
    return printed("report", path)["conditions"][0]


def gate(*arguments):
    ran = command("compare", *arguments, "--fail-on-regression", "--json")
    return ran.exit_code, json.loads(ran.stdout)["gate"]


def test_failed_evals_are_paid_for_and_learning_is_kept_apart(run):
    path = run(lambda _, __, number: [{"on": 1, "tokens": 2500}, {"on": 0.5, "tokens": 9500}][number])

    cost = reported(path)["cost"]

    assert (cost["on"]["tokens_per_eval"], cost["on"]["tokens_per_solved"]) == (6000, 8000)
    assert cost["on"]["usd_per_solved"] == pytest.approx(0.008)
    # Every cluster is alike, which leaves the floor: the score is 0.75, give or take 1.96 * sqrt(2) * (1/8) / 3.
    half = 1.96 * 2**0.5 / 24
    # The upper end has that share of the evals fail, at ten times the price.
    most = 6000 * (1 - half + 10 * half) / (0.75 * (1 - half))
    assert cost["on"]["intervals"]["tokens_per_solved"] == pytest.approx([6000 / (0.75 + half), most], rel=1e-4)
    assert (cost["learning"]["tokens_per_eval"], cost["learning"]["tokens_per_solved"]) == (
        500,
        pytest.approx(2000 / 3),
    )
    assert (cost["off"]["tokens_per_eval"], cost["off"]["tokens_per_solved"]) == (6000, None)
    curve = [(point["tokens"], point["on"]) for point in cost["within_budget"]]
    assert curve == [(1500, 0), (2500, 0.5), (4000, 0.5), (6000, 0.5), (10_000, 0.75)]
    assert "with memory: 8,000 tokens (" in command("report", path).stdout


def test_a_score_that_could_be_zero_leaves_the_cost_without_an_interval(run):
    found = reported(run(lambda family, seed, _: {"on": int((family, seed) == ("a", 0))}))

    assert found["overall"]["intervals"]["on"][0] == 0
    cost = found["cost"]["on"]
    assert (cost["tokens_per_solved"], cost["intervals"]["tokens_per_solved"]) == (pytest.approx(24_000), None)


def test_an_excluded_pair_takes_its_share_of_the_learning_with_it(run):
    cost = reported(run(lambda _, __, number: {"on": None if number else 1}))["cost"]

    assert cost["learning"]["tokens_per_solved"] == 500


def test_what_is_not_known_is_null(run):
    uncounted = run(lambda family, seed, _: {"on": 1, "tokens": None if (family, seed) == ("a", 0) else 5})
    unpriced = run(always(1), conditions=[condition("openai/given")], seeds=1)

    found, free = reported(uncounted), reported(unpriced)["cost"]["on"]

    assert (found["cost"]["on"]["tokens_per_solved"], found["cost"]["within_budget"]) == (None, None)
    assert found["token_sources"] is None
    assert (free["tokens_per_solved"], free["usd_per_solved"], free["usd_per_eval"]) == (1000, None, None)
    assert set(free["intervals"].values()) == {None}
    compared = printed("compare", unpriced, uncounted)["comparisons"][0]["cost"]
    assert [compared[name] for name in ("tokens_per_solved", "usd_per_solved", "within_budget")] == [None] * 3
    harm_only = reported(run(always(1), files=[tasks("leak", harm="leakage")]))
    assert (harm_only["cost"], harm_only["ceiling"], harm_only["floor"]) == (None, None, None)


def test_two_memories_that_tie_on_score_are_ranked_by_cost(run):
    path = run(always(1, tokens=30_000), always(1, tokens=10_000), always(1, tokens=10_500), always(0.2, tokens=100))

    found = {(one["before"], one["after"]): one for one in printed("compare", path)["comparisons"]}

    cheaper = found["A", "B"]
    assert (cheaper["verdict"], cheaper["ranking"]) == (ALIKE, {"verdict": "better", "verdict_on": "tokens_per_solved"})
    assert cheaper["cost"]["tokens_per_solved"]["ratio"] == pytest.approx(1 / 3)
    assert (cheaper["cost"]["budget"], cheaper["cost"]["within_budget"]["difference"]) == (20_000, 1)
    assert "On cost it ranks above A, with 0.33 times the tokens per solved task." in cheaper["conclusion"]
    assert found["B", "C"]["ranking"] == {"verdict": ALIKE, "verdict_on": "on"}
    # Being cheap does not make up for being wrong.
    assert found["A", "D"]["ranking"] == {"verdict": "worse", "verdict_on": "on"}
    assert printed("compare", path, "--budget", 30_000)["comparisons"][0]["cost"]["within_budget"]["difference"] == 0


def test_the_gate_judges_cost_only_when_asked(run):
    before, dearer, same = (run(always(1, tokens=tokens), seeds=6) for tokens in (1000, 2000, 1020))
    tokens, within = ("--gate-on", "tokens-per-solved"), ("--gate-on", "within-budget", "--budget")

    status, found = gate(before, dearer, *tokens)

    assert [(row["measure"], row["result"]) for row in found["conditions"]] == [
        ("on", "pass"),
        ("tokens_per_solved", "fail"),
    ]
    assert (status, found["level"], found["conditions"][1]["difference"]) == (1, 0.975, 1)
    assert gate(before, dearer)[0] == gate(dearer, before, *tokens)[0] == gate(before, same, *tokens)[0] == 0
    assert gate(before, dearer, *tokens, "--cost-margin", 1.5)[0] == 0
    assert gate(before, dearer, "--gate-on", "usd-per-solved")[0] == 1
    assert [gate(before, dearer, *within, budget)[0] for budget in (1999, 2000)] == [1, 0]
    status, found = gate(before, same, *tokens, "--cost-margin", 0.1)
    more = [run(always(1, tokens=tokens), seeds=found["seeds"]) for tokens in (1000, 1020)]
    assert (status, gate(*more, *tokens, "--cost-margin", 0.1)[0]) == (4, 0)


def test_an_unknown_cost_never_passes_the_gate(run):
    unpriced = run(always(1), conditions=[condition("openai/given")], seeds=6)

    status, found = gate(unpriced, unpriced, "--gate-on", "usd-per-solved")

    assert (status, "no price" in found["conditions"][1]["reason"]) == (4, True)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--gate-on tokens-per-solved", "Add --fail-on-regression"),
        ("--fail-on-regression --gate-on within-budget", "such as --budget"),
        ("--fail-on-regression --cost-margin 0.5", "Add --gate-on"),
        ("--fail-on-regression --gate-on usd-per-solved --cost-margin nan", "above 0"),
    ],
)
def test_a_gate_that_is_half_given_is_refused(flags, message):
    with pytest.raises(BadInput, match=message):
        command("compare", "before", "after", *flags.split())


def test_an_intervention_has_an_effect_on_the_score_and_on_the_cost(run):
    path = run(always(0.5), always(1, tokens=6000), conditions=[condition(), with_intervention()])

    (effect,) = printed("report", path)["effects"]

    assert (effect["on"]["effect"], effect["cost"]["tokens_per_solved"]["ratio"]) == (0.5, 3)
    assert effect["conclusion"] == "It raised the score with memory. It raised the tokens per solved task by 200%."


@pytest.mark.parametrize(
    ("on", "control", "named", "words"),
    [
        (1, 1, (True, False), "--scenarios longterm"),
        (0.9, 1, (False, False), None),
        (0, 1, (False, False), None),
        (0, 0.25, (False, True), "the model cannot do these tasks"),
    ],
)
def test_a_ceiling_or_a_floor_is_named(run, on, control, named, words):
    roles = [{"id": role, "role": role, "user": "Go.", "checks": [{"reply": "x"}]} for role in ("eval", "control")]

    found = reported(
        run(lambda _, __, n: {"on": control if n else on, "off": control * n}, files=[family(episodes=roles)])
    )

    assert (found["ceiling"], found["floor"]) == named
    said = [text for text in ("--scenarios longterm", "the model cannot do these tasks") if text in found["conclusion"]]
    assert said == [words] * bool(words)
