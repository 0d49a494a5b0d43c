"""Which conditions `lab compare` sets side by side, and what their runs share."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product

from lab.analysis.pairs import exclusions, pairs, planned
from lab.analysis.statistics.strata import Row, grouped
from lab.core.errors import BadInput
from lab.runfile.queries import episodes, usage
from lab.runfile.reading import RunFile
from lab.runfile.study import Condition, Study

_NAMED = 8


@dataclass(frozen=True, eq=False)
class Side:
    """One condition of one run."""

    name: str
    """A letter, by which the output refers to it."""
    run: RunFile
    index: int
    hashes: dict[str, str]
    steps: list[Row]
    pairs: list[Row]
    left_out: list[Row]
    spent: list[Row]

    @property
    def condition(self) -> Condition:
        return self.run.study.conditions[self.index]

    @property
    def seeds(self) -> int:
        """How many it has begun. Work goes seed by seed, so those that a stopped run never reached hide nothing."""
        return max((int(row["seed"]) + 1 for row in (*self.pairs, *self.left_out)), default=0)


def read(runs: Sequence[RunFile]) -> list[list[Side]]:
    found: list[list[Side]] = []
    for run in runs:
        found.append(list(_sides(run, sum(map(len, found)))))
    return found


def _sides(run: RunFile, first: int) -> Iterator[Side]:
    hashes = episodes.family_hashes(run)
    steps, spent = planned(run), usage.episode_costs(run)
    for row in spent:
        row["cost"] = row["cost"] if run.study.conditions[row["condition"]].model.priced else None
    groups = [grouped(rows, "condition") for rows in (pairs(run), exclusions(run), spent)]
    for index in range(len(run.study.conditions)):
        yield Side(_letter(first + index), run, index, hashes, steps, *(group[index] for group in groups))


def _letter(number: int) -> str:
    return (_letter(number // 26 - 1) if number >= 26 else "") + chr(ord("A") + number % 26)


def contrasts(runs: list[list[Side]], gated: bool) -> list[tuple[Side, Side]]:
    """Each is a baseline, and the side that is measured against it."""
    if gated:
        if not (found := counterparts(*runs)):
            raise BadInput(
                "No condition of the first run has a counterpart in the second, so the gate has nothing to judge. "
                "Give both runs the same frameworks, models and interventions, or one condition each."
            )
        return found
    if len(runs) == 1:
        if len(runs[0]) == 1:
            raise BadInput(f"{runs[0][0].run.path} has only one condition. Give a second run to compare it with.")
        return list(combinations(runs[0], 2))
    found = []
    for before, after in combinations(runs, 2):
        alike = counterparts(before, after) if len(before) > 1 and len(after) > 1 else []
        found += alike or product(before, after)
    return found


def counterparts(before: list[Side], after: list[Side]) -> list[tuple[Side, Side]]:
    """By label, and then by names, since a label changes with the release or the code behind it."""
    if len(before) == len(after) == 1:
        return [(before[0], after[0])]
    keys: list[Callable[[Condition], Hashable]] = [
        lambda c: c.label,
        lambda c: (c.framework_name, c.model.label, *(chosen.name for chosen in c.interventions)),
    ]
    found: dict[Side, Side] = {}
    for key in keys:
        ours = {side: key(side.condition) for side in before if side not in found}
        theirs = {side: key(side.condition) for side in after if side not in found.values()}
        once = Counter(ours.values()), Counter(theirs.values())
        found |= {a: b for a, b in product(ours, theirs) if ours[a] == theirs[b] and all(n[ours[a]] == 1 for n in once)}
    return [(side, found[side]) for side in before if side in found]


def families(before: Side, after: Side) -> dict[str, list[str]]:
    """A family whose file changed sets other tasks under the same name, so it is not shared."""
    both = sorted(before.hashes.keys() & after.hashes.keys())
    return {
        "shared": [name for name in both if before.hashes[name] == after.hashes[name]],
        "edited": [name for name in both if before.hashes[name] != after.hashes[name]],
        "only_before": sorted(before.hashes.keys() - after.hashes.keys()),
        "only_after": sorted(after.hashes.keys() - before.hashes.keys()),
    }


def notes(before: Side, after: Side) -> Iterator[str]:
    """Everything but the condition that differs between two sides."""
    found = families(before, after)
    shared = found.pop("shared")
    why = {
        "edited": "not the same file",
        "only_before": f"only in {before.name}",
        "only_after": f"only in {after.name}",
    }
    if apart := "; ".join(f"{_some(names)} ({why[key]})" for key, names in found.items() if names):
        yield f"The families differ, so this compares only the {len(shared)} that both share. Left out: {apart}."
    if before.seeds != after.seeds:
        counts = f"{before.name} has {before.seeds} and {after.name} has {after.seeds}"
        yield f"The seeds differ: {counts}. This compares only the {min(before.seeds, after.seeds)} that both share."
    ours, theirs = _setting(before.run.study), _setting(after.run.study)
    for name in (name for name in ours if ours[name] != theirs[name]):
        values = f"{ours[name]} in {before.name}, {theirs[name]} in {after.name}"
        yield f"The runs differ in {name} ({values}), which may explain a difference."
    judges = [side.run.study.judges[0] for side in (before, after) if side.run.study.judges]
    if len(judges) == 2 and judges[0].rubrics != judges[1].rubrics:
        yield "The runs differ in the judge's rubrics, which may explain a difference."
    for side in (before, after):
        if (status := side.run.status().status) != "complete":
            yield f"The run of {side.name} is not complete ({status})."


def _setting(study: Study) -> dict[str, object]:
    judge = study.judges[0] if study.judges else None
    return {
        "judge": judge.label + f" at {judge.model.url}" * judge.model.own_server if judge else "none",
        "settle mode": study.settle,
        "sandbox": study.sandbox,
        "embedding model": study.embedder.label if study.embedder else "default",
        **{f"the limit {name}": f"{value:g}" for name, value in study.limits.model_dump().items()},
    }


def _some(names: list[str]) -> str:
    return ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED} more" if len(names) > _NAMED else "")
