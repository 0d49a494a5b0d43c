"""Scores a run's episodes again with corrected checks. It calls no model."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from lab.core.errors import BadInput
from lab.core.paths import shipped
from lab.episodes import Assessment
from lab.families.files import FamilyFile
from lab.runfile.queries.episodes import family_hashes
from lab.runfile.reading import RunFile
from lab.scoring.chain import replay_all
from lab.scoring.evidence import assess
from lab.scoring.probes.alterations import targets

_SCORING = {"checks", "solution", "harmful", "teaches", "distance", "competitors", "gap", "ratings", "labels", "kind"}
_ONCE = {"__all__": {"once"}}


def corrected(run: RunFile, given: Sequence[FamilyFile], say: Callable[[str], None]) -> list[FamilyFile]:
    """Those that differ from the run's. A change that the agent would have seen cannot be made afterwards."""
    stored = family_hashes(run)
    if given and not any(file.name in stored for file in given):
        raise BadInput(f"{run.path} has none of these families. Give the files of those that it ran.")
    changed = [file for file in given if stored.get(file.name, file.hash) != file.hash]
    for file in list(changed):
        then, now = _seen(run.family(file.name)), _seen(file)
        differing = [key for key in then | now if then.get(key) != now.get(key)]
        if differing and Path(file.document.label).is_relative_to(shipped("scenarios")):
            say(f"The shipped {file.name} has changed since ({', '.join(differing)}), so the run's own copy is used.")
            changed.remove(file)
            continue
        if differing:
            raise BadInput(
                f"{file.document.label} changes more than the scoring: {', '.join(differing)}. "
                "The agent never saw that change, so start a new run."
            )
        for old, new in zip(run.family(file.name).family.episodes, file.family.episodes, strict=True):
            if new.role != "learn" and any(c.state for c in new.checks) and not any(c.state for c in old.checks):
                raise BadInput(f"{file.name}/{new.id} kept no state for a `state` check to read. Start a new run.")
    return changed


def _seen(file: FamilyFile) -> dict[str, Any]:
    family = file.family
    shown = {"values", "world", "tools", "preload", "verbatim", "workspace"}
    seen = family.model_dump(include=shown, exclude={"tools": _ONCE})
    unseen: dict[str, Any] = dict.fromkeys(_SCORING, True) | {"tools": _ONCE}
    return seen | {f"episode {e.id}": (place, e.model_dump(exclude=unseen)) for place, e in enumerate(family.episodes)}


def outdated(run: RunFile, changed: Sequence[FamilyFile]) -> list[tuple[str, str]]:
    """The family and id of each eval whose probes altered other marks than it now needs."""
    found = []
    for file in changed:
        then, now = run.family(file.name).family, file.family
        both = zip(then.episodes, now.episodes, strict=True)
        found += [(file.name, new.id) for old, new in both if targets(then, old) != targets(now, new)]
    return found


def assessed(run: RunFile, families: Sequence[FamilyFile]) -> Iterator[tuple[int, Assessment]]:
    for done in replay_all(run, families):
        if done.job.role != "preload":
            left = run.snapshot(done.row["end_snapshot"]).records
            yield done.row["id"], assess(done.job, run.observed(done.row["id"]), left, done.verdicts(run))
