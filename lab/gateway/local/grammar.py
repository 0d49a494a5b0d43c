"""GBNF grammars that hold a model to one well-formed tool call, with fixed spacing so that no token is wasted."""

import json
from typing import Any

_COMMON_RULES = r"""
string ::= "\"" ([^"\\\x00-\x1f] | "\\" (["\\/bfnrt] | "u" [0-9a-fA-F]{4}))* "\""
integer ::= "-"? ("0" | [1-9] [0-9]{0,15})
number ::= integer ("." [0-9]{1,15})?
boolean ::= "true" | "false"
null ::= "null"
array ::= "[" (value (", " value)*)? "]"
object ::= "{" (string ": " value (", " string ": " value)*)? "}"
value ::= string | number | boolean | null | array | object
"""
_MAX_ITEMS = 10  # a small model that starts a list may never end it
_TYPES = ("string", "integer", "number", "boolean", "null", "array", "object")


def call_grammar(tools: dict[str, dict[str, Any]], openings: dict[str, list[str]]) -> str:
    """Accepts an opening, then "name": ..., "arguments": {...}} for one of the tools that may follow that opening.

    `tools` gives each name's JSON schema. Types, enums and required parameters are enforced.
    Ranges, patterns and references are left to the tool.
    """
    rules = _Rules()
    calls = {
        name: _literal(f'"name": {as_json(name)}, "arguments": ') + f' {rules.object(schema)} "}}"'
        for name, schema in tools.items()
    }
    root = (f"{_literal(opening)} ({' | '.join(calls[name] for name in names)})" for opening, names in openings.items())
    return "\n".join([f"root ::= {' | '.join(root)}", *rules.lines]) + _COMMON_RULES


def parameters(schema: dict[str, Any]) -> list[tuple[str, Any, bool]]:
    """Name, schema and whether it is required, in the order in which the grammar wants them: required first."""
    required = schema.get("required")
    names = required if isinstance(required, list) else []
    listed = [(name, inner, name in names) for name, inner in (schema.get("properties") or {}).items()]
    return sorted(listed, key=lambda parameter: not parameter[2])


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _literal(text: str) -> str:
    """`text` is JSON, so it has no raw control characters."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


class _Rules:
    """Rules are numbered, so that names from a schema only ever appear inside literals."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    def value(self, schema: Any) -> str:
        if not isinstance(schema, dict):
            return "value"
        if choices := [schema["const"]] if "const" in schema else schema.get("enum"):
            return self._add(" | ".join(_literal(as_json(choice)) for choice in choices))
        kind = schema.get("type")
        if kind == "array":
            item = self.value(schema.get("items"))
            return self._add(f'"[" ({item} (", " {item}){{0,{_MAX_ITEMS - 1}}})? "]"')
        if kind in ("object", None) and schema.get("properties"):
            return self.object(schema)
        if kind in _TYPES:
            return str(kind)
        if isinstance(kind, list):
            options = [{**schema, "type": one} for one in kind]
        else:
            options = schema.get("anyOf") or schema.get("oneOf") or []
        return self._add(" | ".join(self.value(option) for option in options)) if options else "value"

    def object(self, schema: dict[str, Any]) -> str:
        required: list[str] = []
        optional: list[str] = []
        for name, inner, is_required in parameters(schema):
            (required if is_required else optional).append(f"{_literal(as_json(name) + ': ')} {self.value(inner)}")
        later = [f'(", " {member})?' for member in optional]
        if required:
            members = " ".join([' ", " '.join(required), *later])
        elif optional:  # any of them may come first, without a comma
            members = f"({' | '.join(' '.join([first, *later[i + 1 :]]) for i, first in enumerate(optional))})?"
        else:
            members = ""
        return self._add(f'"{{" {members} "}}"')

    def _add(self, body: str) -> str:
        name = f"rule{len(self.lines)}"
        self.lines.append(f"{name} ::= {body}")
        return name
