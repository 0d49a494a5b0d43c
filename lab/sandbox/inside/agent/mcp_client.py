"""A client for an MCP server on standard input and output. The sandbox has only the standard library."""

import itertools
import json
import subprocess
from contextlib import suppress
from typing import Any

Json = dict[str, Any]

_VERSION = "2025-06-18"
_NO_METHOD = -32601
_STOP_SECONDS = 60


class Refused(Exception):
    """The server answered with an error."""


class Client:
    def __init__(self, command: list[str], env: dict[str, str]) -> None:
        try:
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env)
        except FileNotFoundError:
            raise RuntimeError(f"There is no program {command[0]}. Check `mcp.command`, and its package.") from None
        assert self._process.stdin and self._process.stdout
        self._in, self._out, self._ids = self._process.stdin, self._process.stdout, itertools.count(1)
        about = {"name": "lab", "version": "1"}
        greeting = self._ask("initialize", {"protocolVersion": _VERSION, "capabilities": {}, "clientInfo": about})
        self._send({"method": "notifications/initialized"})
        self.instructions = str(greeting.get("instructions") or "")

    def tools(self) -> list[Json]:
        """In the form that a model takes."""
        page = self._ask("tools/list", {})
        listed = page["tools"]
        while page.get("nextCursor"):
            page = self._ask("tools/list", {"cursor": page["nextCursor"]})
            listed += page["tools"]
        return [
            {
                "name": tool["name"],
                "description": tool.get("description") or "",
                # Some providers refuse a schema that names its dialect, or an object without properties.
                "parameters": {"properties": {}} | {k: v for k, v in tool["inputSchema"].items() if k != "$schema"},
            }
            for tool in listed
        ]

    def call(self, name: str, arguments: Json) -> str:
        result = self._ask("tools/call", {"name": name, "arguments": arguments})
        text = "\n".join(map(_text, result.get("content") or []))
        if not text and result.get("structuredContent") is not None:
            text = json.dumps(result["structuredContent"], ensure_ascii=False)
        if result.get("isError"):
            raise Refused(text)
        return text

    def close(self) -> None:
        """Ends its input and waits, so that it finishes what it has queued. One that stays is asked to stop."""
        with suppress(subprocess.TimeoutExpired):
            self._process.communicate(timeout=_STOP_SECONDS)
            return
        self._process.terminate()
        self._process.wait()

    def _send(self, message: Json) -> None:
        with suppress(BrokenPipeError):  # its exit shows when the answer is read
            self._in.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")
            self._in.flush()

    def _ask(self, method: str, parameters: Json) -> Json:
        self._send({"id": (number := next(self._ids)), "method": method, "params": parameters})
        for line in self._out:
            match _parsed(line):
                case {"method": "ping", "id": asked}:
                    self._send({"id": asked, "result": {}})
                case {"method": _, "id": asked}:
                    self._send({"id": asked, "error": {"code": _NO_METHOD, "message": "This client only calls tools."}})
                case {"id": answered, "result": dict(result)} if answered == number:
                    return result
                case {"id": answered, "error": dict(error)} if answered in (number, None):
                    raise Refused(error.get("message"))
        raise RuntimeError(f"The MCP server exited with status {self._process.wait()} before it answered {method}.")


def _parsed(line: bytes) -> object:
    try:
        return json.loads(line)
    except ValueError:
        return None  # servers print banners and logs there too


def _text(block: Json) -> str:
    inner = block.get("resource") or block
    return str(inner.get("text", inner.get("uri") or f"[{block.get('type')} left out]"))
