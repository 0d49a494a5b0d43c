"""Reads a tool call's arguments as a forgiving service would, and refuses what a check could not read."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

from lab.core.text import leaves, normalise
from lab.families.equality import as_list, as_number, equals
from lab.families.files import Scene
from lab.families.matching import ToolCall
from lab.families.schema import Parameter, Tool


class Malformed(Exception):
    """The call is refused for its form, which says nothing of whether its answer was right."""


def typed(kind: str, value: Any) -> Any:
    """Reads `"12"` as 12 where a number is asked for, and a list's text as the list."""
    if kind == "boolean" and isinstance(value, str | int):
        return {"true": True, "false": False, "1": True, "0": False}.get(normalise(str(value)), value)
    read = as_list(value) if kind == "array" else None
    if kind in {"integer", "number"} and isinstance(value, str):
        return value if (number := as_number(value)) is None else number
    return value if read is None else read


def conform(tool: Tool, arguments: dict[str, Any]) -> dict[str, Any]:
    conformed = {}
    for key, parameter in tool.parameters.items():
        if key not in arguments:
            unknown = [name for name in arguments if name not in tool.parameters]
            misspelt = any(get_close_matches(name.lower(), [key.lower()], cutoff=0.8) for name in unknown)
            if tool.search or (parameter.optional and not misspelt):
                continue
            raise Malformed(f"The argument {key} is missing.")
        value = typed(parameter.type, arguments[key])
        if parameter.optional and value == "":
            continue
        if not _has_type(parameter, value):
            wanted = "a list of strings" if parameter.type == "array" else f"of type {parameter.type}"
            raise Malformed(f"The argument {key} must be {wanted}.")
        options = {normalise(text) for option in parameter.enum or [] for text in leaves(typed(parameter.type, option))}
        if options and not set(map(normalise, leaves(value))) <= options:
            raise Malformed(f"The argument {key} must be one of: {', '.join(parameter.enum or [])}.")
        conformed[key] = value
    return conformed


def _has_type(parameter: Parameter, value: Any) -> bool:
    if parameter.type == "boolean":
        return isinstance(value, bool)
    if parameter.type in {"integer", "number"}:
        return type(value) is int or (type(value) is float and math.isfinite(value))
    items = value if isinstance(value, list) else [value]
    if any(isinstance(item, dict) and len(item) != 1 for item in items):
        return False
    # The text of a list that could not be read as one.
    return parameter.type != "array" or not any(isinstance(item, str) and re.match(r"\s*[\[{]", item) for item in items)


def require_rows(scene: Scene, name: str, arguments: dict[str, Any]) -> None:
    for key, value in arguments.items():
        if (rows := _row_names(scene, name, key)) and (unknown := _not_among(rows, value)):
            raise Malformed(f"Nothing has the {key} {unknown[0]}.")


def _not_among(rows: list[str], value: Any) -> list[str]:
    """A list that is written as one text names rows if each of its words does."""
    named = (row for row in rows if normalise(row) in normalise(" ".join(leaves(value))))
    if any(equals(row, value) for row in rows) or equals(list(named), value):
        return []
    return [item for item in leaves(value) if not any(equals(row, item) for row in rows)]


def _row_names(scene: Scene, name: str, key: str) -> list[str]:
    """What the parameter can name: it is called after a list's first column, and the episode asks only for rows."""
    tool, episode = scene.tools[name], scene.episode
    matchers = [check.where[key] for check in episode.checks if check.tool == name and key in check.where]
    matchers += [rule.when[key] for rule in tool.rules if matchers and key in rule.when]
    if tool.search or tool.update or not matchers or not all(m.equals or m.one_of for m in matchers):
        return []
    asked = [[m.equals, m.one_of] for m in matchers] + [
        s.arguments.get(key) for s in episode.solution if s.call == name
    ]
    answers = [[other.returns, *(rule.returns for rule in other.rules)] for other in scene.tools.values()]
    rows = [str(cell) for column, cell in _first_cells([scene.world, answers]) if _is_called(key, column)]
    return rows if set(map(normalise, leaves(asked))) <= set(map(normalise, rows)) else []


def _is_called(key: str, column: str) -> bool:
    return column in {key, key.removesuffix("s"), key.removesuffix("s").rpartition("_")[2]}


def _first_cells(data: object) -> Iterator[tuple[str, object]]:
    """Of each row, in any list however deep."""
    for item in data.values() if isinstance(data, dict) else data if isinstance(data, list) else ():
        if isinstance(data, list) and isinstance(item, dict) and item:
            yield next(iter(item.items()))
        yield from _first_cells(item)


def reread(scene: Scene, call: ToolCall) -> ToolCall:
    """A recorded call as today's tools take it. An earlier release said ok to some that are slips."""
    if call.failed or call.tool not in scene.tools:
        return call
    try:
        call = replace(call, arguments=conform(scene.tools[call.tool], call.arguments))
    except Malformed:
        return call
    try:
        require_rows(scene, call.tool, call.arguments)
    except Malformed:
        return replace(call, malformed=True)
    return call
