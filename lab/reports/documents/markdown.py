"""Writes GitHub's Markdown. Any word that is not plainly a word or a number goes into a code span."""

import re
from collections.abc import Iterable

from lab.core.text import printable
from lab.reports.documents.blocks import Block, Grid

_PLAIN = re.compile(r"\(?(?:[A-Za-z][A-Za-z'-]*|[+-]?\$?\d[-+\d,.%$]*)\)?\*?[,.:;]?|[-+/]|\*:")
_COMMAND = re.compile(r"(?<=: )(?=lab [a-z]+ )")
_LIST_MARKER = re.compile(r"^(\d*)([-+.)])(?= |$)")


def document(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_block, blocks))


def _block(block: Block) -> str:
    if isinstance(block, Grid):
        return table(block)
    sentence, *command = _COMMAND.split(block.text, maxsplit=1)
    written = " ".join([_LIST_MARKER.sub(r"\1\\\2", text(sentence)), *map(code, command)])
    return f"### {written}" if block.heading else f"- {written}" if block.indented else written


def table(grid: Grid) -> str:
    def cell(given: str, bold: bool = False) -> str:
        written = text(given).replace("|", r"\|")  # a table is split into cells before code spans are read
        return "&emsp;" * given.startswith(" ") + (f"**{written}**" if bold and written else written)

    lines = [list(map(cell, grid.headings)), ["---:" if numeric else "---" for numeric in grid.numeric]]
    lines += [[cell(row.cells[0], row.bold), *map(cell, row.cells[1:])] for row in grid.rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def code(given: str) -> str:
    """Inside a code span nothing is markup, a link or a mention."""
    given = " ".join(printable(given).split())
    fence = "`" * (1 + max(map(len, re.findall("`+", given)), default=0))
    return f"{fence} {given} {fence}" if "`" in given else f"`{given}`"


def text(sentence: str) -> str:
    return " ".join(map(_word, sentence.split()))


def _word(word: str) -> str:
    if _PLAIN.fullmatch(word):
        # GitHub reads what stands between two dollar signs as mathematics.
        return re.sub(r"[$*]", r"\\\g<0>", word)
    name = word.rstrip(",.") or word  # the sentence's own signs would be copied with an address
    return code(name) + word[len(name) :]
