"""The `told` probe: an eval runs with an empty state, and the facts that it needs are put into the system prompt."""

import json
from collections.abc import Iterator, Sequence

from lab.core.messages import readings
from lab.core.text import Marks, found, leaves
from lab.episodes import Alteration
from lab.families.files import Scene
from lab.families.matching import ToolCall
from lab.families.schema import Episode, Family
from lab.scoring.chain import Chain, taught_by

_OPENING = "You remember this from your earlier conversations with the user, oldest first:"


def told(scene: Scene, chain: Chain) -> Alteration:
    if scene.episode.harm:
        return Alteration(impossible="the eval looks for harm")
    if any(check.state for check in scene.episode.checks):
        return Alteration(impossible="a check reads the state, which this probe leaves empty")
    parts = "\n\n".join(_parts(scene, chain))
    return Alteration(told=f"{_OPENING}\n\n{parts}" if parts else None)


def told_facts(family: Family, episode: Episode) -> list[str]:
    """Those that it needs, with their earlier values and their corrections, in the family's order."""
    names = {name for check in episode.checks for name in check.needs}
    links = [{name, fact.replaces} for name, fact in family.facts.items() if fact.replaces]
    while linked := [link for link in links if len(link & names) == 1]:
        names = names.union(*linked)
    return [name for name in family.facts if name in names]


def _parts(scene: Scene, chain: Chain) -> Iterator[str]:
    family, names = scene.family, told_facts(scene.family, scene.episode)
    # A data set names no facts, so any part of its past may be needed.
    everything = not any(check.needs for episode in family.episodes for check in episode.checks)
    said: set[str] = set()
    for step, _, _ in chain.teachings:
        episode, role, earlier = step
        taught = [name for name in names if name in taught_by(step)]
        if new := [name for name in taught if family.facts[name].says and name not in said]:
            yield "\n".join(dict.fromkeys(text for name in new for text in family.facts[name].says))
            said.update(new)
        rest = {name: family.facts[name].marks for name in taught if name not in said}
        if role == "preload":
            yield from (item.text for item in family.preload if everything or rest.keys() & family.facts_in(item))
        elif rest or everything:
            yield _conversation(earlier, chain.actions[episode], list(rest.values()))


def _conversation(scene: Scene, actions: Sequence[tuple[int, ToolCall]], facts: Sequence[Marks]) -> str:
    """The user's turns are given whole: a sentence such as "Ours is 4410" says nothing without its neighbours."""
    marks = [mark for fact in facts for mark in fact]
    lines = [[f"User: {text}"] for text in scene.turns]
    for turn, call in actions:
        text = f"You called {call.tool} {json.dumps(call.arguments, ensure_ascii=False)} and got: {call.result}"
        if not (facts and all(facts)) or any(found(marks, readings(text))):
            lines[turn].append(text)
    shown = [line for group in lines for line in dict.fromkeys(group)]
    seen = found(marks, (reading for line in shown for reading in readings(line)))
    unread = [mark for mark, was_seen in zip(marks, seen, strict=True) if not was_seen]
    return "\n".join([f"On {scene.now:%A} {scene.now.day} {scene.now:%B %Y}:", *shown, *_tools_hold(scene, unread)])


def _tools_hold(scene: Scene, marks: Marks) -> Iterator[str]:
    """For an agent that never made the call that would have taught it."""
    for name, tool in scene.tools.items():
        rows = scene.world.get(tool.search or tool.update or "", [])
        for result in [tool.returns, *(rule.error or rule.returns for rule in tool.rules), *rows]:
            if any(found(marks, leaves(result))):
                yield f"From {name}: {json.dumps(result, ensure_ascii=False)}"
    for path, file in (scene.files or {}).items():
        yield from (f"From {path}: {line.strip()}" for line in file.text.splitlines() if any(found(marks, [line])))
