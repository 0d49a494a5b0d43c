"""A stand-in for MiniMax's OpenAI-compatible API, which refuses what its users report that the real one refuses.

    with MiniMax(script) as server:
        lab("ablate", "--model", "minimax", "--base-url", server.url, env={"MINIMAX_API_KEY": KEY})
    assert server.refused == []

A script returns a message, as for any stand-in. It is sent in MiniMax's form, with reasoning unless it has its own.
"""

import json
import zlib

from standin import Http, StandIn, completion

KEY, MODEL, THOUGHT = "sk-minimax-0123456789", "MiniMax-M2.7", "Let me work out what is wanted."
CONTEXT, MOST_TOKENS = 204_800, 196_608
_TYPES = {400: "bad_request_error", 401: "authorized_error", 422: "unprocessable_entity_error", 429: "rate_limit_error"}


def error(status, message, code):
    inside = {"type": _TYPES.get(status, "server_error"), "message": f"{message} ({code})", "http_code": str(status)}
    return Http(status, {"type": "error", "error": inside, "request_id": "0"})


class MiniMax(StandIn):
    def __init__(self, script, key=KEY):
        super().__init__(script)
        self.key = key
        self.refused = []
        """Why each refused request was refused."""
        self._thoughts = {}

    def refusal(self, seen):
        if seen.path != "/v1/chat/completions":
            return Http(404, "404 page not found")
        if seen.headers.get("authorization") != f"Bearer {self.key}":
            self.refused.append("invalid api key")
            return error(401, "invalid api key", 2049)
        if reason := next(self._faults(seen.body), None):
            self.refused.append(reason)
            return error(400, f"invalid params, {reason}", 2013)
        return None

    def completion(self, request, message):
        body = completion(request, message)
        reply = body["choices"][0]["message"]
        for number, made in enumerate(reply.get("tool_calls", []), 1):
            made["id"] = f"call_function_{zlib.crc32(json.dumps([request, made]).encode()):08x}_{number}"
        content = reply.get("content") or ""
        if isinstance(content, str) and "think>" not in content and not any("reasoning" in key for key in reply):
            if request.get("reasoning_split"):
                detail = {"type": "reasoning.text", "id": "r1", "format": "MiniMax-response-v1", "index": 0}
                reply |= {"content": content or "\n", "reasoning_details": [detail | {"text": THOUGHT}]}
            else:
                reply["content"] = f"<think>\n{THOUGHT}\n</think>\n\n{content}"
            self._thoughts |= {made["id"]: THOUGHT for made in reply.get("tool_calls", [])}
        read, written = _tokens([request["messages"], request.get("tools")]), _tokens(reply)
        usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
        flags = {"input_sensitive": False, "output_sensitive": False}
        return body | flags | {"usage": usage, "base_resp": {"status_code": 0, "status_msg": ""}}

    def _faults(self, body):
        if body.get("model", "").lower() != MODEL.lower():
            yield f"unknown model '{body.get('model')}'"
        if not _can_be_encoded(body):
            yield "invalid utf-8"
        if not 0 < body.get("max_tokens", 1) <= MOST_TOKENS:
            yield f"model[{MODEL}] does not support max tokens > {MOST_TOKENS}"
        if _tokens(body) + body.get("max_tokens", 0) > CONTEXT:
            yield "context window exceeds limit"
        for tool in body.get("tools") or []:
            if not (tool["function"].get("name") and tool["function"].get("parameters")):
                yield "function name or parameters is empty"
        if not any(message["role"] == "user" for message in body.get("messages") or []):
            yield "chat content is empty"
        yield from faults_of_history(body["messages"], self._thoughts)


def faults_of_history(messages, thoughts):
    waiting, used = set(), set()
    for index, message in enumerate(messages):
        role, calls = message["role"], message.get("tool_calls") or []
        if role not in {"user", "assistant", "tool"} and (index, role) != (0, "system"):
            yield f"chat content has invalid message role: {role}"
        if not (message.get("content") or calls):
            yield "chat content is empty"
        if role == "tool":
            if (answered := message.get("tool_call_id")) not in waiting:
                yield f"tool result's tool id({answered}) not found"
            waiting.discard(answered)
        elif waiting:
            yield "tool call result does not follow tool call"
        for made in calls:
            if not (made.get("id") and made["function"].get("name")) or made["id"] in used:
                yield "invalid tool call id or name"
            if not _is_object(made["function"].get("arguments")):
                yield f"invalid function arguments json string, tool_call_id: {made['id']}"
            # Stricter than the real one, which takes this and then answers worse.
            if thoughts.get(made["id"], "") not in json.dumps(message):
                yield "the reasoning of a tool call did not come back"
            waiting.add(made["id"])
            used.add(made["id"])
    if waiting:
        yield "tool call and result not match"


def _tokens(content):
    return len(json.dumps(content)) // 4


def _can_be_encoded(content):
    try:
        json.dumps(content, ensure_ascii=False, allow_nan=False).encode()
    except ValueError:
        return False
    return True


def _is_object(arguments):
    try:
        value = json.loads(arguments)
    except (TypeError, ValueError):
        return False
    return isinstance(value, dict) and _can_be_encoded(value)
