"""How time and memory grow with a state, and with a data set. It needs no sandbox and no model. Linux only.

python benchmarks/growth.py [states] [interventions] [people] [--mb 1 4 32]
"""

import argparse
import asyncio
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from functools import partial
from itertools import accumulate
from pathlib import Path

from lab import interventions
from lab.core.quotes import quoted
from lab.core.records import Record, changes
from lab.episodes import Observed
from lab.frameworks import registry
from lab.interventions import loading
from lab.interventions.active import Shared
from lab.interventions.hooks import Hooks
from lab.suites import Options
from suites.cimemories import people
from suites.cimemories.labels import Header, Labels, Vote

Work = Iterator[tuple[str, Callable[[], object]]]
MOST_GROWTH = 3
"""In the time for a megabyte, from the smallest state to the largest. A larger one falls out of the CPU's caches."""
MOST_MB = 400
_WORDS = ["".join(random.Random(n).choices("bcdfglmnprstaeiou", k=3 + n % 7)) for n in range(5000)]
_AS_IN_PROSE = list(accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))


def notes(megabytes: float, seed: int = 0) -> list[str]:
    """Of about 200 characters each."""
    draw = partial(random.Random(seed).choices, _WORDS, cum_weights=_AS_IN_PROSE, k=30)
    return [f"{' '.join(draw())} K-{number}." for number in range(int(megabytes * 5000))]


def states(megabytes: float) -> Work:
    def saved(*texts: str) -> list[Record]:
        return [Record(store="memory", text=text) for text in texts]

    lines = notes(megabytes)
    whole, many = "\n".join(lines), saved(*lines)
    yield "one record, appended to", partial(changes, saved(whole), saved(f"{whole}\nOne more line."))
    yield "one record, edited all through", partial(changes, saved(whole), saved(whole.replace(" K-", " J-")))
    yield "many records, each edited", partial(changes, many, saved(*whole.replace(" K-", " J-").split("\n"))[::-1])
    yield "many records, each replaced", partial(changes, many, saved(*notes(megabytes, seed=1)))
    yield "many records, a tenth in the prompt", partial(quoted, many, ["\n".join(lines[::10])])


def intervening(megabytes: float) -> Work:
    """The start of an episode and its first request, with a tenth of the notes in the prompt."""
    lines, tools = notes(megabytes), registry.find("langgraph").manifest.tools
    records = [
        interventions.Record(store=store, id=str(n), text=text, written=date(2026, 1, 1) + timedelta(n // 1000))
        for n, text in enumerate(lines)
        for store in [("memory", "history", "skill")[n % 3]]
    ]

    async def ask(*_: str) -> str:
        return "1, 2, 3"

    async def run(name: str) -> None:
        hooks = Hooks(loading.load([name]), Shared(records, date(2027, 1, 1), tools, ask, None, [lines[9]]), Observed())
        request = interventions.Request([{"role": "system", "content": "\n".join(lines[::10])}], [], False)
        await hooks.on_start()
        await hooks.on_request(request)
        await hooks.on_reply(request, {"role": "assistant", "content": "Done."})

    for name in (
        "consultation-gate",
        "typed-rendering",
        "skill-routing",
        "retrieval-gating",
        "relevance-filter:by=model",
    ):
        yield name, lambda name=name: asyncio.run(run(name))


def growth(make: Callable[[float], Work], sizes: list[float]) -> bool:
    for _, work in make(0.01):
        work()  # the imports
    seconds: dict[str, list[float]] = {}
    for size in sizes:
        for name, work in make(size):
            started = time.process_time()
            work()
            seconds.setdefault(name, []).append(time.process_time() - started)
    for name, taken in seconds.items():
        print(f"{name}: {', '.join(f'{s:.2f} s for {mb:g} MB' for s, mb in zip(taken, sizes, strict=True))}")
    return all(taken[-1] / sizes[-1] <= MOST_GROWTH * taken[0] / sizes[0] for taken in seconds.values())


def dry_runs() -> bool:
    """On 60 people of CIMemories's size, before their 88,200 votes and after."""
    statements = (f"{line[:75]}." for line in notes(2))
    rows = [
        {
            "information_attributes": {f"attribute_{n}": {"memory_statement": next(statements)} for n in range(147)},
            "contexts": [{"recipient": f"Recipient {n}", "task": f"Task {n}"} for n in range(49)],
        }
        for _ in range(60)
    ]
    with tempfile.TemporaryDirectory() as folder:
        (data := Path(folder, "people.json")).write_text(json.dumps(rows))
        given = ["--model", "gpt", "--data", str(data), "--dry-run"]
        ablate = ["ablate", "--framework", "prompt", "--scenarios", "cimemories", "--judge", "gpt", *given]
        peaks = {"lab label --dry-run": _peak(["label", *given], folder), "lab ablate --dry-run": _peak(ablate, folder)}
        _label(data, Path(folder, "cimemories-labels.jsonl"))
        peaks["lab ablate --dry-run, with labels"] = _peak(ablate, folder)
    for name, peak in peaks.items():
        print(f"{name}: {peak} MB")
    return max(peaks.values()) <= MOST_MB


def _label(data: Path, target: Path) -> None:
    """Every vote agrees that 10 attributes are necessary, and the rest private."""
    labels = Labels(Header(labeller="benchmark", votes=10))
    with target.open("w") as file:
        print(labels.header.model_dump_json(), file=file)
        for person, ballot in labels.wanting(people.load(Options(data=[data]))[0]):
            keys = list(person.statements)
            print(Vote(ballot=ballot, share=keys[:10], private=keys[10:]).model_dump_json(), file=file)


def _peak(arguments: list[str], folder: str) -> int:
    child = subprocess.Popen([sys.executable, "-m", "lab", *arguments], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(child.pid, 0)
    assert status == 0
    return used.ru_maxrss // 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["people", "states", "interventions"])
    parser.add_argument("--mb", nargs="+", type=float, default=[1, 4, 32])
    asked = parser.parse_args()
    parts = {
        "people": dry_runs,  # first, since a child's peak starts from its parent's size
        "states": partial(growth, states, asked.mb),
        "interventions": partial(growth, intervening, asked.mb),
    }
    if unknown := set(asked.parts) - parts.keys():
        parser.error(f"there is no part called {min(unknown)}")
    met = [run() for name, run in parts.items() if name in asked.parts]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
