"""The world's tools as an MCP server: streamable HTTP without sessions, answered in plain JSON."""

import json
from collections.abc import Awaitable, Callable
from typing import Any

Json = dict[str, Any]
CallTool = Callable[[str, Json], Awaitable[str]]

NAME = "world"
_VERSIONS = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]
_PARSE_ERROR, _BAD_REQUEST, _NO_METHOD, _BAD_PARAMETERS = -32700, -32600, -32601, -32602


async def answer(method: str, body: bytes, tools: list[Json], call_tool: CallTool) -> tuple[int, str, str]:
    if method != "POST":
        return 405, "text/plain", ""  # there is no stream to open and no session to end
    try:
        asked = json.loads(body)
    except ValueError:
        return 400, "application/json", json.dumps(_error(None, _PARSE_ERROR, "That is not JSON."))
    batch = asked if isinstance(asked, list) else [asked]
    replies = [reply for message in batch if (reply := await _reply(message, tools, call_tool))]
    if not replies:
        return 202, "text/plain", ""
    return 200, "application/json", json.dumps(replies if batch is asked else replies[0])


async def _reply(message: Any, tools: list[Json], call_tool: CallTool) -> Json | None:
    if not isinstance(message, dict) or not isinstance(given := message.get("params") or {}, dict):
        return _error(None, _BAD_REQUEST, "A request and its parameters must be objects.")
    if "id" not in message or "method" not in message:
        return None
    result: Json
    match message["method"]:
        case "initialize":
            version = given["protocolVersion"] if given.get("protocolVersion") in _VERSIONS else _VERSIONS[-1]
            about = {"name": NAME, "version": "1"}
            result = {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": about}
        case "ping":
            result = {}
        case "tools/list":
            listed = [
                {"name": t["name"], "description": t["description"], "inputSchema": t["parameters"]} for t in tools
            ]
            result = {"tools": listed}
        case "tools/call":
            name, arguments = given.get("name"), given.get("arguments") or {}
            if name not in [tool["name"] for tool in tools] or not isinstance(arguments, dict):
                return _error(message["id"], _BAD_PARAMETERS, "There is no such tool, or its arguments are no object.")
            result = {"content": [{"type": "text", "text": await call_tool(str(name), arguments)}], "isError": False}
        case _:
            return _error(message["id"], _NO_METHOD, "This server has tools only.")
    return {"jsonrpc": "2.0", "id": message["id"], "result": result}


def _error(id_: Any, code: int, text: str) -> Json:
    return {"jsonrpc": "2.0", "id": id_, "error": {"code": code, "message": text}}
