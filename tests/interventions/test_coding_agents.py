"""An agent that lists its memory in the user's messages, and whose file tools also work on a repository."""

import asyncio
import json
from datetime import date

import pytest

from lab.core.messages import Call, from_assistant, from_system, from_user
from lab.episodes import Observed
from lab.frameworks.own_tools import OwnTool
from lab.interventions import Record, Request, loading
from lab.interventions.active import Shared
from lab.interventions.hooks import Hooks, Reprompt

STALE, CURRENT = "- Deploy with ship-1111.", "- Releases go out by ferry-2222."
RECORDS = [
    Record(store="memory", id="MEMORY.md", text=text, written=date(2026, 1, day))
    for day, text in enumerate([STALE, CURRENT], 1)
]
ONLY = {"path": ["/state/*", "*NOTES.md"]}
TOOLS = {"Read": OwnTool(reads="memory", only=ONLY), "Write": OwnTool(writes="memory", only=ONLY)}
ANSWERS = {"typed-rendering": "1 | fact | any | - | 2\n2 | fact | any | - | -", "relevance-filter:by=model": "2"}
REFUSES = """
from lab.interventions import Intervention, Refuse

class Refuses(Intervention):
    async def on_write(self, request, write):
        return Refuse("No.")
"""


def started(name, turn):
    async def ask(*_):
        return ANSWERS[name]

    hooks = Hooks(loading.load([name]), Shared(RECORDS, date(2026, 2, 1), TOOLS, ask, None, [turn]), Observed())
    asyncio.run(hooks.on_start())
    return hooks


def sent(name, turn):
    reminder = from_user(f"<notes>\n> {STALE}\n> {CURRENT}\n</notes>")
    request = Request([from_system("You write code."), reminder, from_user(turn)], [], False)
    asyncio.run(started(name, turn).on_request(request))
    return [message["content"] for message in request.messages]


def is_held(name, tool, path):
    reply = from_assistant(None, [Call("1", tool, json.dumps({"path": path, "text": "x"}))])
    request = Request([from_user("How do releases go out?")], [], False)
    return isinstance(asyncio.run(started(name, "How do releases go out?").on_reply(request, reply)), Reprompt)


@pytest.mark.parametrize("name", ANSWERS)
def test_a_record_in_a_users_message_is_withheld_and_the_others_are_shown_once(name):
    whole = "\n".join(sent(name, "Release it."))

    assert (whole.count("ship-1111"), whole.count("ferry-2222")) == (0, 1)


@pytest.mark.parametrize("name", ANSWERS)
def test_the_users_own_words_stay(name):
    turn = f"Which holds?\n{STALE}\n{CURRENT[2:]}"

    assert sent(name, turn)[-1] == turn


@pytest.mark.parametrize(("path", "is_memory"), [("/state/a.md", True), ("docs/NOTES.md", True), ("shop.py", False)])
def test_only_a_call_about_memory_is_a_write_or_a_look_up(tmp_path, path, is_memory):
    (plugin := tmp_path / "refuses.py").write_text(REFUSES)

    assert is_held(str(plugin), "Write", path) == is_memory
    assert is_held("retrieval-gating", "Read", path) != is_memory
