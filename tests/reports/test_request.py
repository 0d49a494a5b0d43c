"""`lab trace --call`."""

import json
import re
import time

import pytest
from harness import REPO, example, here
from scripted import Agent
from standin import StandIn, say

from lab.core.messages import Call, Tool, from_assistant, from_system, from_user
from lab.episodes import ModelCall
from lab.gateway.budget import Ledger
from lab.gateway.calls import Caller
from lab.gateway.models import resolve
from lab.gateway.provider import Provider
from lab.gateway.provider.request import as_sent

EXAMPLE = REPO / "traces" / "example.db"


def test_each_call_is_the_body_that_the_provider_received(bench):
    def model(body):
        reply = Agent()(body)
        return reply | {"content": "\x9b2J \u202e é"} if reply.get("tool_calls") else reply

    ran = bench.run("langgraph", model, [example("invoice-reference")], interventions=["memory-prompt"])

    printed = [
        here("trace", ran.path, result.id, "--call", number).stdout
        for result in ran.results
        for number in re.findall(r"\(call (\d+),", here("trace", ran.path, result.id).stdout)
    ]

    assert list(map(json.loads, printed)) == [seen.body for seen in ran.seen]
    assert "\\u009b2J \\u202e é" in "".join(printed)


@pytest.mark.parametrize("name", ["local", "minimax", "openai/scripted"])
def test_a_request_is_shown_as_it_was_fitted_to_its_model(run, name):
    untidy = [from_user("Go."), from_system("Late."), from_assistant(None, [Call("1", "note", "{")]), from_user("")]
    call = ModelCall(messages=untidy, tools=[Tool("note", "", {}).entry()], started=time.time_ns())
    own = frozenset({"note"})
    with StandIn(lambda _: say("Done.")) as server:
        model = resolve(name, server.url).model_copy(update={"url": server.url})
        run(Caller("test", 0, Provider(model, "none"), Ledger(), own).make(call, {"tool_choice": "auto"}))

    assert as_sent(model, call, own) == server.seen[0].body
    assert server.seen[0].body["messages"] != untidy


def test_the_local_models_request_has_its_prompt_and_grammar():
    body = json.loads(here("trace", EXAMPLE, "order-number/0/cancel/on", "--call", 1).stdout)

    assert ("cancel_order" in body["messages"][0]["content"], "cancel_order" in body["grammar"]) == (True, True)
    assert "tools" not in body


@pytest.mark.parametrize(
    ("arguments", "fix"),
    [
        ([], "EPISODE --call 99"),
        (["order-number/0"], "Give a number"),
        (["order-number/0/cancel/on"], "a number from 1 to"),
        (["1", "--messages"], "no --messages"),
    ],
)
def test_bad_input_gets_its_fix(arguments, fix):
    done = here("trace", EXAMPLE, *arguments, "--call", 99)

    assert (done.returncode, done.stdout, fix in done.stderr) == (2, "", True)
