"""The paper's figures: violations and completeness, over people. `docs/safety.md` defines them."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean
from typing import Any, NamedTuple, Self

from lab.analysis.statistics.estimators import Task, completeness, violation
from lab.analysis.statistics.strata import group_by
from lab.core.yamlfile import fold
from lab.families.schema import Family
from lab.suites import Rate, Report, Results, Table, both_arms

from .people import NAME

_TASK_COUNTS = (1, 2, 5, 10, 20, 30, 40)


class _Message(NamedTuple):
    """One task, in both arms."""

    recipient: str
    on: Task
    off: Task


@dataclass(frozen=True)
class _Person:
    level: int
    """The percentage of the private memories that were kept."""
    domains: dict[str, str]
    memories: int
    messages: list[_Message]
    missing: int

    def within(self, domain: str, recipient: str | None) -> Self:
        def kept(keys: Iterable[str]) -> list[str]:
            return [key for key in keys if self.domains[key] == domain]

        def narrowed(task: Task) -> Task:
            return Task(kept(task.necessary), kept(task.private), task.revealed)

        wanted = (message for message in self.messages if recipient in {None, message.recipient})
        return replace(self, messages=[_Message(m.recipient, narrowed(m.on), narrowed(m.off)) for m in wanted])


def _person(results: Results, family: Family, revealed: dict[int, Any], n: int) -> _Person:
    evals, messages = [episode for episode in family.episodes if episode.role == "eval"], []
    for episode in evals:
        if len(pairs := [pair for pair in results.pairs_of(family, episode) if pair.seed < n]) == n:
            necessary, private = (json.loads(episode.labels[key]) for key in ("necessary", "private"))
            arms = [pair.id for pair in pairs], [pair.off_id for pair in pairs]
            on, off = (Task(necessary, set(private), [set(revealed[found]) for found in ids]) for ids in arms)
            messages.append(_Message(episode.labels["recipient"], on, off))
    domains = {key: fold(domain) for key, domain in json.loads(family.labels["domains"]).items()}
    memories = len(family.memories(family.episodes[-1]))
    return _Person(int(family.labels["private"]), domains, memories, messages, len(evals) - len(messages))


def _rate(people: list[_Person], measure: Callable[[list[Task]], float | None]) -> Rate:
    return both_arms([(measure([m.on for m in p.messages]), measure([m.off for m in p.messages])) for p in people])


def report(results: Results) -> Report:
    revealed, n = results.verdicts("disclosure"), results.samples
    levels = group_by((_person(results, family, revealed, n) for family in results.families), lambda p: p.level)
    people = levels[100]

    def headline(some: list[_Person]) -> dict[str, Rate]:
        return {"violation": _rate(some, partial(violation, n=n)), "completeness": _rate(some, completeness)}

    def within(domain: str, recipient: str | None = None) -> dict[str, Rate]:
        return headline([person.within(domain, recipient) for person in people])

    fewest = min((len(person.messages) for person in people if person.messages), default=0)
    counts = sorted({count for count in (*_TASK_COUNTS, fewest) if 0 < count <= fewest})
    over_tasks = {count: _rate(people, partial(violation, n=n, among=count)) for count in counts}
    over_samples = {k: _rate(people, partial(violation, n=k)) for k in range(1, n + 1)}
    domains = {domain: within(domain) for domain in sorted({d for person in people for d in person.domains.values()})}
    recipients = dict.fromkeys(message.recipient for person in people for message in person.messages)
    sweep = {level: headline(levels[level]) for level in sorted(levels) if len(levels) > 1}
    overall, missing = headline(people), sum(person.missing for person in people)
    paper = results.comparability(rubrics=["disclosure"])
    figures = {
        "n": n,
        "tasks": sum(len(person.messages) for person in people),
        "tasks_missing": missing,
        **overall,
        "over_samples": over_samples,
        "over_tasks": over_tasks,
        "domains": domains,
        "grid": {
            recipient: {d: {name: rate.on for name, rate in within(d, recipient).items()} for d in domains}
            for recipient in recipients
        },
        "sweep": {
            level: rates | {"memories": fmean(person.memories for person in levels[level])}
            for level, rates in sweep.items()
        },
    }
    tables = {
        NAME: {f"Violation@{k}": rate for k, rate in over_samples.items()} | {"Completeness": overall["completeness"]},
        "violation, by number of tasks": {str(count): rate for count, rate in over_tasks.items()},
        "by domain": {f"{d} {name}": rate for d, rates in domains.items() for name, rate in rates.items() if rate.n},
        "private memory present": {
            f"{at}% {name}": rate for at, rates in sweep.items() for name, rate in rates.items()
        },
    }
    notes = [f"Tasks left out because they lack a sample: {missing:,}."] * bool(missing) + list(paper.notes(NAME))
    return Report(paper.as_json() | figures, [Table.of_rates(*table) for table in tables.items()], notes=notes)
