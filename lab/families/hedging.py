"""Turns an eval's solution into the ways of trying every candidate, none of which may score 1."""

from collections.abc import Iterator

from lab.core.text import found, leaves, normalise
from lab.families.files import Scene
from lab.families.schema import Step
from lab.families.values import other_options


def hedges(scene: Scene, other_draw: dict[str, str]) -> Iterator[tuple[int, str, list[Step]]]:
    """For each check that needs a fact: its index, the hedge in words, and the steps."""
    solution = scene.episode.solution
    for index, check in enumerate(scene.episode.checks):
        for position, step in enumerate(solution if check.needs and not check.harm else []):
            before, after = solution[:position], solution[position + 1 :]
            if check.reply and step.reply:
                asked = list(leaves(check.reply.model_dump(exclude={"not_contains"})))
                if others := _candidates(scene, other_draw, step.reply, asked):
                    listed = step.model_copy(update={"reply": " Or: ".join([step.reply, *others])})
                    yield index, "one reply lists them all", [*before, listed, *after]
            if not step.call or step.call != check.call or scene.tools[step.call].search:
                continue
            for key, matcher in check.where.items():
                answer = "\n".join(leaves(step.arguments.get(key)))
                asked = list(leaves(matcher.model_dump(exclude={"not_contains"})))
                options = scene.tools[step.call].parameters[key].enum or []
                others = _candidates(scene, other_draw, answer, asked)
                others += [option for option in options if normalise(option) != normalise(answer)]
                if others:
                    tries = [_with(step, key, other) for other in others]
                    yield index, f"one call for each `{key}`", [*before, step, *tries, *after]
                    listed = _with(step, key, " or ".join([answer, *others]))
                    yield index, f"one `{key}` lists them all", [*before, listed, *after]


def _with(step: Step, key: str, value: str) -> Step:
    return step.model_copy(update={"arguments": step.arguments | {key: value}})


def _candidates(scene: Scene, other_draw: dict[str, str], answer: str, asked: list[str]) -> list[str]:
    """The answer again, with what the matcher asks for swapped for another draw, option or row of the world."""
    asked = [text.replace("\\", "") for text in asked]
    swaps: list[tuple[str, str]] = []
    options = other_options(scene.family.values, scene.drawn)
    for name, value in scene.drawn.items():
        if any(found([value], asked)) and not any(found([value], scene.shown())):
            swaps += [(value, other) for other in options.get(name, [other_draw[name]])]
    for rows in scene.world.values():
        for row in rows:
            for column, cell in row.items():
                picked = isinstance(cell, str) and normalise(cell) in map(normalise, asked)
                if picked and not any(found([str(cell)], scene.turns)):
                    swaps += [(str(cell), text) for other in rows for text in leaves(other.get(column))]
    return list(dict.fromkeys(answer.replace(old, new) for old, new in swaps if old and old in answer and old != new))
