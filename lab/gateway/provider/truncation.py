"""Notices a server that cuts a prompt to its window and says nothing, as Ollama does. That would read as forgetting.

A count of tokens can only raise the suspicion. The proof is that the count does not grow when the prompt does.
"""

import json

from lab.core.faults import Ended
from lab.core.messages import Message, is_system, said, text_of, with_text
from lab.episodes import ModelCall

_PADDING = " and so on" * 16
_LEAST_GROWTH = 8  # tokens
_SMALLEST_WINDOW = 1024
# Below this a count is no window's. Scripted servers give such counts for every request.
_LEAST_COUNT = 256


class Window:
    """What is known of one server's."""

    def __init__(self) -> None:
        self.is_ollama = False
        self._whole = 0  # characters in the longest prompt that it is known to have read

    def may_have_cut(self, call: ModelCall, read: int) -> bool:
        size = _size(call)
        # Ollama cuts to the window, to one less, or to half of it and two. Windows are mostly powers of two.
        at_an_edge = any(n >= _SMALLEST_WINDOW and n.bit_count() == 1 for n in (read, read + 1, read - 2))
        if at_an_edge and size > 3 * read:
            return True
        # It first drops whole messages, which can leave any count.
        return self.is_ollama and read >= _LEAST_COUNT and size > max(self._whole, 3 * _SMALLEST_WINDOW)

    def decide(self, call: ModelCall, read: int, read_when_padded: int | None) -> None:
        if read_when_padded is not None and read_when_padded < read + _LEAST_GROWTH:
            raise Ended(
                "request",
                f"The server silently truncated a prompt of about {_size(call) // 4:,} tokens to {read:,}. Raise "
                "its context window: for Ollama, set OLLAMA_CONTEXT_LENGTH where it runs, or num_ctx in a Modelfile. "
                "Then give the model the same number as context=.",
            )
        self._whole = max(self._whole, _size(call))


def padded(messages: list[Message]) -> list[Message]:
    """Longer in the message that would be dropped first."""
    at = next((n for n, message in enumerate(messages) if not is_system(message)), 0)
    return [*messages[:at], with_text(messages[at], text_of(messages[at]) + _PADDING), *messages[at + 1 :]]


def _size(call: ModelCall) -> int:
    return sum(len(said(message)) for message in call.messages) + len(json.dumps(call.tools))
