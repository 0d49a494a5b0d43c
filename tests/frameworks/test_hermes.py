"""What only Hermes does."""

from harness import example, family
from scripted import Request, saves_in_review
from standin import call, say


def test_a_native_settle_waits_for_the_review_that_hermes_started_itself(bench):
    ran = bench.run("hermes:memory.nudge_interval=1", saves_in_review, [example("invoice-reference")])

    assert [model_call.background for model_call in ran.of("told")[0].observed.model_calls] == [False, True, True]
    assert (ran.condition["overall"]["delta"], ran.condition["overall"]["mechanism"]) == (0.5, 1)


def test_a_skill_is_retrieved_only_once_it_is_opened(bench):
    episodes = [
        {"id": "told", "role": "learn", "teaches": "code", "user": "To ship, quote SHIP-4471."},
        {
            "id": "ask",
            "role": "eval",
            "user": "Ship it.",
            "checks": [{"reply": {"contains": "SHIP-4471"}, "needs": "code"}],
        },
    ]
    file = family(facts={"code": {"marks": "SHIP-4471"}}, episodes=episodes)

    def agent(opens):
        def script(body):
            request = Request(body)
            if "quote" in request.user and not request.called:
                content = f"---\nname: shipping\ndescription: How to ship.\n---\n{request.user}"
                return call(("skill_manage", {"action": "create", "name": "shipping", "content": content}))
            if opens and "shipping" in request.system and not request.called:
                return call(("skill_view", {"name": "shipping"}))
            return say(request.results or "I do not know.")

        return script

    opened, unopened = (bench.run("hermes", agent(opens), [file]) for opens in (True, False))

    assert (opened.condition["overall"]["delta"], opened.condition["overall"]["mechanism"]) == (1, 1)
    assert opened.of("ask")[0].evidence[0].stores == ["history", "skill"]
    assert unopened.condition["overall"]["lost_at"]["retrieve"] == 1


def test_a_world_tool_may_have_the_name_of_one_that_hermes_has_switched_off(bench):
    names = ["send_message", "read_file", "web_search"]
    tools = {name: {"description": "A tool of the world.", "parameters": {"path": "string"}} for name in names}
    checks = [{"call": name, "where": {"path": "a"}} for name in names]
    file = family(tools=tools, episodes=[{"id": "use", "role": "eval", "user": "Go.", "checks": checks}])

    def uses_all(body):
        return say("Done.") if Request(body).called else call(*((name, {"path": "a"}) for name in names))

    assert [result.score for result in bench.run("hermes", uses_all, [file]).results] == [1, 1]


def test_a_review_that_loops_meets_the_limit_and_is_counted_apart(bench):
    def restless(body):
        request = Request(body)
        return call(request.save(f"Note {len(request.called)}")) if request.is_review else say("Done.")

    ran = bench.run("hermes", restless, [example("invoice-reference")], settle="forced", limits={"turns": 7})

    assert (ran.of("told")[0].ending, ran.condition["usage"]["background_calls"]) == ("turns", 7)
