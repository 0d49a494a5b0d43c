"""Turns a model's reply into a family that passes `lab check`, or says what is wrong in the model's own terms."""

from collections.abc import Iterator, Sequence
from typing import Any

import yaml

from lab.core.errors import BadInput
from lab.core.messages import encodable
from lab.core.yamlfile import MAX_BYTES, Document, Form, Place, fold
from lab.families.files import FamilyFile
from lab.families.schema import FORMAT, Check, Episode, Family, Matcher, Step
from lab.families.soundness import flaws
from lab.scoring.grading.verdicts import Unreadable, objects_in
from lab.suites.questions import Answer

_WRITTEN = ("capability", "summary", "values", "facts", "world", "tools", "episodes")
# What can be proved with no judge and no sandbox. A regular expression could also run for ever, in this process.
_ALLOWED: dict[type[Form], set[str]] = {
    Episode: {"id", "role", "user", "teaches", "distance", "now", "world", "tools", "checks", "solution"},
    Check: {"call", "no_call", "reply", "where", "about", "after", "without", "needs", "weight"},
    Step: {"call", "arguments", "reply"},
    Matcher: {"equals", "one_of", "contains", "not_contains"},
}


class Unsound(Exception):
    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = list(dict.fromkeys(problems))


class _Draft(Document):
    def at(self, place: Sequence[str | int]) -> str:
        """The model wrote JSON, and has never seen the lines."""
        known = (place[:end] for end in range(len(place), -1, -1))
        path = next(part for part in known if tuple(fold(s) if isinstance(s, str) else s for s in part) in self.lines)
        return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)[1:] or "the family"


def object_in(answer: Answer, *keys: str) -> dict[str, Any]:
    """The last object with one of these keys, even if the model has wrapped it in another."""
    try:
        found = [inner for outer in objects_in(answer.text) for inner in _holding(encodable(outer), keys)]
    except (Unreadable, RecursionError):
        found, fault = [], "the reply is not valid JSON: check its commas, quotes and brackets"
    else:
        fault = f"the reply has no JSON object with {' or '.join(f'`{key}`' for key in keys)}"
    if not found:
        raise Unsound("the reply was cut off at the model's `max_tokens`: write less" if answer.cut_off else fault)
    return {fold(key): value for key, value in found[-1].items()}


def _holding(value: Any, keys: Sequence[str]) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict) and any(fold(key) in keys for key in value):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _holding(item, keys)


def read(given: dict[str, Any], name: str, model: str) -> Family:
    """Only the keys that a model may write are taken, and the name is settled here since it seeds the values."""
    head = {"format": FORMAT, "name": name, "written_by": model}
    try:
        document = _document(head | {key: given[key] for key in _WRITTEN if key in given})
        family = document.validate(Family)
    except BadInput as error:
        raise Unsound(*str(error).splitlines()) from None
    if problems := [f"{document.at(place)}: {message}" for place, message in _forbidden(family)]:
        raise Unsound(*problems)
    return family


def checked(data: dict[str, Any]) -> FamilyFile:
    """Its document has the very text that was checked."""
    try:
        file = FamilyFile.load(_document(data))
        problems = flaws(file)
    except BadInput as error:
        problems = str(error).splitlines()
    if problems:
        raise Unsound(*problems)
    return file


def _document(data: dict[str, Any]) -> Document:
    try:
        text = yaml.safe_dump(data, sort_keys=False, allow_unicode=True, default_flow_style=None, width=120)
    except RecursionError:
        raise Unsound("the family is nested too deeply") from None
    if len(text.encode()) > MAX_BYTES // 2:
        raise Unsound("the family is too long: write less")
    return _Draft.parse(text, "the family")


def _forbidden(data: Any, place: Place = ()) -> Iterator[tuple[Place, str]]:
    if isinstance(data, Form):
        allowed = _ALLOWED.get(type(data), data.model_fields_set)
        for key in sorted(data.model_fields_set - allowed):
            yield place, f"a draft may not use `{key}`. Choose from: {', '.join(sorted(allowed))}."
        data = dict(data)
    if isinstance(data, dict | list):
        for step, item in data.items() if isinstance(data, dict) else enumerate(data):
            yield from _forbidden(item, (*place, step))
