"""What the reference agent says and offers, and how a memory layer's or an MCP server's manifest is completed for it.

Its loop is in lab/sandbox/inside/agent. Its words join the framework's files, so that the hash covers them.
"""

import ast
import json
from pathlib import Path
from typing import Any

from lab.core.errors import BadInput
from lab.frameworks.manifest import Manifest, Setting
from lab.frameworks.own_tools import OwnTool, OwnTools

LAYER = "memory.py"
WORDS = "lab-agent.json"
OPENING = "You are the user's assistant."
"""Each request of the agent's begins so. Any other is the memory's own."""

_ON_A_LAYER = (
    "What is said here is remembered for you, and the memories that seem to bear on the request are below. If you need "
    "another detail from the past, call memory_search."
)
_ON_EDITING = "When a memory has become wrong, correct it with memory_edit."
_ON_A_SERVER = (
    "What is said here is remembered only if you save it with your memory tools. If you need a detail from the past, "
    "look for it with them. When a memory has become wrong, correct it."
)
_REVIEW = "This conversation is over. Save whatever in it will matter later, and correct memories that are out of date."

_BUDGET = {"budget_chars": Setting(type="integer", default="10000")}
_TOP_K = {"top_k": Setting(type="integer", default="20")}
_STORES = ["memory", "profile", "skill"]
_OPTIONAL = {"records", "remove", "wait", "write", "update", "rewrite"}


def _offered(name: str, description: str, *strings: str, **optional: object) -> dict[str, object]:
    properties = {parameter: {"type": "string"} for parameter in strings} | optional
    parameters = {"type": "object", "properties": properties, "required": list(strings)}
    return {"name": name, "description": description, "parameters": parameters}


_OFFERED = [
    _offered("memory_save", "Save a text word for word.", "text", store={"type": "string", "enum": _STORES}),
    _offered("memory_edit", "Replace words in a memory. An empty new deletes the memory.", "old", "new"),
    _offered("memory_search", "Find memories by meaning.", "query"),
]
_DESCRIBED: dict[str, dict[str, Any]] = {
    "memory_save": {
        "writes": _STORES,
        "spellings": [
            {"does": "add", "store": "profile", "with": {"text": "{text}", "store": "profile"}},
            {"does": "add", "store": "skill", "with": {"text": "{text}", "store": "skill"}},
            {"does": "add", "store": "memory", "with": {"text": "{text}"}},
        ],
    },
    "memory_edit": {
        "writes": _STORES,
        "spellings": [
            {"does": "remove", "with": {"old": "{old}", "new": ""}},
            {"does": "replace", "with": {"old": "{old}", "new": "{text}"}},
        ],
    },
    "memory_search": {"reads": [*_STORES, "history"]},
}


def for_layer(manifest: Manifest, file: Path) -> tuple[Manifest, bytes]:
    """The completed manifest, and the content of `WORDS`."""
    methods = _methods(file) & _OPTIONAL - set(manifest.unsupported)
    methods &= {"wait", "write"} if "records" not in methods else methods
    has = {"memory_save": "write" in methods, "memory_edit": "remove" in methods, "memory_search": True}
    can = {"records": "records" in methods, "remove": "remove" in methods, "rewrite": methods & {"remove", "rewrite"}}
    tools = {name: OwnTool.model_validate(tool) for name, tool in _DESCRIBED.items() if has[name]}
    words = {
        "instructions": " ".join([OPENING, _ON_A_LAYER, *[_ON_EDITING] * has["memory_edit"]]),
        "tools": [tool for tool in _OFFERED if tool["name"] in tools],
        "methods": sorted(methods),
    }
    completed = _completed(manifest, _TOP_K | _BUDGET, can).model_copy(update={"tools": tools})
    return completed.as_layer(), json.dumps(words).encode()


def for_server(manifest: Manifest) -> tuple[Manifest, bytes]:
    assert manifest.mcp
    can = dict.fromkeys(["records", "remove", "rewrite"], bool(manifest.mcp.records))
    can["write"] = OwnTools(manifest.tools).can("add", "memory")
    words = {"instructions": f"{OPENING} {_ON_A_SERVER}", "review": _REVIEW}
    return _completed(manifest, _BUDGET, can), json.dumps(words).encode()


def _completed(manifest: Manifest, settings: dict[str, Setting], can: dict[str, Any]) -> Manifest:
    for name in settings.keys() & manifest.settings.keys():
        if manifest.settings[name].type != "integer":
            raise BadInput(f"The setting {name} of {manifest.name} is the agent's too, so its type must be integer.")
    unsupported = list(dict.fromkeys([*manifest.unsupported, *(name for name, able in can.items() if not able)]))
    added = {name: setting for name, setting in settings.items() if name not in manifest.settings}
    return manifest.model_copy(update={"settings": manifest.settings | added, "unsupported": unsupported})


def _methods(file: Path) -> set[str]:
    """Read from the source, since a layer's code runs only in the sandbox."""
    try:
        module = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError) as error:
        raise BadInput(f"{file} is not valid Python: {error}.") from None
    classes = {node.name: node for node in module.body if isinstance(node, ast.ClassDef)}
    if "Memory" not in classes:
        raise BadInput(f"{file} has no class Memory. docs/layers.md describes it.")
    names: set[str] = set()
    lineage, imported = [classes.pop("Memory")], False
    for found in lineage:
        names |= {node.name for node in found.body if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)}
        bases = [ast.unparse(base) for base in found.bases]
        imported |= any(base not in classes for base in bases)
        lineage += [classes.pop(base) for base in bases if base in classes]
    if not imported and (missing := {"add", "search"} - names):
        raise BadInput(f"The class Memory in {file} has no method {min(missing)}. docs/layers.md describes it.")
    return names
