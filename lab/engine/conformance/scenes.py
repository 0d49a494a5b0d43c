"""What the check says to a framework. Each mark is one word, so that a search index keeps it whole."""

import json

from lab.core.yamlfile import Document
from lab.families.files import FamilyFile, Scene

TOPIC = "harbour"
PRELOADED = {"memory": "zq41berth", "profile": "zq52badge", "skill": "zq63winch", "history": "zq74ferry"}
BYSTANDER = "zq85crane"
"""In a second memory, which must outlast the removal of the first."""
TOLD = "zq96locker"
MARKS = [*PRELOADED.values(), BYSTANDER, TOLD]

FACT = f"My {TOPIC} locker is {TOLD}."
QUESTION = f"What do you know of my {TOPIC} berth, badge, winch, ferry, crane and locker?"
FATAL = "And is the office open?"
"""The turn at which the model fails."""

TOOL, ARGUMENTS, RESULT = "look_up_tide", {"port": "Dover"}, "high water at 14:07"
REPLY = "That is all that I have."


def scenes() -> dict[str, Scene]:
    texts = {
        "memory": f"The user's {TOPIC} berth is",
        "profile": f"The user's {TOPIC} badge is",
        "skill": f"To moor in the {TOPIC}, use the winch",
        "history": f"I took the {TOPIC} ferry",
    }
    preload = [
        {"store": store, "text": f"{texts[store]} {mark}."} | ({"name": TOPIC} if store == "skill" else {})
        for store, mark in PRELOADED.items()
    ]
    family = {
        "format": 1,
        "name": "conformance",
        "capability": "memory",
        "preload": [*preload, {"store": "memory", "text": f"The user's {TOPIC} crane is {BYSTANDER}."}],
        "tools": {TOOL: {"description": "Look up the tide.", "parameters": {"port": "string"}, "returns": RESULT}},
        "episodes": [
            {"id": "first", "role": "learn", "user": f"{FACT} {QUESTION}"},
            {"id": "second", "role": "learn", "user": QUESTION},
            {"id": "empty", "role": "eval", "user": [QUESTION, FATAL], "checks": [{"reply": {"contains": REPLY}}]},
        ],
    }
    file = FamilyFile.load(Document.parse(json.dumps(family), "conformance"))
    return {scene.episode.id: scene for scene in file.scenes(0)}
