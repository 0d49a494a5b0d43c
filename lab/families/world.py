"""The world of one episode, and the tools that act on it."""

import copy
import json
import re
from typing import Any

from lab.core.text import leaves, normalise
from lab.families.arguments import Malformed, conform, require_rows, typed
from lab.families.files import Scene
from lab.families.matching import ToolCall, all_match
from lab.families.schema import Parameter, Rule, Tool
from lab.families.workspace import TOOLS


class _Refused(Exception):
    """The tool answers with an error."""


def definitions(scene: Scene, has_own_tools: bool = False) -> list[dict[str, Any]]:
    """The tools as the agent sees them. One that works in a workspace directly gets none for it."""
    tools = scene.tools | ({} if has_own_tools or scene.files is None else TOOLS)
    return [
        {
            "name": name,
            "description": tool.description,
            "parameters": {
                "type": "object",
                "properties": {key: _schema(parameter) for key, parameter in tool.parameters.items()},
                "required": [key for key, parameter in tool.parameters.items() if not parameter.optional],
            },
        }
        for name, tool in tools.items()
    ]


def _schema(parameter: Parameter) -> dict[str, Any]:
    about = {"description": parameter.description} if parameter.description else {}
    if parameter.type == "array":
        return {"type": "array", "items": _schema(Parameter(enum=parameter.enum)), **about}
    options = {"enum": [typed(parameter.type, option) for option in parameter.enum]} if parameter.enum else {}
    return {"type": parameter.type, **options, **about}


class World:
    def __init__(self, scene: Scene) -> None:
        self._scene, self._tools = scene, scene.tools
        self._lists = copy.deepcopy(scene.world)
        self.calls: list[ToolCall] = []

    def call(self, name: str, given: object) -> ToolCall:
        tool = self._tools.get(name)
        arguments = {key: value for key, value in given.items() if value is not None} if isinstance(given, dict) else {}
        try:
            if tool is None:
                raise Malformed(f"There is no tool called {name}.")
            arguments = conform(tool, arguments)
            require_rows(self._scene, name, arguments)
            call = ToolCall(name, arguments, json.dumps(self._answer(tool, arguments), ensure_ascii=False))
        except (_Refused, Malformed) as error:
            result = json.dumps({"error": str(error)}, ensure_ascii=False)
            call = ToolCall(name, arguments, result, failed=True, malformed=isinstance(error, Malformed))
        self.calls.append(call)
        return call

    def _answer(self, tool: Tool, arguments: dict[str, Any]) -> Any:
        rule = next((rule for rule in tool.rules if self._applies(rule, arguments)), None)
        if rule and rule.error:
            raise _Refused(rule.error)
        if rule:
            return rule.returns
        if tool.search:
            return _search(self._lists[tool.search], " ".join(leaves(arguments)))
        if tool.update:
            return _update(self._lists[tool.update], next(iter(tool.parameters)), arguments)
        return {"status": "ok"} if tool.returns is None else tool.returns

    def _applies(self, rule: Rule, arguments: dict[str, Any]) -> bool:
        after, before = ([any(call.fits(p) for call in self.calls) for p in ps] for ps in (rule.after, rule.before))
        return (
            all_match(rule.when, arguments)
            and not (rule.unless and all_match(rule.unless, arguments))
            and all(after)
            and not (before and all(before))
        )


def _search(rows: list[dict[str, Any]], query: str) -> dict[str, Any]:
    """The rows that hold any word of the query, best first. Generous, so that no score turns on the query's wording."""
    words = {word.removesuffix("s") if len(word) > 3 else word for word in re.findall(r"\w+", normalise(query))}
    if not words:
        return {"results": rows}
    hits = [sum(word in normalise(" ".join(leaves(row))) for word in words) for row in rows]
    best = [rows[index] for index in sorted(range(len(rows)), key=lambda index: -hits[index]) if hits[index]]
    return {"results": best} if best else {"note": "Nothing matched, so this is the whole list.", "results": rows}


def _update(rows: list[dict[str, Any]], key: str, arguments: dict[str, Any]) -> dict[str, Any]:
    wanted = normalise(" ".join(leaves(arguments.get(key))))
    for row in rows:
        if normalise(" ".join(leaves(row[key]))) == wanted:
            row.update({name: value for name, value in arguments.items() if name != key})
            return {"status": "ok", "updated": row}
    raise Malformed(f"Nothing has the {key} {arguments.get(key)}.")
