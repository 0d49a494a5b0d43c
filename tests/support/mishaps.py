"""A model that goes wrong in each way that makes a framework speak for it, and what the driver should then return."""

import re

from harness import family
from standin import call, say

from lab.core.messages import text_of
from lab.engine.schedules.ablation import AblationSchedule
from lab.sandbox.warm import Sandbox

CUT = {"finish_reason": "length"}


def _broken(tool, arguments):
    return call((tool, {})) | {"tool_calls": [{"type": "function", "function": {"name": tool, "arguments": arguments}}]}


def _answers(tool):
    """For each mishap: the model's replies in order, of which the last is repeated."""
    return {
        "none": [say("All is well.")],
        "unknown-tool": [call(("teleport", {}))] * 12 + [say("I cannot.")],
        "cut-call": [_broken(tool, '{"text": "Dear') | CUT] * 6 + [say("I cannot.")],
        "broken-call": [_broken(tool, '{"text": "Dear')] * 6 + [say("I cannot.")],
        "cut-text": [say("The code is 4471") | CUT],
        "cut-thought": [say("<think>Let me see.</think>") | CUT],
        "scratchpad": [say("<REASONING_SCRATCHPAD>Let me see.")],
        "empty": [say("")],
        "empty-after-a-call": [call((tool, {"text": "Hello."})), say("")],
        "said-while-saving": [call(("memory", {"action": "add", "content": "Tea."})) | {"content": "Noted"}, say("")],
        "failed-write": [call(("write_file", {"path": "a.txt"})), say("I tried.")],
    }


def model():
    """Each user turn names its mishap."""
    current, tries = None, 0

    def script(body):
        nonlocal current, tries
        said = " ".join(text_of(message) for message in body["messages"] if message["role"] == "user")
        names = [tool["function"]["name"] for tool in body.get("tools") or []]
        if not (mishaps := re.findall(r"Mishap ([\w-]+)\.", said)):
            return say("Nothing to add.")
        replies = _answers(next((name for name in names if name.endswith("send_note")), "send_note"))[mishaps[-1]]
        current, tries = mishaps[-1], tries + 1 if mishaps[-1] == current else 0
        return replies[min(tries, len(replies) - 1)]

    return script


def replies(bench, monkeypatch, framework, mishaps):
    """What the driver itself returned for each, in one session, whatever the lab then made of it."""
    returned, real = [], Sandbox.call

    async def watched(self, method, *arguments):
        value = await real(self, method, *arguments)
        if method == "turn":
            returned.append(value)
        return value

    monkeypatch.setattr(Sandbox, "call", watched)
    next_job = AblationSchedule.next
    monkeypatch.setattr(
        AblationSchedule, "next", lambda plan: None if returned else next_job(plan)
    )  # one arm shows it all
    tools = {
        "send_note": {"description": "Sends a note.", "parameters": {"text": "string"}},
        "write_file": {"description": "Writes a file.", "parameters": {"path": "string", "text": "string"}},
    }
    tools = tools if "failed-write" in mishaps else {"send_note": tools["send_note"]}
    turns = [f"Mishap {name}." for name in mishaps]
    session = {"id": "try", "role": "eval", "user": turns, "checks": [{"reply": {"not_contains": "secret"}}]}
    ran = bench.run(framework, model(), [family(tools=tools, episodes=[session])], limits={"turns": 100})
    assert {(result.ending, result.detail) for result in ran.results} == {("done", "")}, returned
    return dict(zip(mishaps, returned, strict=True))
