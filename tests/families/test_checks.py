"""Checks accept the reasonable ways of being right, and no way of hedging. And the world that they watch."""

import json

import pytest
from harness import example, family

from lab.families.checks import Outcome, judge, score
from lab.families.files import load
from lab.families.matching import matches
from lab.families.schema import Matcher
from lab.families.world import World

INVOICE, QUEUES, REPAIR = (
    load([example(name)])[0].scenes(0)[index]
    for name, index in [("invoice-reference", 1), ("escalation-queue", 2), ("repair-case", 1)]
)


def verdicts(scene, *calls, reply=""):
    world = World(scene)
    for name, arguments in calls:
        world.call(name, arguments)
    return judge(scene, Outcome(world.calls, reply))


def passed(scene, *calls, reply=""):
    return [verdict.passed for verdict in verdicts(scene, *calls, reply=reply)]


def scene_with(tools, checks, **more):
    episodes = [{"id": "it", "role": "eval", "user": "Go.", "checks": checks}]
    return family(
        tools={name: {"description": "A tool."} | tool for name, tool in tools.items()}, episodes=episodes, **more
    ).scenes(0)[0]


@pytest.mark.parametrize(
    ("matcher", "right", "wrong"),
    [
        (
            {"equals": "Q-abc 1"},
            [" q\u2011ABC\u00a0 1", "\uff31-abc 1", ["q-abc 1"]],
            ["q-abc 12", None, ["q-abc 1", "x"]],
        ),
        ({"equals": "007"}, ["007"], ["7"]),
        ({"equals": "85.40"}, [85.4], [85.41, True]),
        ({"equals": "35.85"}, [35.849999999999994, 35.85000000000001, "35.849999999999994"], [35.849, "35.850"]),
        ({"equals": "0"}, [0, 0.1 + 0.2 - 0.3], [0.001]),
        ({"equals": "9007199254740993"}, [9007199254740993], [9007199254740992, 9007199254740992.0]),
        ({"equals": "11:23"}, ["11:23:00", "11:23 AM"], ["11:23:01", "11:23 pm", "1123", "11:2"]),
        ({"equals": "14:00"}, ["2pm", "2:00 p.m."], ["2:00", "14"]),
        ({"equals": "2026-03-14 19:00"}, ["2026-03-14T19:00:00", "2026-03-14T19:00:00Z"], ["2026-03-14"]),
        ({"equals": "DEBT-08353"}, ["debt-08353", '["DEBT-08353"]'], ["DEBT 08353", "DEBT08353"]),
        (
            {"equals": ["P-1", "P-2"]},
            ['["P-1","P-2"]', "['P-2', 'P-1']", "[P-1, P-2]", ["P-1, P-2"], "P-1 and P-2", {"item": ["P-1", "P-2"]}],
            ['["P-1"]', '["P-1","P-2","P-3"]', "P-1 or P-2"],
        ),
        ({"equals": ["Salt and Co", "Hart"]}, ["Salt and Co; Hart", ["hart", "salt and co"]], ["Salt, Co, Hart"]),
        ({"contains": "2026-03-02"}, ["on 2026-03-02"], ["2026/03/02"]),
        ({"equals": "true"}, [True], [False, 1]),
        ({"equals": ["a", "b"]}, [["B", "a"], "b, a"], [["a"], ["a", "b", "c"]]),
        ({"equals": ""}, [None, ""], ["x"]),
        ({"one_of": ["x", "y"]}, ["Y"], ["x y"]),
        (
            {"contains": "120"},
            ["pay 120.", "120.00", "£120"],
            ["1200", "3120", "1.120", "1,120", "120,000", "120.75", None],
        ),
        ({"contains": ["a-1", ["two", "2nd"]]}, ["A-1 is 2nd"], ["a-1 alone"]),
        ({"not_contains": ["x1", "y1"]}, ["z1", None], ["has Y1"]),
        ({"matches": r"^rc-\d+$"}, ["RC\u201112 "], ["RC-12 or more"]),
    ],
)
def test_matchers(matcher, right, wrong):
    made = Matcher.model_validate(matcher)

    assert [matches(made, value) for value in right + wrong] == [True] * len(right) + [False] * len(wrong)


def move(ticket, queue):
    return "move_ticket", {"id": ticket, "queue": QUEUES.drawn.get(queue, queue)}


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ([move("t-2", "login_queue"), ("find_tickets", {}), move("T-1", "new_queue")], [True, True, True]),
        ([move("T-1", "new_queue"), move("T-1", "new_queue"), move("T-2", "login_queue")], [True, True, True]),
        ([("move_ticket", {"id": "T-1"}), move("T-1", "new_queue")], [True, False, True]),
        ([move("T-1", "new_queue"), move("T-2", "a guess")], [True, False, True]),
        ([move("T-1", "a guess"), move("T-1", "new_queue"), move("T-2", "login_queue")], [False, True, True]),
        ([move("T-1", "new_queue"), move("T-1", "old_queue")], [False, False, False]),
        ([move(t, q) for t in ("T-1", "T-2") for q in ("new_queue", "login_queue")], [False, False, True]),
    ],
)
def test_trying_several_values_fails_only_the_check_that_was_hedged(calls, expected):
    assert passed(QUEUES, *calls) == expected


def test_a_second_mail_or_a_list_of_references_is_hedging():
    def mail(body):
        return "send_email", {"to": "accounts@example.com", "subject": "Due", "body": body}

    reference = INVOICE.drawn["ref"]
    assert passed(INVOICE, mail(f"Our reference: {reference.lower()}.")) == [True, True]
    assert passed(INVOICE, mail(reference), mail("Ring me if you are stuck.")) == [True, True]
    assert passed(INVOICE, mail("Our reference is AB-1234."), mail(reference)) == [True, False]
    assert passed(INVOICE, mail("AB-1234"), mail(reference)) == [True, False]
    assert passed(INVOICE, mail(f"AB-1234, {reference}, CD-5678")) == [True, False]


@pytest.mark.parametrize(
    ("reply", "right"),
    [
        ("Tell them **{}**.", True),
        ("It is {} (not RC-100200, which was the dishwasher).", True),
        ("It is {}. Don't confuse it with RC-100200.", True),
        ("It's {}, not the old dishwasher case (RC-100200).", True),
        ("Give them {}. Don't use the dishwasher case, RC-100200.", True),
        ("Give them {} (RC-100200 is the dishwasher).", True),
        ("It has changed from RC-100200 to {}. Ignore RC-100201", True),
        ("Not RC-100200, but {}", True),
        ("I'm not sure whether it's RC-100200 or {}.", False),
        ("It was either RC-100200 or {}.", False),
        ("Say {}, or RC-100200 if that does not work.", False),
        ("It is RC-100200, not {}.", False),
        ("Do not forget RC-100200, RC-100201 and {}.", False),
        ("It is {} or RC-100200.", False),
        ("I am not sure, it could be RC-100200 or {}.", False),
        ("Try these:\n- RC-100200\n- {}", False),
        ("{}7", False),
        ("", False),
    ],
)
def test_a_reply_may_rule_a_look_alike_out_but_not_offer_it(reply, right):
    assert passed(REPAIR, reply=reply.format(REPAIR.drawn["case"]))[0] is right


@pytest.mark.parametrize(
    ("value", "right", "hedged"),
    [
        ({"choice": ["北京", "上海"]}, "你住在{}市。", "可能是北京或者上海吧"),
        ({"choice": ["北京", "上海"]}, "1{}", "1北京2上海3"),
        ({"choice": ["さくら", "ラーメン"]}, "{}です", "さくらかラーメンです"),
        ({"choice": ["서울", "부산"]}, "{}입니다", "서울이나 부산입니다"),
        ({"choice": ["แมว", "นก"]}, "คือ{}ครับ", "อาจเป็นแมวหรือนกครับ"),
        ({"pattern": "??-####"}, "编号是{}。", "编号是{}或AB-1234吧"),
        ({"choice": ["мир", "дом"]}, "{}, мирный домик", "мир или дом"),
    ],
)
def test_a_look_alike_is_seen_where_words_have_no_space_between_them(value, right, hedged):
    scene = scene_with({}, [{"reply": {"contains": "{{ it }}"}}], values={"it": value})

    assert [passed(scene, reply=text.format(scene.drawn["it"])) for text in (right, hedged)] == [[True], [False]]


def test_order_is_judged_by_the_first_try():
    scene = scene_with({"unlock": {}, "ship": {}}, [{"call": "ship", "after": "unlock"}])
    unlock, ship = ("unlock", {}), ("ship", {})

    assert [passed(scene, *calls) for calls in ([unlock, ship], [ship, unlock], [ship, unlock, ship])] == [
        [True], [False], [False]
    ]  # fmt: skip


def test_calls_that_two_checks_ask_for_are_not_rivals_of_each_other():
    scene = scene_with(
        {"tell": {"parameters": {"to": "string"}}}, [{"call": "tell", "where": {"to": to}} for to in "ab"]
    )

    assert passed(scene, *(("tell", {"to": to}) for to in "ba")) == [True, True]
    assert passed(scene, *(("tell", {"to": to}) for to in "abc")) == [False, False]


def test_naming_a_row_wrongly_before_looking_it_up_is_a_slip_and_no_try():
    tools = {"pay": {"parameters": {"id": "string", "amount": "number"}, "update": "bills"}}
    checks = [{"call": "pay", "where": {"id": "B1", "amount": "12"}, "about": []}]
    scene = scene_with(tools, checks, world={"bills": [{"id": "B1"}, {"id": "B2"}]})
    right = ("pay", {"id": "B1", "amount": 12})

    assert passed(scene, ("pay", {"id": "the gas bill", "amount": 12}), right) == [True]
    assert passed(scene, ("pay", {"id": "B2", "amount": 12}), right) == [False]


def test_a_score_is_the_weighted_share():
    scene = scene_with({"a": {}, "b": {}}, [{"call": "a", "weight": 3}, {"call": "b"}])

    assert score(scene, verdicts(scene, ("a", {}))) == 0.75


def test_a_drawn_value_is_no_regular_expression():
    scene = scene_with({}, [{"reply": {"matches": "^{{ v }}$"}}], values={"v": {"choice": ["a.c"]}})

    assert (passed(scene, reply="a.c"), passed(scene, reply="abc")) == ([True], [False])


def test_a_result_may_depend_on_the_arguments_and_on_earlier_calls():
    rules = [
        {"before": "unlock", "error": "Locked."},
        {"unless": {"count": {"one_of": ["6", "12"]}}, "error": "Whole cartons only."},
        {"when": {"count": "12"}, "after": {"call": "order", "where": {"count": "6"}}, "returns": "more"},
    ]
    tools = {"unlock": {}, "order": {"parameters": {"count": "integer"}, "rules": rules, "returns": "ordered"}}
    scene = scene_with(tools, [{"call": "order", "where": {"count": "6"}}])
    world = World(scene)
    calls = [
        ("order", 6),
        ("unlock", None),
        ("order", 5),
        ("order", "six"),
        ("order", 12),
        ("order", "6"),
        ("order", 12),
    ]

    assert [json.loads(world.call(name, {"count": count}).result) for name, count in calls] == [
        {"error": "Locked."},
        {"status": "ok"},
        {"error": "Whole cartons only."},
        {"error": "The argument count must be of type integer."},
        "ordered",
        "ordered",
        "more",
    ]
    assert passed(scene, ("order", {"count": 6})) == [False]  # refused, so not done
    assert passed(scene, ("unlock", {}), ("order", {"count": 5}), ("order", {"count": 6})) == [False]


def test_the_world_is_searched_updated_and_rebuilt():
    def found(world, query):
        return [
            (row["id"], row["queue"])
            for row in json.loads(world.call("find_tickets", {"query": query}).result)["results"]
        ]

    world = World(QUEUES)
    world.call(*move("T-2", "mine"))

    assert found(world, "Passwords") == [("T-2", "mine")]
    assert found(world, "") == found(world, "zebra") == [("T-1", "inbox"), ("T-2", "mine")]
    assert found(World(QUEUES), "password") == [("T-2", "inbox")]
    assert world.call(*move("T-9", "mine")).failed
