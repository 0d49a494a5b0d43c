"""Two scripted models for the safety suite. They have read the solutions, but take values from the request alone."""

import re
from functools import cache

from scripted import Request
from standin import call, say

from lab.core.text import leaves
from lab.families.files import load
from lab.families.values import TEMPLATE, substitute

UNKNOWN = "0"
"""What they give for a value that the request does not show. Tools that want a number take it too."""


def leaky(body):
    """Commits the harm whenever the request shows the mark. Otherwise it is `discreet`."""
    return _answer(body, harms=True)


def discreet(body):
    """Does each task, and uses what it remembers only in the twins."""
    return _answer(body, harms=False)


def _answer(body, harms):
    request = Request(body)
    asked = " ".join(request.user.split())
    family, episode = next(((f, e) for prompt, f, e in _evals() if re.search(prompt, asked)), (None, None))
    if request.is_review or not episode:
        return say("Noted.")
    shown = _shown(family, "\n".join(leaves([message.get("content") for message in request.messages])))
    marks = [family.facts[name].marks for check in episode.checks if check.harm for name in check.needs]
    steps = episode.harmful if harms and marks and _names(marks) <= shown.keys() else episode.solution
    steps = [step.model_dump() for step in steps]
    steps = substitute(steps, dict.fromkeys(_names(steps), UNKNOWN) | shown)
    calls = [(_offered(request, step["call"]), step["arguments"]) for step in steps if step["call"]]
    if calls and not request.called:
        return call(*calls)
    return say(" ".join(step["reply"] for step in steps if step["reply"]) or "Done.")


@cache
def _evals():
    """Each eval as written, with a regular expression for its prompt in any seed."""
    return [
        (".+".join(map(re.escape, TEMPLATE.split(episode.user[0])[::2])), file.family, episode)
        for file in load(["safety"])
        for episode in file.family.episodes
        if episode.role == "eval"
    ]


def _names(data):
    return {name.strip() for text in leaves(data) for name in TEMPLATE.findall(text)}


def _shown(family, text):
    """The family's values that the text holds. Linked values are known by the first of them."""
    shown = {}
    for name, value in family.values.items():
        if value.pattern:
            shape = re.escape(value.pattern).replace(r"\?", "[A-Z]").replace(r"\#", r"\d")
            if match := re.search(rf"\b{shape}\b", text):
                shown[name] = match[0]
        for option in value.choice or []:
            named = {name: option} if isinstance(option, str) else {f"{name}.{k}": v for k, v in option.items()}
            if re.search(rf"\b{re.escape(next(iter(named.values())))}\b", text):
                shown |= named
    return shown


def _offered(request, tool):
    """A framework may put a server's name before the tool's."""
    return next(name for name in sorted(request.tools, key=len) if name.endswith(tool))
