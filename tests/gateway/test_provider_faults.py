"""Retries, the limit on calls in flight and the budget, against a stand-in that fails. No hosted model is called."""

import asyncio
import itertools
import threading
import time
from email.utils import formatdate
from types import SimpleNamespace

import minimax
import pytest
import shapes
from calling import ask, base_resp, error, provider
from standin import Drop, Http, StandIn, completion, say

from lab.core.faults import Ended
from lab.episodes import ModelCall
from lab.gateway.budget import Claim, Ledger, Load
from lab.gateway.budget import ledger as budget
from lab.gateway.calls import Caller
from lab.gateway.models.profiles import profiles
from lab.gateway.provider import failures

# LiteLLM has three ways to a provider: OpenAI's client, its own, and Anthropic's.
ROUTES = {"glm": shapes.zai, "minimax": shapes.minimax, "sonnet": shapes.anthropic}
HALF_A_REPLY = 'HTTP/1.0 200 OK\r\nContent-Type: application/json\r\nContent-Length: 500\r\n\r\n{"id": "'


async def together(*work):
    return await asyncio.gather(*work)


@pytest.mark.parametrize("name", ROUTES)
def test_every_passing_fault_is_retried_on_every_route(run, name):
    faults = [Http(429), Http(500), Http(502, "<html>"), Http(503), Http(529), Drop(), Drop(HALF_A_REPLY)]
    faults += [Http(200, ""), Http(200, '{"id": "'), Http(200, []), Http(200, {}), error(200), error(200, code=502)]
    faults += [base_resp(1002), base_resp(1000), error(429, code="1302")]
    left = list(faults)

    with StandIn(lambda body: left.pop(0) if left else ROUTES[name](body)) as server:
        made = run(ask(provider(server, name, retries=20)))

    assert (made.error, made.tries, len(server.seen)) == (None, len(faults) + 1, len(faults) + 1)
    assert made.reply["content"] == shapes.ANSWER


@pytest.mark.parametrize("name", [*profiles(), "groq/x"])
def test_nothing_below_the_gateway_retries_on_its_own(run, name):
    with StandIn(lambda _: Http(500)) as server:
        made = run(ask(provider(server, name, retries=0)))

    assert (made.error, ["max_retries" in body for body in server.requests]) == ("provider", [False])


@pytest.mark.parametrize("name", ROUTES)
def test_a_try_that_times_out_is_retried_and_charged_all_that_it_held(run, name):
    over = threading.Event()

    with StandIn(lambda _: over.wait() and Drop()) as server:
        made = run(ask(provider(server, name, retries=1, timeout=0.1, max_tokens=1000)))
        over.set()

    assert (made.error, made.tries, made.usage.input_tokens) == ("provider", 2, None)
    assert made.charged_tokens > 2000


def test_a_call_that_never_connected_is_retried_and_costs_nothing(run):
    with StandIn(say) as server:
        closed = [provider(server, name, retries=1) for name in ROUTES]

    assert [(m.error, m.tries, m.charged_tokens) for m in run(together(*map(ask, closed)))] == [("provider", 2, 0)] * 3


@pytest.mark.parametrize(
    ("name", "failure", "ending"),
    [
        *(("minimax", base_resp(code), "access") for code in (1004, 1008, 2049, 2056)),
        ("minimax", error(429, message="usage limit exceeded, resets at noon (2056)"), "access"),
        ("minimax", minimax.error(429, "Token Plan quota is used up", 2056), "access"),
        ("minimax", minimax.error(500, "余额不足", 1008), "access"),
        ("minimax", error(429, code=2056), "access"),
        ("minimax", minimax.error(400, "invalid params, unknown model 'x'", 2013), "access"),
        ("minimax", minimax.error(400, "invalid params, context window exceeds limit", 2013), "context"),
        ("minimax", base_resp(2013), "request"),
        ("glm", error(400, code="1211"), "access"),
        ("glm", error(401, code="1002"), "access"),
        ("glm", error(422), "request"),
        ("deepseek", error(400, message="Model Not Exist"), "access"),
        ("gpt", Http(400, [{"error": {"code": 400, "message": "API key not valid."}}]), "access"),
        *(("glm", error(429, code=code), "access") for code in ("1113", "1308", "1310")),
        ("glm", error(200, code="1113"), "access"),
        ("glm", error(400, code="1261", message="Prompt exceeds max length"), "context"),
        ("kimi", error(429, type="exceeded_current_quota_error"), "access"),
        ("kimi", error(400, message="Your request exceeded model token limit: 262144"), "context"),
        ("openai/grok", Http(400, {"error": "This model's maximum prompt length is 131072."}), "context"),
        ("openai/gemini", error(400, message="The input token count (1200000) exceeds the maximum."), "context"),
        ("openai/groq", error(400, message="Please reduce the length of the messages or completion."), "context"),
        ("openai/bedrock", Http(400, {"message": "Input is too long for requested model."}), "context"),
        ("deepseek", error(402), "access"),
        ("deepseek", error(422), "request"),
        ("gpt", error(429, code="insufficient_quota"), "access"),
        ("gpt", error(200, code=402), "access"),
        ("gpt", error(200, code="invalid_api_key"), "access"),
        ("sonnet", error(401, type="authentication_error"), "access"),
        ("sonnet", error(400, message="Your credit balance is too low."), "access"),
        ("sonnet", error(400, message="You have reached your specified API usage limits."), "access"),
        ("sonnet", error(429, details={"error_code": "enforced_spend_limit_reached"}), "access"),
        ("sonnet", error(400, message="prompt is too long"), "context"),
    ],
)
def test_what_cannot_pass_is_not_retried_whatever_status_it_comes_with(run, name, failure, ending):
    with StandIn(lambda _: failure) as server:
        made = run(ask(provider(server, name)))

    assert (made.error, made.tries, len(server.seen), made.charged_tokens) == (ending, 1, 1, 0)


@pytest.mark.parametrize("name", ROUTES)
@pytest.mark.parametrize("status", [200, 400, 500])
def test_an_error_in_a_list_keeps_its_message(run, name, status):
    with StandIn(lambda _: Http(status, [{"error": {"code": 400, "message": "A signature is missing."}}])) as server:
        assert "A signature is missing." in run(ask(provider(server, name, retries=0))).sent["detail"]


def test_a_models_own_words_are_never_taken_for_an_error(run):
    answers = [say("You have insufficient balance, and the context length") | {"finish_reason": "error"}, say("Hi.")]

    with StandIn(lambda _: answers.pop(0)) as server:
        assert run(ask(provider(server))).reply["content"] == "Hi."


def test_a_key_that_a_worker_was_handed_is_not_kept(run):
    with StandIn(lambda _: error(401, message="Wrong key: a-test-key")) as server:
        assert "Wrong key: <key>" in run(ask(provider(server))).sent["detail"]


@pytest.mark.parametrize("name", ROUTES)
def test_waits_double_and_retry_after_is_never_cut_short(run, monkeypatch, name):
    headers = [{}, {}, {}, {"Retry-After": "500"}, {"retry-after-ms": "70500", "Retry-After": "71"}]
    headers += [{"Retry-After": formatdate(time.time() + 800, usegmt=True)}, {"Retry-After": "soon"}]
    waits, sleep, call = [], asyncio.sleep, ModelCall(messages=[{"role": "user", "content": "Hi"}], started=0)
    monkeypatch.setattr(failures, "asyncio", SimpleNamespace(sleep=lambda seconds: waits.append(seconds) or sleep(0)))
    monkeypatch.setattr(failures.random, "uniform", lambda *_: 1)

    with StandIn(lambda body: Http(429, headers=headers.pop(0)) if headers else ROUTES[name](body)) as server:
        run(provider(server, name, backoff=1, retries=7).complete(call, {}, frozenset()))

    assert waits == [1, 2, 4, 500, 70.5, pytest.approx(700, abs=100), 64]


def test_a_wait_of_hours_stops_the_run_and_says_how_long(run):
    with StandIn(lambda _: Http(429, headers={"Retry-After": "7200"})) as server:
        made = run(ask(provider(server)))

    assert (made.error, made.tries) == ("access", 1)
    assert "7200 s" in made.sent["detail"]


def test_retry_after_holds_every_caller_of_that_provider_and_no_other(run):
    async def calls(busy, other):
        ledger = Ledger()
        await ask(provider(busy, retries=0), ledger)
        held = asyncio.create_task(ask(provider(busy), ledger))
        free = await ask(provider(other), ledger)
        held.cancel()
        return free.error, len(busy.seen)

    with StandIn(lambda _: Http(429, headers={"Retry-After": "800"})) as busy, StandIn(lambda _: say("Hi.")) as other:
        assert run(calls(busy, other)) == (None, 1)


def test_calls_fit_themselves_to_a_provider_that_takes_four_at_once(run):
    places, ledger, refused = threading.Semaphore(4), Ledger(), []

    def four_at_once(_):
        if not places.acquire(blocking=False):
            return refused.append(1) or Http(429, headers={"retry-after-ms": "1"})
        time.sleep(0.05)
        places.release()
        return say("Hi.")

    async def episode(number):
        return [await ask(chosen, ledger, str(number)) for _ in range(4)]

    with StandIn(four_at_once) as server:
        chosen = provider(server)
        made = list(itertools.chain(*run(together(*map(episode, range(12))))))

    assert [call.error for call in made] == [None] * 48
    assert len(refused) <= 8 + 48 / 5  # the first burst, and then one each time that the limit grows past four


def test_the_limit_halves_grows_back_and_outlives_a_lost_worker(run):
    async def limits():
        ledger, numbers, found = Ledger(), itertools.count(), []

        async def admitted(owner):
            claims = [Claim(owner, str(next(numbers)), 1, 1, 0, 0, "there") for _ in range(16)]
            asking = [asyncio.create_task(ledger.reserve(claim)) for claim in claims]
            for _ in range(5):
                await asyncio.sleep(0)
            found.append(sum(task.done() for task in asking))
            return claims

        await ledger.settle((await admitted("a"))[0].id, 0, 0, Load(overloaded=True))
        await ledger.abandon("a")
        await admitted("b")
        await ledger.abandon("b")
        for claim in (Claim("c", f"c{number}", 1, 1, 0, 0, "there") for number in range(40)):
            await ledger.reserve(claim)
            await ledger.settle(claim.id, 1, 0, Load(answered=True))
        await admitted("d")
        await ledger.abandon("d")
        return found

    assert run(limits()) == [16, 8, 12]


def test_the_ledger_does_not_grow_with_the_episodes(run, monkeypatch):
    async def sizes():
        ledger, found = Ledger(), []
        for number in map(str, range(40)):
            await ledger.reserve(Claim(number, number, 1, 1, 0, 0))
            await ledger.abandon(number)
            found.append(sum(len(part) for part in vars(ledger).values() if hasattr(part, "__len__")))
        return found

    monkeypatch.setattr(budget, "_REMEMBERED", 10)
    assert len(set(run(sizes())[10:])) == 1


def test_a_lost_call_is_charged_all_that_it_held_and_only_once(run):
    async def left():
        ledger = Ledger(tokens_left=100)
        await ledger.reserve(Claim("lost", "1", 10, 50, 0, 0))
        await ledger.abandon("lost")
        await ledger.settle("1", 30, 0)
        return [await ledger.reserve(Claim(owner, "2", 10, 100, 0, 0)) for owner in ("lost", "next")]

    assert run(left()) == [0, 30]


def embeddings(body, tokens=7):
    data = [{"object": "embedding", "index": n, "embedding": [n, 0.5]} for n in range(len(body["input"]))]
    usage = {"prompt_tokens": tokens, "total_tokens": tokens}
    return Http(200, {"object": "list", "model": body["model"], "data": data[::-1], "usage": usage})


@pytest.mark.parametrize("cap", [{"tokens_left": 4000}, {"cost_left": 4000 / 1e6}])
def test_the_budget_holds_against_a_provider_that_bills_every_try_in_full(run, cap):
    billed, turns, ledger = [], itertools.count(), Ledger(**cap)

    def bills(body):
        turn = next(turns) % 4
        if "input" in body:
            billed.append(100)
            return embeddings(body, 100) if turn else Drop()
        billed.append(100 + body["max_tokens"])
        usage = {"usage": {"prompt_tokens": 100, "completion_tokens": body["max_tokens"]}}
        thrown, kept = (completion(body, say("Hi.") | {"finish_reason": end}) | usage for end in ("error", "stop"))
        return [Drop(), Http(200, thrown), Http(504), Http(200, kept)][turn]

    async def episode(number):
        caller = Caller(str(number), 0, chosen, ledger)
        with pytest.raises(Ended, match="budget"):
            while True:
                await caller.embed(["Hi " * 100], chosen)
                await caller.make(ModelCall(messages=[{"role": "user", "content": "Hi " * 100}], started=0), {})
        return sum(call.charged_tokens for call in caller.calls)

    with StandIn(bills) as server:
        chosen = provider(server, max_tokens=300, retries=50, price_in=1, price_out=1)
        charged = sum(run(together(*map(episode, range(8)))))

    assert 3000 < sum(billed) <= charged <= 4000


def test_a_call_that_is_cancelled_holds_nothing_and_pays_only_if_it_was_sent(run):
    arrived, over = threading.Event(), threading.Event()

    async def cancelled(chosen):
        ledger, calls = Ledger(tokens_left=1500), []
        for _ in range(2):
            calls.append(ModelCall(messages=[{"role": "user", "content": "Hi"}], started=0))
        tasks = [asyncio.create_task(Caller("e", 0, chosen, ledger).make(made, {})) for made in calls]
        await asyncio.to_thread(arrived.wait, 200)
        for task in reversed(tasks):
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
        return *(made.charged_tokens for made in calls), await ledger.reserve(Claim("e", "last", 0, 1500, 0, 0))

    with StandIn(lambda _: arrived.set() or (over.wait() and Drop())) as server:
        sent, waiting, left = run(cancelled(provider(server, max_tokens=1000)))
        over.set()

    assert (sent > 1000, waiting, left) == (True, 0, 1500 - sent)


def test_embeddings_are_retried_put_in_order_and_charged(run):
    answers = [lambda _: Http(429), lambda body: embeddings(body | {"input": ["one"]}), embeddings]

    with StandIn(lambda body: answers.pop(0)(body)) as server:
        caller = Caller("episode", 0, provider(server), Ledger())
        vectors = run(
            caller.embed(["one", "two"], provider(server, "openai/embedder", price_in=2, price_out=0), "mine")
        )

    (made,), last = caller.calls, server.seen[-1]
    assert vectors == [[0, 0.5], [1, 0.5]]
    assert (last.path, last.body["model"], last.body["input"]) == ("/v1/embeddings", "embedder", ["one", "two"])
    assert (made.tries, made.intervention, made.usage.input_tokens, made.charged_tokens) == (3, "mine", 14, 14)
    assert (made.usage.cost_usd, made.charged_usd) == pytest.approx((28e-6, 28e-6))


@pytest.mark.parametrize(
    ("failure", "ending"), [(Http(401), "access"), (error(400, message="over the context length"), "request")]
)
def test_a_refused_embedding_ends_the_episode(run, failure, ending):
    with StandIn(lambda _: failure) as server, pytest.raises(Ended) as raised:
        run(provider(server).embed(ModelCall(messages=[], started=0), ["one"]))

    assert raised.value.ending == ending
