"""What a family from logs must show beyond `lab check`: that it measures memory, and of something that was said."""

from collections.abc import Iterator, Sequence

from lab.core.text import has_marks, leaves, normalise
from lab.drafting.real_values import roots
from lab.families import values
from lab.families.files import FamilyFile
from lab.families.references import Problems
from lab.families.schema import Fact
from lab.families.soundness import SEEDS, play

_FEWEST_OPTIONS = 4


def unmet(file: FamilyFile, real: dict[str, str], said: Sequence[str]) -> list[str]:
    return [f"{file.document.at(place)}: {message}" for place, message in _problems(file, real, said)]


def drawn_in(fact: Fact) -> list[str]:
    return [name for _, name in values.templates(fact.marks)]


def _problems(file: FamilyFile, real: dict[str, str], said: Sequence[str]) -> Problems:
    family, needed = file.family, set[str]()
    for index, episode in enumerate(family.episodes):
        place = ("episodes", index)
        needs = {name for check in episode.checks for name in check.needs}
        if episode.role == "eval" and not needs:
            yield place, "no check `needs` a fact, so this eval does not test memory."
        elif episode.role == "eval":
            needed |= needs
            for name in sorted(needs):
                if _passes_with_another(file, index, drawn_in(family.facts[name])):
                    yield place, f"it passes with a wrong value of {name}. Make a check ask for that value."
    for name in sorted(needed):
        fact = family.facts[name]
        if not fact.marks:
            yield ("facts", name), "it has no `marks`, so it could be guessed. Give it a value to remember."
        elif not (roots(real) & roots(drawn_in(fact)) or any(has_marks([mark], said) for mark in _fixed(fact))):
            yield ("facts", name), "none of its marks comes from the conversation. Give its value's `real`."
        for value in sorted(roots(drawn_in(fact)) & family.values.keys()):
            if (options := family.values[value].choice) and len(options) < _FEWEST_OPTIONS:
                yield ("values", value), f"it is easy to guess. Give {_FEWEST_OPTIONS + 2} options, none of them real."


def _fixed(fact: Fact) -> Iterator[str]:
    return (mark for mark in leaves(fact.marks) if "{{" not in mark)


def _passes_with_another(file: FamilyFile, index: int, names: Sequence[str]) -> bool:
    """The solution, with all else as it was and this fact's values drawn anew."""
    ours, linked = file.draw(0), roots(names)
    for other in map(file.draw, range(1, SEEDS) if names else []):
        if all(normalise(other[name]) != normalise(ours[name]) for name in names):
            wrong = ours | {name: text for name, text in other.items() if name.partition(".")[0] in linked}
            steps = file.scenes_with(wrong)[index].episode.solution
            return all(verdict.passed for verdict in play(file.scenes(0)[index], steps))
    return False
