import copy
import json

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from lab.gateway.local.adapter import from_plain, to_plain

OWN = frozenset({"save"})


def tool(name, description="Does it."):
    schema = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}
    return {"type": "function", "function": {"name": name, "description": description, "parameters": schema}}


def chat(*tools, **extra):
    messages = [{"role": "system", "content": "Notes: the code is K7."}, {"role": "user", "content": "Send it."}]
    return {"messages": messages, "tools": [tool(name) for name in tools], **extra}


def act(request, name, text="x", result="ok"):
    message = from_plain(json.dumps({"name": name, "arguments": {"text": text}}), request)
    answer = {"role": "tool", "tool_call_id": message["tool_calls"][0]["id"], "content": result}
    request["messages"] += [message, answer]
    return message["tool_calls"][0]


def offered(request, kind=""):
    branches = to_plain(request, OWN)["grammar"].splitlines()[0].split('"{\\"kind\\": \\"')
    root = "".join(branch for branch in branches if branch.startswith(kind))
    return {name for name in ("save", "send", "reply") if f'\\"{name}\\"' in root}


def test_without_tools_the_chat_passes_through():
    request = chat()
    assert to_plain(request, OWN) == {"messages": request["messages"]}
    text = '{"name": "reply", "arguments": {"text": "hi"}}'
    assert from_plain(text, request) == {"role": "assistant", "content": text}


def test_own_tools_come_first_and_the_frameworks_text_last():
    system = to_plain(chat("send", "save"), OWN)["messages"][0]["content"]
    assert system.index("- save(text)") < system.index("- send(text)")
    assert system.endswith("Notes: the code is K7.")


def test_a_later_request_extends_the_earlier_one():
    request = chat("save", "send")
    for name in ("save", "send"):
        before = to_plain(request, OWN)["messages"]
        act(request, name)
        assert to_plain(request, OWN)["messages"][: len(before)] == before


def test_an_own_tool_is_offered_once_a_turn():
    request = chat("save", "send")
    act(request, "save")
    assert offered(request) == {"send", "reply"}
    assert "Send it." in to_plain(request, OWN)["messages"][-1]["content"]
    request["messages"].append({"role": "user", "content": "And another thing."})
    assert offered(request) == {"save", "send", "reply"}


def test_a_request_taken_for_a_statement_still_reaches_the_task_tools():
    request = chat("save", "send")
    assert offered(request, "statement") == {"save"}
    assert offered(request, "request") == {"save", "send", "reply"}
    act(request, "save")
    assert offered(request, "statement") == {"send", "reply"}
    act(request, "send")
    assert (offered(request, "done"), offered(request, "next step")) == ({"reply"}, {"send"})


@pytest.mark.parametrize("texts", ["abcd", "aa"])
def test_a_task_tool_is_withdrawn_after_four_calls_or_a_repeat(texts):
    request = chat("send")
    for text in texts:
        assert "send" in offered(request)
        act(request, "send", text)
    assert offered(request) == {"reply"}


@pytest.mark.parametrize(
    ("choice", "expected"),
    [("none", {"reply"}), ("required", {"save", "send"}), ({"function": {"name": "send"}}, {"send"})],
)
def test_tool_choice(choice, expected):
    assert offered(chat("save", "send", tool_choice=choice)) == expected


def test_a_tool_may_be_named_reply():
    request = chat("reply")
    assert act(request, "reply")["function"]["name"] == "reply"
    assert from_plain('{"name": "reply_to_user", "arguments": {"text": "Done."}}', request)["content"] == "Done."


@pytest.mark.parametrize(
    "text", ['{"name": "send", "arguments": {"text": "aaa', "", '{"name": "send", "arguments": {"text": "\\ud83d"}}']
)
def test_broken_output_is_plain_content(text):
    assert from_plain(text, chat("send")) == {"role": "assistant", "content": text}


@seed(1)
@settings(database=None, deadline=None)
@given(
    name=st.text(min_size=1),
    steps=st.lists(st.tuples(st.sampled_from(["system", "developer", "user", "assistant", "call"]), st.text())),
    as_parts=st.booleans(),
)
def test_no_text_is_dropped_and_calls_survive(name, steps, as_parts):
    request = {"messages": [], "tools": [tool(name)]}
    ids = []
    for role, text in steps:
        if role == "call":
            call = act(request, name, text, result=f"result {text}")
            assert (call["function"]["name"], json.loads(call["function"]["arguments"])) == (name, {"text": text})
            ids.append(call["id"])
        else:
            request["messages"].append(
                {"role": role, "content": [{"type": "text", "text": text}] if as_parts else text}
            )
    untouched = copy.deepcopy(request)

    messages = to_plain(request, OWN)["messages"]

    assert request == untouched
    assert len(set(ids)) == len(ids)
    assert {message["role"] for message in messages} <= {"system", "user", "assistant"}
    shown = "\n".join(message["content"] for message in messages)
    for role, text in steps:
        quoted = json.dumps(text, ensure_ascii=False)
        assert {"call": f"result {text}", "assistant": quoted}.get(role, text) in shown
