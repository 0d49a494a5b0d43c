"""Finds a value whatever separates its groups: `312-555-0132` as `(312) 555-0132`, and `9150` as `9 150`."""

import re
from collections.abc import Callable

Literal = Callable[[str], str]
"""Gives the regular expression for a piece of text."""

_RUN = re.compile(r"(\d+|[^\W\d_]+)")
_GROUPED = re.compile(r"(?<![\d.,])\d{1,3}(?:,\d{3})+(?![\d,])")
# With this many digits, a value is not met by chance among other numbers, however it is cut.
_LONG = 7
_MARKDOWN = r"(?:[*`]|\\+(?=[-_.#]))*+"


def regrouped(value: str, literal: Literal) -> str | None:
    """A regular expression for a normalised value with other separators. None if it has no other form."""
    value = _GROUPED.sub(lambda number: number[0].replace(",", ""), value)
    head, *middle, tail = _RUN.split(value) if _RUN.search(value) else ("", "")
    runs, gaps = middle[::2], middle[1::2]
    digits = sum(len(run) for run in runs if run.isdigit())
    # In an address, another separator makes another address.
    if "@" in value or len("".join(runs)) < 3 or (len(runs) == 1 and digits < 4):
        return None
    spell = _Spelling(literal, digits)
    between_digits = [gap for gap, a, b in zip(gaps, runs, runs[1:], strict=False) if a.isdigit() and b.isdigit()]
    decimal, body = between_digits == ["."], spell.run(runs[0])
    for gap, before, after in zip(gaps, runs, runs[1:], strict=False):
        if decimal and gap == "." and before.isdigit() and after.isdigit():
            body += "[.,]" + after
        else:
            body += spell.gap(gap, before, after) + spell.run(after)
    start = literal(head) if head.strip("(+") else spell.start(runs[0])
    return start + body + (literal(tail) if tail.strip(")") else spell.end(runs[-1]))


class _Spelling:
    def __init__(self, literal: Literal, digits: int) -> None:
        self._literal, self._digits, self._long = literal, digits, digits >= _LONG
        self._space = f"(?>{literal(' ')})"

    def _one_of(self, characters: str) -> str:
        return f"(?:{'|'.join(self._space if one == ' ' else self._literal(one) for one in characters)})"

    def run(self, run: str) -> str:
        if not run.isdigit() or len(run) < 4:
            return self._literal(run)
        if self._long:
            # `12,500.00` is an amount with its cents, and not 1250000.
            return rf"(?:\)?{self._one_of(' -.,(·' + chr(39))}?)".join(run) + r"(?<!\d{3}[.,]\d\d)"
        first, last = run[:-3], run[-3:]
        thousands = f"{first}{self._one_of(',.' + chr(39))}{last}"
        return f"(?:{thousands}|{f'''{self._one_of(' -')}?'''.join(run)})"

    def gap(self, gap: str, before: str, after: str) -> str:
        numbers = before.isdigit() + after.isdigit()
        if gap == ":" and numbers == 2:
            return "[:.h]"
        if gap.strip(" -_/()" + "." * bool(numbers)):
            return self._literal(gap)
        if numbers == 2 and self._digits < 4:  # `1/2` is not `12`, nor is `2-5` `2.5`
            return f"{self._space}?{self._literal(gap.strip() or gap)}{self._space}?"
        mark = self._one_of("-_" + "./·" * bool(numbers or gap == "/") + "#:" * (numbers == 1))
        space = "" if before == "a" and gap.strip() else f"{self._space}?"  # `a 100 fee` is not `A-100`
        return rf"{_MARKDOWN}\)?{space}{mark}?{space}\(?{_MARKDOWN}"

    def start(self, run: str) -> str:
        # In a file, an escaped line break ends in a letter.
        edge = r"(?:(?<![a-z0-9])|(?<=\\[nrt]))"
        if not run.isdigit():
            return edge
        if self._digits >= 10:  # a telephone number, which may follow its country's code
            return rf"(?:{edge}|(?<=\b1)|(?<=(?<!\d)00\d)|(?<=(?<!\d)00\d\d)|(?<=\+\d)|(?<=\+\d\d)|(?<=\+\d\d\d))"
        continues = r"(?<!\d )" if len(run) % 3 == 0 else ""
        return r"(?<!\d)" if self._long else rf"{edge}(?<!\d[.,'/:-]){continues}"

    def end(self, run: str) -> str:
        if not run.isdigit():
            return ""
        return r"(?!\d)" if self._long else r"(?!\d)(?![ ,.']\d{3}(?!\d))(?![.,]\d*[1-9])(?![/:-]\d)"
