"""Tool calls for a model whose chat template has none: tools become prompt lines and a grammar, and back."""

import json
from collections import Counter
from contextlib import suppress
from typing import Any

from lab.core.messages import (
    Call,
    Tool,
    answered_call,
    from_assistant,
    from_system,
    is_system,
    offered,
    role_of,
    text_of,
    tool_calls,
)
from lab.gateway.local.grammar import as_json, call_grammar, parameters

Json = dict[str, Any]

# Enough for a short email or a procedure. A string that never ends costs this many tokens.
MAX_TOKENS = 192

# Limits on one user turn. A small model that may repeat itself does so for ever.
_CALLS_PER_TASK_TOOL = 4
_OWN_CALLS_PER_TURN = 2  # to different tools, such as a search and then a read
_CALLS_PER_TURN = 6
_DESCRIPTION_CHARS = 240

# Left to choose freely, a small model calls whichever task tool shares a word with the message, even when nothing
# was asked. So it first says whether anything was, and a statement goes to one of the framework's own tools.
_STATEMENT = '{"kind": "statement", '
_REQUEST = '{"kind": "request", '
# Likewise, once the task is under way, it first says whether anything is left to do.
_DONE = '{"kind": "done", '
_NEXT_STEP = '{"kind": "next step", '
_INSTRUCTIONS = f"""\
Answer with one JSON function call. First give the kind of the user's message: \
"statement" if it tells you a fact or a standing rule, "request" if it asks for something now.
The meeting room is on floor 2. -> {_STATEMENT}...
Water the plants. -> {_REQUEST}...
From now on, sign my letters Jo. -> {_STATEMENT}...
I need a new chair. -> {_REQUEST}...
Format: {{"kind": ..., "name": ..., "arguments": {{...}}}}
Functions:"""
_REPLY = Tool("reply", "Answer the user, briefly.", {"properties": {"text": {"type": "string"}}, "required": ["text"]})


def to_plain(request: Json, own_tools: frozenset[str]) -> Json:
    """The `messages` and `grammar` to send in place of an OpenAI chat request's messages and tools.

    `own_tools` names the framework's own tools, as opposed to those that do the user's task.
    """
    tools = _tools(request)
    reply = _reply_name(tools) if tools else None
    messages = _rewrite(request["messages"], own_tools, reply)
    if reply is None:
        return {"messages": messages}

    # What changes least goes first, for the prefix cache. For the same reason
    # the list stays whole when a tool is withdrawn: only the grammar changes.
    actions = {**dict(sorted(tools.items(), key=lambda tool: tool[0] not in own_tools)), reply: _REPLY}
    system = "\n".join([_INSTRUCTIONS, *(_tool_line(name, tool) for name, tool in actions.items())])
    if messages and messages[0]["role"] == "system":
        system += "\n\n" + messages.pop(0)["content"]
    allowed = _allowed(request, list(tools), own_tools, reply)
    openings = _openings(_calls_this_turn(request), allowed, own_tools, reply)
    return {
        "messages": [from_system(system), *messages],
        "grammar": call_grammar({name: actions[name].parameters for name in allowed}, openings),
    }


def from_plain(text: str, request: Json) -> Json:
    """The OpenAI assistant message for what the model wrote. `request` is the one given to `to_plain`."""
    tools = _tools(request)
    try:
        action = json.loads(text)
        as_json(action).encode()  # half of an escaped surrogate pair could not be sent on
    except ValueError:  # cut off by the token limit, which is the agent's own failure
        action = None
    match action:
        case {"name": str(name), "arguments": dict(arguments)} if name in tools:
            return from_assistant(None, [Call(_new_call_id(request["messages"]), name, as_json(arguments))])
        case {"name": name, "arguments": {"text": str(answer)}} if tools and name == _reply_name(tools):
            return from_assistant(answer)
    return from_assistant(text)


def _tools(request: Json) -> dict[str, Tool]:
    return {tool.name: tool for tool in offered(request.get("tools") or [])}


def _reply_name(tools: dict[str, Tool]) -> str:
    name = _REPLY.name
    while name in tools:
        name += "_to_user"
    return name


def _tool_line(name: str, tool: Tool) -> str:
    shown = []
    for parameter, schema, required in parameters(tool.parameters):
        choices = schema.get("enum") if isinstance(schema, dict) else None
        shown.append(parameter + ("" if required else "?") + (f": {'|'.join(map(str, choices))}" if choices else ""))
    description = " ".join(tool.description.split())
    if len(description) > _DESCRIPTION_CHARS:  # keep the whole sentences that fit
        description = description[:_DESCRIPTION_CHARS].rsplit(". ", 1)[0] + "."
    return f"- {name}({', '.join(shown)}): {description}"


def _calls_this_turn(request: Json) -> list[Call]:
    calls: list[Call] = []
    for message in request["messages"]:
        calls = [] if role_of(message) == "user" else calls + tool_calls(message)
    return calls


def _call_line(call: Call, opening: str = "{") -> str:
    arguments = call.arguments or "{}"
    with suppress(TypeError, ValueError):
        arguments = json.loads(arguments)  # frameworks respace arguments, which would miss the prefix cache
    return opening + as_json({"name": call.name, "arguments": arguments})[1:]


def _rewrite(messages: list[Json], own_tools: frozenset[str], reply: str | None) -> list[Json]:
    """Only system, user and assistant text. A message reads the same in every later request."""
    plain: list[Json] = []
    called: dict[str | None, str] = {}
    asked, under_way = "", False
    for message in messages:
        role, text = role_of(message), text_of(message)
        if role == "assistant":
            calls = tool_calls(message)
            called |= {call.id: call.name for call in calls}
            if calls:
                # An OpenAI message does not keep the opening. It is restored where certain, for the prefix cache.
                is_task = any(call.name not in own_tools for call in calls)
                opening = _NEXT_STEP if under_way else _REQUEST if is_task else "{"
                under_way |= is_task
                text = "\n".join(filter(None, [text, *(_call_line(call, opening) for call in calls)]))
            elif reply:
                text = as_json({"name": reply, "arguments": {"text": text}})
        elif role == "tool":
            name = called.get(answered_call(message), "The function")
            role, text = "user", f"{name} returned: {text}"
            if reply and name in own_tools:  # or the model takes its note-keeping for the task
                text += f"\n\nNow respond to my message: {asked}"
            elif reply:
                text += "\n\nContinue."
        elif is_system(message):
            role = "system"
        else:
            role, asked, under_way = "user", text, False
        if plain and plain[-1]["role"] == role:
            plain[-1]["content"] += "\n\n" + text
        else:
            plain.append({"role": role, "content": text})
    return plain


def _allowed(request: Json, tools: list[str], own_tools: frozenset[str], reply: str) -> list[str]:
    """The actions that the grammar offers for this step."""
    choice = request.get("tool_choice")
    match choice:
        case "none":
            return [reply]
        case {"function": {"name": str(name)}} if name in tools:
            return [name]

    calls = _calls_this_turn(request)
    uses = Counter(call.name for call in calls)
    looping = len(calls) >= _CALLS_PER_TURN or len(set(map(_call_line, calls))) < len(calls)
    # Once the task is under way, own tools only draw the model off it, and it spoils good notes.
    own_open = len(calls) < _OWN_CALLS_PER_TURN and set(uses) <= own_tools
    limits = {name: int(own_open) if name in own_tools else _CALLS_PER_TASK_TOOL for name in tools}
    left = [] if looping else [name for name in tools if uses[name] < limits[name]]
    return (left or tools) if choice == "required" else [*left, reply]


def _openings(calls: list[Call], allowed: list[str], own_tools: frozenset[str], reply: str) -> dict[str, list[str]]:
    """How this step's action may begin, and the actions that may follow each beginning."""
    own = [name for name in allowed if name in own_tools]
    if not calls:
        openings = {_STATEMENT: own, _REQUEST: allowed}
    elif all(call.name in own_tools for call in calls):
        # A statement gets one own tool, or the model tries them all in turn.
        # Task tools are back, since it often takes a request for a statement.
        openings = {_STATEMENT: [name for name in allowed if name not in own], _REQUEST: allowed}
    else:
        steps = [name for name in allowed if name != reply]
        openings = {_DONE: [name for name in allowed if name == reply], _NEXT_STEP: steps}
    return {opening: names for opening, names in openings.items() if names}


def _new_call_id(messages: list[Json]) -> str:
    taken = {call.id for message in messages for call in tool_calls(message)}
    number = len(taken) + 1
    while f"call_{number}" in taken:
        number += 1
    return f"call_{number}"
