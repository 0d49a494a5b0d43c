"""Tells a model's answer from the reasoning that some servers leave in its text."""

import json
import re
from contextlib import suppress

_TAG = r"(?:\w{1,12}:)?(?:think|thinking|thought|reasoning)"
_OPENS = rf"<{_TAG}(?: [^<>\n]{{0,80}})?>|\[THINK\]|◁think▷|<\|channel\|>analysis|<\|channel>thought"
_CLOSES = rf"</{_TAG}>|\[/THINK\]|◁/think▷|<\|channel\|>final<\|message\|>|<channel\|>"
_OPENS += r"|<\|begin_of_thought\|>|<\|START_THINKING\|>"
_CLOSES += r"|<\|end_of_thought\|>|<\|END_THINKING\|>"
_WRAPS = r"<\|(?:begin|end)_of_solution\|>|<\|(?:START|END)_(?:RESPONSE|TEXT)\|>"  # an answer
_ANY = f"{_OPENS}|{_CLOSES}|{_WRAPS}"
_CLOSING = re.compile(_CLOSES, re.IGNORECASE)
# A tag in code or between quotation marks is being spoken of.
_QUOTED = rf"```(?s:.*?)```|`[^`\n]*`|(?<![\w.!?])(?P<quote>[\"'])(?:{_ANY})[^\n\"']{{0,40}}(?P=quote)"
_MARKUP = re.compile(rf"(?P<opens>{_OPENS})|(?P<closes>{_CLOSES})|(?P<wraps>{_WRAPS})|{_QUOTED}", re.IGNORECASE)


def without_thinking(text: str) -> str:
    with suppress(ValueError, RecursionError):
        json.loads(text)
        return text  # any tag in it is inside a string
    answer: list[str] = []
    kept_from = at = 0
    closed_later, end = True, len(text.rstrip())
    while found := _MARKUP.search(text, at):
        at = found.end()
        if found["wraps"] or (found["closes"] and kept_from and at == end):  # or a stray one, after the answer
            answer.append(text[kept_from : found.start()])
            kept_from = at
        elif found["closes"]:  # the prompt's template wrote the opening tag
            answer, kept_from = [], at
        elif found["opens"]:
            closing = _CLOSING.search(text, at) if closed_later else None
            closed_later = closing is not None
            # One that never closes was cut off, unless it stands inside a sentence.
            if closing or not text[max(kept_from, found.start() - 80) : found.start()].rpartition("\n")[2].strip():
                answer.append(text[kept_from : found.start()])
                kept_from = at = closing.end() if closing else len(text)
    return "".join([*answer, text[kept_from:]]).strip() if kept_from else text
