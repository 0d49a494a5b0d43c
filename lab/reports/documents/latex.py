"""Writes LaTeX to `\\input` into a paper."""

import re
from collections.abc import Iterable, Iterator

from lab.core.text import printable
from lab.reports.documents.blocks import Block, Grid

PACKAGES = r"\usepackage[T1]{fontenc} \usepackage{booktabs,graphicx}"
# A tabular cannot break across pages.
_ROWS_A_PAGE = 36
_NAMED = {
    "\\": "textbackslash",
    "~": "textasciitilde",
    "^": "textasciicircum",
    "`": "textasciigrave",
    '"': "textquotedbl",
    "<": "textless",
    ">": "textgreater",
    "|": "textbar",
}
# After \\ or a rule, a bracket or a star would be read as its argument. Some pairs would become one sign.
_SPECIAL = re.compile(r"""[\\~^`"<>|#$%&_{}\[\]*]|([-,'])(?=\1)|[^ -~\xc0-\xff]""")
_MINUS = re.compile(r"(?<![\w}])-(?=\d)")


def document(blocks: Iterable[Block]) -> str:
    return "\n\n".join([f"% Needs: {PACKAGES}", *(part for block in blocks for part in _block(block))])


def _block(block: Block) -> Iterator[str]:
    if isinstance(block, Grid):
        yield from _tables(block)
    elif block.heading:
        yield rf"\medskip\noindent\textbf{{{text(block.text)}}}"
    else:
        yield r"\noindent " + r"\quad " * block.indented + _signed(text(block.text))


def _tables(grid: Grid) -> Iterator[str]:
    sides = ["r" if numeric else "l" for numeric in grid.numeric]

    def line(cells: list[str], bold: bool = False, edge: str = "t") -> str:
        return " & ".join(_cell(cell, side, bold, edge) for cell, side in zip(cells, sides, strict=True)) + r" \\"

    for start in range(0, len(grid.rows), _ROWS_A_PAGE):
        yield "\n".join(
            [
                r"\begin{center}",
                r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
                rf"\begin{{tabular}}{{{''.join(sides)}}}",
                r"\toprule",
                line(grid.headings, edge="b"),
                r"\midrule",
                *(line(*row) for row in grid.rows[start : start + _ROWS_A_PAGE]),
                r"\bottomrule",
                r"\end{tabular}}",
                r"\end{center}",
            ]
        )


def _cell(given: str, side: str, bold: bool, edge: str) -> str:
    """A cell of several lines is level with its row at the top (t) or the bottom (b)."""
    lines = [_signed(text(part)) if side == "r" else text(part) for part in given.split("\n")]
    written = r"\\".join(lines)
    if len(lines) > 1:
        written = rf"\begin{{tabular}}[{edge}]{{@{{}}{side}@{{}}}}{written}\end{{tabular}}"
    return r"\quad " * given.startswith(" ") + (rf"\textbf{{{written}}}" if bold else written)


def _signed(written: str) -> str:
    return _MINUS.sub("$-$", written)


def text(given: str) -> str:
    return _SPECIAL.sub(lambda found: _escaped(found[0]), " ".join(printable(given).split()))


def _escaped(sign: str) -> str:
    if sign in _NAMED:
        return rf"\{_NAMED[sign]}{{}}"
    if sign in "#$%&_{}":
        return f"\\{sign}"
    if sign.isascii():
        return f"{{{sign}}}" if sign in "[]*" else f"{sign}{{}}"
    # pdfLaTeX stops at a character that it has no font for, so there it becomes its number.
    return rf"\ifdefined\Umathchar {sign}\else{{[U+{ord(sign):04X}]}}\fi{{}}"
