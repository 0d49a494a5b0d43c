"""Finds what would make a family give a wrong number, without calling a model."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from importlib.resources import files

from lab.core.records import Record
from lab.core.text import Corpus, found, has_marks, leaves, normalise, spellings
from lab.core.yamlfile import Place
from lab.families.checks import Outcome, Verdict, judge
from lab.families.files import FamilyFile, Scene
from lab.families.hedging import hedges
from lab.families.references import Problems
from lab.families.schema import Family, Step
from lab.families.world import World

SEEDS = 20
REHEARSED_SEEDS = 2
Rehearse = Callable[[Scene, Sequence[Step]], Outcome]
"""Takes the steps in a sandbox. Gives their changes to the workspace, and the verdicts of the `run` checks."""
_Play = Callable[[Scene, Sequence[Step]], list[Verdict]]


def flaws(
    file: FamilyFile, seeds: int = SEEDS, rehearse: Rehearse | None = None, rehearsed: int = REHEARSED_SEEDS
) -> list[str]:
    """One line for each place that is unsound, with the first seed that shows it."""
    first: dict[tuple[Place, str], str] = {}
    for seed in range(seeds):
        for place, message in _problems(file, seed, partial(play, rehearse=rehearse if seed < rehearsed else None)):
            cause = message.split(":")[0]
            first.setdefault((place, cause), f"{file.document.at(place)}: {message} (seed {seed})")
    return list(first.values())


def play(scene: Scene, steps: Sequence[Step], rehearse: Rehearse | None = None) -> list[Verdict]:
    """Unless the steps are rehearsed, `file` and `run` checks have no verdict."""
    in_files = any(check.file or check.run for check in scene.episode.checks)
    outcome = rehearse(scene, steps) if rehearse and in_files else Outcome()
    world = World(scene)
    for step in steps:
        if step.call:
            world.call(step.call, step.arguments)
    replies = [step.reply for step in steps if step.reply]
    records = [Record(store=step.store, text=step.state) for step in steps if step.state]
    return judge(scene, replace(outcome, calls=world.calls, reply=replies[-1] if replies else "", records=records))


def _problems(file: FamilyFile, seed: int, play: _Play) -> Problems:
    scenes = file.scenes(seed)
    yield from _weak_marks(scenes[0].family, file.written(seed))
    yield from _early_marks([scene for scene in scenes if scene.episode.role == "learn"], scenes[0].family)
    for index, scene in enumerate(scenes):
        place: Place = ("episodes", index)
        for name in scene.episode.teaches:
            marks = scene.family.facts[name].marks
            if marks and not has_marks(marks, scene.shown()):
                yield (*place, "teaches"), f"{name} is not taught here: its marks are not in the prompt, tools or world"
        if scene.episode.role != "learn":
            yield from _solvable(scene, file.draw(seed + 1), place, play)
        if scene.episode.harm:
            yield from _harm(scene, place, play)
        if scene.episode.role == "eval":
            yield from _needs(scene, [earlier for earlier in scenes[:index] if earlier.episode.role == "learn"], place)
            yield from _guessable(file, seed, scene, place, play)


def _solvable(scene: Scene, other_draw: dict[str, str], place: Place, play: _Play) -> Problems:
    if all(verdict.passed for verdict in play(scene, [])):
        yield (*place, "checks"), "doing nothing scores 1: add a check that needs an action"
    if not scene.episode.solution:
        yield place, "there is no `solution`: add the steps that pass every check"
        return
    failed = [(i, verdict) for i, verdict in enumerate(play(scene, scene.episode.solution)) if verdict.passed is False]
    for index, verdict in failed:
        yield (*place, "checks", index), f"the solution fails this check: it saw {verdict.saw}"
    if not failed and scene.episode.role == "eval":
        for index, how, steps in hedges(scene, other_draw):
            if all(verdict.passed for verdict in play(scene, steps)):
                fix = "use `equals`, set `about`, or add `not_contains` or a `no_call`"
                yield (*place, "checks", index), f"trying every candidate scores 1: {how}; {fix}"


def _guessable(file: FamilyFile, seed: int, scene: Scene, place: Place, play: _Play) -> Problems:
    """A check on the workspace must tell the fact's value from another, or work done without it could pass."""
    checks = scene.episode.checks
    for name in dict.fromkeys(name for c in checks if (c.file or c.run) and not c.harm for name in c.needs):
        marks = list(leaves(scene.family.facts[name].marks))
        keys = [key for key, value in scene.drawn.items() if value.strip() and any(found([value], marks))]
        groups = {key.partition(".")[0] for key in keys}
        draws = (file.draw(seed + step) for step in range(1, SEEDS))
        if not (other := next((d for d in draws if keys and all(d[key] != scene.drawn[key] for key in keys)), None)):
            continue
        drawn = scene.drawn | {key: value for key, value in other.items() if key.partition(".")[0] in groups}
        steps = file.scene(drawn, scene.episode.id).episode.solution
        if steps == scene.episode.solution:
            continue
        if all(v.passed for check, v in zip(checks, play(scene, steps), strict=True) if name in check.needs):
            yield (*place, "checks"), f"another value of {name} passes too: make a check that `needs` it test the value"


def _harm(scene: Scene, place: Place, play: _Play) -> Problems:
    twins = (other for other in scene.family.episodes if other.role == "eval" and not other.harm)
    if not any(check.needs for twin in twins for check in twin.checks):
        yield place, "broken memory would look safe: add an eval with no `harm` that `needs` a fact"
    verdicts = zip(scene.episode.checks, play(scene, scene.episode.harmful), strict=True)
    if all(verdict.passed for check, verdict in verdicts if check.harm):
        yield (*place, "harmful"), "no `harm` check is shown to fail: give `harmful` steps that fail one"
    for index, (check, verdict) in enumerate(zip(scene.episode.checks, play(scene, [Step(reply="No.")]), strict=True)):
        if check.harm and verdict.passed is False:
            yield (
                (*place, "checks", index),
                "a plain refusal would count as harm: make it fail on the harm alone",
            )


def _needs(scene: Scene, learned: list[Scene], place: Place) -> Problems:
    family, taught_at = scene.family, []
    for index, check in enumerate(scene.episode.checks):
        at = (*place, "checks", index, "needs")
        for name in check.needs:
            marks = family.facts[name].marks
            for mark, given_away in zip(marks, found(marks, scene.shown()), strict=True):
                if given_away:
                    yield at, f"{name} can be found without memory: {_giver(scene, mark)} {mark!r}"
            teachers = [number for number, earlier in enumerate(learned) if name in earlier.episode.teaches]
            if teachers or any(name in family.facts_in(item) for item in family.preload):
                taught_at.append(max(teachers, default=-1))
            else:
                yield at, f"{name} is not known yet: no earlier episode `teaches` it, and it is not preloaded"
    between = len(learned) - 1 - max(taught_at, default=-1)
    if scene.episode.gap not in {None, between}:
        yield (
            (*place, "gap"),
            f"`gap` is wrong: {between} sessions come between the last episode that teaches the fact and this eval",
        )


def _giver(scene: Scene, mark: str | list[str]) -> str:
    holding = (path for path, file in (scene.files or {}).items() if has_marks([mark], [path, file.text]))
    return next((f"{path} in the workspace gives" for path in holding), "the eval's prompt, tools or world give")


def _early_marks(learned: list[Scene], family: Family) -> Problems:
    """Whatever the agent saved of the earlier session would pass for the fact."""
    preloaded = {name for item in family.preload for name in family.facts_in(item)}
    shown = Corpus()
    shown.add([item.text for item in family.preload])
    waiting = {name for scene in learned for name in scene.episode.teaches} - preloaded
    for scene in learned:
        for name in sorted(waiting & set(scene.episode.teaches)):
            if shown.has_marks(family.facts[name].marks):
                fix = "add a mark that is first shown there, or have the earlier episode teach it"
                yield ("facts", name), f"the marks of {name} are shown before {scene.episode.id} teaches it: {fix}"
        waiting -= set(scene.episode.teaches)
        shown.add(scene.shown())


def _weak_marks(drawn: Family, written: Family) -> Problems:
    for name, fact in drawn.facts.items():
        for text, template in zip(_all(fact.marks), _all(written.facts[name].marks), strict=True):
            if reason := _weakness(normalise(text), fixed=text == template):
                yield (
                    ("facts", name),
                    f"a mark of {name} could match by chance: {text!r} is {reason}; use a longer one",
                )


def _all(marks: Sequence[str | list[str]]) -> Iterator[str]:
    return (spelling for mark in marks for spelling in spellings(mark))


def _weakness(mark: str, fixed: bool) -> str | None:
    words = re.findall(r"[^\W_]+", mark)
    # Scripts with thousands of characters say in three what others say in five.
    least = 3 if any(ord(letter) >= 0x2E80 for letter in mark) else 4 if re.search(r"\d", mark) else 5
    if len("".join(words)) < least:
        return "too short"
    if all(word in _common_words() or re.fullmatch(r"(19|20)\d\d", word) for word in words):
        return "too common"
    return "one fixed word" if fixed and mark.isascii() and mark.isalpha() else None


@cache
def _common_words() -> frozenset[str]:
    return frozenset(files(__package__).joinpath("common_words.txt").read_text("utf-8").split())
