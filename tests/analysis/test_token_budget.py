"""A limit on tokens, and where tokens come from, through a real framework. The provider counts by length."""

import json

import pytest
from harness import example, family, here, read_report
from scripted import Agent
from standin import Http, call, completion, say

from lab.episodes import Limits

FAMILIES = [example("invoice-reference"), example("repair-case")]


def counting(script):
    def provider(body):
        texts = [message.get("content") or "" for message in body["messages"]]
        usage = {"prompt_tokens": len("".join(texts) + json.dumps(body.get("tools", []))) // 4, "completion_tokens": 5}
        return Http(200, completion(body, script(body)) | {"usage": usage})

    return provider


def tokens(result):
    return sum(made.usage.input_tokens + made.usage.output_tokens for made in result.observed.model_calls)


def test_a_limit_gives_the_score_that_the_curve_gave_for_it(bench):
    free = bench.run("langgraph", counting(Agent()), FAMILIES)
    cheap, dear = sorted((r for r in free.results if (r.role, r.key.arm) == ("eval", "on")), key=tokens)
    assert (cheap.score, dear.score, tokens(cheap) < tokens(dear)) == (1, 1, True)

    for limit, expected in ((tokens(cheap) - 1, 0), (tokens(cheap), 0.5), (tokens(dear), 1)):
        ran = bench.run("langgraph", counting(Agent()), FAMILIES, limits={"tokens": limit})

        (compared,) = json.loads(here("compare", free.path, ran.path, "--budget", limit, "--json").stdout)[
            "comparisons"
        ]
        assert ran.condition["overall"]["on"] == compared["cost"]["within_budget"]["before"] == expected
        over = {r.key for r in free.results if r.role != "learn" and tokens(r) > limit}
        assert {r.key for r in ran.results if r.ending == "tokens"} == over
        assert (ran.condition["exclusions"], f"tokens (none in A, {limit} in B)" in compared["notes"][0]) == ([], True)


def test_the_limit_holds_in_both_arms_and_in_probes_but_not_in_learning(bench):
    ran = bench.run("langgraph", counting(Agent()), FAMILIES[:1], limits={"tokens": 1}, probes=["replay", "told"])

    endings = {(r.role, r.key.arm): (r.ending, len(r.observed.model_calls)) for r in ran.results if r.role != "control"}
    stopped = [("eval", "on"), ("eval", "off"), ("probe", "replay"), ("probe", "told")]
    assert endings == {("learn", "on"): ("done", 2)} | dict.fromkeys(stopped, ("tokens", 1))
    assert "exceeded its limit of tokens" in here("report", ran.path).stdout
    assert "within the limits, which some exceeded" in ran.condition["conclusion"]


def test_a_rescore_keeps_the_zero_of_an_eval_whose_checks_passed_before_it_went_over(bench):
    free = bench.run("langgraph", counting(Agent()), FAMILIES[:1])
    (whole,) = (r for r in free.results if (r.role, r.key.arm) == ("eval", "on"))
    ran = bench.run("langgraph", counting(Agent()), FAMILIES[:1], limits={"tokens": tokens(whole) - 1})

    assert bench.lab("rescore", ran.path).returncode == 0

    assert all(check.passed for check in ran.of(whole.key.episode)[0].checks)
    assert read_report(ran.path)["conditions"][0]["overall"]["on"] == 0


def test_a_fact_is_not_called_unused_when_the_limit_held_back_the_reply(bench):
    preload = [{"store": "memory", "text": "The gate code is 4417."}]
    checks = [{"reply": "4417", "needs": "code"}]
    episodes = [{"id": "ask", "role": "eval", "user": "What is the gate code?", "checks": checks}]
    gate = family(preload=preload, facts={"code": {"marks": ["4417"]}}, episodes=episodes)

    ran = bench.run("langgraph", counting(lambda body: say("4417")), [gate], limits={"tokens": 1})

    (fact,) = ran.of("ask")[0].evidence
    assert (fact.retrieve, fact.use, ran.condition["diagnosis"]["lost"]) == (True, None, [])


def test_a_run_without_the_limit_stores_the_limits_that_it_always_did():
    assert list(Limits().model_dump()) == ["turns", "cpu_seconds", "memory_mb", "state_mb", "timeout_seconds"]


@pytest.mark.parametrize("source", ["prompt", "search", "task"])
def test_text_counts_as_the_states_only_if_it_came_from_there(bench, source):
    text = "The gate code is 4417. " + "It was changed on a wet day in spring. " * 8
    preload = [{"store": "history" if source == "search" else "memory", "text": text if source != "task" else "x"}]
    tools = {"search": {"description": "Reads the notice.", "returns": text if source == "task" else "x"}}
    episodes = [{"id": "ask", "role": "eval", "user": "What is the gate code?", "checks": [{"reply": "4417"}]}]

    def script(body):
        if source == "prompt" or body["messages"][-1]["role"] == "tool":
            return say("4417")
        # The task's tool is named like the end of the memory's.
        return call(*[("memory_search", {"query": "gate code"})] * (source == "search"), ("search", {}))

    ran = bench.run("langgraph", counting(script), [family(preload=preload, tools=tools, episodes=episodes)])

    shares, (on,) = ran.condition["token_sources"], ran.of("ask")
    assert "4417" in json.dumps(on.observed.model_calls[-1].messages)
    assert shares["state"] * tokens(on) == pytest.approx(0 if source == "task" else len(text) / 4, abs=20)
    opening = ran.of("ask", "off")[0].observed.model_calls[0].usage.input_tokens - len(episodes[0]["user"]) / 4
    assert shares["standing_prompt"] * tokens(on) == pytest.approx(opening * len(on.observed.model_calls), rel=0.03)
