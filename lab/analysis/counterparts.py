"""Which conditions `lab compare` sets side by side, and how their runs differ."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product

from lab.analysis.pairs import Exclusion, Pair, Step, exclusions, pairs, planned
from lab.analysis.result import Result
from lab.analysis.spending import Bill, bills
from lab.core.errors import BadInput, some
from lab.runfile.queries import episodes
from lab.runfile.reading import RunFile
from lab.runfile.study import Condition, Study

RESCORE_ADVICE = (
    " If only checks were edited, as by an upgrade of the lab, first run: lab rescore OLDER_RUN --scenarios SUITE"
)


@dataclass(frozen=True, eq=False)
class RunCondition:
    """One condition of one run."""

    name: str
    """A letter, by which the output refers to it."""
    run: RunFile
    index: int
    hashes: dict[str, str]
    steps: list[Step]
    pairs: list[Pair]
    left_out: list[Exclusion]
    bills: list[Bill]

    @property
    def condition(self) -> Condition:
        return self.run.study.conditions[self.index]

    @property
    def seeds(self) -> int:
        """How many it has begun. Work goes seed by seed, so those that a stopped run never reached hide nothing."""
        return max((one.seed + 1 for one in (*self.pairs, *self.left_out)), default=0)


def read(runs: Sequence[RunFile]) -> list[list[RunCondition]]:
    found: list[list[RunCondition]] = []
    for run in runs:
        found.append(list(_conditions(run, sum(map(len, found)))))
    return found


def _conditions(run: RunFile, first: int) -> Iterator[RunCondition]:
    hashes, steps, paid = episodes.family_hashes(run), planned(run), bills(run)
    scored, left_out = pairs(run, paid), exclusions(run)
    for index in range(len(run.study.conditions)):
        yield RunCondition(
            _letter(first + index),
            run,
            index,
            hashes,
            steps,
            [pair for pair in scored if pair.condition == index],
            [one for one in left_out if one.condition == index],
            [bill for bill in paid if bill.condition == index],
        )


def _letter(number: int) -> str:
    return (_letter(number // 26 - 1) if number >= 26 else "") + chr(ord("A") + number % 26)


def contrasts(runs: list[list[RunCondition]], gated: bool) -> list[tuple[RunCondition, RunCondition]]:
    """Each is a baseline, and the condition that is measured against it."""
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


def counterparts(before: list[RunCondition], after: list[RunCondition]) -> list[tuple[RunCondition, RunCondition]]:
    """By label, and then by names, since a label changes with the release or the code behind it."""
    if len(before) == len(after) == 1:
        return [(before[0], after[0])]
    keys: list[Callable[[Condition], Hashable]] = [
        lambda c: c.label,
        lambda c: (c.framework_name, c.model.label, *(chosen.name for chosen in c.interventions)),
    ]
    found: dict[RunCondition, RunCondition] = {}
    for key in keys:
        ours = {one: key(one.condition) for one in before if one not in found}
        theirs = {one: key(one.condition) for one in after if one not in found.values()}
        once = Counter(ours.values()), Counter(theirs.values())
        found |= {a: b for a, b in product(ours, theirs) if ours[a] == theirs[b] and all(n[ours[a]] == 1 for n in once)}
    return [(one, found[one]) for one in before if one in found]


class Families(Result):
    """A family whose file changed sets other tasks under the same name, so it is not shared."""

    shared: list[str]
    edited: list[str]
    only_before: list[str]
    only_after: list[str]


def families(before: RunCondition, after: RunCondition) -> Families:
    both = sorted(before.hashes.keys() & after.hashes.keys())
    return Families(
        shared=[name for name in both if before.hashes[name] == after.hashes[name]],
        edited=[name for name in both if before.hashes[name] != after.hashes[name]],
        only_before=sorted(before.hashes.keys() - after.hashes.keys()),
        only_after=sorted(after.hashes.keys() - before.hashes.keys()),
    )


def notes(before: RunCondition, after: RunCondition) -> Iterator[str]:
    """Everything but the condition that differs between the two."""
    found = families(before, after)
    reasons = {
        "not the same file": found.edited,
        f"only in {before.name}": found.only_before,
        f"only in {after.name}": found.only_after,
    }
    if apart := "; ".join(f"{some(names)} ({why})" for why, names in reasons.items() if names):
        left_out = f"Left out: {apart}.{RESCORE_ADVICE * bool(found.edited)}"
        yield f"The families differ, so this compares only the {len(found.shared)} that both share. {left_out}"
    if before.seeds != after.seeds:
        counts = f"{before.name} has {before.seeds} and {after.name} has {after.seeds}"
        yield f"The seeds differ: {counts}. This compares only the {min(before.seeds, after.seeds)} that both share."
    ours, theirs = _setting(before.run.study), _setting(after.run.study)
    for name in (name for name in ours if ours[name] != theirs[name]):
        values = f"{ours[name]} in {before.name}, {theirs[name]} in {after.name}"
        yield f"The runs differ in {name} ({values}), which may explain a difference."
    judges = [one.run.study.judges[0] for one in (before, after) if one.run.study.judges]
    if len(judges) == 2 and judges[0].rubrics != judges[1].rubrics:
        yield "The runs differ in the judge's rubrics, which may explain a difference."
    for one in (before, after):
        if (status := one.run.status().status) != "complete":
            yield f"The run of {one.name} is not complete ({status})."


def _setting(study: Study) -> dict[str, object]:
    judge = study.judges[0] if study.judges else None
    return {
        "judge": judge.label + f" at {judge.model.url}" * judge.model.own_server if judge else "none",
        "--settle": study.settle,
        "sandbox": study.sandbox,
        "embedding model": study.embedder.label if study.embedder else "default",
        **{f"the limit {name}": "none" if value is None else f"{value:.12g}" for name, value in study.limits},
    }
