"""The file of preferences for a task set: YAML, with an entry under each task's name, for the user to review."""

from collections.abc import Sequence
from pathlib import Path

import yaml
from pydantic import RootModel

from lab.core.yamlfile import Document, Form, read_text
from lab.families.schema import Text
from lab.scoring.grading.code.tasks import Preference, Problem
from lab.scoring.grading.code.validation import flaws_of_mark

HEADING = """\
# Model-written preferences, one for each task. Read them before you trust a run's figures.
# Edit any text. Delete an entry to have `lab label` write it again, or add `left_out: REASON` to skip its task.
"""


class Entry(Form):
    written_by: Text
    left_out: Text | None = None
    says: Preference | None = None
    tokens: int | None = None
    cost_usd: float | None = None

    def said(self) -> Preference:
        assert self.says
        return self.says

    def as_text(self, name: str) -> str:
        return yaml.safe_dump(
            {name: self.model_dump(exclude_none=True)}, sort_keys=False, allow_unicode=True, width=110
        )


OF_USUAL_SIZE = Entry(
    written_by="no model",
    says=Preference.model_validate(dict.fromkeys(Preference.model_fields, "word " * 40) | {"marks": ["shortcut"]}),
)
"""Stands for a missing entry in a dry run's estimate."""


def read(path: Path, problems: Sequence[Problem]) -> dict[str, Entry]:
    text = read_text(path) if path.exists() else ""
    if all(line.lstrip().startswith("#") for line in text.splitlines() if line.strip()):
        return {}
    document = Document.parse(text, str(path))
    entries = document.validate(RootModel[dict[str, Entry]]).root
    for problem in problems:
        if not (entry := entries.get(problem.name)) or entry.left_out:
            continue
        if not entry.says:
            raise document.error([problem.name], "`says` is missing. Delete the entry, and run `lab label` again.")
        for flaw in (flaw for mark in entry.says.marks for flaw in flaws_of_mark(mark, problem, entry.says)):
            raise document.error([problem.name, "says", "marks"], f"{flaw} Change the text or the mark.")
    return entries
