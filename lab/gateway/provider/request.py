"""Gives a call the form in which it is sent. `lab trace --call` shows a recorded one by the same steps."""

from typing import Any

from lab.core.messages import encodable
from lab.episodes import ModelCall
from lab.gateway.local import adapter
from lab.gateway.models import Model
from lab.gateway.provider import caching, history, translated


def chat_request(call: ModelCall, options: dict[str, Any]) -> dict[str, Any]:
    tools = {"tools": history.with_parameters(call.tools)} if call.tools else {}
    return {"messages": call.messages, **tools, **options}


def fitted(model: Model, request: dict[str, Any], own_tools: frozenset[str], marks: bool = True) -> dict[str, Any]:
    """As this model takes it. Under `extra_body` is what LiteLLM must add to the body unread."""
    request = dict(request)
    protocol = request.pop(translated.PROTOCOL, None)
    native = translated.by_responses(model, protocol)
    if protocol and not native:
        request = translated.as_chat(request, model)
    if model.local_size:
        plain, unused = adapter.to_plain(request, own_tools), {"tools", "tool_choice", "parallel_tool_calls"}
        kept = {key: value for key, value in request.items() if key not in unused}
        return kept | {"messages": plain.pop("messages"), "extra_body": plain}
    sent = request | {"messages": history.acceptable(request["messages"], model.one_system_message)}
    if native:
        return translated.as_responses(sent)
    has_own = protocol == translated.MESSAGES and caching.unmarked(sent) != sent
    return caching.marked(sent) if marks and model.takes_cache_marks and not has_own else sent


def as_sent(model: Model, call: ModelCall, own_tools: frozenset[str]) -> dict[str, Any]:
    """The settings that were seen to go to the provider, with the messages and tools that LiteLLM was given."""
    shaping = {translated.PROTOCOL, *(["tool_choice"] if model.local_size else [])}
    asked = {key: value for key, value in (call.options or {}).items() if key in shaping}
    # The releases that kept no options set no cache marks.
    body = fitted(model, chat_request(call, asked), own_tools, marks=call.options is not None)
    # LiteLLM leaves out a message's nulls.
    body["messages"] = [{key: value for key, value in one.items() if value is not None} for one in body["messages"]]
    added: dict[str, Any] = body.pop("extra_body", {})
    return encodable(call.sent | body | added)
