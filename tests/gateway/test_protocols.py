"""Responses and Messages, through their makers' clients. A stand-in takes each provider's place."""

import asyncio
import json
from functools import wraps

import anthropic
import openai
import pytest
import shapes
from hypothesis import given, settings
from hypothesis import strategies as st
from serving import gateway_to, serving
from standin import Http, call, say

from lab.core.messages import Call, from_assistant
from lab.episodes import Usage
from lab.gateway import access
from lab.gateway.budget import Ledger
from lab.gateway.models import resolve
from lab.gateway.protocols import messages, responses
from lab.gateway.protocols.backend import Answer
from lab.gateway.provider.request import as_sent

SCHEMA = {"type": "object", "properties": {"at": {"type": "string"}}}
LOOK = {"type": "function", "name": "look", "description": "Looks.", "parameters": SCHEMA, "strict": False}
CLAUDES_LOOK = {"name": "look", "description": "Looks.", "input_schema": SCHEMA}
GRAMMAR = {"type": "grammar", "syntax": "lark", "definition": 'start: "*** Begin" /(.|\\n)*/'}
PATCH_TOOL = {"type": "custom", "name": "apply_patch", "description": "Edits files.", "format": GRAMMAR}
PATCH = '*** Begin\n+say("é\\n")\n'
HI = [{"role": "user", "content": "Look both ways."}]
MARK = {"cache_control": {"type": "ephemeral"}}
# With the path at which each is called, and what it needs back in a tool loop.
PROVIDERS = {
    "deepseek": (shapes.deepseek, "/v1/chat/completions", shapes.THOUGHT),
    "gpt:reasoning=high": (shapes.openai, "/v1/responses", shapes.SIGNATURE),
    "sonnet:reasoning=high": (shapes.anthropic, "/v1/messages", shapes.SIGNATURE),
}
TOO_LONG = Http(400, {"error": {"message": "This model's maximum context length is 8192 tokens."}})


def in_a_loop(test):
    @wraps(test)
    def run(*arguments, **named):
        asyncio.run(asyncio.wait_for(test(*arguments, **named), 120))

    return pytest.mark.slow(run)


def gpt(served):
    """It holds every response and event to the protocol's types, as does the next."""
    return openai.AsyncOpenAI(base_url=served.url, api_key="none", max_retries=0, _strict_response_validation=True)


def claude(served):
    return anthropic.AsyncAnthropic(
        base_url=served.url, api_key="none", max_retries=0, _strict_response_validation=True
    )


async def respond(client, stream=False, **request):
    if not stream:
        return await client.responses.create(model="any", **request)
    async with client.responses.stream(model="any", **request) as events:
        deltas = [event.delta async for event in events if event.type.endswith(".delta")]
        final = await events.get_final_response()
    assert "".join(deltas) == final.output_text + "".join(
        item.arguments if item.type == "function_call" else getattr(item, "input", "") for item in final.output
    )
    return final


async def message(client, stream=False, **request):
    request = {"model": "any", "max_tokens": 4000, "messages": HI} | request
    if not stream:
        return await client.messages.create(**request)
    async with client.messages.stream(**request) as events:
        return await events.get_final_message()


def dumped(items):
    return [item.model_dump(exclude_none=True, warnings=False) for item in items]


def in_turn(*answers):
    left = list(answers)
    return lambda _: left.pop(0)


def text(words, **more):
    return {"type": "text", "text": words, **more}


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("spec", PROVIDERS)
@in_a_loop
async def test_a_responses_tool_loop_goes_to_any_provider(spec, stream):
    script, path, carried = PROVIDERS[spec]
    async with serving(script, spec) as served, gpt(served) as client:
        first = await respond(client, stream, input=HI, tools=[LOOK])
        calls = [item for item in first.output if item.type == "function_call"]
        results = [{"type": "function_call_output", "call_id": made.call_id, "output": "seen"} for made in calls]
        last = await respond(client, stream, input=[*HI, *dumped(first.output), *results], tools=[LOOK])

    assert [(made.name, json.loads(made.arguments)) for made in calls] == shapes.CALLS
    assert last.output_text == shapes.ANSWER
    usage = last.usage
    assert (usage.input_tokens, usage.input_tokens_details.cached_tokens, usage.output_tokens) == (1000, 600, 50)
    assert [seen.path for seen in served.provider.seen] == [path] * 2
    sent = json.dumps(served.provider.requests[1])
    assert (sent.count(carried), sent.count('"seen"'), "protocol" in sent) == (1, 2, False)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("spec", PROVIDERS)
@in_a_loop
async def test_a_messages_tool_loop_goes_to_any_provider(spec, stream):
    script, path, carried = PROVIDERS[spec]
    async with serving(script, spec) as served, claude(served) as client:
        first = await message(client, stream, tools=[CLAUDES_LOOK])
        calls = [block for block in first.content if block.type == "tool_use"]
        results = [{"type": "tool_result", "tool_use_id": made.id, "content": [text("seen")]} for made in calls]
        turns = [{"role": "assistant", "content": dumped(first.content)}, {"role": "user", "content": results}]
        last = await message(client, stream, messages=[*HI, *turns], tools=[CLAUDES_LOOK])

    assert ([(made.name, made.input) for made in calls], first.stop_reason) == (shapes.CALLS, "tool_use")
    assert (last.content[-1].text, last.stop_reason, last.id != first.id) == (shapes.ANSWER, "end_turn", True)
    assert (last.usage.input_tokens, last.usage.cache_read_input_tokens, last.usage.output_tokens) == (400, 600, 50)
    assert [seen.path for seen in served.provider.seen] == [path] * 2
    sent = json.dumps(served.provider.requests[1])
    assert (sent.count(carried), sent.count('"seen"'), "protocol" in sent) == (1, 2, False)


MARKED = {
    "system": [text("x-anthropic-billing-header: cc_version=1.a2f;"), text("Be brief.", **MARK), text("Be kind.")],
    "tools": [CLAUDES_LOOK | MARK, CLAUDES_LOOK | {"name": "peek"}],
    "messages": [
        {
            "role": "user",
            "content": [text("A reminder.", cache_control={"type": "ephemeral", "ttl": "5m"}), text("Go.")],
        },
        {
            "role": "assistant",
            "content": [
                {"type": "thinking", "thinking": "hm", "signature": "ZWFybGllcg=="},
                {"type": "redacted_thinking", "data": "c2VjcmV0"},
                text("Looking."),
                {"type": "tool_use", "id": "toolu_1", "name": "look", "input": {"at": "é"}},
            ],
        },
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "toolu_1", "content": "seen", **MARK}]},
    ],
}


@in_a_loop
async def test_claude_gets_its_thinking_and_the_frameworks_own_cache_marks_unchanged():
    async with serving(shapes.anthropic, "sonnet:reasoning=high") as served, claude(served) as client:
        reply = await message(client, True, **MARKED)

    (sent,) = served.provider.requests
    assert (sent["messages"], sent["system"]) == (MARKED["messages"], MARKED["system"][1:])
    assert [tool.get("cache_control") for tool in sent["tools"]] == [MARK["cache_control"], None]
    assert (reply.content[0].thinking, reply.content[0].signature) == (shapes.THOUGHT, shapes.SIGNATURE)


@in_a_loop
async def test_a_later_system_message_keeps_its_place_for_claude_and_a_failed_call_says_so():
    failed = {"type": "tool_result", "tool_use_id": "toolu_1", "content": "Exit code 3", "is_error": True}
    later = [{"role": "user", "content": [failed]}, {"role": "system", "content": [text("It is May.", **MARK)]}]
    async with serving(shapes.anthropic, "sonnet") as served, claude(served) as client:
        await message(client, **MARKED | {"messages": [*MARKED["messages"][:2], *later]})

    (sent,) = served.provider.requests
    result, note = sent["messages"][-1]["content"]
    assert (sent["system"], result) == (MARKED["system"][1:], failed)
    assert note == text("It is May.", **MARK)

    async with serving(shapes.deepseek, "deepseek") as served, claude(served) as client:
        await message(client, messages=[*MARKED["messages"][:2], later[0]])
    told = {"role": "tool", "tool_call_id": "toolu_1", "content": "Error: Exit code 3"}
    assert served.provider.requests[0]["messages"][-1] == told


@in_a_loop
async def test_a_write_to_the_cache_for_an_hour_costs_twice_the_input():
    def writes(body):
        answer, lifetimes = shapes.anthropic(body), {"ephemeral_5m_input_tokens": 100, "ephemeral_1h_input_tokens": 200}
        answer.body["usage"] |= {"input_tokens": 100, "cache_creation_input_tokens": 300, "cache_creation": lifetimes}
        return answer

    system = [text("Be brief.", cache_control={"type": "ephemeral", "ttl": "1h"})]
    async with serving(writes, "sonnet") as served, claude(served) as client:
        await message(client, system=system)

    (made,) = served.calls
    assert served.provider.requests[0]["system"] == system
    assert made.charged_usd == pytest.approx((100 * 3 + 600 * 0.3 + 100 * 3.75 + 200 * 6 + 50 * 15) / 1e6)


@in_a_loop
async def test_half_of_a_surrogate_pair_in_a_request_stops_nothing():
    """JavaScript leaves one where it cuts a text short."""
    cut = [{"role": "user", "content": "Cut \ud83d"}]
    async with serving(lambda _: say("Hi.")) as served:
        for path in ("responses", "messages", "messages/count_tokens"):
            answer = asyncio.create_task(
                served.gateway.handle(f"/v1/{path}", json.dumps({"input": cut, "messages": cut}))
            )
            await asyncio.wait([answer, served.gateway.ended], return_when=asyncio.FIRST_COMPLETED)
            assert answer.result()[0] == 200

    assert [sent["messages"][0]["content"] for sent in served.provider.requests] == ["Cut \ufffd"] * 2


@in_a_loop
async def test_a_server_of_responses_alone_passes_the_check_before_a_run():
    def serves(body):
        return shapes.openai(body) if body["model"] == "mine" else Http(404, {"error": {"code": "model_not_found"}})

    async with serving(serves, "openai/responses/mine") as served:
        served.provider.refusal = lambda seen: serves(seen.body)
        assert await access.check(served.gateway.model, "none", Ledger(), may_call=True) is None

    assert [seen.path for seen in served.provider.seen] == ["/v1/responses"]


@in_a_loop
async def test_a_chat_provider_gets_plain_texts_whose_roles_alternate_and_the_trace_shows_that():
    late = {"role": "system", "content": [text("It is May.", **MARK)]}
    async with serving(lambda _: say("Hi.")) as served, claude(served) as client:
        await message(client, **MARKED | {"messages": [MARKED["messages"][0], late]})

    (sent,) = served.provider.requests
    assert sent["messages"] == [
        {"role": "system", "content": "Be brief.\n\nBe kind."},
        {"role": "user", "content": "A reminder.\n\nGo.\n\nIt is May."},
    ]
    assert "cache_control" not in json.dumps(sent)
    assert as_sent(served.gateway.model, served.calls[0], frozenset()) == sent


@pytest.mark.parametrize("spec", ["gpt", "openai/responses/mine"])
@in_a_loop
async def test_openai_gets_its_reasoning_phases_and_custom_tools_unchanged(spec):
    thought = {"type": "reasoning", "id": "rs_9", "summary": [{"type": "summary_text", "text": "hm"}]}
    thought["encrypted_content"] = shapes.SIGNATURE
    words = [{"type": "output_text", "text": "Editing.", "annotations": []}]
    said = {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": words}
    patch = {"type": "custom_tool_call", "call_id": "call_9", "name": "apply_patch", "input": PATCH}
    result = {"type": "custom_tool_call_output", "call_id": "call_9", "output": "Done."}

    def patches(body):
        return Http(200, shapes.openai(body).body | {"output": [thought, said | {"phase": "commentary"}, patch]})

    async with serving(patches, spec) as served, gpt(served) as client:
        first = await respond(client, True, input=HI, tools=[LOOK, PATCH_TOOL])
        # With no call beside it, only the framework can have brought the last item back.
        later = [*dumped(first.output), result, thought | {"id": "rs_10"}, said, *HI]
        await respond(client, input=[*HI, *later], tools=[LOOK, PATCH_TOOL], text={"verbosity": "low"})

    sent = served.provider.requests[1]
    assert (sent["tools"], sent["store"], sent["include"]) == (
        [LOOK, PATCH_TOOL],
        False,
        ["reasoning.encrypted_content"],
    )
    assert [sent["input"][n] for n in (1, 3, 4, 5)] == [thought, patch, result, thought | {"id": "rs_10"}]
    assert sent["input"][2]["phase"] == "commentary"
    assert json.loads(served.calls[0].reply["tool_calls"][0]["function"]["arguments"]) == {"input": PATCH}


@in_a_loop
async def test_codexs_custom_grouped_and_deferred_tools_are_functions_to_a_chat_provider():
    search = {"type": "tool_search", "execution": "client", "description": "Finds tools.", "parameters": SCHEMA}
    world = {"type": "namespace", "name": "mcp__world", "description": "The world.", "tools": [LOOK]}
    own = {"type": "namespace", "name": "functions", "description": "", "tools": [PATCH_TOOL]}
    tools = [search, LOOK | {"name": "hidden", "defer_loading": True}]
    said = [{"type": "additional_tools", "role": "developer", "tools": [own]}, *HI]
    calls = call(("mcp__world__look", {"at": "it"}), ("apply_patch", {"input": PATCH}), ("made_up", {}))
    async with serving(in_turn(call(("tool_search", {"at": "x"})), calls, say("Hi."))) as served, gpt(served) as client:
        (asked,) = (await respond(client, input=said, tools=tools)).output
        said += [*dumped([asked]), {"type": "tool_search_output", "call_id": asked.call_id, "tools": [world]}]
        look, patch, unknown = (await respond(client, True, input=said, tools=tools)).output
        await respond(client, input=[*said, *dumped([look, patch, unknown])], tools=tools)

    assert (asked.type, asked.arguments) == ("tool_search_call", {"at": "x"})
    assert (look.namespace, look.name, patch.input, unknown.name) == ("mcp__world", "look", PATCH, "made_up")
    before, after, last = served.provider.requests
    assert [tool["function"]["name"] for tool in before["tools"]] == ["tool_search", "apply_patch"]
    assert GRAMMAR["definition"] in before["tools"][1]["function"]["parameters"]["properties"]["input"]["description"]
    function = {"name": "mcp__world__look", "description": "The world.\n\nLooks.", "parameters": SCHEMA}
    assert after["tools"][2] == {"type": "function", "function": function}
    replayed = [made["function"] for made in last["messages"][3]["tool_calls"]]
    assert [(made["name"], json.loads(made["arguments"])) for made in replayed] == [
        (made["function"]["name"], json.loads(made["function"]["arguments"])) for made in calls["tool_calls"]
    ]


def test_claude_codes_deferred_tools_are_offered_once_found_or_added():
    def offered(*blocks):
        tools = [CLAUDES_LOOK, *(CLAUDES_LOOK | {"name": name, "defer_loading": True} for name in "ab")]
        asked = messages.Request(messages=[{"role": "user", "content": list(blocks)}], tools=tools)
        return [tool["function"]["name"] for tool in asked.prompt().tools]

    found = {"type": "tool_result", "tool_use_id": "1", "content": [{"type": "tool_reference", "tool_name": "b"}]}
    added = {"type": "tool_addition", "tool": {"type": "tool_definition", "definition": CLAUDES_LOOK | {"name": "c"}}}
    removed = {"type": "tool_removal", "tool": {"type": "tool_reference", "name": "look"}}

    assert [offered(), offered(found), offered(added, removed)] == [["look"], ["look", "b"], ["c"]]


@in_a_loop
async def test_settings_reach_the_provider_under_its_own_names():
    async with serving(lambda _: say("{}")) as served, gpt(served) as one, claude(served) as other:
        form = {"type": "json_schema", "schema": SCHEMA}
        choice = {"type": "function", "name": "look"}
        asked = {"tool_choice": choice, "parallel_tool_calls": False, "text": {"format": form | {"name": "output"}}}
        await respond(one, input=HI, tools=[LOOK], max_output_tokens=50, reasoning={"effort": "high"}, **asked)
        choice = {"type": "tool", "name": "look", "disable_parallel_tool_use": True}
        asked = {"tool_choice": choice, "output_config": {"format": form}, "thinking": {"type": "adaptive"}}
        await message(other, tools=[CLAUDES_LOOK], max_tokens=50, **asked)

    first, second = served.provider.requests
    assert first == second
    assert {key: first[key] for key in first.keys() - {"messages", "tools", "model", "seed"}} == {
        "max_tokens": 50,
        "tool_choice": {"type": "function", "function": {"name": "look"}},
        "parallel_tool_calls": False,
        "response_format": {"type": "json_schema", "json_schema": {"name": "output", "schema": SCHEMA}},
    }


@in_a_loop
async def test_an_untidy_reply_that_was_cut_off_is_told_as_that():
    cut = call(("look", {})) | {"content": "<think>hm</think>Looking.", "finish_reason": "length"}
    cut["tool_calls"][0]["function"]["arguments"] = '{"at": "le'
    async with serving(lambda _: cut) as served, gpt(served) as one, claude(served) as other:
        *_, last = [event async for event in await one.responses.create(model="any", input=HI, stream=True)]
        reply = await message(other, True)

    assert (last.type, last.response.incomplete_details.reason) == ("response.incomplete", "max_output_tokens")
    assert (last.response.output_text, last.response.output[1].arguments) == ("Looking.", '{"at": "le')
    assert (reply.stop_reason, reply.content[0].text) == ("max_tokens", "Looking.")
    assert reply.content[1].input == {"unreadable": '{"at": "le'}


@in_a_loop
async def test_a_full_context_is_told_in_each_protocols_words():
    async with serving(lambda _: TOO_LONG) as served, gpt(served) as one, claude(served) as other:
        with pytest.raises(openai.BadRequestError) as refused:
            await respond(one, input=HI)
        with pytest.raises(anthropic.BadRequestError, match="prompt is too long"):
            await message(other, True)
        one._strict_response_validation = False  # its list of codes lacks this one, which OpenAI sends all the same
        *_, last = [event async for event in await one.responses.create(model="any", input=HI, stream=True)]

    assert (last.type, last.response.error.code) == ("response.failed", "context_length_exceeded")
    assert (refused.value.code, served.gateway.overflowed) == ("context_length_exceeded", True)


@in_a_loop
async def test_a_response_is_continued_by_its_id_without_its_instructions():
    async with serving(lambda _: say("Yes.")) as served, gpt(served) as client:
        first = await respond(client, input="One.", instructions="Be brief.")
        second = await respond(client, input="Two.", previous_response_id=first.id)
        await respond(client, input="Three.", previous_response_id=second.id)

    assert [one["content"] for one in served.provider.requests[2]["messages"]] == [
        "One.",
        "Yes.",
        "Two.",
        "Yes.",
        "Three.",
    ]


@in_a_loop
async def test_models_and_token_counts_need_no_provider():
    long = [{"role": "user", "content": "one two <|endoftext|> " + "word " * 1000}]
    async with serving(None, "openai/org/mine:context=9000") as served, gpt(served) as one, claude(served) as other:
        listed = [[model.id async for model in client.models.list()] for client in (one, other)]
        entry = await other.models.retrieve("org/mine")
        counts = [
            (await one.responses.input_tokens.count(model="any", input=long)).input_tokens,
            (await other.messages.count_tokens(model="any", messages=long)).input_tokens,
            (await other.messages.count_tokens(model="any", messages=long, tools=[CLAUDES_LOOK])).input_tokens,
        ]
        with pytest.raises(openai.NotFoundError, match="serves only /v1/chat/completions"):
            await one.responses.compact(model="any", input=HI)

    assert (listed, entry.max_input_tokens) == ([["org/mine"]] * 2, 9000)
    assert 1000 < counts[0] == counts[1] < counts[2] < 1100
    assert (served.calls, served.provider.seen) == ([], [])


@in_a_loop
async def test_housekeeping_is_known_by_the_opening_of_any_block():
    async with serving(lambda _: say("Hi."), background=["Tidy the notes"]) as served, claude(served) as client:
        for words in ("Tidy the notes now.", "Hello."):
            await message(client, messages=[{"role": "user", "content": [text("A reminder."), text(words)]}])

    assert [made.background for made in served.calls] == [True, False]


@pytest.mark.parametrize("stream", [False, True])
@in_a_loop
async def test_the_agents_sdk_runs_tools_a_handoff_and_typed_output(stream):
    import agents
    import pydantic

    class Seen(pydantic.BaseModel):
        both: str

    @agents.function_tool
    def look(at: str) -> str:
        return f"saw {at}"

    script = in_turn(call(*shapes.CALLS), call(("transfer_to_writer", {})), say(f"<think>hm</think>{shapes.ANSWER}"))
    agents.set_tracing_disabled(True)
    async with serving(script) as served, gpt(served) as client:
        model = agents.OpenAIResponsesModel("any", client)
        writer = agents.Agent("writer", instructions="Write.", model=model, output_type=Seen)
        agent = agents.Agent("looker", instructions="Look.", model=model, tools=[look], handoffs=[writer])
        if stream:
            result = agents.Runner.run_streamed(agent, "Go.")
            assert [event async for event in result.stream_events()]
        else:
            result = await agents.Runner.run(agent, "Go.")

    assert (result.final_output, result.context_wrapper.usage.total_tokens) == (Seen(both="seen"), 330)
    last = served.provider.requests[2]["messages"]
    assert (last[0]["content"], last[3]["content"], last[4]["content"]) == ("Write.", "saw left", "saw right")


def holding(part):
    return [{"role": "user", "content": [part]}]


PICTURE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}


@pytest.mark.parametrize(
    ("path", "body", "told"),
    [
        (
            "responses",
            {"input": "Hi", "tools": [LOOK, {"type": "web_search"}]},
            "tools.1: `web_search` is a provider's",
        ),
        ("responses", {"input": "Hi", "tools": [{"type": "tool_search"}]}, "only the framework's own search"),
        ("responses", {"input": holding({"type": "input_image", "file_id": "f"})}, "of the type `input_image`"),
        ("responses", {"input": [{"type": "item_reference", "id": "x"}]}, "of the type `item_reference`"),
        ("responses", {"input": "Hi", "previous_response_id": "resp_1"}, "Send the earlier conversation"),
        ("responses", {"input": "Hi", "conversation": "conv_1"}, "conversation: this needs OpenAI's own storage"),
        ("responses", {"input": []}, "it has no message"),
        ("responses", "(\ufffd/\ufffd", "not JSON, or is compressed"),
        ("messages", {"messages": HI, "tools": [{"type": "web_search_20250305"}]}, "hosted or built-in tool"),
        ("messages", {"messages": holding(PICTURE)}, "of the type `image`"),
        (
            "messages",
            {"messages": holding({"type": "tool_result", "tool_use_id": "1", "content": [PICTURE]})},
            "`image`",
        ),
        ("messages", {"messages": HI, "mcp_servers": [{"name": "x"}]}, "mcp_servers: this runs at Anthropic"),
        ("messages", {"messages": [{"role": "user", "content": ""}]}, "it has no message"),
        ("messages/count_tokens", {}, "messages: Field required"),
    ],
)
def test_what_cannot_be_served_ends_the_episode_with_the_reason(path, body, told):
    async def send():
        gateway = gateway_to(resolve("local"))
        answer = asyncio.create_task(gateway.handle(f"/v1/{path}", body if isinstance(body, str) else json.dumps(body)))
        ended = await asyncio.wait_for(gateway.ended, 60)
        return ended, answer.done(), gateway.caller.calls

    ended, answered, calls = asyncio.run(send())

    assert (ended.ending, answered, calls) == ("driver", False, [])
    assert told in ended.detail


@settings(max_examples=40)
@given(st.text(min_size=1), st.lists(st.text(), max_size=3))
def test_a_reply_that_the_framework_sends_back_is_the_reply_that_it_was_given(words, inputs):
    arguments = [json.dumps({"input": given}, ensure_ascii=False) for given in inputs]
    reply = from_assistant(words, [Call(f"c{n}", "apply_patch", given) for n, given in enumerate(arguments)])
    answer = Answer(reply, "m", 1, Usage())

    output = responses.reply.response(responses.Request(input="Hi", tools=[PATCH_TOOL]), answer)["output"]
    content = messages.reply.message(answer)["content"]

    assert responses.Request(input=output).prompt().messages == [reply]
    assert messages.Request(messages=[{"role": "assistant", "content": content}]).prompt().messages == [reply]
