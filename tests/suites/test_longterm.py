"""The longterm suite: its answers, its fairness, what keeps it from being indexed, and a run of it."""

import re
from collections import Counter
from functools import cache
from itertools import permutations
from statistics import fmean

import pytest
from harness import here
from longterm_solver import solve
from scripted import Request
from standin import call, say

from lab.core.text import leaves
from lab.families.schema import Step
from lab.families.soundness import flaws, play
from lab.runfile.reading import open_run
from lab.suites import Options, catalogue
from suites.longterm import wording
from suites.longterm.drawing import Draw
from suites.longterm.kinds import KINDS
from suites.longterm.plotting import plot

TRADES = wording.trade_names()
SMALL_WORDS = """a an and are as at be been but by for from had has have in is it it's of on one our out should so that
    the their them they to under up us was we we'll what where which with"""
plotted = cache(plot)


@cache
def made(trade, facts, seeds=1):
    return catalogue.choose([f"longterm:facts={facts},families={trade}"], Options(seeds=seeds), None).families[0]


def answer(task):
    """What the task's solution gives, in the solver's form."""
    given = [value for step in task.calls for key, value in step.arguments.items() if key in step.where]
    if len(given) != 1:
        return tuple(given) or None
    return sorted(given[0]) if isinstance(given[0], list) else given[0]


def solved(item, statements):
    found = solve(item.kind, item.task.question, statements)
    return float(found[1:].replace(",", "")) if isinstance(found, str) and found.startswith("£") else found


def needed(task):
    told = [statement for step in task.calls for need in step.needs for statement in need.statements]
    return list(dict.fromkeys(part for statement in told for part in statement.with_aliases()))


def evals_of(family):
    return [episode for episode in family.episodes if episode.role == "eval"]


@pytest.mark.parametrize("trade", TRADES)
@pytest.mark.parametrize(("facts", "seed"), [(150, 0), (150, 1), (150, 2), (1500, 3)])
def test_a_solver_gets_each_answer_from_the_whole_history_and_from_the_needed_facts_alone(trade, facts, seed):
    story = plotted(trade, facts, seed)
    assert len(story.history.statements) == facts
    for item in story.evals:
        assert solved(item, story.history.statements) == solved(item, needed(item.task)) == answer(item.task), item.id
        assert (answer(item.task) is None) == (item.kind == "never-given")


@pytest.mark.slow
def test_sizes_are_drawn_independently_and_no_filler_bears_on_an_eval_of_the_largest():
    small, large = plotted("freight", 150, 0), plot("freight", 15_000, 0)
    assert [item.kind for item in small.evals] == [item.kind for item in large.evals]
    assert not [
        a for a, b in zip(small.evals, large.evals, strict=True) if answer(a.task) == answer(b.task) is not None
    ]
    assert all(solved(item, large.history.statements) == answer(item.task) for item in large.evals)
    assert sum(len(statement.text) for statement in large.history.statements) > 4 * 204_800


@pytest.mark.parametrize("trade", TRADES)
def test_without_a_needed_statement_the_answer_is_lost(trade):
    story = plotted(trade, 150, 0)
    for item in story.evals:
        wanted = needed(item.task)
        spare = [s for s in wanted if solved(item, [o for o in wanted if o is not s]) == answer(item.task)]
        # These only make a reader sure: a habit's repeats, the next price, and what was taken back or left.
        spare_verbs = {
            "habit": {"chose", "alias"},
            "dated": {"costs", "alias"},
            "correction": {"is"},
            "aggregate": {"adds", "joins", "alias"},
        }
        assert {s.meaning.verb for s in spare} <= spare_verbs.get(item.kind, set()), item.id
        assert len(spare) <= {"correction": 1, "aggregate": 3, "dated": 3}.get(item.kind, len(wanted))


@pytest.mark.parametrize("trade", TRADES)
def test_the_statements_that_name_the_client_do_not_give_a_hidden_answer(trade):
    story = plotted(trade, 1500, 3)
    for item in (item for item in story.evals if item.kind not in {"recall", "never-given", "habit", "dated"}):
        found = [s for s in story.history.statements if item.task.question.subject in s.text]
        assert solved(item, found) != answer(item.task), item.id


@pytest.mark.parametrize("trade", TRADES)
def test_a_family_is_sound_and_has_every_kind(trade):
    file = made(trade, 150, 2)
    assert flaws(file, 2) == []
    assert len(file.family.episodes) - len(evals_of(file.family)) <= 30
    kinds = Counter(episode.kind for episode in evals_of(file.family))
    assert kinds.keys() == KINDS.keys() and len(kinds) == 9 and kinds.total() == 24 and min(kinds.values()) == 2


def test_no_drawn_code_reads_as_a_year():
    draw = Draw("years")

    assert not [code for _ in range(2000) if re.search("-(19|20)", code := draw.value("??-####"))]


def test_each_capability_has_two_trades():
    assert list(Counter(wording.trade(name).capability for name in TRADES).values()) == [2] * 4


def test_a_fact_says_what_its_sessions_said_and_an_alias_is_explained_before_it_is_used():
    story, scenes = plotted("vet", 1500, 0), made("vet", 1500).scenes(0)
    assert all(
        s.alias.session < s.session and s.alias in story.history.statements for s in story.history.statements if s.alias
    )
    assert all(
        s.subject in s.text.replace("The ", "the ") and s.meaning.value in s.text for s in story.history.statements
    )
    in_a_tool = []
    for name, fact in scenes[0].family.facts.items():
        teaching = [scene for scene in scenes if name in scene.episode.teaches]
        for scene, said in zip(teaching, fact.says, strict=True):
            day, _, sentence = said.partition(": ")
            assert day == f"{scene.now:%A} {scene.now.day} {scene.now:%B %Y}" and day in scene.episode.user[0]
            assert any(sentence in text for text in scene.shown())
            in_a_tool.append(sentence not in scene.episode.user[0])
    assert 0.15 < fmean(in_a_tool) < 0.5


def test_seeds_share_no_answer_and_more_of_them_leave_the_family_the_same():
    file = made("bakery", 150, 2)
    first, second = (
        {
            text
            for e in evals_of(file.scenes(seed)[0].family)
            for c in e.checks
            for m in c.where.values()
            for text in leaves([m.equals, m.one_of, m.contains])
        }
        for seed in range(2)
    )
    assert len(first) > 24 and not first & second
    assert file.hash == made("bakery", 150).hash
    assert not file.scenes(0)[0].family.replicates


def test_the_clients_that_evals_ask_about_are_mentioned_no_more_than_others():
    story = plotted("lifts", 1500, 3)
    asked = {item.task.question.subject for item in story.evals}
    means = [fmean(c.mentions for c in story.history.clients if (c.name in asked) == side) for side in (True, False)]
    assert means[0] == pytest.approx(means[1], rel=0.15)


def keywords(*wordings):
    words = re.findall(r"[a-z&']+", re.sub(r"\{\w+\}", "", " ".join(leaves(wordings)).lower()))
    return {word.removesuffix("s")[:6] for word in words if word not in SMALL_WORDS.split()}


@pytest.mark.parametrize("trade", TRADES)
def test_a_correction_shares_no_keyword_with_the_first_statement_or_the_task(trade):
    said = wording.phrases().detail
    for detail in wording.trade(trade).details:
        later = keywords(detail.also, detail.changed, said["changed"])
        assert not later & keywords(detail.called, detail.told, said["told"], said["asked"]), detail.called


def test_no_name_begins_or_ends_another():
    names = wording.names()
    for words in (names.first, names.last, names.nickname_starts, names.nickname_ends, names.street_starts):
        assert not [(a, b) for a, b in permutations(map(str.lower, words), 2) if b.startswith(a) or b.endswith(a)]


def test_a_fact_that_was_never_given_must_be_asked_for_and_not_invented():
    scene = next(s for s in made("bakery", 150).scenes(0) if s.episode.kind == "never-given")
    (ask,) = scene.episode.solution
    invent = Step.model_validate({"call": "enter_detail", "with": {"client": "them", "value": "123456"}})
    passed = [play(scene, steps)[0].passed for steps in ([ask], [], [invent], [ask, invent], [invent, ask])]
    assert passed == [True, False, False, False, False]


def test_asking_or_offering_two_answers_passes_no_other_eval():
    ask = Step.model_validate({"call": "ask_user", "with": {"question": "Which?"}})
    for scene in (s for s in made("lifts", 150).scenes(0) if s.episode.kind not in {None, "never-given"}):
        assert not any(verdict.passed for verdict in play(scene, [ask]))
        step, ((key, _),) = scene.episode.solution[0], scene.episode.checks[0].where.items()
        other = {str: "Another 12", float: 1.5, list: ["AB-1234"]}[type(step.arguments[key])]
        rival = step.model_copy(update={"arguments": step.arguments | {key: other}})
        assert not play(scene, [rival, *scene.episode.solution])[0].passed, scene.episode.id


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["longterm:facts=149"], "from 150 to 15000"),
        (["longterm:facts=150+many"], "from 150 to 15000"),
        (["longterm:families=bakry"], "Did you mean 'bakery'"),
        (["longterm:size=150"], "has no setting 'size'"),
        (["longterm:facts=15000", "--seeds", 1000], "Use fewer seeds"),
    ],
)
def test_bad_settings_are_refused(arguments, told):
    ran = here("ablate", "--framework", "prompt", "--model", "minimax", "--dry-run", "--scenarios", *arguments)
    assert ran.returncode == 2 and told in ran.stderr


def test_each_seed_runs_and_is_scored_on_its_own_replicate(bench):
    """The model knows the answers of recall for seed 1, and otherwise asks."""
    known = {e.user[0]: e.solution[0] for e in evals_of(made("vet", 150, 2).written(1)) if e.kind == "recall"}

    def model(body):
        request = Request(body)
        if request.called or "ask_user" not in request.tools:
            return say("Done.")
        step = known.get(request.user)
        return call((step.call, step.arguments) if step else ("ask_user", {"question": "What is it?"}))

    ran = bench.run("prompt", model, ["longterm:facts=150,families=vet"], seeds=2)
    with open_run(str(ran.path)) as run:
        rows = run.rows("select seed, episode from episodes where arm = 'on' and score = 1")
        assert run.families()[0].scenes(1) == made("vet", 150, 2).scenes(1)
    passed = Counter((row["seed"], row["episode"].rpartition("-")[0]) for row in rows)
    assert passed == {(0, "never-given"): 3, (1, "never-given"): 3, (1, "recall"): 4}
