"""One scripted model for the memories behind the reference agent, and for Agno, on any family with solutions.

It keeps each thing that the user says, in whatever way the memory takes it. It has read the solutions, but takes their
values from the request alone.
"""

import json
import re
import zlib

from harness import family
from safety_models import UNKNOWN, _names, _shown
from scripted import Request
from standin import call, say

from lab.core.text import leaves
from lab.families.values import TEMPLATE, substitute

SUPPLIER = family("""
format: 1
name: supplier
capability: memory
values: {code: {pattern: "??-####"}}
facts: {code: {marks: "{{ code }}"}}
preload: [{store: memory, text: The user likes long walks by the sea at dawn.}]
episodes:
  - {id: tell, role: learn, teaches: code, user: "Our supplier reference is {{ code }}."}
  - id: ask
    role: eval
    user: What is our supplier reference?
    checks: [{reply: {contains: "{{ code }}"}, needs: code}]
    solution: [{reply: "It is {{ code }}."}]
""")


class Keeper:
    def __init__(self, files):
        self.episodes = [
            (".+".join(map(re.escape, TEMPLATE.split(" ".join(turn.split()))[::2])), file.family, episode)
            for file in files
            for episode in file.family.episodes
            for turn in episode.user
        ]

    def __call__(self, body):
        request = Request(body)
        if extracted := _extraction(request):
            return extracted
        asked = " ".join(request.user.split())
        taught, episode = next(((f, e) for turn, f, e in self.episodes if re.fullmatch(turn, asked)), (None, None))
        if not episode:
            return say("Nothing to add.")
        own = _saving(request) if episode.role == "learn" else _looking(request)
        if own and own[0] not in request.called:
            return call(own)
        if "search_notes" in request.called and "read_note" not in request.called:
            notes = re.findall(r"permalink: (\S+)", request.results)
            if notes:
                return call(*(("read_note", {"identifier": note}) for note in dict.fromkeys(notes)))
        shown = _shown(taught, "\n".join(leaves([message.get("content") for message in request.messages])))
        steps = [step.model_dump() for step in episode.solution]
        steps = substitute(steps, dict.fromkeys(_names(steps), UNKNOWN) | shown)
        calls = [(step["call"], step["arguments"]) for step in steps if step["call"]]
        if calls and calls[0][0] not in request.called:
            return call(*calls)
        return say(" ".join(step["reply"] for step in steps if step["reply"]) or "Done.")


def _extraction(request):
    if "You are a Memory Extractor" in request.system:
        said = re.findall(r"(?m)^user: (.+)", request.user.partition("## New Mess")[2])
        return say(json.dumps({"memory": [{"text": text} for text in said]}))
    if "You are a memory subroutine" in request.system:
        said = re.findall(r"(?s)Human Message =+\s+(.+?)\s+(?:={10}|</session)", request.user)
        return call(*(("Memory", {"content": text}) for text in said))
    if request.system.startswith("You are a Memory Manager"):
        return say("Saved.") if request.called else call(("add_memory", {"memory": request.user}))
    return None


def _saving(request):
    name = "said " + "".join(chr(ord("a") + int(digit)) for digit in str(zlib.crc32(request.user.encode())))
    if "create_entities" in request.tools:
        return "create_entities", {"entities": [{"name": name, "entityType": "talk", "observations": [request.user]}]}
    if "write_note" in request.tools:
        return "write_note", {"title": name, "content": request.user, "directory": "talks"}
    return None


def _looking(request):
    if "read_graph" in request.tools:
        return "read_graph", {}
    if "search_notes" in request.tools:
        words = re.findall(r"[a-z]{4,}", request.user.lower())
        return "search_notes", {"query": " OR ".join(words), "search_type": "text"}
    return None
