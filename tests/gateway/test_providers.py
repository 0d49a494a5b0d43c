"""Each profile against a stand-in that speaks its provider's shapes. No hosted model is called."""

import json
import subprocess
import sys
from importlib.metadata import requires

import pytest
import shapes
from calling import provider
from packaging.requirements import Requirement
from shapes import ANSWER, CALLS, SIGNATURE, THOUGHT
from standin import StandIn, say

from lab.core.errors import BadInput
from lab.core.faults import Ended
from lab.core.messages import tool_calls
from lab.episodes import ModelCall
from lab.gateway.budget import Ledger
from lab.gateway.calls import Caller
from lab.gateway.models import resolve
from lab.gateway.models.profiles import profiles
from lab.gateway.provider import Provider

SHAPES = {
    "minimax": shapes.minimax,
    "minimax-global": shapes.minimax,
    "glm": shapes.zai,
    "kimi": shapes.moonshot,
    "deepseek": shapes.deepseek,
    "gpt": shapes.openai,
    "sonnet": shapes.anthropic,
    "opus": shapes.anthropic,
}
LOOK = {"name": "look", "description": "Looks.", "parameters": {"type": "object", "properties": {"at": {}}}}
ASKED = {"temperature": 0.3, "top_p": 0.9, "parallel_tool_calls": True}
ON, OFF = {"thinking": {"type": "enabled"}}, {"thinking": {"type": "disabled"}}
ADAPTIVE = {"thinking": {"type": "adaptive", "display": "summarized"}}


@pytest.fixture
def talk(_warm):
    def talk(spec, asked=ASKED, tools=True, script=None, turns=2):
        """The calls and the requests of a tool loop, by a framework that keeps nothing of the reasoning."""
        with StandIn(script or SHAPES[spec.partition(":")[0]]) as server:
            model = resolve(spec)
            url = server.url.removesuffix("/v1") if model.litellm_name.startswith("anthropic/") else server.url
            caller = Caller("episode", 0, Provider(model.model_copy(update={"url": url}), "a-test-key"), Ledger())
            messages = [{"role": "user", "content": "Look both ways, and answer in JSON."}]
            for _ in range(turns):
                offered = [{"type": "function", "function": LOOK}] if tools else []
                made = ModelCall(messages=list(messages), tools=offered, started=0)
                _warm[0].run(caller.make(made, asked))
                made.delivered = made.reply
                messages += [{key: made.reply.get(key) for key in ("role", "content", "tool_calls")}]
                messages += [{"role": "tool", "tool_call_id": c[0], "content": "seen"} for c in tool_calls(made.reply)]
        return caller.calls, server.requests

    return talk


def reasoning(name):
    return f"{name}:reasoning=high" if profiles()[name].reasoning else name


@pytest.mark.parametrize("name", profiles())
def test_a_tool_loop_keeps_both_calls_carries_the_reasoning_back_and_is_priced(talk, name):
    (first, second), (_, body) = talk(reasoning(name))

    assert [(tool, json.loads(given)) for _, tool, given in tool_calls(first.reply)] == CALLS
    assert second.reply["content"] == ANSWER
    if name == "gpt":
        _, thought, *rest = body["input"]
        assert (thought["type"], thought["encrypted_content"]) == ("reasoning", SIGNATURE)
        called, answered = ([item["call_id"] for item in half] for half in (rest[:2], rest[2:]))
    elif SHAPES[name] is shapes.anthropic:
        _, (thought, *calls), results = (message["content"] for message in body["messages"])
        assert thought == {"type": "thinking", "thinking": THOUGHT, "signature": SIGNATURE}
        called, answered = [c["id"] for c in calls], [result["tool_use_id"] for result in results]
    else:
        _, said, *results = body["messages"]
        assert (said["reasoning_details"][0]["text"] if "minimax" in name else said["reasoning_content"]) == THOUGHT
        called, answered = [c["id"] for c in said["tool_calls"]], [result["tool_call_id"] for result in results]
    assert called == answered
    assert len(set(called)) == 2
    usage, price = first.usage, resolve(name).settings
    assert (usage.input_tokens, usage.cached_tokens, usage.output_tokens) == (1000, 600, 50)
    assert usage.reasoning_tokens == (None if SHAPES[name] is shapes.anthropic else 30)  # unknown is not guessed
    assert 0 < price.price_cached < price.price_in
    cost = (400 * price.price_in + 600 * price.price_cached + 50 * price.price_out) / 1e6
    assert (usage.cost_usd, first.charged_usd, first.charged_tokens) == pytest.approx((cost, cost, 1050))


@pytest.mark.parametrize(
    ("spec", "wanted", "sampling"),
    [
        ("minimax", {}, "temperature top_p seed"),
        ("glm:reasoning=none", OFF, "temperature top_p"),
        ("glm:reasoning=high", ON, "temperature top_p"),
        ("kimi:reasoning=none", OFF, "seed"),
        ("kimi:reasoning=high", ON, "seed"),
        ("deepseek:reasoning=none", OFF, "temperature top_p seed"),
        ("deepseek:reasoning=high", ON | {"reasoning_effort": "high"}, "temperature top_p seed"),
        ("gpt:reasoning=none", {"reasoning_effort": "none"}, "temperature top_p seed"),
        ("gpt:reasoning=low", {"reasoning": {"effort": "low"}}, ""),
        ("gpt:reasoning=high", {"reasoning": {"effort": "high"}}, ""),
        ("sonnet:top_p=0.5", {}, "top_p"),
        ("sonnet:reasoning=none", OFF, "temperature"),
        ("sonnet:reasoning=high", ADAPTIVE | {"output_config": {"effort": "high"}}, ""),
        ("opus:reasoning=none", OFF, "temperature"),
        ("opus:reasoning=low", ADAPTIVE | {"output_config": {"effort": "low"}}, ""),
        ("opus:reasoning=high", ADAPTIVE | {"output_config": {"effort": "high"}}, ""),
    ],
)
def test_settings_go_in_the_providers_own_form_and_are_recorded_as_they_went(talk, spec, wanted, sampling):
    (made,), (body,) = talk(spec, turns=1)

    assert {k: body[k] for k in body.keys() & {"thinking", "reasoning", "reasoning_effort", "output_config"}} == wanted
    assert body.keys() & {"temperature", "top_p", "seed"} == set(sampling.split())
    assert made.sent == {key: value for key, value in body.items() if key not in {"messages", "input", "tools"}}


@pytest.mark.parametrize("name", profiles())
def test_a_judges_request_for_json_is_answered(talk, name):
    wanted = {"type": "json_object"}

    (made,), (body,) = talk(f"{name}:temperature=0", {"response_format": wanted}, tools=False, turns=1)

    assert made.reply["content"] == ANSWER
    sent = None if SHAPES[name] is shapes.anthropic else wanted  # it has no such mode
    assert (body.get("response_format"), made.sent.get("response_format"), "tools" in body) == (sent, sent, False)


@pytest.mark.parametrize(
    ("spec", "told"),
    [
        ("minimax:reasoning=none", "always reasons"),
        ("opus:temperature=1,top_p=0.5", "not both"),
    ],
)
def test_a_setting_that_would_change_nothing_is_refused(spec, told):
    with pytest.raises(BadInput, match=told):
        resolve(spec)


@pytest.mark.parametrize(
    ("spec", "told"),
    [
        ("openai/gpt-4o:reasoning=high", "does not send reasoning=high"),
        ("openai/x:reasoning=none", "reasoned although"),
    ],
)
def test_with_no_profile_a_level_that_is_dropped_or_ignored_is_a_fault(talk, spec, told):
    with pytest.raises(Ended, match=told) as raised:
        talk(spec, script=lambda _: say("Hi.") | {"reasoning_content": THOUGHT})

    assert raised.value.ending == "request"


@pytest.mark.slow
def test_variables_are_those_that_litellm_reads_for_that_provider_alone(monkeypatch):
    wanted = {"GOOGLE_API_KEY": "for-gemini", "GEMINI_API_BASE": "http://127.0.0.1:9"}
    for name, value in (wanted | {"OPENAI_API_KEY": "another's", "GOOGLE_PASSWORD": "no business of ours"}).items():
        monkeypatch.setenv(name, value)

    assert resolve("gemini/gemini-2.5-flash").variables() == wanted
    assert resolve("gpt").variables() == resolve("gemini/mine", "http://127.0.0.1:9/v1").variables() == {}


@pytest.mark.parametrize(
    ("spec", "like"),
    [
        ("minimax/minimax-m2.7", "minimax"),
        ("MiniMax-M2.7", "minimax"),
        ("zai/GLM-5.1", "glm"),
        ("moonshot/kimi-k2.6-0420", "kimi"),
        ("gpt-5.4-2026-03-05", "gpt"),
        ("claude-sonnet-4-6", "sonnet"),
        ("anthropic/claude-opus-4-6-20260205", "opus"),
    ],
)
def test_another_spelling_of_a_profiles_model_has_its_rules_and_prices(spec, like):
    model, profile = resolve(spec), resolve(like)

    for options in (ASKED, ASKED | {"reasoning_effort": "high"}, {"reasoning_effort": "none"}):
        assert model.in_own_form(options) == profile.in_own_form(options)
    assert (model.settings, model.one_system_message) == (profile.settings, profile.one_system_message)


@pytest.mark.parametrize(
    "spec",
    [
        "openrouter/anthropic/claude-sonnet-4.6",
        "bedrock/us.anthropic.claude-opus-4-6-v1:0",
        "vertex_ai/claude-sonnet-4-6@default",
        "sonnet",
    ],
)
def test_at_another_host_a_model_keeps_its_own_rules_and_not_its_makers_words(spec):
    model = resolve(spec, "http://127.0.0.1:9/v1")

    assert model.in_own_form({"temperature": 1, "top_p": 0.5}) == ({"temperature": 1}, {})
    assert model.in_own_form({"reasoning_effort": "none"}) == ({"reasoning_effort": "none"}, {})


def test_only_that_model_and_its_kin_get_a_profiles_rules():
    def body(spec):
        return resolve(spec, "http://127.0.0.1:9/v1").in_own_form({})[1]

    assert body("openai/MiniMax-M2.7") == body("minimax/MiniMax-M2.7-highspeed") == {"reasoning_split": True}
    assert body("openai/MiniMaxAI/MiniMax-M2.7") == body("openai/scripted") == {}
    assert resolve("gpt-5.4-mini:reasoning=minimal").note is None
    assert not resolve("minimax/MiniMax-M2.7-unlisted").priced


@pytest.mark.parametrize(
    ("keys", "url", "key"),
    [
        ({"MOONSHOT_API_KEY": "new"}, "https://api.moonshot.ai/v1", "new"),
        ({"KIMI_CODE_API_KEY": "old"}, "https://api.kimi.com/coding/v1", "old"),
        ({"MOONSHOT_API_KEY": "new", "KIMI_CODE_API_KEY": "old"}, "https://api.moonshot.ai/v1", "new"),
    ],
)
def test_kimis_key_chooses_its_address(monkeypatch, keys, url, key):
    with pytest.raises(BadInput, match="Set MOONSHOT_API_KEY"):
        resolve("kimi").key()
    for name, value in keys.items():
        monkeypatch.setenv(name, value)

    assert (resolve("kimi").url, resolve("kimi").key()) == (url, key)


def test_a_model_is_priced_without_importing_litellm():
    code = "import sys, lab.gateway.calls, lab.gateway.models as m;"
    code += "print(m.resolve('glm').model_dump_json()); sys.exit('litellm' in sys.modules)"

    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)

    assert json.loads(done.stdout)["settings"]["price_out"] > 0


def test_the_litellm_releases_that_stole_keys_cannot_be_installed():
    (litellm,) = [wanted for wanted in map(Requirement, requires("ablation-lab")) if wanted.name == "litellm"]

    assert list(litellm.specifier.filter(["1.82.7", "1.82.8"])) == []


@pytest.mark.parametrize(
    ("spec", "level"),
    [
        ("minimax-global:reasoning=high", None),
        ("local:reasoning=high", None),
        ("glm:reasoning=low", "high"),
        ("moonshot/kimi-k2.6:reasoning=medium", "high"),
        ("deepseek:reasoning=medium", "high"),
        ("gpt:reasoning=minimal", "low"),
    ],
)
def test_a_level_that_the_provider_lacks_is_replaced_and_noted(spec, level):
    model = resolve(spec)

    assert (model.settings.reasoning, model.label) == (level, spec)
    assert model.note.endswith(f"with reasoning={level}." if level else "without the setting.")


@pytest.mark.parametrize("name", profiles())
def test_only_claude_gets_cache_marks(talk, name):
    _, (_, body) = talk(name)

    assert json.dumps(body).count("cache_control") == (2 if SHAPES[name] is shapes.anthropic else 0)


@pytest.mark.parametrize("parts", [False, True])
def test_claudes_marks_follow_its_tools_its_prompt_and_its_last_message_and_writes_are_priced(run, parts):
    def writes(body):
        answer = shapes.anthropic(body)
        answer.body["usage"] |= {"input_tokens": 100, "cache_creation_input_tokens": 300}
        return answer

    def message(role, text):
        own = [{"type": "text", "text": word, "cache_control": {"type": "ephemeral"}} for word in text.split()]
        return {"role": role, "content": own if parts else text}

    tools = [{"type": "function", "function": LOOK | {"name": name}} for name in ("look", "feel")]
    messages = [message("system", "Be very brief."), message("user", "Look both ways.")]
    made = ModelCall(messages=messages, tools=tools, started=0)
    with StandIn(writes) as server:
        run(Caller("episode", 0, provider(server, "sonnet"), Ledger()).make(made, {}))

    (body,) = server.requests
    ends = [body["tools"][-1], body["system"][-1], body["messages"][-1]["content"][-1]]
    assert [end["cache_control"] for end in ends] == [{"type": "ephemeral"}] * 3
    assert json.dumps(body).count("cache_control") == 3
    assert (made.usage.input_tokens, made.usage.cached_tokens, made.usage.cache_write_tokens) == (1000, 600, 300)
    assert made.charged_usd == made.usage.cost_usd == pytest.approx((100 * 3 + 600 * 0.3 + 300 * 3.75 + 50 * 15) / 1e6)
