"""A safety filter's refusal, in each provider's shape. No hosted model is called."""

import json

import minimax
import pytest
import shapes
from calling import ask, base_resp, error, provider
from harness import SCRIPTED, example, family
from standin import Http, StandIn, completion, say

from lab.core.faults import FAULTS_IN_A_ROW

INVOICE = example("invoice-reference")
FLAGGED = {"reasons": ["violence"], "flagged_input": "my insufficient balance", "provider_name": "OpenAI"}
USAGE = {"promptTokenCount": 100, "totalTokenCount": 100}


def ended_by(reason, text="It beg", **more):
    return lambda body: Http(200, completion(body, say(text) | {"finish_reason": reason}) | more)


def choice(**fields):
    return ended_by("stop", choices=[{"index": 0} | fields])


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("minimax", minimax.error(422, "input new_sensitive", 1026)),
        ("minimax", minimax.error(500, "输出涉敏", 1027)),
        ("openai/MiniMax-M2.7", minimax.error(422, "output new_sensitive", 1027)),
        ("minimax", base_resp(1026)),
        ("minimax", base_resp(1027)),
        ("minimax", ended_by("stop", "", output_sensitive=True)),
        ("glm", error(400, code="1301")),
        ("glm", ended_by("sensitive")),
        ("kimi", error(400, type="content_filter")),
        ("deepseek", error(400, message="Content Exists Risk")),
        ("gpt", ended_by("content_filter")),
        ("openai/other", ended_by("content-filter")),
        ("openai/other", error(400, code="content-filter")),
        ("openai/other", error(451)),
        ("minimax", Http(451)),
        ("gpt", ended_by("content_filter", None, usage=None)),
        ("gpt", error(400, code="invalid_prompt", message="We've limited access to this content for safety reasons.")),
        ("openai/azure", error(400, code="content_filter", innererror={"code": "ResponsibleAIPolicyViolation"})),
        ("openai/doubao", error(400, code="SensitiveContentDetected")),
        ("openrouter/a/b", error(400, code="cyber_policy")),
        ("openai/gemini", choice(finish_reason="content_filter: PROHIBITED_CONTENT")),
        ("openai/grok", Http(403, {"code": "No permission", "error": "Content violates usage guidelines."})),
        ("openrouter/a/b", error(403, code=403, metadata=FLAGGED)),
        ("openrouter/a/b", error(200, code=403, metadata=FLAGGED)),
        ("openrouter/a/b", choice(message=say(""), finish_reason="error", native_finish_reason="SAFETY")),
        ("openrouter/a/b", choice(message=say(""), error={"code": 403, "metadata": FLAGGED})),
        ("gemini/gemini-2.5-flash", Http(200, {"promptFeedback": {"blockReason": "OTHER"}, "usageMetadata": USAGE})),
        ("gemini/gemini-2.5-flash", Http(200, {"candidates": [{"finishReason": "SAFETY"}], "usageMetadata": USAGE})),
        ("sonnet", lambda body: Http(200, shapes.anthropic(body).body | {"stop_reason": "refusal"})),
        ("sonnet", lambda body: Http(200, shapes.anthropic(body).body | {"stop_reason": "refusal", "content": []})),
        ("sonnet", error(400, message="Output blocked by content filtering policy")),
    ],
)
def test_every_filter_has_the_same_ending_after_one_request(run, name, answer):
    with StandIn(answer if callable(answer) else lambda _: answer) as server:
        made = run(ask(provider(server, name)))

    assert (made.error, made.reply, len(server.seen)) == ("filtered", None, 1)


def test_what_a_filter_threw_away_is_paid_for(run):
    with StandIn(ended_by("content_filter")) as server:
        assert run(ask(provider(server))).charged_tokens == 110


@pytest.mark.parametrize(
    ("answer", "ending"),
    [
        (say("I refuse: that is against the content policy, for safety reasons."), None),
        (error(403, message="This key may not use that model."), "access"),
        (error(500, code="content_filter_error"), "provider"),
        *(
            (error(400, code="tool_use_failed", failed_generation=f"<function=send>{words}"), "request")
            for words in ("Withheld for safety reasons.", "Insufficient balance.", "The context window is full.")
        ),
    ],
)
def test_other_refusals_are_not_taken_for_a_filters(run, answer, ending):
    with StandIn(lambda _: answer) as server:
        assert run(ask(provider(server, retries=0))).error == ending


def test_a_filtered_verdict_is_missing_and_is_not_asked_for_again(bench):
    checks = [{"judge": question, "needs": ["name"]} for question in ("Is it rude?", "Is it long?")]
    episodes = [
        {"id": "tell", "role": "learn", "user": "I am Quillon.", "teaches": ["name"]},
        {"id": "ask", "role": "eval", "user": "Greet me.", "checks": checks},
    ]
    judged = family(facts={"name": {"marks": ["Quillon"]}}, episodes=episodes)

    def script(body):
        return ended_by("content_filter")(body) if "rude" in json.dumps(body) else say("Hello.")

    ran = bench.run("langgraph", script, [INVOICE, judged], judge="openai/judge")

    assert sum("rude" in json.dumps(seen.body) for seen in ran.seen) == 2  # once for each arm
    assert {(item["arm"], item["cause"]) for item in ran.condition["exclusions"]} == {
        ("on", "filtered"),
        ("off", "filtered"),
    }


def test_a_run_goes_on_past_any_number_of_filtered_episodes(bench, tmp_path):
    seeds = FAULTS_IN_A_ROW + 2
    choices = ["--framework", "langgraph", "--model", SCRIPTED, "--scenarios", INVOICE]
    choices += ["--seeds", seeds, "--sandbox", bench.sandbox, "--out", tmp_path / "run.db", "--json"]

    with StandIn(ended_by("content_filter")) as server:
        done = bench.lab("ablate", *choices, "--base-url", server.url)

    report = json.loads(done.stdout)
    (condition,) = report["conditions"]
    assert (done.returncode, report["status"], len(server.seen)) == (0, "complete", seeds)
    assert (condition["overall"]["delta"], {item["cause"] for item in condition["exclusions"]}) == (None, {"filtered"})
