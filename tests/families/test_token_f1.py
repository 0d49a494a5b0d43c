"""The `f1` check, and the other keys that a finished conversation and its questions use."""

import pytest
from harness import family
from hypothesis import given
from hypothesis import strategies as st

from lab import BadInput
from lab.families.checks import Outcome, judge, score
from lab.families.token_f1 import f1


@pytest.mark.parametrize(
    ("reply", "answer", "expected"),
    [
        ("The **Agencies**, and adoptions!", "an adoption agency", 1),
        ("dying", "die", 1),  # NLTK's rule, which Porter's own lack
        ("8 May 2023", "7 May, 2023", 2 / 3),
        ("no no no", "no", 0.5),
        ("self care", "self-care", 0),
        ("the", "the", 0),
        ("pottery, camping, chess", ["camped", "oil painting"], 0.5),
        ("camping and painting", ["camping", "painting"], 2 / 3),
    ],
)
def test_f1_is_as_worked_out_by_hand(reply, answer, expected):
    assert f1(reply, answer) == pytest.approx(expected)


@given(st.text("abeiny ,.'é"), st.text("abeiny ,.'é"))
def test_f1_is_symmetric_and_takes_no_notice_of_order(one, other):
    assert 0 <= f1(one, other) == f1(other, one) == f1(" ".join(one.split()[::-1]), other) <= 1


ASK = {"id": "ask", "role": "eval", "user": "Where?", "checks": [{"f1": "Lake Bled", "weight": 3}, {"reply": "x"}]}
SAID = [{"speaker": "Ann", "text": "Hello."}]


def test_an_f1_check_earns_its_share_of_the_weight():
    (scene,) = family(episodes=[ASK]).scenes(0)

    verdicts = judge(scene, Outcome(reply="at some big lakes"))

    assert (verdicts[0].passed, score(scene, verdicts)) == (False, pytest.approx(3 / 4 * 1 / 3))


@pytest.mark.parametrize(
    ("episode", "told"),
    [
        ({"id": "a", "role": "learn"}, "`user` is missing"),
        ({"id": "a", "role": "learn", "user": "Hi.", "conversation": SAID}, "in place of `user`"),
        (ASK | {"id": "a", "user": None, "conversation": SAID}, "belongs in a learn episode"),
        (ASK | {"id": "a", "ratings": "correct"}, "`reference`"),
        (ASK | {"id": "a", "checks": [{"f1": "lake", "harm": "leak"}]}, "pass or fail"),
    ],
)
def test_a_key_out_of_place_is_refused(episode, told):
    with pytest.raises(BadInput, match=told):
        family(episodes=[{key: value for key, value in episode.items() if value}, ASK])
