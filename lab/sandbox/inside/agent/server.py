"""The reference agent's driver for an MCP server that the manifest's `mcp` describes."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from string import ascii_lowercase
from typing import Any

from .. import children
from ..record_files import RecordFiles, filled
from .loop import Agent, Json, Record
from .mcp_client import Client, Refused


class Driver(Agent):
    def __init__(self, setup: Json, state: Path, settings: Json) -> None:
        super().__init__(setup, state, settings)
        self._mcp: Json = setup["mcp"]
        self._files = RecordFiles(state, self._mcp["records"])
        self._client: Client | None = None
        self._stale = False
        """The lab has changed the records' files behind the server's index."""
        if self._mcp["state"]:
            link = Path(self._mcp["state"]).expanduser()
            link.parent.mkdir(parents=True, exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(state)

    def _server(self) -> Client:
        if not self._client:
            self._reindex()
            self._client = Client(*self._program(self._mcp["command"]))
        return self._client

    def _stop(self) -> None:
        if self._client:
            self._client.close()
        self._client = None

    def _program(self, template: list[str]) -> tuple[list[str], dict[str, str]]:
        values = children.placeholders(self.setup, self.state, self.settings)
        values |= {"model": self.model["name"], "base_url": self.model["base_url"], "api_key": self.model["api_key"]}
        if self.setup["embeddings"]:
            values["embedding_size"] = str(self.embedding_size())
        command = children.program([filled(part, values) for part in template], self.setup["packages"])
        return command, os.environ | {name: filled(value, values) for name, value in self._mcp["env"].items()}

    # Running a session.

    def own_tools(self) -> list[Json]:
        tools = self._server().tools()
        if unknown := set(self.setup["tools"]) - {tool["name"] for tool in tools}:
            offered = ", ".join(tool["name"] for tool in tools)
            raise ValueError(f"The manifest describes the tool {min(unknown)}, and the server has only: {offered}.")
        return tools

    def turn(self, text: str) -> str:
        return self.answer(text, self._server().instructions)

    def use(self, name: str, arguments: Json) -> str:
        try:
            return self.cut(self._server().call(name, arguments))
        except Refused as refusal:
            return self.cut(f"Error: {refusal}")

    def settle(self, forced: bool) -> None:
        if forced:
            self.turn(self.words["review"])
        self._stop()

    # The lab's view of the state.

    def records(self) -> list[Record]:
        return self._files.records()

    def write(self, record: Record) -> str | None:
        """With the server's own tool, so that it is indexed as any other."""
        # A server may take a second record of one name for the first. Letters, so that no name holds a drawn number.
        digest = hashlib.sha256(json.dumps(record, sort_keys=True).encode()).digest()
        suffix = "".join(ascii_lowercase[byte % 26] for byte in digest[:6])
        name = re.sub(r"[\W_]+", "-", record.get("name", "")).strip("-") or "note"
        tool, template = self.setup["adding"].get(record["store"]) or self.setup["adding"]["memory"]
        try:
            self._server().call(tool, _spelt(template, {"text": record["text"], "id": f"{name}-{suffix}"}))
        except Refused as refusal:
            return str(refusal)[:300] or "the server refused it"
        return None

    def remove(self, record: Record) -> None:
        self._stop()
        self._files.remove(record)
        self._stale = True

    def rewrite(self, store: str, change: Callable[[str], str]) -> None:
        self._stop()
        self._files.rewrite(store, change)
        self._files.rename(store, change)  # a model names a note after what it says
        self._stale = True

    def end_edits(self) -> None:
        self._stop()
        self._reindex()

    def _reindex(self) -> None:
        stale, self._stale = self._stale, False
        if not stale:
            return
        for path in [path for pattern in self._mcp["index"] for path in self.state.glob(pattern)]:
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
        # A new index dates a record by its file, which has the machine's time.
        for path in self._files.paths() if self._mcp["index"] else []:
            os.utime(path, (time.time(), time.time()))
        if self._mcp["reindex"]:
            command, env = self._program(self._mcp["reindex"])
            subprocess.run(command, env=env, stdin=subprocess.DEVNULL, check=True)


def _spelt(template: Any, values: dict[str, str]) -> Any:
    if isinstance(template, dict):
        return {key: _spelt(value, values) for key, value in template.items()}
    return [_spelt(item, values) for item in template] if isinstance(template, list) else filled(template, values)
