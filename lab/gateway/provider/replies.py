"""Reads a provider's reply into one plain form, whatever its habits."""

import json
import re
from typing import Any

from lab.core.messages import Call, Message, encodable, tool_calls
from lab.core.reasoning import without_thinking
from lab.episodes import Usage

REASONING_FIELDS = ("reasoning_content", "reasoning", "reasoning_details", "reasoning_items", "thinking_blocks")
ORIGINAL = "original_content"
"""The content as it came, where reasoning was taken out of it. It is for the provider, and no framework sees it."""
CARRIED_FIELDS = (*REASONING_FIELDS, "extra_content", ORIGINAL)

_TEXT_PARTS = {"text", "output_text", "refusal"}
_REASONING_PARTS = {"thinking", "redacted_thinking", "reasoning"}
_FILTERED = re.compile(r"content_filter|refusal|sensitive|safety|prohibited|blocklist|recitation|spii|guardrail")
_CUT_OFF = re.compile(r"(model_|max_)?length|max_\w*tokens?|token_limit|model_context_window_exceeded")
_ABORTED = {"error", "abort", "network_error", "insufficient_system_resource"}
# In JSON text: an escaped backslash, a whole surrogate pair, or half of one.
_ESCAPES = re.compile(r"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f][0-9a-f]{2})", re.IGNORECASE)


class Completion:
    """`received` is the provider's body. `converted` is LiteLLM's reading of it, and empty if it had none.

    A body in OpenAI's form is read as it came: LiteLLM refuses some, and takes reasoning out of only some others.
    """

    def __init__(self, received: dict[str, Any], converted: dict[str, Any]) -> None:
        self._received, self._converted = received, converted
        raw, read = _first(received.get("choices")), _first(converted.get("choices"))
        self._message = _object(raw.get("message"))
        # LiteLLM gets JSON from some providers through a tool of its own, and makes text of that call.
        if read and len(_calls(self._message)) != len(_calls(_object(read.get("message")))):
            self._message = {}
        self._message = self._message or _object(read.get("message"))
        reasons = [raw.get("finish_reason"), raw.get("native_finish_reason"), read.get("finish_reason")]
        reasons += [_object(read.get("provider_specific_fields")).get("native_finish_reason")]
        reasons += [received.get("stop_reason"), received.get("done_reason")]
        self._reasons = [reason.lower().replace("-", "_") for reason in reasons if isinstance(reason, str)]
        self._cut_off = any(map(_CUT_OFF.fullmatch, self._reasons))

    @property
    def filtered(self) -> str | None:
        """How the provider said that its safety filter stopped the reply."""
        flags = [flag for flag in ("input_sensitive", "output_sensitive") if self._received.get(flag) is True]
        blocked = _object(self._received.get("promptFeedback")).get("blockReason")
        return next((str(sign) for sign in [*filter(_FILTERED.match, self._reasons), *flags, blocked] if sign), None)

    @property
    def aborted(self) -> str | None:
        return next((reason for reason in self._reasons if reason in _ABORTED), None)

    @property
    def usage(self) -> Usage:
        # No request is empty, so a zero is what LiteLLM puts where it found no count.
        if not _count(usage := _object(self._converted.get("usage")), "prompt_tokens"):
            usage = _in_chat_terms(_object(self._received.get("usage")))
        if not (read := _count(usage, "prompt_tokens")):
            return Usage(unsplit_tokens=_count(usage, "total_tokens") or None)
        written, extra = _count(usage, "completion_tokens"), _extra_reasoning(usage)
        cached = _count(_object(usage.get("prompt_tokens_details")), "cached_tokens")
        reasoned = _reasoning_tokens(usage)
        # Where Anthropic gives no count, LiteLLM guesses one from a summary of the reasoning.
        guessed = self._received.get("type") == "message" and "thinking_tokens" not in str(self._received.get("usage"))
        lifetimes = _object(_object(self._received.get("usage")).get("cache_creation"))
        return Usage(
            input_tokens=read,
            output_tokens=(written or 0) + extra if extra else written,
            cached_tokens=_count(usage, "cached_tokens") if cached is None else cached,  # Moonshot's is at the top
            cache_write_tokens=_cache_writes(usage),
            hour_write_tokens=_count(lifetimes, "ephemeral_1h_input_tokens"),
            reasoning_tokens=None if guessed else reasoned or self.extra_reasoning or reasoned,
        )

    @property
    def extra_reasoning(self) -> int:
        """Reasoning that the provider counts outside the completion, and may not hold to `max_tokens`."""
        usage = _in_chat_terms(_object(self._received.get("usage")))
        return 0 if _count(usage, "completion_tokens") is None else _extra_reasoning(usage)

    def message(self, history: list[Message]) -> Message | None:
        """Its content is the answer alone, and each tool call has a name, text for arguments and an id of its own."""
        if not (self._message or self._cut_off):
            return None
        given = _object(self._message.get("provider_specific_fields")) | {k: v for k, v in self._message.items() if v}
        message: Message = {"role": "assistant", **_content(self._message.get("content"), given.get("refusal"))}
        message |= {key: given[key] for key in CARRIED_FIELDS if given.get(key) and key != ORIGINAL}
        taken = {id_ for earlier in history for id_, _, _ in tool_calls(earlier)}
        if calls := [_call(call, f"call_{len(history)}_{n}", taken) for n, call in enumerate(_calls(self._message))]:
            message["tool_calls"] = calls
        elif message["content"] is None:
            message["content"] = ""
        return encodable(message)

    def finish_reason(self, message: Message, limit: int | None) -> str:
        arguments = [text for _, _, text in tool_calls(message)]
        # Some servers say `tool_calls` of a call that they cut off.
        at_limit = limit and (self.usage.output_tokens or 0) >= limit and not all(map(is_object, arguments))
        if at_limit or self._cut_off:
            return "length"
        return "tool_calls" if arguments else "stop"


def for_framework(reply: Message) -> Message:
    return encodable({key: value for key, value in reply.items() if key != ORIGINAL})


def has_reasoning(reply: Message) -> bool:
    """Models that were told not to reason still write the empty tags."""
    original, answer = (re.sub(r"<[^<>]*>|\s", "", str(reply.get(key) or "")) for key in (ORIGINAL, "content"))
    return len(original) > len(answer) or any(str(reply.get(field, "")).strip() for field in REASONING_FIELDS)


def is_object(arguments: str) -> bool:
    """By JSON's own rules, which have no NaN."""
    try:
        return isinstance(json.loads(arguments, parse_constant=int), dict)
    except (ValueError, RecursionError):
        return False


def as_input(arguments: str) -> dict[str, Any]:
    """For where only an object will do."""
    return dict(json.loads(arguments)) if is_object(arguments) else {"unreadable": arguments}


def as_arguments(given: object) -> str:
    """Broken JSON stays broken: what to do about it is the framework's business."""
    text = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
    return "{}" if text.strip() in {"", "null"} else _whole_escapes(text)


def unused(wanted: str, taken: set[str]) -> str:
    """An id that is not in `taken`, and is then put there."""
    while wanted in taken:
        wanted += "_"
    taken.add(wanted)
    return wanted


def _content(content: object, refusal: object) -> Message:
    """A `refusal` is the model's own words, and so its answer."""
    parts = content if isinstance(content, list) else [] if content is None else [content]
    typed = [part if isinstance(part, dict) else {"type": "text", "text": str(part)} for part in parts]
    texts = [part for part in typed if part.get("type", "text") in _TEXT_PARTS and not part.get("thought")]
    text = "".join(str(part.get("text") or part.get("refusal") or "") for part in texts) or str(refusal or "")
    answer = without_thinking(text)
    # No other part is kept: LiteLLM would download the address in one when it came back.
    kept = [part for part in typed if part.get("type", "text") in _TEXT_PARTS | _REASONING_PARTS]
    original = kept if len(kept) > len(texts) else text if answer != text else None
    answer = _whole_escapes(answer) if answer.lstrip().startswith(("{", "[", "```json")) else answer
    return {"content": answer if parts or answer else None} | ({ORIGINAL: original} if original else {})


def _calls(message: dict[str, Any]) -> list[dict[str, Any]]:
    """Older servers give one `function_call`. Others send an empty one with every reply."""
    if isinstance(calls := message.get("tool_calls"), list) and calls:
        return [call for call in calls if isinstance(call, dict)]
    return [{"function": legacy}] if (legacy := _object(message.get("function_call"))).get("name") else []


def _call(given: dict[str, Any], spare_id: str, taken: set[str]) -> Message:
    """Keys of the provider's own stay, such as the one with Gemini's thought signature."""
    function, id_ = _object(given.get("function")), str(given.get("id") or "")
    id_, name = unused(id_ if id_ and id_ not in taken else spare_id, taken), str(function.get("name") or "unnamed")
    own = {key: value for key, value in given.items() if value and key != "index"}
    return own | Call(id_, name, as_arguments(function.get("arguments"))).entry()


def _whole_escapes(text: str) -> str:
    return _ESCAPES.sub(lambda match: r"\ufffd" if match[1] else match[0], text)


def _in_chat_terms(usage: dict[str, Any]) -> dict[str, Any]:
    """Some servers count under the names of Responses or Messages, or leave the prompt's count to be worked out."""
    written = _count(usage, "completion_tokens") or _count(usage, "output_tokens")
    # Messages counts the cached input beside the rest.
    inputs = "input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"
    read = _count(usage, "prompt_tokens") or sum(_count(usage, key) or 0 for key in inputs)
    if not read and written:
        read = max((_count(usage, "total_tokens") or 0) - written, 0)
    renamed = {
        "prompt_tokens": read,
        "completion_tokens": written,
        "cached_tokens": usage.get("cache_read_input_tokens"),
        "prompt_tokens_details": usage.get("input_tokens_details"),
        "completion_tokens_details": usage.get("output_tokens_details"),
    }
    return usage | {key: value for key, value in renamed.items() if value and not usage.get(key)}


def _cache_writes(usage: dict[str, Any]) -> int | None:
    details = _object(usage.get("prompt_tokens_details"))
    counts = [_count(usage, "cache_creation_input_tokens"), _count(details, "cache_write_tokens")]
    return next((count for count in [*counts, _count(details, "cache_creation_tokens")] if count is not None), None)


def _extra_reasoning(usage: dict[str, Any]) -> int:
    read, written, total = (_count(usage, f"{name}_tokens") or 0 for name in ("prompt", "completion", "total"))
    reasoned = _reasoning_tokens(usage) or 0
    # More reasoning than completion cannot be a part of it, whatever the total says.
    return max(total - read - written, reasoned if reasoned > written else 0, 0) if read else 0


def _reasoning_tokens(usage: dict[str, Any]) -> int | None:
    inside = _count(_object(usage.get("completion_tokens_details")), "reasoning_tokens")
    return _count(usage, "reasoning_tokens") if inside is None else inside


def _count(usage: dict[str, Any], key: str) -> int | None:
    return value if isinstance(value := usage.get(key), int) else None


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _first(values: object) -> dict[str, Any]:
    return _object(values[0]) if isinstance(values, list) and values else {}
