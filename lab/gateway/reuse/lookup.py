"""Looks up one episode's model calls in the recordings that came with its job."""

import time
from dataclasses import replace
from typing import Any

from lab.core.faults import Ended
from lab.episodes import Key, ModelCall, Recording, Reuse
from lab.gateway.models import Model
from lab.gateway.provider.failures import Overflow
from lab.gateway.reuse.matching import Differs, Match

# What a framework can set, and the names under which it reaches a provider.
_SENT_AS = {
    "max_tokens": ("max_tokens", "max_completion_tokens", "max_output_tokens"),
    "stop": ("stop", "stop_sequences"),
    **{name: (name,) for name in ("temperature", "top_p", "tool_choice", "parallel_tool_calls", "response_format")},
}


class Lookup:
    def __init__(self, reuse: Reuse, key: Key, model: Model, noun: str = "Call") -> None:
        self._reuse, self._model, self._started = reuse, model, time.monotonic()
        self._noun, self._name = noun, "/".join(map(str, key[1:]))
        # The one that has answered every call so far comes first.
        self._left = [(recording, list(recording.calls)) for recording in reuse.recordings]

    def answer(self, call: ModelCall, number: int) -> bool:
        """Fills the call in, if it was recorded. A recorded call answers once, so a repeat is a new sample."""
        found = [self._take(recording, calls, call) for recording, calls in self._left]
        if not any(found):
            if self._reuse.offline:
                raise Ended("offline", f"{self._noun} {number} of {self._name} {self._why(call)}")
            return False
        ranked = sorted(zip(found, self._left, strict=True), key=lambda item: not item[0])
        self._left = [left for _, left in ranked]
        (old, match), recording = next(filter(None, found)), self._left[0][0]
        call.reused, call.spared_seconds = recording.source, old.spared_seconds + max(old.ended - old.started, 0) / 1e9
        call.sent, call.usage, call.finish_reason = old.sent, old.usage.model_copy(), old.finish_reason
        if old.reply is None:
            raise Overflow("as recorded")
        call.reply = match.fitted(old.reply)
        return True

    def refuse_offline(self, why: str) -> None:
        if self._reuse.offline:
            raise Ended("offline", why)

    def _take(self, recording: Recording, calls: list[ModelCall], call: ModelCall) -> tuple[ModelCall, Match] | None:
        for place, old in enumerate(calls):
            if len(old.messages) == len(call.messages):
                try:
                    match = self._match(recording, old, call)
                except Differs:
                    continue
                return calls.pop(place), match
        return None

    def _match(self, recording: Recording, old: ModelCall, call: ModelCall) -> Match:
        was, now = self._settings(old, call.options or {})
        for name in sorted(was | now):
            if was.get(name) != now.get(name):
                raise Differs(f"the setting {name}", was.get(name), now.get(name))
        clock = self._reuse.clock
        clock = replace(clock, seconds=max(clock.seconds, time.monotonic() - self._started))
        return Match(old, recording.clock, call, clock, self._reuse.meant)

    def _settings(self, old: ModelCall, options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """Of the recorded call, and of the new one."""
        if old.options is not None:
            return old.options, options
        if not old.sent:  # a verdict, whose settings are all the judge's own
            return {}, {}
        # Formats 1 and 2 kept only what was sent. A setting that LiteLLM dropped or reshaped then counts as changed.
        own, _ = self._model.in_own_form(options)
        sent = {name: next((old.sent[key] for key in keys if key in old.sent), None) for name, keys in _SENT_AS.items()}
        return sent, {name: own.get(name) for name in _SENT_AS}

    def _why(self, call: ModelCall) -> str:
        if not self._left:
            return f"has no recording: {self._reuse.lacking or 'no reused run finished that episode'}"
        recording, calls = self._left[0]
        alike = [old for old in calls if old.background == call.background]
        for old in (alike or calls)[:1]:
            try:
                self._match(recording, old, call)
            except Differs as where:
                return f"differs from {recording.source} in {where}"
        return f"is one more than {recording.source} has"
