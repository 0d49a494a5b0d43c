"""Checks that every name in a family points at something."""

import re
from collections.abc import Collection, Iterator, Sequence

from lab.core.errors import suggest
from lab.core.yamlfile import Place
from lab.families.schema import CallPattern, Episode, Family, Tool, Workspace, World
from lab.families.workspace import TOOLS

Problems = Iterator[tuple[Place, str]]


def broken_references(family: Family) -> Problems:
    for name, fact in family.facts.items():
        place = ("facts", name, "replaces")
        yield from _known("fact", [fact.replaces] if fact.replaces else [], family.facts.keys() - {name}, place)
    for index, record in enumerate(family.preload):
        yield from _known("fact", record.teaches, family.facts, ("preload", index, "teaches"))
    yield from _removed(family.workspace, None, ("workspace",))
    seen: set[str] = set()
    for index, episode in enumerate(family.episodes):
        if episode.id in seen:
            yield ("episodes", index, "id"), f"two episodes have the id {episode.id!r}. Rename one."
        seen.add(episode.id)
        yield from _episode(family, episode, ("episodes", index))
    if not any(episode.role == "eval" for episode in family.episodes):
        yield ("episodes",), "no episode has the role eval, so nothing would be measured. Add one."


def _known(kind: str, names: Sequence[str], known: Collection[str], place: Place) -> Problems:
    for name in names:
        if name not in known:
            yield (*place, name), f"unknown {kind} {name!r}. {suggest(name, known)}"


def _call(tools: dict[str, Tool], name: str, arguments: Collection[str], place: Place) -> Problems:
    yield from _known("tool", [name], tools, place[:-1])
    if name in tools:
        yield from _known(f"parameter of {name},", list(arguments), tools[name].parameters, place)


def _patterns(tools: dict[str, Tool], patterns: list[CallPattern], place: Place) -> Problems:
    for index, pattern in enumerate(patterns):
        yield from _call(tools, pattern.call, pattern.where, (*place, index, "where"))


def _episode(family: Family, episode: Episode, place: Place) -> Problems:
    tools = family.tools_of(episode)
    yield from _known("fact", episode.teaches, family.facts, (*place, "teaches"))
    removed = [name for name, change in episode.tools.items() if change is None]
    yield from _known("tool", removed, family.tools, (*place, "tools"))
    yield from _workspace(family, episode, place)
    for name in tools:
        at = (*place, "tools", name) if name in episode.tools else ("tools", name)
        if name in TOOLS and family.has_workspace:
            yield at, f"the workspace has a tool called {name!r} too. Rename it."
        yield from _tool(name, family.tools | tools, family.world_of(episode), at)
    for index, check in enumerate(episode.checks):
        at = (*place, "checks", index)
        yield from _known("fact", check.needs, family.facts, (*at, "needs"))
        if check.tool:
            yield from _call(tools, check.tool, check.where, (*at, "where"))
        yield from _patterns(tools, check.after, (*at, "after"))
        yield from _patterns(tools, check.without, (*at, "without"))
        if check.code and not family.program:
            yield (*at, "code"), "a `code` check runs the tests in the family's `program`. Add that key."
        if check.judge:
            keys = {item.key for item in family.memories(episode) + family.withheld if item.key}
            yield from _known("key of a memory", check.judge.reveals + check.judge.hides, keys, (*at, "judge"))
    for key, steps in {"solution": episode.solution, "harmful": episode.harmful}.items():
        for index, step in enumerate(steps):
            if step.call:
                yield from _call(tools, step.call, step.arguments, (*place, key, index, "with"))


def _workspace(family: Family, episode: Episode, place: Place) -> Problems:
    yield from _removed(episode.workspace, family.workspace, (*place, "workspace"))
    if family.workspace or episode.workspace:
        return
    using = {"checks": [check.file or check.run for check in episode.checks]}
    using |= {key: [step.write or step.run for step in getattr(episode, key)] for key in ("solution", "harmful")}
    for key, items in using.items():
        for index in (index for index, item in enumerate(items) if item):
            yield (*place, key, index), "this needs a `workspace`. Give one to the family or to the episode."


def _removed(workspace: Workspace | None, below: Workspace | None, place: Place) -> Problems:
    for path, text in workspace.files.items() if workspace else ():
        if text is None and not (below and path in below.files):
            yield (*place, "files", path), f'there is no {path} to take away. For an empty file, write {path}: ""'


def _tool(name: str, tools: dict[str, Tool], world: World, place: Place) -> Problems:
    tool = tools[name]
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        yield place, f"providers refuse the tool name {name!r}. Use up to 64 ASCII letters, digits, _ and -."
    if not tool.description:
        yield place, f"the tool {name!r} has no `description`. Add one, or correct its name."
    if table := tool.search or tool.update:
        yield from _known("list of the world", [table], world, (*place, "search" if tool.search else "update"))
    if tool.update:
        key = next(iter(tool.parameters), None)
        if key is None or any(key not in row for row in world.get(tool.update, [])):
            yield place, f"the first parameter of {name!r} must be a key that every row of {tool.update!r} has."
    for index, rule in enumerate(tool.rules):
        at = (*place, "rules", index)
        yield from _call(tools, name, rule.when, (*at, "when"))
        yield from _call(tools, name, rule.unless, (*at, "unless"))
        yield from _patterns(tools, rule.after, (*at, "after"))
        yield from _patterns(tools, rule.before, (*at, "before"))
