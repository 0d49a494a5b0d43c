"""The gateway against a stand-in provider. No hosted model is called."""

import asyncio
import json
from types import SimpleNamespace

import openai
import pytest
from harness import example
from hypothesis import given
from hypothesis import strategies as st
from scripted import Agent
from standin import Http, StandIn, call, completion, say

from lab.core.errors import BadInput
from lab.core.faults import Ended
from lab.core.messages import Call, from_assistant
from lab.engine.studies.stored import remember, restore_model
from lab.episodes import ModelCall, Usage
from lab.gateway import provider
from lab.gateway.budget import Claim, Ledger
from lab.gateway.models import resolve
from lab.gateway.models.profiles import profiles
from lab.gateway.protocols import chat
from lab.gateway.protocols.backend import Answer
from lab.gateway.provider import failures

INVOICE = example("invoice-reference")
DETAILS = [{"type": "reasoning.text", "text": "a private thought"}]


def details_carried(ran):
    return [m.get("reasoning_details") for seen in ran.seen for m in seen.body["messages"] if m.get("tool_calls")]


def complete(bench, script, spec="openai/scripted:backoff=0,retries=2"):
    with StandIn(script) as server:
        model, made = resolve(spec, server.url), ModelCall(messages=[{"role": "user", "content": "Hi"}], started=0)
        bench.runner.run(provider.Provider(model, model.key()).complete(made, {}, frozenset()))
    return made


@pytest.mark.parametrize(
    "failure",
    [
        Http(429),
        Http(500),
        Http(529),
        Http(429, {"error": {"message": "You exceeded your current quota. Please retry in 12s."}}),
        Http(200, "<html>a proxy's page</html>"),
        Http(200, {"error": {"message": "an error inside a 200"}}),
        Http(200, {"choices": [], "model": "scripted"}),
        Http(200, {"choices": [{"index": 0, "message": say(""), "finish_reason": "stop"}]}),
    ],
)
def test_a_transient_error_is_retried(bench, failure):
    answers = [failure, failure, say("At last.")]

    made = complete(bench, lambda _: answers.pop(0))

    assert (made.reply["content"], made.tries) == ("At last.", 3)


@pytest.mark.parametrize(
    ("failure", "ending", "tries"),
    [
        (Http(429), "provider", 3),
        (Http(500), "provider", 3),
        (Http(400), "request", 1),
        (Http(400, {"error": {"message": "'max_tokens' is too large: the context length is 8192"}}), "request", 1),
        *(
            (
                Http(400, {"error": {"message": f"The maximum context length is 8192 tokens. You asked: {sizes}"}}),
                "request",
                1,
            )
            for sizes in ("9100 tokens (908 in the messages, 8192 in the completion)", "8000 output tokens")
        ),
        (Http(401), "access", 1),
        (Http(402), "access", 1),
        (Http(404), "access", 1),
        (
            Http(429, {"error": {"message": "You exceeded your current quota", "code": "insufficient_quota"}}),
            "access",
            1,
        ),
    ],
)
def test_the_gateway_declares_a_providers_faults(bench, failure, ending, tries):
    asked = []

    with pytest.raises(Ended) as raised:
        complete(bench, lambda body: asked.append(body) or failure)

    assert (raised.value.ending, len(asked)) == (ending, tries)


def test_retry_after_is_honoured(bench, monkeypatch):
    waits, sleep, answers = [], asyncio.sleep, [Http(429, headers={"Retry-After": "17"}), say("Hi.")]
    monkeypatch.setattr(failures, "asyncio", SimpleNamespace(sleep=lambda seconds: waits.append(seconds) or sleep(0)))

    complete(bench, lambda _: answers.pop(0))

    assert 17 in waits


def test_a_key_that_the_provider_echoes_is_not_kept(bench, monkeypatch):
    monkeypatch.setenv("LAB_API_KEY", "a-secret-of-ours")

    with pytest.raises(Ended) as raised:
        complete(bench, lambda _: Http(401, {"error": {"message": "Wrong key: a-secret-of-ours"}}))

    assert "Wrong key: <key>" in raised.value.detail


def test_a_providers_own_key_is_never_sent_to_the_users_server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai-alone")

    assert resolve("openai/mine", "http://127.0.0.1:1/v1").key() == "none"


def test_cost_counts_cached_tokens_at_their_price(bench):
    def cached(body):
        usage = {"prompt_tokens": 1000, "completion_tokens": 50, "prompt_tokens_details": {"cached_tokens": 600}}
        return Http(200, completion(body, say("Hi.")) | {"usage": usage})

    made = complete(bench, cached, "openai/scripted:price_in=2,price_cached=0.5,price_out=10")

    assert made.usage.cost_usd == pytest.approx((400 * 2 + 600 * 0.5 + 50 * 10) / 1e6)


def test_a_try_that_was_paid_for_and_thrown_away_is_counted(bench):
    answers = [say("Half a") | {"finish_reason": "network_error"}, say("Whole.")]

    made = complete(bench, lambda _: answers.pop(0))

    assert (made.reply["content"], made.usage.input_tokens, made.usage.output_tokens) == ("Whole.", 200, 20)


def test_a_claim_whose_episode_has_ended_is_not_granted():
    async def claims():
        ledger = Ledger(tokens_left=100)
        await ledger.reserve(Claim("a", "1", 10, 80, 0, 0))
        waiting = asyncio.create_task(ledger.reserve(Claim("b", "2", 10, 80, 0, 0)))
        await ledger.abandon("b")
        await ledger.settle("1", 20, 0)
        return await waiting, await asyncio.wait_for(ledger.reserve(Claim("c", "3", 10, 80, 0, 0)), 60)

    assert asyncio.run(claims()) == (0, 70)


def test_resuming_sends_no_key_to_an_address_that_only_the_run_file_names(monkeypatch, tmp_path):
    monkeypatch.setenv("LAB_CACHE", str(tmp_path))
    monkeypatch.setenv("OPENAI_API_KEY", "mine")
    stored = resolve("gpt", "http://127.0.0.1:9/v1")

    with pytest.raises(BadInput, match="add: --base-url"):
        restore_model(stored, None)
    remember(restore_model(stored, stored.url))
    assert restore_model(stored, None) == stored


def test_usage_that_is_not_reported_is_null_and_not_zero(bench):
    def uncounted(body):
        return Http(200, {key: value for key, value in completion(body, Agent()(body)).items() if key != "usage"})

    usage = bench.run("langgraph", uncounted, [INVOICE], "openai/scripted:price_in=1,price_out=1").condition["usage"]

    assert (usage["model_calls"], usage["input_tokens"], usage["cost_usd"]) == (10, None, None)


@pytest.mark.parametrize("name", profiles())
def test_each_profile_completes_a_tool_loop_with_its_reasoning_carried_back(bench, monkeypatch, name):
    monkeypatch.setenv(profiles()[name].key, "the-profiles-key")

    def thinks(body):
        details = {"reasoning_details": DETAILS} if name == "minimax" else {}
        return Agent()(body) | {"reasoning_content": "a private thought"} | details

    ran = bench.run("hermes", thinks, [INVOICE], name)

    assert ran.condition["overall"]["delta"] == 0.5
    assert {(seen.path, seen.body["model"], seen.headers["authorization"]) for seen in ran.seen} == {
        ("/v1/chat/completions", profiles()[name].model.partition("/")[2], "Bearer the-profiles-key")
    }
    carried = [m.get("reasoning_content") for seen in ran.seen for m in seen.body["messages"] if m.get("tool_calls")]
    assert set(carried) == {"a private thought"}
    assert ran.condition["usage"]["cost_usd"] > 0
    if name == "minimax":
        assert details_carried(ran) == [DETAILS] * 5


def test_minimaxs_reasoning_details_are_carried_back_and_kept_for_each_turn(bench):
    ran = bench.run("langgraph", lambda body: Agent()(body) | {"reasoning_details": DETAILS}, [INVOICE], "minimax")

    assert details_carried(ran) == [DETAILS] * 5
    assert {seen.body["reasoning_split"] for seen in ran.seen} == {True}
    kept = [made.reply["reasoning_details"] for result in ran.results for made in result.observed.model_calls]
    assert kept == [DETAILS] * len(ran.seen)


def test_credit_that_runs_out_is_no_arms_loss_and_either_arm_may_meet_it_first(bench):
    def spent_at_the_evals(body):
        return Agent()(body) if "just told me" in json.dumps(body["messages"][1:]) else Http(402)

    ran = bench.run("langgraph", spent_at_the_evals, [INVOICE], seeds=3)

    later = [result for result in ran.results if result.role != "learn"]
    assert [(result.ending, result.score) for result in later] == [("access", None)]
    assert (ran.condition["overall"]["pairs"], ran.condition["overall"]["excluded"]) == (0, 0)
    whole = bench.run("langgraph", Agent(), [INVOICE], seeds=3)
    arms = [result.key.arm for result in whole.results if result.role != "learn"]
    assert set(zip(arms[::2], arms[1::2], strict=True)) == {("on", "off"), ("off", "on")}


@pytest.mark.parametrize("name", ["sonnet", "opus"])
def test_the_anthropic_profiles_speak_their_own_protocol(bench, monkeypatch, name):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "the-profiles-key")
    content = [{"type": "tool_use", "id": "t1", "name": "look", "input": {"at": "it"}}]
    answer = {"content": content, "stop_reason": "tool_use", "usage": {"input_tokens": 9, "output_tokens": 3}}
    made = ModelCall(messages=[{"role": "user", "content": "Hi"}], started=0)

    with StandIn(lambda body: Http(200, answer | {"id": "m", "type": "message", "model": body["model"]})) as server:
        model = resolve(name).model_copy(update={"url": server.url.removesuffix("/v1")})
        bench.runner.run(provider.Provider(model, model.key()).complete(made, {"seed": 1}, frozenset()))

    assert (server.seen[0].path, server.seen[0].headers["x-api-key"]) == ("/v1/messages", "the-profiles-key")
    assert json.loads(made.reply["tool_calls"][0]["function"]["arguments"]) == {"at": "it"}
    assert "seed" not in made.sent  # dropped on the way, so not recorded as sent


def test_the_stream_rebuilds_into_parallel_tool_calls():
    from openai.lib.streaming.chat import ChatCompletionStreamState

    reply = completion({"messages": [], "model": "m"}, call(("a", {"x": 1}), ("b", {"y": 2})))["choices"][0]["message"]
    made = Answer(reply, "m", 0, Usage(input_tokens=5, output_tokens=2))

    *events, last = chat.completion(made, stream=True)[2].strip().split("\n\n")

    state = ChatCompletionStreamState()
    for event in events:
        state.handle_chunk(openai.types.chat.ChatCompletionChunk.model_validate_json(event.removeprefix("data: ")))
    final = state.get_final_completion()
    functions = [(c.function.name, c.function.arguments) for c in final.choices[0].message.tool_calls]
    assert (functions, final.usage.total_tokens, last) == ([("a", '{"x": 1}'), ("b", '{"y": 2}')], 7, "data: [DONE]")


@pytest.mark.parametrize(("cut_off", "finish"), [(False, "tool_calls"), (True, "length")])
def test_a_completion_fits_openais_types(cut_off, finish):
    answer = Answer(from_assistant(None, [Call("a", "look", "{}")]), "m", 0, Usage(), cut_off)

    (choice,) = openai.types.chat.ChatCompletion.model_validate_json(chat.completion(answer)[2], strict=True).choices

    assert (choice.finish_reason, choice.message.tool_calls[0].function.name) == (finish, "look")


def test_an_image_address_in_a_request_is_refused():
    content = [{"type": "image_url", "image_url": {"url": "http://127.0.0.1:9/"}}]

    with pytest.raises(ValueError, match="text only"):
        chat.Request(messages=[{"role": "user", "content": content}])


@given(
    st.integers(0, 5000), st.lists(st.tuples(st.integers(1, 300), st.integers(1, 900), st.floats(0, 1)), max_size=30)
)
def test_a_budget_holds_with_every_call_in_flight_at_once(cap, calls):
    async def spend(ledger, number, tokens_in, most_out, share):
        if not (granted := await ledger.reserve(Claim("e", str(number), tokens_in, most_out, 1, 1))):
            return None
        await asyncio.sleep(0)
        await ledger.settle(str(number), used := tokens_in + int(granted * share), used / 1e6)
        return used

    async def spend_all(ledger):
        return await asyncio.gather(*(spend(ledger, number, *made) for number, made in enumerate(calls)))

    for ledger in (Ledger(tokens_left=cap), Ledger(cost_left=cap / 1e6)):
        spent = asyncio.run(spend_all(ledger))
        total = sum(filter(None, spent))
        assert total <= cap
        # No call is refused that the rest of the budget could have paid for.
        assert all(used or total + made[0] + 1 >= cap for used, made in zip(spent, calls, strict=True))


def test_a_reply_that_the_budget_cut_short_is_not_scored(bench):
    ran = bench.run("langgraph", lambda _: say("I was abou") | {"finish_reason": "length"}, [INVOICE], max_tokens=2000)

    assert [(result.ending, result.score) for result in ran.results] == [("budget", None)]
    assert ran.seen[0].body["max_tokens"] < 2000
    assert ran.condition["overall"]["excluded"] == 0


@pytest.mark.parametrize(
    ("spec", "told"),
    [
        ("minimx", "Did you mean 'minimax'"),
        ("glm:temprature=1", "Did you mean 'temperature'"),
        ("glm:temperature=9", "less than or equal to 2"),
        ("glm:temperature=nan", "not allowed"),
        ("glm:temperature=1,high", "key=value"),
        ("glm:top_p=1,top_p=1", "twice"),
        ("local:size=7b", "1.7b"),
    ],
)
def test_a_bad_model_is_refused_with_the_fix(spec, told):
    with pytest.raises(BadInput, match=told):
        resolve(spec)


def test_a_name_may_hold_a_colon():
    model = resolve("ollama/qwen3:8b:temperature=0.5")

    assert (model.litellm_name, model.settings.temperature, model.priced) == ("ollama/qwen3:8b", 0.5, False)
