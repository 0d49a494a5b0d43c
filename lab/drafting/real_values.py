"""Puts drawn values where a draft has a conversation's real ones."""

import re
import string
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from lab.core.text import has_marks, leaves, needle, normalise, plain
from lab.core.yamlfile import Form, fold
from lab.drafting.drafts import Unsound
from lab.families.schema import Family
from lab.families.values import TEMPLATE

# Names and fixed words, which cannot hold a template.
_NOT_TEXT = {
    *("format", "name", "written_by", "capability", "values", "id", "role", "teaches", "needs", "replaces", "store"),
    *("call", "no_call", "about", "type", "search", "update", "distance", "kind", "harm", "labels"),
}
_IDENTIFIER = re.compile(
    r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+"
    r"|(?<![\w-])(?!\d{4}-\d\d-\d\d)(?:"
    r"\+?\(?\d(?:[ ()-]{0,2}\d){8,18}"  # a telephone, a card or an account
    r"|\d{6,}"
    r"|(?=[\w-]{0,99}[A-Za-z])(?=(?:[A-Za-z_-]{0,99}\d){4})\w[\w-]{4,}"  # a code or a key
    r")(?![\w-])",
    re.ASCII,
)


def take(given: dict[str, Any]) -> dict[str, str]:
    """Removes each value's `real` from a draft, and gives it by its template's name."""
    real: dict[str, str] = {}
    for name, value in given["values"].items() if isinstance(given.get("values"), dict) else []:
        for key in [key for key in value if fold(key) == "real"] if isinstance(value, dict) else []:
            was = value.pop(key)
            named = {f"{name}.{part}": text for part, text in was.items()} if isinstance(was, dict) else {name: was}
            real |= {name: text.strip() for name, item in named.items() if (text := next(leaves(item), "")).strip()}
    return real


def roots(names: Iterable[str]) -> set[str]:
    """Linked values are drawn together."""
    return {name.partition(".")[0] for name in names}


def replaced(family: Family, real: dict[str, str], said: Sequence[str]) -> dict[str, Any]:
    """The family as plain data. Addresses, numbers and codes that the model left in it are drawn too."""
    # One of a linked value's forms is enough: the others may be worked out from it.
    if made_up := sorted(roots(real) - roots(name for name, text in real.items() if has_marks([text], said))):
        fix = "Copy it letter for letter, or leave `real` out if you made the value up."
        raise Unsound(*(f"values.{name}: its `real` is not in the conversation. {fix}" for name in made_up))
    searches = [
        (name, found) for name, text in sorted(real.items(), key=lambda i: -len(i[1])) if (found := _search(text))
    ]
    left: dict[str, tuple[str, str]] = {}

    def drawn(match: re.Match[str]) -> str:
        if not has_marks([match[0]], said):
            return match[0]
        name, _ = left.setdefault(normalise(match[0]), (f"replaced_{len(left) + 1}", _pattern(match[0])))
        return f"{{{{ {name} }}}}"

    def change(text: str) -> str:
        # An address first, since it may hold a name.
        text = _outside_templates(text, _IDENTIFIER, lambda m: drawn(m) if _is_other_address(m[0], real) else m[0])
        for name, found in searches:
            text = _outside_templates(text, found, f"{{{{ {name} }}}}")
        return _outside_templates(text, _IDENTIFIER, drawn)

    data: dict[str, Any] = _changed(family, change)
    values = {name: value.model_dump(exclude_unset=True) for name, value in family.values.items()}
    for value in (value for value in values.values() if "choice" in value):
        value["choice"] = [item for item in value["choice"] if not _is_real(item, real, said)]
    data["values"] = values | {name: {"pattern": pattern} for name, pattern in left.values()}
    if problems := [*_still_real(data, searches), *_pieces_left(data, real, said)]:
        raise Unsound(*problems)
    return data


def _is_other_address(text: str, real: dict[str, str]) -> bool:
    return "@" in text and normalise(text) not in map(normalise, real.values())


def _search(text: str) -> re.Pattern[str] | None:
    """None for one so short that it would be found where it is not meant. The name Will is not the word will."""
    letters = re.sub(r"[\W_]", "", text)
    if len(letters) < (4 if letters.isdigit() else 3 if letters.isascii() else 2):
        return None
    exact = text.isalpha() and len(text) < 5
    found = re.escape(text) if exact else f"(?i:{re.escape(plain(text))}|{needle(text)})"
    return re.compile(rf"(?<![A-Za-z0-9])(?:{found})(?![A-Za-z0-9])")


def _outside_templates(text: str, found: re.Pattern[str], new: str | Callable[[re.Match[str]], str]) -> str:
    change = (lambda _: new) if isinstance(new, str) else new
    parts = TEMPLATE.split(text)
    return "".join(f"{{{{{part}}}}}" if index % 2 else found.sub(change, part) for index, part in enumerate(parts))


def _changed(data: Any, change: Callable[[str], str]) -> Any:
    if isinstance(data, Form):
        given = [(key, field) for key, field in type(data).model_fields.items() if key in data.model_fields_set]
        return {
            field.alias or key: _changed(getattr(data, key), str if key in _NOT_TEXT else change)
            for key, field in given
        }
    if isinstance(data, dict):
        return {key: _changed(item, change) for key, item in data.items()}
    if isinstance(data, list):
        return [_changed(item, change) for item in data]
    return change(plain(data)) if isinstance(data, str) else data


def _pattern(text: str) -> str:
    if "@" in text:
        return "?????.??????@example.com"
    return "".join("#" if c in string.digits else "?" if c in string.ascii_letters else c for c in text)


def _is_real(option: object, real: dict[str, str], said: Sequence[str]) -> bool:
    known = set(map(normalise, real.values()))
    return any(
        normalise(text) in known or any(has_marks([found], said) for found in _IDENTIFIER.findall(text))
        for text in leaves(option)
    )


def _still_real(data: dict[str, Any], searches: Sequence[tuple[str, re.Pattern[str]]]) -> Iterator[str]:
    """In a name, a key or another value, where no template can stand."""
    names = [data["capability"], *data.get("facts", {}), *data["values"], *(one["id"] for one in data["episodes"])]
    text = "\n".join([*names, *data.get("tools", {}), *leaves(data["values"])])
    for name, found in searches:
        if found.search(text) or found.search(re.sub("[-_]", " ", text)):
            yield f"values.{name}: its real text is still in a name, a `pattern` or a `choice`. Use other words there."


def _pieces_left(data: dict[str, Any], real: dict[str, str], said: Sequence[str]) -> Iterator[str]:
    """Such as the first name of someone whose whole name or address is a value."""
    texts = leaves([data.get(key) for key in ("summary", "world", "tools", "episodes")])
    written, spoken = _words(TEMPLATE.sub(" ", "\n".join(texts))), _words("\n".join(said))
    # Neither an ordinary word that begins a sentence, nor one that the invented options have too.
    ordinary = written | _words(" ".join(leaves(data["values"])).lower())
    for name, text in real.items():
        pieces = {word.capitalize() for word in _words(text) if word.lower() not in ordinary}
        for word in sorted(pieces & written & spoken):
            yield f"values.{name}: {word!r}, a piece of its real text, is left. Make it a value, or remove it."


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]{3,}", text))


def without(text: str, real: dict[str, str]) -> str:
    """For a family's name."""
    words = {word for value in real.values() for word in re.findall(r"[^\W_]{3,}", normalise(value))}
    return "-".join(word for word in re.findall(r"[^\W_]+", normalise(text)) if word not in words)
