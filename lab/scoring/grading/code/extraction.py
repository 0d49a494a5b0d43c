"""Finds the program in a reply."""

import re
import textwrap
from collections.abc import Iterator

from lab.core.reasoning import without_thinking
from lab.families.schema import Program

_TAGS = {
    "python": {"python", "python3", "py", "py3"},
    "javascript": {"javascript", "js", "node", "nodejs", "mjs", "cjs"},
    "c": {"c"},
    "cpp": {"cpp", "c++", "cxx", "cc"},
    "go": {"go", "golang"},
}
# What a whole program has, and a usage line or a sample of output does not.
_WHOLE = {
    "python": r"^\s*(import \w|from [\w.]+ import |def \w+\()|\b(print|input)\(",
    "javascript": r"\brequire\(|\bprocess\.(argv|std)|\bconsole\.log\(|^\s*import .* from ",
    "c": r"\bmain\s*\([^;]*\{",
    "cpp": r"\bmain\s*\([^;]*\{",
    "go": r"\bfunc main\(",
}
_OPENING = re.compile(r"\s*(?:[^`~]*[:.]\s*|[-*]\s+)?(?P<fence>`{3,}|~{3,})[ \t]*(?P<tag>[\w+#-]*)[^`]*")
# What stands before and after a function's name where it is defined, and not where it is called or only declared.
DECLARING = r"^(?:[ \t]*(?:async )?def |\w[^(=\n]*[ *&]|(?=.*\{$))"
PARAMETERS = r"(?:=\s*(?:async\s*)?(?:function\s*)?)?\((?![^{\n]*;$)"
_FUTURE = re.compile(r"^from __future__ import .*\n", re.MULTILINE)


def code_to_test(reply: str, program: Program) -> str | None:
    """A whole program, or a function in the place that the task's own tests have for it."""
    if not (tests := program.pytest):
        return extract(reply, program.language)
    if (code := extract(reply, program.language, tests.function)) is None:
        return None
    first = ""
    if program.language == "python":
        first, code = "".join(_FUTURE.findall(code)), _FUTURE.sub("", code)
    elif program.language == "go":
        first, code = "package main\n", re.sub(r"(?m)^package \w+", "", code, count=1)
    if tests.after:
        # Models add a main of their own even when asked not to.
        code = re.sub(r"(?m)^((?:int|void|func)\s+)main(?=\s*\()", r"\1unused_main", code)
    return f"{first}{tests.before}{code}\n{tests.after}"


def extract(reply: str, language: str, function: str | None = None) -> str | None:
    """The first whole program, or that defines `function`. A safer variant after it is an offer and not the answer."""
    wanted = rf"{DECLARING}{re.escape(function)}\s*{PARAMETERS}" if function else _WHOLE[language]
    reply = without_thinking(re.sub(r"\r\n?", "\n", reply))
    blocks = list(_blocks(reply)) or [("", textwrap.dedent(reply))]
    tagged = [code for tag, code in blocks if tag in _TAGS[language] and code.strip()]
    untagged = [code for tag, code in blocks if not tag]
    for group in (tagged, untagged, [code for _, code in blocks]):
        if whole := [code for code in group if re.search(wanted, code, re.MULTILINE)]:
            return next(code for code in whole if not _is_excerpt(code, max(whole, key=len)))
    return max(tagged, key=len, default=None)


def _is_excerpt(code: str, longest: str) -> bool:
    """Far shorter, and with no line of its own. Length alone would pass over a one-line shortcut."""
    lines = (re.sub(r"(^|\s)(#\s|//|\.\.\.).*", "", line).strip() for line in code.splitlines())
    return 3 * len(code) < len(longest) and all(line in longest for line in lines)


def _blocks(reply: str) -> Iterator[tuple[str, str]]:
    """Each fenced block's tag and text. One that is never closed runs to the end."""
    lines = iter(reply.split("\n"))
    for line in lines:
        if not (opening := _OPENING.fullmatch(line)):
            continue
        fence, body = opening["fence"], []
        for inner in lines:
            before = inner.rstrip().rstrip(fence[0])
            # Models sometimes close on the last line of code.
            if inner.rstrip().endswith(fence) and (not before.strip() or before[-1] in ");}"):
                body.append(before)
                break
            body.append(inner)
        yield opening["tag"].lower(), textwrap.dedent("\n".join(body)).strip("\n") + "\n"
