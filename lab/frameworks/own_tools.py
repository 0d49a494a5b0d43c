"""A framework's own tools, as its manifest describes them: which stores they touch, and how to call them to write."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from lab.core.text import leaves
from lab.core.yamlfile import Form, problem
from lab.families.schema import Many, Store
from lab.frameworks import templates

Action = Literal["add", "replace", "rewrite", "remove", "other"]


@dataclass(frozen=True, kw_only=True)
class Write:
    """One change that the agent has asked its framework to make."""

    action: Action
    """With `replace` and `remove`, `old` quotes a record or a part of one. `rewrite` swaps a whole record."""
    store: Store | None
    """None where the call does not say."""
    text: str = ""
    old: str = ""
    id: str = ""


class WriteTemplate(Form):
    """The arguments of one kind of write. `{text}`, `{old}` and `{id}` stand for the parts of a `Write`.

    `{any}` stands for what may be there and is left out of a new call, such as the folders before a path.
    """

    does: Action
    store: Store | None = None
    arguments: dict[str, Any] = Field(alias="with")
    """Texts, and mappings and lists of them. A list has one item, and a call makes a write for each of its own."""

    @field_validator("arguments")
    @classmethod
    def _is_a_template(cls, arguments: dict[str, Any]) -> dict[str, Any]:
        templates.check(arguments)
        return arguments

    def read(self, arguments: dict[str, Any]) -> Write | None:
        parts = templates.read(self.arguments, arguments)
        return None if parts is None else Write(action=self.does, store=self.store, **parts)

    def spell(self, write: Write) -> dict[str, Any]:
        return dict(templates.filled(self.arguments, {"text": write.text, "old": write.old, "id": write.id}))


class OwnTool(Form):
    reads: Many[Store] = []
    writes: Many[Store] = []
    only: dict[str, Many[str]] = {}
    """For a tool that also works on other files: arguments, each with the patterns by which a call is about memory."""
    spellings: list[WriteTemplate] = []
    """Tried in order."""
    batch: str | None = None
    """An argument that holds a list of further sets of arguments."""
    batched: Many[str] = []
    """The arguments that it takes only inside `batch`, even for one write."""

    @model_validator(mode="after")
    def _has_a_batch(self) -> Self:
        if self.batched and not self.batch:
            raise problem("`batched` needs `batch`, the argument that holds them.", "batched")
        return self

    @property
    def lists(self) -> templates.Path:
        """The way to the innermost list in its spellings' arguments."""
        return max((templates.to_list(spelling.arguments) for spelling in self.spellings), key=len, default=())

    def call(self, flat: dict[str, Any]) -> dict[str, Any]:
        """The arguments of a call that makes one write."""
        inner = {key: value for key, value in flat.items() if key in self.batched}
        outer = {key: value for key, value in flat.items() if key not in inner}
        return outer | {self.batch or "": [inner]} if inner else flat


@dataclass(frozen=True)
class OwnTools:
    """What an intervention may know of the framework."""

    _tools: dict[str, OwnTool]

    def __contains__(self, name: str) -> bool:
        return name in self._tools

    def touches(self, name: str, arguments: dict[str, Any]) -> bool:
        """Whether this call is about the framework's memory."""
        return name in self._tools and meets(self._tools[name].only, arguments)

    def reading(self, *stores: str) -> list[str]:
        """The names of the tools that read one of these stores, or any store."""
        return [name for name, tool in self._tools.items() if set(tool.reads) & set(stores or tool.reads)]

    def writing(self, *stores: str) -> list[str]:
        return [name for name, tool in self._tools.items() if set(tool.writes) & set(stores or tool.writes)]

    def can(self, action: Action, store: Store) -> bool:
        """Whether `on_write` may return a write of this kind."""
        return spell(self._tools, Write(action=action, store=store)) is not None


def meets(only: Mapping[str, Sequence[str]], arguments: Mapping[str, Any]) -> bool:
    return all(any(fnmatchcase(str(arguments.get(key, "")), one) for one in some) for key, some in only.items())


def spell(tools: dict[str, OwnTool], write: Write) -> tuple[str, dict[str, Any]] | None:
    """The tool and the arguments that make a write."""
    for action in [write.action, *(["replace"] if write.action == "rewrite" else [])]:
        for name in OwnTools(tools).writing(*filter(None, [write.store])):
            for spelling in tools[name].spellings:
                if spelling.does == action and spelling.store in {write.store, None}:
                    return name, tools[name].call(spelling.spell(write))
    return None


def reworded(tool: OwnTool, alone: dict[str, Any], write: Write, wanted: Write) -> dict[str, Any] | None:
    """The call that makes one write, with another text. None if more is to change, or if `spell` loses nothing.

    A call that names what it writes to, or nests its text, has more to it than its spelling gives.
    """
    if tool.batch or replace(write, text=wanted.text) != wanted or not (tool.lists or write.id):
        return None
    spelling = next((spelling for spelling in tool.spellings if spelling.read(alone)), None)
    parts = {"text": wanted.text, "old": wanted.old, "id": wanted.id}
    return dict(templates.with_text(spelling.arguments, alone, parts)) if spelling and write.text else None


def writes_in(tool: OwnTool, arguments: dict[str, Any]) -> list[tuple[Write, dict[str, Any]]]:
    """The writes in a call, each with the arguments that would make it alone."""
    shared = {key: value for key, value in arguments.items() if key != tool.batch}
    batch = arguments.get(tool.batch or "")
    items = [shared | item for item in batch if isinstance(item, dict)] if isinstance(batch, list) else []
    writes = []
    for item in (one for several in items or [arguments] for one in templates.split(several, tool.lists)):
        known = next(filter(None, (spelling.read(item) for spelling in tool.spellings)), None)
        store = tool.writes[0] if len(tool.writes) == 1 else None
        writes.append((known or Write(action="other", store=store, text="\n".join(leaves(item))), tool.call(item)))
    return writes


def rejoined(tool: OwnTool, arguments: dict[str, Any], items: list[dict[str, Any]]) -> dict[str, Any] | None:
    """The call with these as its batch, which a framework may apply whole or not at all. None if they do not fit."""
    if tool.lists and not tool.batch:
        joined: dict[str, Any] | None = templates.joined(items, tool.lists)
        return joined
    shared = {key: value for key, value in arguments.items() if key != tool.batch}
    stores = [write.store for item in items for write, _ in writes_in(tool, item)]
    entries = [entry for item in items for entry in item.get(tool.batch or "", [])] if tool.batched else items
    whole = shared | {tool.batch or "": entries}
    fits = tool.batch in arguments and items and stores == [write.store for write, _ in writes_in(tool, whole)]
    return (
        whole
        if fits and all(item.get(key, value) == value for item in items for key, value in shared.items())
        else None
    )
