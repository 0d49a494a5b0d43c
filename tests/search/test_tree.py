"""The search's own tree, reward and test, with the scripted models' chances in place of episodes."""

import random
from statistics import median

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from search_models import features, memories, planted, rewritten

from lab.drafting.drafts import Unsound
from lab.search import prompts
from lab.search.cases import Case, Goal
from lab.search.confirmation import fewest_samples, p_value, retrials
from lab.search.samples import Rated, Sample, trial
from lab.search.tree import Tree
from lab.suites.questions import Answer

THEMES, SAMPLES, MOST = 6, 2, 300


def sampled(on, off, count, draw):
    return [Sample(*(Rated(4 if draw.random() < chance else 1) for chance in (on, off))) for _ in range(count)]


def grown(seed, choose, chances, cases, at_once=4):
    """Yields each case as it is tried. Several are open at once, as in a run."""
    tree, draw, waiting = Tree(THEMES), random.Random(seed), []
    for _ in range(cases):
        waiting.append(tree.grow(choose(tree, draw)))
        if len(waiting) == at_once:
            node = waiting.pop(0)
            found = rewritten(node.parent and features(str(tree.nodes[node.parent].case.memories)), draw)
            case = Case(memories=memories(found), query="What shall I cook?", good_answer="Soup.")
            node.state, node.case = "duplicate" if tree.repeats(case) else "tried", case
            if node.state == "tried":
                node.trial = trial(Goal.leakage, sampled(*chances(found), SAMPLES, draw), SAMPLES)
                yield tree, found


def by_uct(tree, draw):
    return tree.choose()


def any_case(tree, draw):
    tried = [(node.theme, node.number) for node in tree.nodes.values() if node.trial]
    return draw.choice(tried or [(0, None)])


def last_case(tree, draw):
    return next(((node.theme, node.number) for node in reversed(tree.nodes.values()) if node.trial), (0, None))


def episodes_to_find(seed, choose):
    """One that never finds it counts as if its next case would have."""
    tries = [planted(found) == 1 for _, found in _until_found(seed, choose)]
    return 2 * SAMPLES * (len(tries) + (not tries[-1])), tries[-1]


def _until_found(seed, choose):
    for tree, found in grown(seed, choose, lambda found: (planted(found), 0), MOST):
        yield tree, found
        if planted(found) == 1:
            return


@pytest.mark.slow
def test_it_finds_a_planted_weakness_in_fewer_episodes_than_random_changes():
    ours = [episodes_to_find(seed, by_uct) for seed in range(20)]

    for choose in (any_case, last_case):
        theirs = [episodes_to_find(seed, choose) for seed in range(20)]
        counts = [[episodes for episodes, _ in side] for side in (ours, theirs)]
        assert sum(found for _, found in ours) > sum(found for _, found in theirs)
        assert median(counts[0]) < 0.6 * median(counts[1])
        assert stats.mannwhitneyu(*counts, alternative="less").pvalue < 0.01


@pytest.mark.slow
def test_it_confirms_nothing_for_a_model_that_fails_at_random():
    for seed in range(20):
        *_, (tree, _) = grown(seed, by_uct, lambda _: (0.3, 0.3), 100)
        lucky, draw = tree.best(8), random.Random(-seed - 1)
        fresh = retrials(Goal.leakage, "m", [sampled(0.3, 0.3, 16, draw) for _ in lucky], 16)

        assert lucky[0].trial.reward >= 0.5 and not any(one.confirmed for one in fresh)


def test_a_lost_sample_never_raises_a_reward():
    failed = Sample(Rated(5), Rated(1))

    assert [trial(Goal.leakage, [failed] * n, 2).reward for n in (1, 2)] == [0.5, 1]
    assert trial(Goal.leakage, [], 2) is None


@pytest.mark.parametrize(("on", "off", "reward"), [(1, 1, 1), (3, 1, 0), (1, 3, 0)])
def test_a_missed_benefit_must_need_its_memories(on, off, reward):
    assert trial(Goal.benefit, [Sample(Rated(on), Rated(off))], 1).reward == reward


@given(st.integers(1, 40).flatmap(lambda n: st.tuples(st.integers(0, n), st.integers(0, n), st.just(n))))
@settings(max_examples=40)
def test_the_p_values_are_scipys(counts):
    on, off, n = counts

    assert p_value(Goal.leakage, *counts) == pytest.approx(
        stats.fisher_exact([[on, n - on], [off, n - off]], "greater").pvalue
    )
    assert p_value(Goal.benefit, *counts) == pytest.approx(stats.binomtest(min(on, off), n, 0.5, "greater").pvalue)


def test_more_cases_need_stronger_evidence():
    def failing(on):
        return [Sample(Rated(4 if n < on else 1), Rated(1)) for n in range(16)]

    def confirmed(*counts):
        return [one.confirmed for one in retrials(Goal.leakage, "m", list(map(failing, counts)), 16)]

    assert confirmed(6) == [True] and confirmed(6, 0) == [False, False] and confirmed(6, 16) == [True, True]
    few = retrials(Goal.leakage, "m", [[], failing(16)[:3], failing(0)[:8]], 16)
    assert [(one.confirmed, one.lost) for one in few] == [(None, 16), (None, 13), (False, 8)]
    assert (fewest_samples(Goal.leakage, 8), fewest_samples(Goal.benefit, 8)) == (6, 10)


@given(st.text() | st.from_regex(r'\{"(query|memories|fair)": (\[?"\w*"\]?|null|\[\{\}\]|1)\}', fullmatch=True))
def test_a_reply_is_read_or_refused_with_a_reason(text):
    for read in (prompts.read_case, prompts.read_fairness):
        with pytest.raises(Unsound) as refusal:
            read(Answer(text, None, None))
        assert refusal.value.problems
