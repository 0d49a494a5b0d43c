"""Turns a model's reply into a family that passes `lab check`, or says what is wrong in the model's own terms."""

from collections.abc import Iterator, Sequence
from typing import Any

import yaml

from lab.core.errors import BadInput
from lab.core.messages import encodable
from lab.core.yamlfile import MAX_BYTES, Document, fold
from lab.families.files import FamilyFile
from lab.families.schema import FORMAT, Family
from lab.families.soundness import flaws
from lab.scoring.grading.verdicts import Unreadable, objects_in
from lab.suites.questions import Answer

_WRITTEN = ("capability", "summary", "values", "facts", "world", "tools", "episodes")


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
        return _document(head | {key: given[key] for key in _WRITTEN if key in given}).validate(Family)
    except BadInput as error:
        raise Unsound(*str(error).splitlines()) from None


def checked(data: dict[str, Any]) -> FamilyFile:
    """Its document has the very text that was checked."""
    try:
        file = FamilyFile.load(_document(data))
        problems = list(_expressions(file)) or flaws(file)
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


def _expressions(file: FamilyFile) -> Iterator[str]:
    """They would run outside any sandbox, and one can take for ever."""
    for place in file.document.lines:
        if place[-1:] == ("matches",) and {"where", "when", "unless", "reply", "state"} & set(place[-3:-1]):
            yield f"{file.document.at(place)}: a draft may have no regular expression. Use `equals` or `contains`."
