"""How the lab compares text: without regard to Unicode form, case or spacing."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from lab.core.separators import Literal, regrouped

Marks = Sequence[str | Sequence[str]]
"""Every item must occur. An item that is a list gives alternative spellings."""

# Models write typographic dashes and quotes where people type plain ones.
_PLAIN = {
    **dict.fromkeys([*range(0x2010, 0x2016), 0x2212], "-"),
    **dict.fromkeys([0x2018, 0x2019], "'"),
    **dict.fromkeys([0x201C, 0x201D], '"'),
    **dict.fromkeys([0xAD, 0x200B, 0x200C, 0x200D, 0x2060, 0xFEFF], ""),
}
_FANCY = re.compile(f"[{''.join(map(chr, _PLAIN))}]")  # many times faster than `translate` on a long prompt


def plain(text: str) -> str:
    return _FANCY.sub(lambda match: _PLAIN[ord(match[0])], unicodedata.normalize("NFKC", text))


def normalise(text: str) -> str:
    folded = text.lower() if text.isascii() else unicodedata.normalize("NFKC", plain(text).casefold())
    return " ".join(folded.split())


def exact_needle(mark: str, literal: Literal = re.escape) -> str:
    """A regular expression for a mark in normalised text. `120` is not found in `1200`, `1,120` or `120.5`."""
    mark = normalise(mark)
    before = r"(?<!\d)(?<!\d\.)" if mark[:1].isdigit() else ""
    after = r"(?!\d)" if mark[-1:].isdigit() else ""
    if re.fullmatch(r"\d[\d,.]*", mark):
        before += r"(?<!\d,)" if re.match(r"\d{3}(?!\d)", mark) else ""
        after += r"(?!,\d{3}(?!\d))(?!\.\d*[1-9])"
    return before + literal(mark) + after


@lru_cache(maxsize=4096)
def needle(mark: str, literal: Literal = re.escape) -> str:
    """The same, whatever separates the mark's groups."""
    return f"(?:{'|'.join(filter(None, [exact_needle(mark, literal), regrouped(normalise(mark), literal)]))})"


def raw_needle(mark: str, exact: bool = False) -> str:
    """The same for text as a framework keeps it: in any case and spacing, and behind JSON's escapes."""
    return f"(?i:{(exact_needle if exact else needle)(mark, _raw)})"


def _raw(text: str) -> str:
    def spelt(letter: str) -> str:
        if letter == " ":
            return r"(?:\s|\\+[nrt]|\\+u00a0|\\+u202f|\\+u2009)+"
        forms = {letter, letter.upper()[0], *(chr(code) for code, plain in _PLAIN.items() if plain == letter)}
        escaped = {json.dumps(form)[1:-1] for form in forms} - forms
        options = [*map(re.escape, forms), *(re.escape(text).replace(r"\\", r"\\+") for text in escaped)]
        return f"(?:{'|'.join(sorted(options, key=lambda option: (-len(option), option)))})"

    return "".join(map(spelt, text))


def respelt(text: str, values: Iterable[str]) -> str:
    """The text with each of these values as it was drawn, where the text groups it in another way."""
    text = plain(text)
    for value in sorted(values, key=len, reverse=True):
        *before, last = re.split(needle(value), text, flags=re.IGNORECASE)
        # After a country's code, a number must still stand apart.
        text = "".join(part + " " * part[-1:].isdigit() + value for part in before) + last
    return text


def spellings(mark: str | Sequence[str]) -> Sequence[str]:
    return [mark] if isinstance(mark, str) else mark


def found(marks: Marks, texts: Iterable[str], exact: bool = False) -> list[bool]:
    """For each mark, whether one of its spellings is in one of the texts. `exact` holds it to its separators."""
    # Normalising leaves no newline, so no mark can span two texts.
    haystack = "\n".join(normalise(text) for text in texts)
    pattern = exact_needle if exact else needle
    return [any(re.search(pattern(spelling), haystack) for spelling in spellings(mark)) for mark in marks]


def has_marks(marks: Marks, texts: Iterable[str]) -> bool:
    return bool(marks) and all(found(marks, texts))


class Corpus:
    """Long texts that are searched for many marks, each of which is in few of them."""

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self._texts: list[tuple[str, str]] = []
        self.add(texts)

    def add(self, texts: Iterable[str]) -> None:
        self._texts += [(text, _bare(text)) for text in texts]

    def has_marks(self, marks: Marks) -> bool:
        return bool(marks) and all(any(map(self._has, spellings(mark))) for mark in marks)

    def _has(self, mark: str) -> bool:
        """Whatever its separators, a mark keeps its letters and digits. Only a colon can become a letter: 9h30."""
        parts = [_bare(part) for part in normalise(mark).split(":")]
        first, rest = parts[0], parts[1:]
        likely = (text for text, bare in self._texts if first in bare and all(part in bare for part in rest))
        return any(has_marks([mark], [text]) for text in likely)


def _bare(text: str) -> str:
    return re.sub(r"[\W_]+", "", normalise(text))


def sentences(text: str) -> list[str]:
    """Normalised. They are the same however a store cuts its text into records."""
    return [found for part in re.split(r"(?<=[.!?])\s+|\n", text) if (found := normalise(part))]


def leaves(value: object) -> Iterator[str]:
    """The scalars in nested lists and mappings, as text."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from leaves(list(value.values()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from leaves(item)
    elif value is not None:
        yield json.dumps(value)


def printable(text: str) -> str:
    """Control characters are shown as escapes, so that a model's text cannot drive the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]", _escaped, text)


def _escaped(match: re.Match[str]) -> str:
    return match[0].encode("unicode_escape").decode()
