"""Shows the `told` probe: the score with the needed facts given, and whose the on arm's misses are."""

from collections.abc import Iterator, Mapping

from rich.console import Console

from lab.analysis.told import Told
from lab.core.text import printable
from lab.reports.terminal.console import counted, number, print_lines, table, with_range


def print_told(console: Console, families: Mapping[str, Told], overall: Told) -> None:
    shown = table(
        "",
        "score with\nmemory",
        "score when told\nthe facts",
        "lost by memory",
        "lost by model",
        "evals",
        numbers=range(1, 6),
    )
    for name, row in [*families.items(), ("overall", overall)]:
        cells = [number(row.on), _figure(row, "score"), _figure(row, "memory", "+"), number(row.model), str(row.evals)]
        shown.add_row(printable(name) + "*" * row.incomplete, *cells, style="bold" if row is overall else "")
    console.print(shown, "")
    print_lines(console, [*_lines(overall), ""])


def _figure(row: Told, name: str, sign: str = "") -> str:
    return with_range(getattr(row, name), getattr(row.intervals, name), sign)


def _lines(row: Told) -> Iterator[str]:
    if row.score is not None:
        yield (
            f"With an empty state and the needed facts in its prompt, the agent scored {_figure(row, 'score')}, "
            f"against {number(row.on)} with its own memory. {_the_memory(row)} "
            f"The model lost {_figure(row, 'model')} even when it was told."
        )
    if row.incomplete:
        yield "*: a family has no score in this probe, so the figures cover only the others."
    for item in row.not_probed:
        yield f"Not probed: told of {counted(item.evals, 'eval')}: {item.reason.strip().splitlines()[-1][:200]}"


def _the_memory(row: Told) -> str:
    interval, size = row.intervals.memory, _figure(row, "memory", "+")
    if interval is None:
        return f"The difference of {size} cannot be told from noise without more seeds."
    if interval[0] > 0:
        return f"The memory lost {_figure(row, 'memory')}."
    if interval[1] < 0:
        return f"The difference is {size}, so the state held something useful beyond those facts."
    return f"The difference of {size} is inside the noise, so no loss by the memory is shown."
