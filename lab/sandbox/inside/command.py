"""The driver of a framework that has a `command` in its manifest: runs the program, and reads its files."""

import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Any

from . import children
from .record_files import RecordFiles, filled

Json = dict[str, Any]

_SESSIONS = ".lab-sessions"
_QUOTED = {".json", ".json5", ".toml", ".yaml", ".yml"}


class Driver(RecordFiles):
    def __init__(self, setup: Json, state: Path, settings: Json) -> None:
        self._command = setup["command"]
        super().__init__(state, self._command["records"], self._command["files"])
        self._values = children.placeholders(setup, state, settings) | {"workspace": str(state.with_name("work"))}

    def start(self, model: Json, tools: list[Json], call_tool: object) -> None:
        self._values |= {key: str(model[key]) for key in ("base_url", "api_key", "context", "max_tokens")}
        self._values |= {"model": model["name"], "today": str(date.today())}
        self._values |= {"mcp_url": os.environ["LAB_MCP_URL"], "mcp_command": os.environ["LAB_MCP_COMMAND"]}
        if self._command["state"]:
            link = Path(self._command["state"]).expanduser()
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(self._state)

    def turn(self, text: str) -> str:
        if "session" not in self._values:
            self._begin(text)
        arguments = self._command["turn"]
        printed = self._run(arguments, text, "" if any("{text}" in part for part in arguments) else text)
        if not self._command["reply"]:
            return printed.strip()
        # Not a silent agent, which would be scored: the pattern is more likely wrong.
        if not (match := re.search(self._command["reply"], printed, re.DOTALL)):
            raise RuntimeError(f"`reply` matches nothing in what the program printed:\n{printed[-1000:]}")
        return (match[1] or "").strip()

    def settle(self, forced: bool) -> None:
        if self._command["settle"]:
            self._values["forced"] = json.dumps(forced)
            self._run(self._command["settle"], "", "")

    def _begin(self, text: str) -> None:
        # The same in both arms, and yet never that of an earlier session, which the program would continue.
        file = self._state / _SESSIONS
        used = file.read_text().split() if file.exists() else []
        session = str(uuid.uuid5(uuid.NAMESPACE_OID, json.dumps([self._values["today"], text])))
        while session in used:
            session = str(uuid.uuid5(uuid.NAMESPACE_OID, session))
        file.write_text("\n".join([*used, session]))
        self._values["session"] = session
        for name, template in self._command["files"].items():
            path = self._state / Path(name).expanduser()
            values = self._values
            if path.suffix in _QUOTED:
                values = {key: json.dumps(value, ensure_ascii=False)[1:-1] for key, value in values.items()}
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(filled(template, values))

    def _run(self, arguments: list[str], text: str, given: str) -> str:
        command = [filled(part, self._values | {"text": text}) for part in arguments]
        env = os.environ | {name: filled(value, self._values) for name, value in self._command["env"].items()}
        # Files, not pipes, which a service that the program leaves running would hold open.
        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as log:
            with _echoed(out.fileno(), log.fileno()):
                done = subprocess.run(command, input=given.encode(), stdout=out, stderr=log, env=env, check=False)
            out.seek(0)
            log.seek(0)
            printed, logged = (file.read().decode(errors="replace") for file in (out, log))
        if done.returncode:
            # Some programs print their errors on standard output, and only warnings on the other.
            texts = [text.strip() for text in (printed, logged) if text.strip()]
            ends = "\n".join(text[-1200 // len(texts) :] for text in texts)
            raise RuntimeError(f"{command[0]} exited with status {done.returncode}.\n{ends}")
        return printed


@contextmanager
def _echoed(*files: int) -> Iterator[None]:
    """Copies what is added to the files to this process's own output, which the lab keeps and can follow."""
    places, over = dict.fromkeys(files, 0), threading.Event()

    def copy() -> None:
        for file in files:
            size = os.fstat(file).st_size
            while data := os.pread(file, min(max(size - places[file], 0), 1 << 16), places[file]):
                places[file] += len(data)
                sys.stderr.buffer.write(data)

    def follow() -> None:
        while not over.wait(0.1):
            copy()

    (thread := threading.Thread(target=follow, daemon=True)).start()
    try:
        yield
    finally:
        over.set()
        thread.join()
        copy()
