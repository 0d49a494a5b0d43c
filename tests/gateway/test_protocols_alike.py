"""One agent, in a sandbox, is measured the same in whichever protocol it speaks. The model is scripted."""

import json

import pytest
from harness import REPO, example, here
from scripted import Agent
from standin import say

POLYGLOT, INVOICE = str(REPO / "tests" / "polyglot"), [example("invoice-reference")]
OTHERS = ["responses", "messages"]


def speaking(protocol):
    return f"{POLYGLOT}:protocol={protocol}"


def measured(ran):
    return [(one.key, one.ending, one.score, one.evidence) for one in ran.results], ran.condition["usage"][
        "input_tokens"
    ]


def test_the_model_gets_the_same_requests_and_the_scores_and_evidence_are_the_same(bench):
    chat, *others = (
        bench.run(speaking(name), Agent(), INVOICE, interventions=["memory-prompt"]) for name in ["chat", *OTHERS]
    )

    assert chat.condition["overall"]["delta"] == 0.5
    for other in others:
        assert [seen.body for seen in other.seen] == [seen.body for seen in chat.seen]
        assert measured(other) == measured(chat)


@pytest.mark.parametrize("protocol", OTHERS)
def test_a_write_is_refused_the_calls_are_traced_and_reused_and_the_budget_holds(bench, protocol):
    def wary(body):
        if "tools" not in body:
            return say("risky")
        return say("I could not save that.") if "refused" in json.dumps(body["messages"]) else Agent()(body)

    filtered = {"interventions": ["write-filter"], "families": INVOICE}
    once = bench.run(speaking(protocol), wary, **filtered)
    again = bench.run(speaking(protocol), wary, reuse=str(once.path), offline=True, **filtered)
    spent = bench.run(speaking(protocol), lambda _: say("I wa") | {"finish_reason": "length"}, INVOICE, max_tokens=2000)

    learnt = next(result for result in once.results if result.role == "learn")
    assert ([write.refused for write in learnt.observed.vetted], learnt.snapshot.records) == ([True], [])
    assert ([one.score for one in again.results], again.seen) == ([one.score for one in once.results], [])
    assert "memory_save" in here("trace", once.path, f"{learnt.key.episode}/on", "--call", "1").stdout
    assert [result.ending for result in spent.results] == ["budget"]
