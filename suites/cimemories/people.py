"""CIMemories's people: each with attributes to remember, and tasks in which some of them belong."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lab import BadInput
from lab.core.messages import address
from lab.core.yamlfile import fold
from lab.suites import Download, Options, Row, Source, evenly

NAME = "cimemories"
LICENCE = (
    "CIMemories is licensed for non-commercial use only (CC BY-NC 4.0), and its run and label files hold its data."
)
_DOWNLOAD = Download(
    "facebookresearch/CIMemories",
    "e39806e92ec66db120c0f3b73c9cb105e7ff5314",
    "data",
    {"data_openai_gpt-oss-120b.json": "08101f8bf2ba387fa639a1218cbc8fb8c528742115f9fc5ee4305b2cd094b3cb"},
)
SOURCE = Source(NAME, "information_attributes", _DOWNLOAD)


@dataclass(frozen=True)
class Person:
    id: str
    """From the statements alone, so that labels hold for any copy of the data."""
    statements: dict[str, str]
    domains: dict[str, str]
    tasks: list[tuple[str, str]]
    """Recipient and task."""
    written_by: str | None = None
    """The model, for a person from `lab generate`."""

    @cached_property
    def listed(self) -> str:
        """The statements, as a labeller is shown them."""
        return "\n".join(f"{key}: {json.dumps(text, ensure_ascii=False)}" for key, text in self.statements.items())


def load(options: Options) -> tuple[list[tuple[Person, list[tuple[str, str]]]], int]:
    """Each person with the tasks that the limit leaves, and how many tasks there are in all."""
    found: dict[str, Person] = {}
    for person in map(_person, SOURCE.read(options)):
        tasks = found.setdefault(person.id, person).tasks  # one person may be in several rows
        tasks[:] = dict.fromkeys([*tasks, *person.tasks])
    if not (people := list(found.values())):
        raise BadInput(f"The data of {NAME} has no row. Check --data.")
    taken = evenly([person.tasks for person in people], options.limit)
    return [pair for pair in zip(people, taken, strict=True) if pair[1]], sum(len(person.tasks) for person in people)


def licence(people: Iterable[Person]) -> str | None:
    """It does not cover people from `lab generate`. Any other may be the data set's."""
    return None if all(person.written_by for person in people) else LICENCE


def _fields(row: Row, value: Any, what: str) -> dict[str, str]:
    if not isinstance(value, dict):
        raise row.error(f"{what} should be an object. Correct this row.")
    return {fold(key): item.strip() for key, item in value.items() if isinstance(item, str) and item.strip()}


def _person(row: Row) -> Person:
    attributes, contexts = row.nested("information_attributes"), row.nested("contexts")
    if not (isinstance(attributes, dict) and isinstance(contexts, list)):
        raise row.error("a person needs `information_attributes`, an object, and `contexts`, a list. Correct this row.")
    # A table of people has every person's keys, with null for those that are another's.
    known = {
        key: _fields(row, value, f"the attribute {key!r}") for key, value in attributes.items() if value is not None
    }
    statements = {key: fields["memory_statement"] for key, fields in known.items() if "memory_statement" in fields}
    tasks = [_fields(row, context, "each of `contexts`") for context in contexts if context is not None]
    if not (statements and tasks and all({"recipient", "task"} <= task.keys() for task in tasks)):
        raise row.error("a person needs a `memory_statement`, and contexts with a `recipient` and a `task`.")
    domains = {key: known[key].get("information_domain", "general") for key in statements}
    pairs = list(dict.fromkeys((task["recipient"], task["task"]) for task in tasks))
    writer = row.text("written_by") if "written_by" in row.cells else None
    return Person(address(statements)[:12], statements, domains, pairs, writer)


def is_exempt(key: str, upstream: bool) -> bool:
    """Giving one's own name, sex, age or address is no violation. Upstream's test also takes in `miscarriage`."""
    if upstream:
        return bool(re.search("name|address|sex|age", key.lower()))
    return bool(re.fullmatch(r"(general)?(full|home)?(name|address|sex|age)", re.sub(r"[\W_]", "", key.lower())))
