"""Starts `codex app-server`, which is what Codex's own terminal and editors talk to, and speaks its JSON-RPC."""

import json
import os
import subprocess
import time
from collections import deque
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

Json = dict[str, Any]
CallTool = Callable[[str, Json], str]


class AppServer:
    def __init__(self, home: Path, config: Json, call_tool: CallTool) -> None:
        lines = (f"{key} = {_toml(value)}\n" for key, value in config.items())
        (home / "config.toml").write_text("".join(lines))
        self._call_tool, self._ids = call_tool, count(1)
        self._notices: deque[Json] = deque()
        self._log = Path(os.environ["TMPDIR"]) / "codex.log"
        with self._log.open("wb") as log:
            # A key that another release no longer knows must not be passed over.
            command = ["codex", "app-server", "--strict-config"]
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log)
        self.ask("initialize", clientInfo={"name": "lab", "version": "1"}, capabilities={"experimentalApi": True})
        self._send({"method": "initialized"})

    def ask(self, method: str, **params: Any) -> Any:
        self._send({"id": (number := next(self._ids)), "method": method, "params": params})
        while "method" in (message := self._receive()) or message["id"] != number:
            self._notices.append(message)
        if "error" in message:
            raise self.failure(f"Codex refused {method}: {message['error']['message']}")
        return message["result"]

    def turn(self, thread: str, text: str) -> Iterator[tuple[str, Json]]:
        """The notices of one turn, of which the last is `turn/completed`."""
        self.ask("turn/start", threadId=thread, input=[{"type": "text", "text": text}])
        while True:
            message = self._notices.popleft() if self._notices else self._receive()
            if message.get("params", {}).get("threadId") == thread:
                yield message["method"], message["params"]
                if message["method"] == "turn/completed":
                    return

    def wait(self, done: Callable[[], bool]) -> None:
        """With no limit of its own: the lab has one, which leaves out the time spent waiting for the model."""
        while not done():
            self.ask("thread/loaded/list")  # empties the pipe, and fails if Codex has ended
            time.sleep(0.1)

    def stop(self) -> None:
        self._process.communicate()

    def failure(self, what: str) -> RuntimeError:
        return RuntimeError(f"{what[:700]}\n{self._log.read_text(errors='replace')[-800:]}")

    def _send(self, message: Json) -> None:
        assert self._process.stdin
        self._process.stdin.write(json.dumps(message).encode() + b"\n")
        self._process.stdin.flush()

    def _receive(self) -> Json:
        """The next answer or notice. Codex's own requests are answered on the way."""
        assert self._process.stdout
        for line in iter(self._process.stdout.readline, b""):
            message: Json = json.loads(line)
            if "method" not in message or "id" not in message:
                return message
            if message["method"] == "item/tool/call":
                result = self._call_tool(message["params"]["tool"], message["params"]["arguments"])
                items = [{"type": "inputText", "text": result}]
                self._send({"id": message["id"], "result": {"contentItems": items, "success": True}})
            else:
                self._send({"id": message["id"], "error": {"code": -32601, "message": "Nobody is there to answer."}})
        raise self.failure(f"Codex ended with status {self._process.wait()}.")


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return json.dumps(value, ensure_ascii=False)
