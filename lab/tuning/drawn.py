"""Keeps drawn values from the reflector, and out of the text that it writes."""

import re
from collections.abc import Iterable
from functools import cache

from lab.core.text import needle, normalise, plain, spellings
from lab.families import values
from lab.families.files import FamilyFile


def drawn_in(file: FamilyFile, seed: int) -> dict[str, str]:
    """Each value with its name. A generated family has no `values`: its marks were drawn."""
    found = {value: name for name, value in file.draw(seed).items()}
    for name, fact in file.written(seed).facts.items() if file.family.seed is not None else []:
        found |= {spelling: name for mark in fact.marks for spelling in spellings(mark)}
    # One character gives nothing away, and numbers every list.
    return {value: name for value, name in found.items() if len(normalise(value)) > 1}


def could_be_drawn(families: Iterable[FamilyFile], seeds: int) -> list[str]:
    """With the other options of each choice, which a tool or an error may have listed."""
    found: list[str] = []
    for file in families:
        found += [value for seed in range(seeds) for value in drawn_in(file, seed)]
        found += [text for texts in values.other_options(file.family.values, file.draw(0)).values() for text in texts]
    return [value for value in dict.fromkeys(found) if len(normalise(value)) > 1]


@cache  # a long history has more values than `re` keeps compiled
def _pattern(value: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^\W_]){needle(value)}(?![^\W_])", re.IGNORECASE)


def masked(text: str, drawn: dict[str, str]) -> str:
    text = " ".join(plain(text).split())
    for value in sorted(drawn, key=len, reverse=True):
        text = f"<{drawn[value]}>".join(_pattern(value).split(text))
    return text


def held_by(text: str, drawn: Iterable[str]) -> list[str]:
    text = normalise(text)
    return [value for value in drawn if _pattern(value).search(text)]
