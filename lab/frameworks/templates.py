"""Matches and fills the templates of a tool's arguments, which may be nested, and splits a call at their lists."""

import re
from typing import Any

from lab.core.yamlfile import problem

Path = tuple[str | None, ...]
"""Keys, with None for a step into a list's items."""

_SLOT = re.compile(r"\{(text|old|id|any)\}")


def check(template: Any, *place: str | int) -> None:
    if isinstance(template, dict):
        if sum(bool(to_list(value)) for value in template.values()) > 1:
            raise problem("only one of these arguments may hold a list. Leave the others out.", *place)
        for key, value in template.items():
            check(value, *place, key)
    elif isinstance(template, list):
        if len(template) != 1:
            raise problem("a list here has one item, which stands for each item of a call.", *place)
        check(template[0], *place, 0)
    elif not isinstance(template, str):
        raise problem('an argument here is a text, such as "{text}", or a mapping or list of them.', *place)


def read(template: Any, value: Any) -> dict[str, str] | None:
    """What stands in each slot, if the value has this form. It may have further keys."""
    if isinstance(template, list):
        return read(template[0], value[0]) if isinstance(value, list) and len(value) == 1 else None
    if isinstance(template, dict):
        parts: dict[str, str] = {}
        for key, inner in template.items():
            if not isinstance(value, dict) or (found := read(inner, value.get(key))) is None:
                return None
            parts |= found
        return parts
    pattern = "".join(_slot(piece) if i % 2 else re.escape(piece) for i, piece in enumerate(_SLOT.split(template)))
    match = re.fullmatch(pattern, value, re.S) if isinstance(value, str) else None
    return match.groupdict() if match else None


def _slot(name: str) -> str:
    return ".*" if name == "any" else f"(?P<{name}>.*)"


def filled(template: Any, parts: dict[str, str]) -> Any:
    if isinstance(template, list):
        return [filled(template[0], parts)]
    if isinstance(template, dict):
        return {key: filled(inner, parts) for key, inner in template.items()}
    return _SLOT.sub(lambda slot: parts.get(slot[1], ""), template)


def with_text(template: Any, value: Any, parts: dict[str, str]) -> Any:
    """A value that has this form, with only the arguments that hold `{text}` filled anew."""
    if isinstance(template, list):
        return [with_text(template[0], value[0], parts)]
    if isinstance(template, dict):
        return value | {key: with_text(inner, value[key], parts) for key, inner in template.items()}
    return filled(template, parts) if "{text}" in template else value


def to_list(template: Any) -> Path:
    """The way into its innermost list. Empty if it has none."""
    if isinstance(template, list):
        return (None, *(to_list(template[0]) if template else ()))
    inner = ((key, to_list(value)) for key, value in template.items()) if isinstance(template, dict) else ()
    return next(((key, *path) for key, path in inner if path), ())


def split(value: Any, path: Path) -> list[Any]:
    """A copy of the value for each item at the path's end, in which every list on the way has that one item."""
    if path and path[0] is None and isinstance(value, list) and value:
        return [[one] for item in value for one in split(item, path[1:])]
    if path and isinstance(value, dict) and path[0] in value:
        return [value | {path[0]: one} for one in split(value[path[0]], path[1:])]
    return [value]


def joined(values: list[Any], path: Path) -> Any:
    """The reverse of `split`, or None if they differ outside the path's lists."""
    whole = values[0] if values else None
    for value in values[1:]:
        whole = whole and _join(whole, value, path)
    return whole


def _join(first: Any, second: Any, path: Path) -> Any:
    if path and path[0] is None and isinstance(first, list) and isinstance(second, list):
        last = _join(first[-1], second[0], path[1:]) if first and second else None
        return [*first, *second] if last is None else [*first[:-1], last, *second[1:]]
    if path and isinstance(first, dict) and isinstance(second, dict) and (key := path[0]) in first.keys() & second:
        inner = _join(first[key], second[key], path[1:]) if first | {key: None} == second | {key: None} else None
        return None if inner is None else first | {key: inner}
    return None
