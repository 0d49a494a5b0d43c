"""Each provider's own shapes, for a stand-in: a model that reasons, calls two tools at once, and then answers.

Every reply read 1,000 tokens, 600 of them cached, and wrote 50, of which 30 were reasoning.
"""

import json

from standin import Http, call, completion, say

THOUGHT, SIGNATURE, ANSWER = "a private thought", "c2lnbmVk", '{"both": "seen"}'
CALLS = [("look", {"at": "left"}), ("look", {"at": "right"})]
_CACHED = {"prompt_tokens_details": {"cached_tokens": 600}}
_REASONED = {"completion_tokens_details": {"reasoning_tokens": 30}}


def _calls_now(body):
    return "tools" in body and len(body.get("messages") or body["input"]) == 1


def _chat(body, thought, cached, thinks=True, **more):
    thinks = thinks and body.get("thinking") != {"type": "disabled"}
    message = (call(*CALLS) if _calls_now(body) else say(ANSWER)) | (thought if thinks else {})
    usage = {"prompt_tokens": 1000, "completion_tokens": 50, "total_tokens": 1050} | cached
    return Http(200, completion(body, message) | {"usage": usage | (_REASONED if thinks else {})} | more)


def minimax(body):
    details = [{"type": "reasoning.text", "id": "r1", "format": "MiniMax-response-v1", "index": 0, "text": THOUGHT}]
    thought = (
        {"reasoning_details": details} if body.get("reasoning_split") else {"content": f"<think>{THOUGHT}</think>"}
    )
    return _chat(body, thought, _CACHED, base_resp={"status_code": 0, "status_msg": ""})


def zai(body):
    return _chat(body, {"reasoning_content": THOUGHT}, _CACHED)


def moonshot(body):
    return _chat(body, {"reasoning_content": THOUGHT}, {"cached_tokens": 600})


def deepseek(body):
    return _chat(
        body, {"reasoning_content": THOUGHT}, {"prompt_cache_hit_tokens": 600, "prompt_cache_miss_tokens": 400}
    )


def openai(body):
    """Chat Completions, or Responses, which alone takes tools together with reasoning."""
    if "messages" in body:
        if "tools" in body and body.get("reasoning_effort", "none") != "none":
            return Http(400, {"error": {"message": "Tools with reasoning need /v1/responses."}})
        return _chat(body, {}, _CACHED, thinks=False)
    calls = [
        {"type": "function_call", "id": f"fc_{n}", "call_id": f"call_{n}", "name": name, "arguments": json.dumps(given)}
        for n, (name, given) in enumerate(CALLS)
    ]
    text = {"type": "output_text", "text": ANSWER, "annotations": []}
    answer = [{"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [text]}]
    thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": SIGNATURE}
    usage = {"input_tokens": 1000, "output_tokens": 50, "total_tokens": 1050}
    usage |= {"input_tokens_details": {"cached_tokens": 600}, "output_tokens_details": {"reasoning_tokens": 30}}
    head = {"id": "resp_1", "object": "response", "created_at": 1, "model": body["model"], "status": "completed"}
    return Http(200, head | {"output": [thought, *(calls if _calls_now(body) else answer)], "usage": usage})


def anthropic(body):
    thinks = body.get("thinking", {}).get("type") == "adaptive"
    if len({"temperature", "top_p"} & body.keys()) > (0 if thinks else 1):
        return Http(400, {"type": "error", "error": {"type": "invalid_request_error", "message": "Bad sampling."}})
    calls = [{"type": "tool_use", "id": f"toolu_{n}", "name": c[0], "input": c[1]} for n, c in enumerate(CALLS)]
    content = [{"type": "thinking", "thinking": THOUGHT, "signature": SIGNATURE}] if thinks else []
    content += calls if _calls_now(body) else [{"type": "text", "text": ANSWER}]
    usage = {"input_tokens": 400, "cache_read_input_tokens": 600, "cache_creation_input_tokens": 0, "output_tokens": 50}
    head = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"], "usage": usage}
    return Http(200, head | {"content": content, "stop_reason": "tool_use" if _calls_now(body) else "end_turn"})
