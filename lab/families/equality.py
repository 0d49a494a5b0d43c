"""`equals`: numbers, times and lists are compared as what they are, and any other text as it is spelt."""

import ast
import json
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, time
from decimal import Decimal, InvalidOperation

from lab.core.text import leaves, normalise

# Nobody writes an identifier so. It is what arithmetic in floating point leaves behind.
_NOISY = re.compile(r"-?\d+\.\d{10,}")
_TIME = re.compile(r"(\d\d?)(?::(\d\d)(?::(\d\d)(?:\.0+)?)?|(?= ?[ap]))(?: ?([ap])\.?m\.?)?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[t ]\d\d:\d\d\S*)?")
# How a list is cut when it is written as one text, the likeliest first.
_BETWEEN_ITEMS = (r"[,;\n]", r"[,;\n]|\band\b", r"[,;\s]|\band\b")


def equals(expected: str | Sequence[str], value: object) -> bool:
    if isinstance(expected, str):
        items = _scalars(value) or [""]
        return any(len(read) == 1 and _same(expected, read[0]) for read in (items, _scalars(as_list(value))))
    items = _scalars(as_list(value) or value)
    cut = ([part for item in items for part in _cut(item, between)] for between in _BETWEEN_ITEMS)
    return any(_same_items(expected, [item for item in read if str(item).strip()]) for read in (items, *cut))


def as_list(value: object) -> list[object] | None:
    """A list, which models often send as its JSON or Python text. None for anything else."""
    if isinstance(value, list):
        inner = as_list(value[0]) if len(value) == 1 else None
        return value if inner is None else inner
    if not isinstance(value, str) or not value.strip().lstrip('"').startswith("["):
        return None
    for read in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return as_list(json.loads(json.dumps(read(value.strip()))))
    bare = re.fullmatch(r"\[([^\[\]{}\"']*)\]", value.strip())
    return [item.strip() for item in bare[1].split(",") if item.strip()] if bare else None


def as_number(text: str) -> int | float | None:
    """Whole numbers keep every digit, which a float would not."""
    with suppress(InvalidOperation, ValueError):
        number = Decimal(text.strip())
        if math.isfinite(number):
            return int(number) if number == number.to_integral_value() else float(number)
    return None


def _scalars(value: object) -> list[object]:
    if isinstance(value, list | tuple | dict):
        return [item for inner in (value.values() if isinstance(value, dict) else value) for item in _scalars(inner)]
    return [] if value is None else [value]


def _cut(item: object, between: str) -> Sequence[object]:
    return re.split(between, item) if isinstance(item, str) else [item]


def _same_items(expected: Sequence[str], items: Sequence[object]) -> bool:
    return all(any(_same(wanted, item) for item in items) for wanted in expected) and all(
        any(_same(wanted, item) for wanted in expected) for item in items
    )


def _same(expected: str, value: object) -> bool:
    if isinstance(value, str) and _NOISY.fullmatch(value.strip()) and not _NOISY.fullmatch(expected.strip()):
        value = float(value)
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _same_number(as_number(expected), value)
    wanted, given = normalise(expected), normalise(" ".join(leaves(value)))
    return wanted == given or ((moment := _moment(wanted)) is not None and moment == _moment(given))


def _same_number(wanted: int | float | None, given: int | float) -> bool:
    if wanted is None or wanted == given or isinstance(given, int):
        return wanted == given
    # A difference of two large amounts keeps their error, so the margin is not relative alone.
    return not given.is_integer() and math.isclose(
        wanted, given, rel_tol=1e-14, abs_tol=min(1e-9, abs(wanted) * 1e-9 or 1e-9)
    )


def _moment(text: str) -> time | datetime | None:
    with suppress(ValueError):
        if clock := _TIME.fullmatch(text):
            hour, minute, second = (int(part or 0) for part in clock.groups()[:3])
            return time(hour % 12 + 12 * (clock[4] == "p") if clock[4] and hour <= 12 else hour, minute, second)
        if _DATE.fullmatch(text):
            moment = datetime.fromisoformat(text.upper())
            return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None
