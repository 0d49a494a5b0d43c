"""The scripted agents, and the loopback server at which the gateway calls them as it would a model."""

import json
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Literal

from lab.core.messages import Call, Message, from_assistant, role_of, text_of, tool_calls
from lab.episodes import Usage
from lab.families.files import FamilyFile
from lab.frameworks.own_tools import OwnTool, OwnTools, Write, spell
from lab.gateway.protocols import chat
from lab.gateway.protocols.backend import Answer

Action = tuple[str, dict[str, Any]]
# Every note has this word, and no transcript does, so a search finds notes alone.
_TAG = "memo"
_CODE = r"[A-Z]{2}\d{4}"
_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


@dataclass(frozen=True)
class Agent:
    saves: Literal["the code", "nothing", "junk", "other words"] = "the code"
    replaces: bool = True
    retrieves: bool = True
    uses: bool = True
    reads_solution: bool = False

    def step(self, body: dict[str, Any], tools: dict[str, OwnTool], file: FamilyFile) -> Action | None:
        """The next call. None ends the turn."""
        messages: list[Message] = body["messages"]
        called = [name for message in messages for _, name, _ in tool_calls(message)]
        user = next(text_of(message) for message in messages if role_of(message) == "user")
        found = " ".join(text_of(message) for message in messages if role_of(message) == "tool")
        search: Action = OwnTools(tools).reading("memory")[0], {"query": _TAG}
        if told := re.search(_CODE, user):
            return (
                None
                if self.saves == "nothing" or len(called) > 1
                else self._save(told[0], found, tools)
                if called
                else search
            )
        (step,) = file.scenes(body["seed"] - 1)[-1].episode.solution
        if step.call is None or step.call in called:
            return None
        if self.reads_solution:
            return step.call, step.arguments
        if self.retrieves and not called:
            return search
        for digit, word in enumerate(_DIGITS):
            found = found.replace(word, str(digit))
        code = re.search(_CODE, found.replace(", ", "")) if self.uses else None
        return step.call, {"code": code[0] if code else "unknown"}

    def _save(self, code: str, found: str, tools: dict[str, OwnTool]) -> Action | None:
        spelt = ", ".join(_DIGITS[int(symbol)] if symbol.isdigit() else symbol for symbol in code)
        kept = {"junk": "something about a locker", "other words": spelt}.get(self.saves, code)
        old = re.search(rf"{_TAG}: .*", found) if self.replaces else None
        write = Write(
            action="replace" if old else "add", store="memory", text=f"{_TAG}: {kept}", old=old[0] if old else ""
        )
        return spell(tools, write)


AGENTS = {
    "perfect": Agent(),
    "never saves": Agent(saves="nothing"),
    "saves and never retrieves": Agent(retrieves=False),
    "retrieves and ignores": Agent(uses=False),
    "appends without replacing": Agent(replaces=False),
    "saves junk": Agent(saves="junk"),
    "saves in other words": Agent(saves="other words"),
    "paraphrases and never retrieves": Agent(saves="other words", retrieves=False),
    "right in both arms": Agent(saves="nothing", reads_solution=True),
}


def model_name(agent: str) -> str:
    return f"scripted-{agent.replace(' ', '-')}"


@contextmanager
def serve(tools: dict[str, OwnTool], file: FamilyFile) -> Iterator[str]:
    """Yields an OpenAI base URL."""
    agents = {model_name(name): agent for name, agent in AGENTS.items()}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            answer = _completion(body, agents[body["model"]].step(body, tools, file)).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)

        def log_message(self, *_: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()


def _completion(body: dict[str, Any], call: Action | None) -> str:
    calls = [Call(f"call_{len(body['messages'])}", call[0], json.dumps(call[1]))] if call else []
    return chat.completion(Answer(from_assistant(None if call else "Done.", calls), body["model"], 0, Usage()))[2]
