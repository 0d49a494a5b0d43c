"""Two conditions set against each other, as `lab compare --changed` would if it were given those two alone."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations

from lab.analysis import counterparts
from lab.analysis.comparison import NAMES, compare_conditions
from lab.analysis.counterparts import RunCondition
from lab.core.errors import BadInput
from lab.runfile.reading import RunFile

# Every condition against every other grows with the square of their number.
_MOST_CONDITIONS = 6


def conditions(run: RunFile) -> list[RunCondition]:
    return counterparts.read([run])[0]


def comparison(before: RunCondition, after: RunCondition) -> dict[str, object]:
    try:
        found = compare_conditions([[replace(before, name="A")], [replace(after, name="B")]], changed=True)
    except BadInput as error:
        return {"error": str(error)}
    # The page has no use for the files' paths, and it may be passed on.
    return found.model_dump(mode="json", exclude={"conditions"}) | {"names": NAMES}


def within(run: RunFile) -> Iterator[tuple[int, int, dict[str, object]]]:
    """For the one-file page: each condition, its baseline and their comparison."""
    every = conditions(run) if len(run.study.conditions) > 1 else []
    for before, after in permutations(every, 2):
        if len(every) <= _MOST_CONDITIONS or before.index == 0:
            yield after.index, before.index, comparison(before, after)
