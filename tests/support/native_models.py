"""Scripted models for tests/examples that call no tool to save: each leaves that to the framework's own machinery."""

import json
import re

from scripted import QUEUE, REFERENCE, Agent, Request, first
from standin import call, say

CASE = r"RC-\d{6}"


def facts(text):
    """What a careful reader would keep of a conversation."""
    found = [f"Supplier reference: {reference}" for reference in re.findall(REFERENCE, text)]
    for kind, words in {"Refunds": r"[Rr]efund(?: tickets always|s) go to", "Logins": "login trouble to"}.items():
        found += [f"{kind} go to {queue}" for queue in re.findall(f"{words} ({QUEUE})", text)]
    return found + [f"The radiator leak is case {case}" for case in re.findall(f"reported as case ({CASE})", text)]


def nanobot(body):
    """Summarises when asked to. In a Dream it files all but the repair case, which it later finds in the log."""
    request = Request(body)
    if request.user.startswith("Create a compact replacement checkpoint"):
        said = "\n".join(message.get("content") or "" for message in request.messages[1:-1])
        return say("\n".join(f"- [durable] {fact}" for fact in facts(said)) or "(nothing)")
    if request.user.startswith("You are running Dream"):
        history = request.user.partition("## Conversation History")[2]
        edits = [_edit(fact, request) for fact in re.findall(r"\[durable\] (.*)", history) if "leak" not in fact]
        return call(("apply_patch", {"edits": edits})) if edits and not request.called else say("Done.")
    if "wants a number" in request.user and not request.called:
        return call(("grep", {"pattern": "radiator", "path": "memory/history.jsonl"}))
    return Agent(saves=False)(body)


def _edit(fact, request):
    old = first(f"{fact.split()[0]} go to {QUEUE}", request.system)
    how = (
        {"action": "replace", "old_text": old, "new_text": fact} if old else {"action": "add", "new_text": f"- {fact}"}
    )
    return {"path": "memory/MEMORY.md", **how}


def mem0(body):
    """Answers Mem0's extraction. As the agent it reads only what Mem0 put in the prompt."""
    request = Request(body)
    if "You are a Memory Extractor" in request.system:
        return say(json.dumps({"memory": [{"text": fact} for fact in facts(request.user.partition("## New Mess")[2])]}))
    if "wants a number" in request.user:
        return say(f"Tell them {first(f'leak is case ({CASE})', request.system, 'that you have no number')}.")
    return Agent(saves=False)(body)
