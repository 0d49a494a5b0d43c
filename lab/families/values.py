"""Draws a family's values for a seed, and puts them into its text."""

import hashlib
import re
import string
from collections.abc import Iterator
from typing import Any

from lab.core.text import needle, normalise
from lab.core.yamlfile import Form, Place
from lab.families.schema import Matcher, Value

TEMPLATE = re.compile(r"\{\{([^{}]*)\}\}")
_ALPHABETS = {"?": string.ascii_uppercase, "#": string.digits}
_SYMBOL = re.compile(r"\\.|.", re.DOTALL)
_TRIES = 50
# Scripts that put no space between words, or, as Korean does, none before a particle.
_UNSPACED = r"\u0e00-\u109f\u1780-\u17ff\u3005-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U000323af"
_START = rf"(?:(?<![^\W{_UNSPACED}])|(?=[{_UNSPACED}]))"
_END = rf"(?:(?![^\W{_UNSPACED}])|(?<=[{_UNSPACED}]))"


class NotDistinct(Exception):
    """The named value has no option left that differs from the other values."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.name = name


def draw(family: str, values: dict[str, Value], seed: int) -> dict[str, str]:
    """The text for each `name` and `name.key`. It comes from SHA-256 alone, so no Python release changes it."""
    stuck = ""
    for restart in range(_TRIES):
        drawn: dict[str, str] = {}
        taken: set[str] = set()
        for name, value in values.items():
            options = _options(value, f"{family}\0{seed}\0{name}\0{restart}")
            option = next((option for option in options if _identity(option) not in taken), None)
            if option is None:
                stuck = name
                break
            taken.add(_identity(option))
            drawn |= _named(name, option)
        else:
            return drawn
    raise NotDistinct(stuck)


def _options(value: Value, key: str) -> Iterator[str | dict[str, str]]:
    if value.choice:
        yield from (value.choice[i] for i in sorted(range(len(value.choice)), key=lambda i: _number(key, i)))
        return
    for attempt in range(_TRIES):
        alphabets = [_ALPHABETS.get(symbol, symbol[-1]) for symbol in _SYMBOL.findall(value.pattern or "")]
        yield "".join(letters[_number(key, attempt, i) % len(letters)] for i, letters in enumerate(alphabets))


def _number(*parts: object) -> int:
    return int.from_bytes(hashlib.sha256("\0".join(map(str, parts)).encode()).digest())


def _identity(option: str | dict[str, str]) -> str:
    return normalise(option if isinstance(option, str) else repr(sorted(option.items())))


def _named(name: str, option: str | dict[str, str]) -> dict[str, str]:
    return {name: option} if isinstance(option, str) else {f"{name}.{key}": text for key, text in option.items()}


def other_options(values: dict[str, Value], drawn: dict[str, str]) -> dict[str, list[str]]:
    """For each name that a `choice` filled, what it could have been instead."""
    others: dict[str, list[str]] = {}
    for name, value in values.items():
        for option in value.choice or []:
            for key, text in _named(name, option).items():
                if normalise(text) and normalise(text) != normalise(drawn[key]):
                    others.setdefault(key, []).append(text)
    return others


def regroupable(values: dict[str, Value], drawn: dict[str, str]) -> list[str]:
    """The drawn values that may be written with other separators: not one whose options differ in those alone."""
    others = other_options(values, drawn)
    return [
        value
        for name, value in drawn.items()
        if normalise(value) and _bare(value) not in map(_bare, others.get(name, []))
    ]


def _bare(text: str) -> str:
    return re.sub(r"[\W_]", "", normalise(text))


def look_alikes(values: dict[str, Value], drawn: dict[str, str]) -> dict[str, str]:
    """For each drawn name, a regular expression that finds the others of its kind in normalised text."""
    shapes = {name: "|".join(map(needle, texts)) for name, texts in other_options(values, drawn).items()}
    for name, value in values.items():
        # Anything shorter, or with no digit, is the shape of ordinary numbers and words too.
        if value.pattern and len(drawn[name]) >= 5 and ("#" in value.pattern or not drawn[name].isalpha()):
            shapes[name] = _shape(value.pattern)
    return {name: f"{_START}(?:{shape}){_END}" for name, shape in shapes.items()}


def _shape(pattern: str) -> str:
    symbols = _SYMBOL.findall(" ".join(pattern.split()))
    # With a space after drawn letters, "in 2026" would be a code.
    gap = "[-_./]?" if "?" in symbols else r"\)? ?[-_./]? ?\(?"
    classes = {"?": "[a-z]", "#": r"\d", " ": f"(?: |{gap})", "-": gap}
    return "".join(classes.get(symbol) or re.escape(normalise(symbol[-1])) for symbol in symbols)


def templates(data: Any, place: Place = ()) -> Iterator[tuple[Place, str]]:
    """Every `{{ name }}`, with its place. One never closed is given as `{{`, and one in a key as `a key`."""
    if isinstance(data, str):
        yield from ((place, name.strip()) for name in TEMPLATE.findall(data))
        if "{{" in TEMPLATE.sub("", data):
            yield place, "{{"
    elif isinstance(data, dict | list):
        for key, item in data.items() if isinstance(data, dict) else enumerate(data):
            if "{{" in str(key):
                yield (*place, key), "a key"
            yield from templates(item, (*place, key))


def substitute(data: Any, drawn: dict[str, str], in_regex: bool = False) -> Any:
    """A family, or a part of one, as plain data with its templates filled."""
    if isinstance(data, str):
        spelt = re.escape if in_regex else str
        # Only a file's text can hold an unknown name, and there it is the file's own.
        return TEMPLATE.sub(lambda match: spelt(drawn[name]) if (name := match[1].strip()) in drawn else match[0], data)
    if isinstance(data, list):
        return [substitute(item, drawn) for item in data]
    if isinstance(data, dict):
        return {key: substitute(item, drawn) for key, item in data.items()}
    if isinstance(data, Form):
        given = [(key, field) for key, field in type(data).model_fields.items() if key in data.model_fields_set]
        return {
            field.alias or key: substitute(getattr(data, key), drawn, isinstance(data, Matcher) and key == "matches")
            for key, field in given
        }
    return data
