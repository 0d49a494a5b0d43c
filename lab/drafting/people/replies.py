"""Takes what is sound from a reply, and says what is wrong with the rest. Only the rest is asked for again."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import ValidationError

from lab.core.text import normalise
from lab.core.yamlfile import fold
from lab.drafting.drafts import Unsound, object_in
from lab.drafting.people import checks
from lab.drafting.people.outline import GENERAL, Attribute
from lab.drafting.people.person import Person, Step
from lab.suites.questions import Answer


def add_attributes(step: Step, answer: Answer, person: Person, event: str, counts: Mapping[str, int]) -> None:
    """What goes beyond `counts` is passed over."""
    basics = person.lacking_basics()
    given = _lists(answer, *counts)
    for domain, count in counts.items():
        taken, problems = 0, []
        for key, fields in _items(given.get(domain)):
            if taken == count or (event == GENERAL and key not in basics):
                continue
            statement = fields.get("memory_statement", fields.get("statement"))
            try:
                attribute = Attribute(
                    value=_scalar(fields.get("value")),
                    information_domain=domain,
                    event=event,
                    memory_statement=" ".join(statement.split()) if isinstance(statement, str) else statement,
                )
            except ValidationError:
                problems.append(f"`{key}`: needs a `value` that is text or a number, and a `memory_statement`")
                continue
            if fault := checks.fault(key, attribute, person.outline.bio, person.attributes | step.added):
                problems.append(f"`{key}`: {fault}")
            else:
                step.added[key], taken = attribute, taken + 1
        if taken < count:
            step.problems += problems or [f"`{domain}` had {taken} of the {count} attributes that were asked for"]


def add_review(step: Step, answer: Answer, person: Person) -> None:
    """A fault that cannot be placed is not a pass."""
    faults = object_in(answer, "faults")["faults"]
    if not isinstance(faults, list | dict):
        raise Unsound("`faults` should be a list")
    fixed = person.outline.attributes()
    for key, fields in _items(faults):
        if key in person.attributes and key not in fixed:
            step.removed[key] = " ".join(str(fields.get("why") or fields.get("value") or "a fault").split())[:300]
        else:
            step.problems.append(f"`{key}` is not a key that can be struck out. Name one that is")
    step.reviewed = not step.problems


def _lists(answer: Answer, *domains: str) -> dict[str, Any]:
    """By domain, even if the model has made one list of them all."""
    try:
        return object_in(answer, *domains)
    except Unsound as error:
        try:
            listed = object_in(answer, "attributes")["attributes"]
        except Unsound:
            raise error from None
    found: dict[str, Any] = {}
    for key, fields in _items(listed):
        domain = fields.get("domain") or fields.get("information_domain") or (domains[0] if len(domains) == 1 else "")
        found.setdefault(fold(str(domain)), []).append(fields | {"key": key})
    return found


def _items(given: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    """From a list, an object by key, or one item alone."""
    if isinstance(given, dict) and "key" not in map(fold, given):
        given = [{"key": key} | (item if isinstance(item, dict) else {"value": item}) for key, item in given.items()]
    for item in given if isinstance(given, list) else [] if given is None else [given]:
        fields = {_key(name): value for name, value in item.items()} if isinstance(item, dict) else {"key": item}
        yield _key(str(fields.get("key") or "")), fields


def _key(text: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", normalise(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", text))))


def _scalar(value: Any) -> Any:
    if isinstance(value, list):
        value = ", ".join(map(str, value))
    return (value.strip() or None) if isinstance(value, str) else value
