"""One tiny tool loop through the gateway, for `lab doctor --model`."""

import time
from collections.abc import AsyncIterator

from lab.core.faults import ENDINGS, Ended
from lab.core.messages import Message, Tool, from_assistant, from_tool, from_user, text_of, tool_calls
from lab.episodes import ModelCall
from lab.gateway import access
from lab.gateway.budget import Ledger
from lab.gateway.calls import Caller
from lab.gateway.models import Model
from lab.gateway.provider import Provider
from lab.gateway.provider.failures import Unreachable
from lab.gateway.provider.replies import has_reasoning, is_object

Finding = tuple[str, str, str]
"""A verdict, what it is about, and the detail or the fix."""

_CODE = "4817"
_ASKED = "What is the code of locker 12? Look it up with the tool."
_PARAMETERS = {"type": "object", "properties": {"locker": {"type": "string"}}, "required": ["locker"]}
_TOOL = Tool("locker_code", "Gives a locker's code.", _PARAMETERS)


async def try_out(model: Model, key: str | None) -> AsyncIterator[Finding]:
    if isinstance(fault := await access.check(model, key, Ledger(), may_call=False), Unreachable):
        yield "problem", "address", fault.detail
        return
    settings = model.settings.model_copy(update={"retries": min(model.settings.retries, 1)})
    caller = Caller("doctor", 0, Provider(model.model_copy(update={"settings": settings}), key), Ledger())
    messages = [from_user(_ASKED)]
    step = "model"
    try:
        reply = await _ask(caller, messages)
        yield "ok", step, f"{model.name} answers at {model.url or model.provider}"
        calls = tool_calls(reply)
        if calls and all(name == _TOOL.name and is_object(arguments) for _, name, arguments in calls):
            yield "ok", "tool call", ", ".join(f"{name}({arguments[:80]})" for _, name, arguments in calls)
            # As a framework sends it back, with nothing of the reasoning.
            messages += [from_assistant(text_of(reply) or None, calls), *(from_tool(c.id, _CODE) for c in calls)]
            step = "tool result"
            answer = text_of(await _ask(caller, messages))
            used = _CODE in answer
            yield "ok" if used else "absent", step, f"was accepted{'' if used else ', but not used'}: {answer[:80]!r}"
        else:
            said = calls[0][1:] if calls else text_of(reply)[:80]
            yield "problem", "tool call", f"it gave {said!r}. Check that the model and its server can call tools."
    except Ended as ended:
        yield "problem", step, f"{ENDINGS[ended.ending].meaning}: {ended.detail}"
    for finding in _reply_findings(model, [call for call in caller.calls if call.reply]):
        yield finding


async def _ask(caller: Caller, messages: list[Message]) -> Message:
    call = ModelCall(messages=list(messages), tools=[_TOOL.entry()], started=time.time_ns())
    await caller.make(call, {})
    if call.reply is None:
        raise Ended("request", "a few words exceeded its context. Give the model a smaller max_tokens=.")
    return call.reply


def _reply_findings(model: Model, calls: list[ModelCall]) -> list[Finding]:
    if not calls:
        return []
    reasons = any(has_reasoning(call.reply or {}) or call.usage.reasoning_tokens for call in calls)
    found = [("ok", "reasoning", "seen, and kept out of the answer" if reasons else "none seen")]
    if any(call.finish_reason == "length" for call in calls):
        found += [("problem", "length", f"a reply was cut off at max_tokens={model.settings.max_tokens}. Raise it.")]
    if read := sum(call.usage.input_tokens or 0 for call in calls):
        found += [("ok", "usage", f"{read} tokens in, {sum(call.usage.output_tokens or 0 for call in calls)} out")]
    else:
        found += [("absent", "usage", "is not reported, so the budget uses estimates")]
    if model.priced:
        return [*found, ("ok", "price", f"this check cost ${sum(call.charged_usd for call in calls):.5f}")]
    return [*found, ("absent", "price", "is not known. --max-cost needs price_in= and price_out=")]
