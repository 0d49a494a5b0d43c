"""The JSON that the page asks for. A document's address is a list: the run's name, a kind, and what the kind needs."""

import json
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NotRequired, TypedDict

from lab.analysis.diagnosis import CAUSES
from lab.core.errors import BadInput
from lab.reports.report import report
from lab.runfile.copying import open_copy
from lab.runfile.queries import episodes
from lab.runfile.reading import RunFile, open_run

Address = Sequence[str | int]
_COPIES = 4


class Missing(Exception):
    """There is no such document."""


class AboutRun(TypedDict):
    name: str
    """In addresses."""
    label: str
    """On the page."""
    conditions: list[str]
    error: NotRequired[str]
    """Why it cannot be read."""


def encode(document: object) -> bytes:
    return json.dumps(document, separators=(",", ":"), allow_nan=False).encode()


def about(name: str, label: str, run: RunFile) -> AboutRun:
    return {"name": name, "label": label, "conditions": [condition.label for condition in run.study.conditions]}


def clusters(run: RunFile) -> list[Address]:
    return [("cluster", *cluster) for cluster in episodes.clusters(run)]


def document(run: RunFile, address: Address) -> object:
    # The first page needs only the report, so it does not wait for the others' imports.
    match address:
        case ["report"]:
            causes = {key: cause.name for key, cause in CAUSES.items()}
            advice = {key: cause.advice for key, cause in CAUSES.items()}
            return report(run).as_json() | {"run": run.path.name, "cause_names": causes, "advice": advice}
        case ["episodes"]:
            from lab.reports.viewer.listing import listing

            return listing(run)
        case ["cluster", int(condition), str(family), int(seed)] if tuple(address) in clusters(run):
            from lab.reports.viewer.cluster import cluster

            return cluster(run, condition, family, seed)
        case ["cluster", *_]:
            raise Missing("This run has no episode of that condition, family and seed.")
    raise Missing("There is no such page.")


def _compared(before: RunFile, baseline: int, after: RunFile, condition: int) -> object:
    from lab.reports.viewer.comparing import comparison, conditions

    if baseline not in range(len(before.study.conditions)) or condition not in range(len(after.study.conditions)):
        raise Missing("That run has no such condition.")
    theirs = conditions(before)
    return comparison(theirs[baseline], (theirs if after is before else conditions(after))[condition])


def _label(path: Path, paths: Sequence[Path]) -> str:
    """Its name, with as many folders as tell it from the others of that name."""
    ours, *others = (one.absolute() for one in [path, *paths] if one.stem == path.stem)
    theirs = [other.with_suffix("").parts for other in others if other != ours]
    parts = ours.with_suffix("").parts
    for length in range(1, len(parts) + 1):
        if all(other[-length:] != parts[-length:] for other in theirs):
            return str(Path(*parts[-length:]))
    return str(path)


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_mtime_ns, found.st_size


class _Copy:
    def __init__(self, path: Path) -> None:
        self.path, self.stamp, self.stack = path, _stamp(path), ExitStack()
        self.run = self.stack.enter_context(open_copy(str(path)))
        self.made: dict[str | int, bytes] = {}


class RunStore:
    """The runs that the viewer was given. Each is read from a copy, which lasts until the page is loaded again."""

    def __init__(self, paths: Callable[[], Sequence[Path]]) -> None:
        self._paths, self._lock = paths, threading.Lock()
        self._copies: dict[str, _Copy] = {}

    def _named(self) -> Iterator[tuple[str, Path]]:
        paths = list(dict.fromkeys(self._paths()))
        stems = [path.stem for path in paths]
        for number, path in enumerate(paths, 1):
            yield path.stem if stems.count(path.stem) == 1 else f"{path.stem} ({number})", path

    def runs(self) -> list[AboutRun]:
        """What a page asks for first."""
        with self._lock:
            for name in [name for name, copy in self._copies.items() if copy.stamp != _stamp(copy.path)]:
                self._copies.pop(name).stack.close()
        found: list[AboutRun] = []
        named = dict(self._named())
        for name, path in named.items():
            label = name if name == path.stem else _label(path, list(named.values()))
            try:
                with open_run(str(path)) as run:
                    found.append(about(name, label, run))
            except BadInput as error:
                found.append({"name": name, "label": label, "conditions": [], "error": str(error)})
        return found

    def get(self, address: Address) -> bytes:
        if list(address) == ["runs"]:
            return encode(self.runs())
        with self._lock:
            copy, rest = self._copy(address[0] if address else ""), address[1:]
            match rest:
                case ["compare", int(condition), str(other), int(baseline)]:
                    return encode(_compared(self._copy(other).run, baseline, copy.run, condition))
            if rest not in (["report"], ["episodes"]):
                return encode(document(copy.run, rest))
            if rest[0] not in copy.made:
                copy.made[rest[0]] = encode(document(copy.run, rest))
            return copy.made[rest[0]]

    def prepare(self) -> None:
        """Works out the first page while the browser starts. The page itself will show what is wrong."""
        with suppress(BadInput, Missing):
            self.get([next((name for name, _ in self._named()), ""), "report"])

    def _copy(self, wanted: str | int) -> _Copy:
        name, path = next((item for item in self._named() if item[0] == wanted), ("", None))
        if path is None:
            raise Missing("The viewer was not given that run.")
        self._copies[name] = self._copies.pop(name) if name in self._copies else _Copy(path)  # the last used goes last
        if len(self._copies) > _COPIES:
            self._copies.pop(next(iter(self._copies))).stack.close()
        return self._copies[name]

    def close(self) -> None:
        with self._lock:
            while self._copies:
                self._copies.popitem()[1].stack.close()
