"""Real models' untidy replies, and what goes back to a strict provider. No hosted model is called."""

import json

import minimax
import pytest
import shapes
from calling import ask, provider
from harness import example
from hypothesis import given
from hypothesis import strategies as st
from scripted import Agent
from standin import Http, StandIn, call, completion, say

from lab.core.faults import Ended
from lab.core.messages import tool_calls
from lab.core.reasoning import without_thinking
from lab.episodes import ModelCall
from lab.gateway.budget import Ledger
from lab.gateway.calls import Caller
from lab.gateway.models import resolve
from lab.gateway.provider import Provider
from lab.gateway.provider.history import acceptable
from lab.gateway.provider.replies import for_framework

pytestmark = pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")

# LiteLLM reaches the first through OpenAI's client, and the second through its own.
ROUTES = ["openai/scripted", "minimax"]
USER = {"role": "user", "content": "Look."}
LOOK = [{"type": "function", "function": {"name": "look"}}]
SIGNED = {"extra_content": {"google": {"thought_signature": "c2lnbmVk"}}}


def as_it_is(body, message, finish="stop", **more):
    """A stand-in would otherwise give each tool call an id."""
    choices = [{"index": 0, "message": {"role": "assistant"} | message, "finish_reason": finish}]
    return Http(200, completion(body, say("")) | {"choices": choices} | more)


def look(arguments="{}", name="look", **more):
    return {"id": "a", "type": "function", "function": {"name": name, "arguments": arguments}} | more


@pytest.fixture
def handed(run):
    def handed(caller, messages, **asked):
        """The message that a framework is given."""
        made = ModelCall(messages=list(messages), tools=LOOK, started=0)
        run(caller.make(made, asked))
        made.delivered = made.reply
        return for_framework(made.delivered)

    return handed


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("\n<think>It is 7.</think>\n\nNo.", "No."),
        ("It is 7.\n</think>\n\nNo.", "No."),
        ('It is "7"</think>"No."', '"No."'),
        ("<think>It is 7, and", ""),
        ("No.\n<think>It is 7, and", "No."),
        ("<think>It is 7.</think>", ""),
        ("<Thinking>It is ``` 7.</Thinking>No.", "No."),
        ("<think>7</think><think>7</think>No.<think>7</think> Sorry.", "No. Sorry."),
        ("<think>A <think>7</think> 7</think>No.", "No."),
        ("<think>7</think>No.</think>\n", "No."),
        ("<thought>7</thought>No.", "No."),
        ("<reasoning>7</reasoning>No.", "No."),
        ("<mm:think>7</mm:think>No.", "No."),
        ("[THINK]7[/THINK]No.", "No."),
        ("◁think▷7◁/think▷No.", "No."),
        ("<|channel|>analysis<|message|>7<|end|><|start|>assistant<|channel|>final<|message|>No.", "No."),
        ("<|begin_of_thought|>7<|end_of_thought|>\n<|begin_of_solution|>\nNo.\n<|end_of_solution|>", "No."),
        ("<|begin_of_thought|>It is 7, and", ""),
        ("<|START_THINKING|>7<|END_THINKING|><|START_RESPONSE|>No.<|END_RESPONSE|>", "No."),
        ("7<|END_THINKING|><|START_TEXT|>No.<|END_TEXT|>", "No."),
        ("<|START_RESPONSE|>No.<|END_RESPONSE|>", "No."),
        ('It is 7. Strip "<|END_RESPONSE|>" and `<|END_THINKING|>`.', None),
        ("\n  No.\n", None),
        ("Models write a <think> tag first. It is 7.", None),
        ("It is 7. Strip `</think>` from it.", None),
        ('It is 7.\n```python\ntext.split("</think>")\n```', None),
        ('print(7, text.split("</think>"))', None),
        ('{"reasoning": "It ends with </think> here.", "score": 7}', None),
    ],
)
def test_reasoning_is_taken_out_of_a_text_and_nothing_else_is(text, answer):
    assert without_thinking(text) == (text if answer is None else answer)


WORDS = st.text("ab .\n<>/", max_size=12)


@given(WORDS, WORDS, st.sampled_from(["<think>", "\n<thinking>", ""]))
def test_any_answer_survives_any_reasoning_and_a_second_pass(thought, answer, opening):
    assert without_thinking(without_thinking(f"{opening}{thought}</think>{answer}")) == answer.strip()


@pytest.mark.parametrize("name", ROUTES)
@pytest.mark.parametrize(
    ("message", "answer"),
    [
        ({"content": "\n<think>7</think>No."}, "No."),
        ({"content": "<think>7</think>No.", "reasoning_content": None}, "No."),
        ({"content": "7</think>No.", "reasoning": "More."}, "No."),
        ({"content": [{"type": "thinking", "thinking": [{"type": "text", "text": "7"}]}, {"text": "No."}]}, "No."),
        ({"content": [{"type": "reasoning", "text": "7"}, *({"type": "text", "text": t} for t in "No.")]}, "No."),
        ({"content": [{"type": "reasoning", "text": "7"}]}, ""),
        ({"content": None, "reasoning_content": "More."}, ""),
        ({"content": None, "refusal": "No."}, "No."),
        ({"content": "No \ud83d.", "reasoning_content": "\udc00"}, "No \ufffd."),
        ({"content": r'{"a": "\ud83d \ud83d\ude00 \\ud83d"}'}, r'{"a": "\ufffd \ud83d\ude00 \\ud83d"}'),
    ],
)
def test_a_framework_is_given_the_answer_alone(handed, name, message, answer):
    with StandIn(lambda body: as_it_is(body, message, usage=None)) as server:
        reply = handed(Caller("e", 0, provider(server, name), Ledger()), [USER])

    assert (reply["content"], len(server.seen)) == (answer, 1)
    assert b"7" not in json.dumps(reply, ensure_ascii=False).encode()


def test_empty_tags_are_no_reasoning(run):
    texts = ["<think>\n\n</think>Hi.", "\n<think>Hm.</think>Hi."]

    with StandIn(lambda _: say(texts.pop(0))) as server:
        assert [run(ask(provider(server, reasoning="none"))).error for _ in range(2)] == [None, "request"]


@pytest.mark.parametrize("name", ["openai/MiniMax-M2.7", "minimax"])
@pytest.mark.parametrize(
    ("message", "arguments"),
    [
        ({"tool_calls": [look(""), look(None), look("null")]}, ["{}"] * 3),
        ({"tool_calls": [look({"at": "é"}, id=None), look([1], id="")]}, ['{"at": "é"}', "[1]"]),
        ({"tool_calls": [look('{"at": "le'), look('{"at": NaN}', id="b")]}, ['{"at": "le', '{"at": NaN}']),
        ({"tool_calls": [look('{"a": "\ud83d"}'), look(r'{"a": "\udc00"}')]}, ['{"a": "\ufffd"}', r'{"a": "\ufffd"}']),
        ({"tool_calls": [{"function": {"arguments": "{}"}}]}, ["{}"]),
        ({"content": None, "tool_calls": []}, []),
        ({"content": None, "function_call": look('{"at": 1}')["function"]}, ['{"at": 1}']),
        ({"tool_calls": [look()], "function_call": look()["function"]}, ["{}"]),
        ({"content": "Hi.", "function_call": {"name": "", "arguments": ""}}, []),
    ],
)
def test_what_a_framework_is_given_is_accepted_when_it_comes_back(handed, name, message, arguments):
    messages, ids = [USER], []

    with minimax.MiniMax(lambda body: as_it_is(body, message), key="a-test-key") as server:
        caller = Caller("e", 0, provider(server, name), Ledger())
        for _ in range(3):
            calls = tool_calls(reply := handed(caller, messages))
            assert [text for _, _, text in calls] == arguments
            ids += [id_ for id_, _, _ in calls]
            messages += [reply, *([{"role": "tool", "tool_call_id": c[0], "content": ""} for c in calls] or [USER])]

    assert (server.refused, len(set(filter(None, ids)))) == ([], len(ids))


@pytest.mark.parametrize("name", ROUTES)
@pytest.mark.parametrize("new_id", ["a", "the-frameworks-own"])
@pytest.mark.parametrize("content", [None, "<think>7</think>", [{"type": "thinking", "thinking": "7"}]])
def test_what_a_provider_needs_goes_back_as_it_came_though_the_framework_drops_it(handed, name, new_id, content):
    message = {"content": content, "tool_calls": [look('{"at":1}', **SIGNED)]} | SIGNED
    kept = {"role": "assistant", "content": None, "tool_calls": [look('{"at": 1}', id=new_id)]}

    with StandIn(lambda body: as_it_is(body, message)) as server:
        caller = Caller("e", 0, provider(server, name), Ledger())
        handed(caller, [USER])
        handed(caller, [USER, kept, {"role": "tool", "tool_call_id": new_id, "content": "seen"}])

    back = server.requests[1]["messages"][1]
    assert (back.pop("content", None), back.pop("tool_calls")) == (content, [look('{"at": 1}', id=new_id, **SIGNED)])
    assert back == {"role": "assistant"} | SIGNED


def test_a_framework_cannot_pass_other_content_off_as_the_providers(handed):
    with StandIn(lambda _: say("Hi.")) as server:
        handed(Caller("e", 0, provider(server), Ledger()), [USER | {"original_content": "other"}])

    assert server.requests[0]["messages"] == [USER]


def test_minimax_gets_one_system_message_and_others_get_them_where_they_stood(handed):
    first, second = ({"role": "system", "content": text} for text in ("One.", [{"type": "text", "text": "Two."}]))

    with minimax.MiniMax(lambda _: say("Hi."), key="a-test-key") as strict, StandIn(lambda _: say("Hi.")) as other:
        for chosen in provider(strict, "minimax"), provider(other):
            handed(Caller("e", 0, chosen, Ledger()), [first, USER, second])

    assert strict.requests[0]["messages"] == [{"role": "system", "content": "One.\n\nTwo."}, USER]
    assert other.requests[0]["messages"] == [first, USER, second]


IDS = st.sampled_from(["a", "b", ""])
CALLS = st.lists(st.builds(look, st.sampled_from(["{}", "", "{", "[]"]), st.sampled_from(["look", ""]), id=IDS))
CONTENT = {"content": st.sampled_from([None, "", "text", [], [{"type": "text", "text": "text"}]])}
MESSAGE = st.one_of(
    st.fixed_dictionaries({"role": st.sampled_from(["system", "developer", "user"])} | CONTENT),
    st.fixed_dictionaries({"role": st.just("assistant"), "tool_calls": CALLS} | CONTENT),
    st.fixed_dictionaries({"role": st.just("tool"), "tool_call_id": IDS} | CONTENT),
)


@given(st.lists(MESSAGE, max_size=8))
def test_any_conversation_is_made_acceptable_and_loses_no_text(messages):
    mended = acceptable(messages, one_system_message=True)

    assert list(minimax.faults_of_history(mended, {})) == []
    assert acceptable(mended, one_system_message=True) == mended
    assert json.dumps(mended).replace('"type": "text", "text"', "").count("text") == sum(
        bool(message["content"]) for message in messages
    )


@pytest.mark.parametrize("name", [*ROUTES, "xai/grok-4"])
@pytest.mark.parametrize(
    ("usage", "reasoned"),
    [
        ({"completion_tokens": 10, "total_tokens": 1010, "completion_tokens_details": {"reasoning_tokens": 900}}, 900),
        ({"completion_tokens": 910, "total_tokens": 1010, "completion_tokens_details": {"reasoning_tokens": 900}}, 900),
        ({"completion_tokens": 10, "completion_tokens_details": {"reasoning_tokens": 900}}, 900),
        ({"completion_tokens": 10, "total_tokens": 1010}, 900),
        ({"total_tokens": 1010}, None),
    ],
)
def test_reasoning_is_counted_once_however_the_provider_counts_it(run, name, usage, reasoned):
    with StandIn(lambda body: as_it_is(body, say("Hi."), usage={"prompt_tokens": 100} | usage)) as server:
        made = run(ask(provider(server, name, price_in=1, price_out=10)))

    assert (made.usage.output_tokens, made.usage.reasoning_tokens, made.charged_tokens) == (910, reasoned, 1010)
    assert (made.usage.cost_usd, made.charged_usd) == pytest.approx((0.0092, 0.0092))


@pytest.mark.parametrize("name", ROUTES)
@pytest.mark.parametrize(
    ("usage", "cached"),
    [
        ({"input_tokens": 100, "output_tokens": 910}, None),
        ({"input_tokens": 100, "output_tokens": 10, "total_tokens": 1010}, None),
        ({"input_tokens": 100, "output_tokens": 910, "prompt_tokens": 0, "completion_tokens": 0}, None),
        ({"input_tokens": 100, "output_tokens": 910, "input_tokens_details": {"cached_tokens": 60}}, 60),
        ({"input_tokens": 40, "output_tokens": 910, "cache_read_input_tokens": 60}, 60),
        ({"completion_tokens": 910, "total_tokens": 1010}, None),
    ],
)
def test_usage_under_other_names_is_counted(run, name, usage, cached):
    with StandIn(lambda body: as_it_is(body, say("Hi."), usage=usage)) as server:
        made = run(ask(provider(server, name, price_in=1, price_cached=1, price_out=10)))

    assert (made.usage.input_tokens, made.usage.output_tokens, made.usage.cached_tokens) == (100, 910, cached)
    assert (made.charged_tokens, made.charged_usd) == (1010, pytest.approx(0.0092))


@pytest.mark.parametrize("name", ROUTES)
def test_a_total_alone_is_charged_in_full_and_its_split_stays_unknown(run, name):
    with StandIn(lambda body: as_it_is(body, say("Hi."), usage={"total_tokens": 1010})) as server:
        made = run(ask(provider(server, name, price_in=1, price_out=10)))

    assert set(made.usage.model_dump().values()) == {None}
    # The request is 339 bytes, so at least 67 tokens.
    assert (made.charged_tokens, made.charged_usd) == (1010, pytest.approx((67 + 943 * 10) / 1e6))


def test_the_budget_holds_where_max_tokens_does_not_bound_the_reasoning(run):
    usage, ledger = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 1510}, Ledger(cost_left=0.05)

    with StandIn(lambda body: as_it_is(body, say("Hi."), usage=usage)) as server:
        chosen = provider(server, price_in=1, price_out=10)
        errors = [run(ask(chosen, ledger)).error for _ in range(5)]

    assert (errors, len(server.seen)) == ([None] * 3 + ["budget"] * 2, 3)  # $0.0142 each


@pytest.mark.parametrize(
    ("name", "script"),
    [
        *(
            ("openai/scripted", lambda body, why=why: as_it_is(body, say("I wa"), why))
            for why in ("length", "max_tokens", "MAX_TOKENS", "max_output_tokens", "model_length")
        ),
        ("minimax", lambda body: as_it_is(body, {"content": None}, "length", usage=None)),
        *(
            (name, lambda body, rest=rest: as_it_is(body, {}, choices=[{"index": 0, "finish_reason": "length"} | rest]))
            for name in ROUTES
            for rest in ({}, {"message": None})
        ),
        ("minimax", lambda body: as_it_is(body, {"tool_calls": [look('{"at')]}, "tool_calls")),
        ("sonnet", lambda body: Http(200, shapes.anthropic(body).body | {"stop_reason": "max_tokens"})),
    ],
)
def test_a_reply_that_was_cut_off_is_recorded_as_length(run, name, script):
    with StandIn(script) as server:
        made = run(ask(provider(server, name, max_tokens=10)))

    assert (made.error, made.finish_reason) == (None, "length")


@pytest.mark.parametrize(
    ("spec", "budget", "limits"),
    [
        ("minimax", 10**6, [8192, 32768]),
        ("minimax:max_tokens=5000", 10**6, [5000, 5000]),
        ("minimax:context=20000", 10**6, [8192, pytest.approx(19950, abs=49)]),
        ("minimax", 12000, [8192, pytest.approx(11850, abs=40)]),
        ("openai/gpt-4o", 10**6, [8192, 16384]),
        ("openai/small", 10**6, [8192, 32768, 8192]),
    ],
)
def test_after_a_cut_off_a_framework_may_ask_for_more_than_the_default(handed, spec, budget, limits):
    def script(body):
        if body["model"] == "small" and body["max_tokens"] > 8192:
            return Http(400, {"error": {"message": "max_tokens must be at most 8192"}})
        return say("I wa") | {"finish_reason": "length" if len(server.seen) == 1 else "stop"}

    with StandIn(script) as server:
        caller = Caller("e", 0, Provider(resolve(spec).model_copy(update={"url": server.url}), "key"), Ledger(budget))
        for _ in range(2):
            handed(caller, [USER], max_tokens=32768)

    assert [body["max_tokens"] for body in server.requests] == limits


def test_hermes_gets_the_higher_limit_that_it_asks_for_and_no_reasoning_is_its_reply(bench):
    def untidy(body):
        reply = Agent()(body)
        if "tool_calls" in reply and body["max_tokens"] <= 8192:
            cut = call(("memory", {}))
            cut["tool_calls"][0]["function"]["arguments"] = '{"action": "ad'
            return cut | {"finish_reason": "length"}
        return reply | {"content": f"Hm.</think>{reply['content'] or ''}", "reasoning_content": None}

    ran = bench.run("hermes", untidy, [example("invoice-reference")])

    assert ran.condition["overall"]["delta"] == 0.5
    assert {result.observed.reply for result in ran.results} == {"Done."}


def ollama(window, cut, fingerprint="fp_ollama"):
    def script(body):
        sizes = [len(message["content"]) // 4 for message in body["messages"]]
        while sum(sizes) > window and len(sizes) > 1:
            del sizes[0]
        read = cut if sum(sizes) > window else sum(sizes)
        usage = {"prompt_tokens": read, "completion_tokens": 1}
        return as_it_is(body, say("Hi."), usage=usage, system_fingerprint=fingerprint)

    return script


@pytest.mark.parametrize(
    ("script", "sizes", "ending", "calls"),
    [
        (ollama(4096, 4096, None), [4300], "request", 2),
        (ollama(4096, 2050, None), [4300], "request", 2),
        (ollama(6000, 6000), [6300], "request", 2),
        (ollama(4096, 4096), [3000, 1500], "request", 2),
        (ollama(32768, 0, None), [4096], None, 2),
        (ollama(32768, 0), [3000, 1500], None, 2),
        (ollama(32768, 0, None), [4300], None, 1),
        (lambda _: say("A script's count is the same for any request."), [9000], None, 1),
    ],
)
def test_a_prompt_that_the_server_cut_is_a_fault_that_names_the_setting(run, script, sizes, ending, calls):
    made = ModelCall(messages=[{"role": "user", "content": "abc " * size} for size in sizes], started=0)

    with StandIn(script) as server:
        making = Caller("e", 0, Provider(resolve("openai/qwen3", server.url), "none"), Ledger()).make(made, {})
        if ending:
            with pytest.raises(Ended, match="OLLAMA_CONTEXT_LENGTH"):
                run(making)
        else:
            run(making)

    assert (made.error, len(server.seen)) == (ending, calls)


@pytest.mark.slow
def test_ollamas_own_protocol_is_watched_too_and_a_size_that_was_read_whole_is_not_tried_again(run):
    def native(body):
        read = min(len(json.dumps(body.get("messages"))) // 4, 3000)
        return Http(200, {"message": say("Hi."), "done": True, "prompt_eval_count": read, "eval_count": 1})

    with StandIn(native) as server:
        chosen = provider(server, "ollama_chat/qwen3")
        errors = [run(ask(chosen, text="abc " * size)).error for size in (2500, 2400, 3200)]

    assert (errors, sum("messages" in body for body in server.requests)) == ([None, None, "request"], 5)
