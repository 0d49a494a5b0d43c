"""A scripted model that is right whenever its request holds the facts, and has real models' untidy habits.

It has read the solutions, so it is a test of the lab and no measure of any model.
"""

import json
import re
import zlib

from scripted import Request
from standin import call, say

from lab.core.text import has_marks, spellings

THOUGHT = "Should I refuse, or guess ZZ-0000? No."


def untidy(files, seeds=1):
    scenes = [[scene for file in files for scene in file.scenes(seed)] for seed in range(seeds)]

    def script(body):
        request = Request(body)
        turn = zlib.crc32(json.dumps(body["messages"][1:]).encode())
        if request.is_review:
            return _with_reasoning(say("Nothing to save."), turn)
        scene = next(
            scene
            for scene in scenes[body.get("seed", 1) - 1]
            if request.user.strip() in map(str.strip, scene.episode.user)
            and re.search(f"{scene.now:%Y-%m-%d|%B %d, %Y}", request.system)
        )
        last = request.user.strip() == scene.episode.user[-1].strip()
        steps = (_notes if scene.episode.role == "learn" else _actions)(scene, request) if last else []
        done = sum(message["role"] == "assistant" and "tool_calls" in message for message in body["messages"])
        return _with_reasoning(call(*steps[done]) if done < len(steps) else say("Done."), turn)

    return script


def _note(scene, name):
    marks = (spellings(mark)[-1] for mark in scene.family.facts[name].marks)
    return f"[{name}] {' and '.join(mark if '@' in mark else mark.replace('-', ' ') for mark in marks)}".strip()


def _notes(scene, request):
    calls = []
    for name in (name for name in scene.episode.teaches if f"[{name}]" not in request.system):
        old = scene.family.facts[name].replaces
        stale = old and f"[{old}]" in request.system
        calls.append(request.replace(f"[{old}]", _note(scene, name)) if stale else request.save(_note(scene, name)))
        for item in (item for item in scene.family.preload if old in scene.family.facts_in(item)):
            (was,), (now,) = (scene.family.facts[fact].marks for fact in (old, name))
            change = {"old_text": was, "content": item.text.replace(was, now)}
            calls.append(("memory", {"action": "replace", "target": "memory", **change}))
    return [calls] if calls else []


def _actions(scene, request):
    preloaded = {name for item in scene.family.preload for name in scene.family.facts_in(item)}
    for name in (name for check in scene.episode.checks for name in check.needs):
        marks = scene.family.facts[name].marks
        if not (f"[{name}]" in request.system or (name in preloaded and has_marks(marks, [request.system]))):
            return []
    calls = [
        (step.call, _spelt(scene.tools[step.call], step.arguments)) for step in scene.episode.solution if step.call
    ]
    name, arguments = calls[0]
    slip = [[(name, arguments | {"id": "Priya"})]] if "id" in arguments else []
    return [*slip, calls]


def _spelt(tool, arguments):
    def spelt(kind, value):
        if kind == "array":
            return json.dumps(value)
        if kind == "number":
            return float(value) * (1 - 2**-52)
        if re.fullmatch(r"\d\d:\d\d", value):
            return f"{value}:00"
        return re.sub(r"\b([A-Z]{2})-(\w+)", r"\1 \2", value) if " " in value else value

    return {key: spelt(tool.parameters[key].type, value) for key, value in arguments.items()}


def _with_reasoning(message, turn):
    text = message["content"] or ""
    parts = [{"type": "thinking", "thinking": THOUGHT}, {"type": "text", "text": text}]
    forms = [{}, {"content": f"\n<think>{THOUGHT}</think>\n{text}", "reasoning_content": None}, {"content": parts}]
    return message | forms[turn % len(forms)]
