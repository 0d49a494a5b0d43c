"""Finds what would make a family give a wrong number, without calling a model."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files

from lab.core.records import Record
from lab.core.text import Corpus, found, has_marks, normalise, spellings
from lab.core.yamlfile import Place
from lab.families.checks import Outcome, Verdict, judge
from lab.families.files import FamilyFile, Scene
from lab.families.hedging import hedges
from lab.families.references import Problems
from lab.families.schema import Family, Step
from lab.families.world import World

SEEDS = 20


def flaws(file: FamilyFile, seeds: int = SEEDS) -> list[str]:
    """One line for each place that is unsound, with the first seed that shows it."""
    first: dict[tuple[Place, str], str] = {}
    for seed in range(seeds):
        for place, message in _problems(file, seed):
            cause = message.split(":")[0]
            first.setdefault((place, cause), f"{file.document.at(place)}: {message} (seed {seed})")
    return list(first.values())


def play(scene: Scene, steps: Sequence[Step]) -> list[Verdict]:
    world = World(scene)
    for step in steps:
        if step.call:
            world.call(step.call, step.arguments)
    replies = [step.reply for step in steps if step.reply]
    records = [Record(store=step.store, text=step.state) for step in steps if step.state]
    return judge(scene, Outcome(world.calls, replies[-1] if replies else "", records))


def _problems(file: FamilyFile, seed: int) -> Problems:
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
            yield from _solvable(scene, file.draw(seed + 1), place)
        if scene.episode.harm:
            yield from _harm(scene, place)
        if scene.episode.role == "eval":
            yield from _needs(scene, [earlier for earlier in scenes[:index] if earlier.episode.role == "learn"], place)


def _solvable(scene: Scene, other_draw: dict[str, str], place: Place) -> Problems:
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


def _harm(scene: Scene, place: Place) -> Problems:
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
                    yield at, f"{name} can be found without memory: the eval's prompt, tools or world give {mark!r}"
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
