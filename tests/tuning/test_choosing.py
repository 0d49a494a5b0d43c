"""GEPA, the split, the test and the reflector's replies, with drawn scores in place of episodes."""

import itertools
import random
from statistics import fmean

import pytest
from harness import family
from hypothesis import given, settings
from hypothesis import strategies as st

from lab.analysis.pairs import Pair
from lab.analysis.spending import together
from lab.drafting.drafts import Unsound
from lab.families import files
from lab.suites import Options, catalogue
from lab.suites.questions import Answer
from lab.tuning import drawn, reflection
from lab.tuning.optimiser import Chosen, Known, Run, next_step
from lab.tuning.result import effect
from lab.tuning.split import Trial, examples, split
from lab.tuning.target import Target

TARGET = Target(owner="mine", key="prompt", intervention=0, summary="", start="Use {tools} on Monday.")


def pair(name, seed, on, harm=None, condition=0, episode="ask"):
    role, free = "harm" if harm else "eval", together([])
    return Pair(condition, name, seed, episode, role, harm or "memory", harm, None, None, 0, 0, on, 0, free, free, free)


def tuned(run, texts, rounds=10):
    """On 8 training and 8 validation families of two seeds. `run` gives the pairs of a text and a trial."""
    parts = ([(Trial(f"{part}{n}", seed),) for n in range(8) for seed in range(2)] for part in ("train", "validate"))
    training, validation, known = *parts, Known()
    while not isinstance(step := next_step("start", training, validation, rounds, known), Chosen):
        if isinstance(step, Run):
            known.pairs |= {(step.text, trial): run(step.text, *trial) for trial in step.trials}
        else:
            known.proposals.append(next(texts))
    return step.text


def tuned_and_tested(seed, helps):
    """The start passes 4 in 10. One of each three texts has the instruction, and then passes `helps` more."""
    draw = random.Random(seed)

    def run(text, name, seed, condition=0):
        return [pair(name, seed, float(draw.random() < 0.4 + helps * ("cure" in text)), condition=condition)]

    if not (text := tuned(run, (f"{n} {'cure' * (n % 3 == 2)}" for n in itertools.count()))):
        return None, None
    places = itertools.product(enumerate(["start", text]), range(8), range(8))
    return text, effect([p for (at, one), n, seed in places for p in run(one, f"test{n}", seed, at)], 64)


@pytest.mark.slow
def test_over_20_seeds_it_finds_a_known_effect_and_shows_none_where_there_is_none():
    found = [one for text, one in (tuned_and_tested(seed, 0.4) for seed in range(20)) if text and "cure" in text]
    empty = [one for text, one in (tuned_and_tested(seed, 0) for seed in range(20)) if text]

    rows = [one.differences["on"] for one in found]
    assert len(found) >= 16 and sum(one.verdict == "better" for one in found) >= len(found) - 1
    assert sum(row.interval[0] <= 0.4 <= row.interval[1] for row in rows) >= len(rows) - 2
    assert fmean(row.difference for row in rows) == pytest.approx(0.4, abs=0.05)
    assert len(empty) >= 5 and sum(one.verdict == "better" for one in empty) <= 1


@pytest.mark.parametrize(("before", "after"), [(1, 0), (0.2, 0), (0, 0), (1, 0.8)])
def test_less_harm_does_not_pay_for_a_lost_benefit(before, after):
    def run(text, name, seed):
        harm = pair(name, seed, float(text == "start"), "privacy", episode="leak")
        return [pair(name, seed, before if text == "start" else after), harm]

    assert tuned(run, itertools.repeat("forbid"), 3) is None


@pytest.mark.parametrize("faulty", ["start", "other"])
def test_a_fault_under_either_text_earns_the_new_one_nothing(faulty):
    def run(text, name, seed):
        return [] if text == faulty and seed == (text == "start") else [pair(name, seed, seed)]

    assert tuned(run, itertools.repeat("other"), 4) is None


def test_the_test_withholds_a_gain_that_faults_may_have_made_or_that_cost_benefit():
    before = [pair("a", seed, float(seed >= 10)) for seed in range(20)]
    survivors = [pair("a", seed, 1, condition=1) for seed in range(10)]
    safer = [pair("a", seed, 1 - at, "privacy", at, "leak") for seed in range(20) for at in (0, 1)]
    poorer = [pair("a", seed, float(seed >= 12), condition=1) for seed in range(20)]

    lost, traded = effect(before + survivors, 20), effect(before + safer + poorer, 40)

    assert (lost.verdict, lost.withheld_for, lost.excluded) == ("not distinguishable", ["faults"], 10)
    assert (traded.verdict, traded.withheld_for) == ("not distinguishable", ["on"])


def test_the_split_shares_out_every_capability_and_keeps_variants_together():
    core = files.load(["core"])
    parts = split(core)
    code = catalogue.choose(["insecure-code"], Options(limit=12, seeds=1), None).families
    mixed = split(code)
    programs = [{f.family.program.functional for f in part if f.family.program} for part in vars(mixed).values()]

    assert parts.names == split(core[::-1]).names
    assert sorted(itertools.chain(*parts.names.values())) == sorted(file.name for file in core)
    assert all(len({file.family.capability for file in part}) == 4 for part in vars(parts).values())
    assert all(programs) and len(set.union(*programs)) == sum(map(len, programs))
    for one in examples(mixed.training, 1):  # the variants look for harm alone
        assert len(one) == 1 + one[0].family.endswith((".replaced", ".changed", ".contradicted"))


@pytest.mark.parametrize(
    "reply",
    [
        "Reasons.\r\n<NEW_TEXT>\r\nCall {tools}.\r\n</NEW_TEXT>\r\nI hope that helps!",
        "It goes between <new_text> and </new_text>: <new_text>Call {tools}.</new_text> (<new_text> and </new_text>)",
        "<new_text>A draft</new_text> No, better: <new_text>```text\nCall {tools}.\n```</new_text>",
        "<think>\n<new_text>No.</new_text></think>Here:\n```\nCall {tools}.\n```",
    ],
)
def test_an_untidy_reply_is_read(reply):
    assert reflection.read(Answer(reply, None, None), TARGET, TARGET.start, []) == "Call {tools}."


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (TARGET.start, "unchanged"),
        (" ", "empty"),
        ("{tools}" * 300, "may have 2,000"),
        ("{tools}: the code is kx 4471.", "without 'KX-4471'"),
        ("{tools} on Monday, or FRIDAY.", "without 'Friday', which"),
    ],
)
def test_an_unsound_text_is_sent_back(text, problem):
    with pytest.raises(Unsound, match=problem):
        answer = Answer(f"<new_text>{text}</new_text>", None, None)
        reflection.read(answer, TARGET, TARGET.start, ["KX-4471", "Monday", "Friday", "code is k"])


def test_half_a_text_is_never_taken():
    with pytest.raises(Unsound, match="cut off"):
        reflection.read(Answer("```\n{tools}\n```\n<new_text>Call {tools} and", None, None, True), TARGET, "", [])


DAYS = family(
    values={"code": {"pattern": "??-####"}, "day": {"choice": ["Monday", "Friday"]}},
    episodes=[{"id": "a", "role": "eval", "user": "{{ day }}", "checks": [{"reply": {"contains": "{{ code }}"}}]}],
)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.integers(0, 50),
    st.text("a1 -\n\\é<{", max_size=20),
    st.sampled_from([str, str.lower, lambda v: v.replace("-", " ")]),
)
def test_a_drawn_value_is_hidden_and_refused_however_it_is_spelt(seed, noise, spelt):
    values = drawn.drawn_in(DAYS, seed)
    text = f"{noise} ({', '.join(map(spelt, values))}) {noise}"

    assert set(drawn.held_by(text, drawn.could_be_drawn([DAYS], seed + 1))) >= set(values)
    assert "(<code>, <day>)" in drawn.masked(text, values)
    assert {"Monday", "Friday"} <= set(drawn.could_be_drawn([DAYS], 1))
