"""What a search is asked for, beside its study."""

import json

from pydantic import BaseModel

from lab.families.files import FamilyFile
from lab.search import cases
from lab.search.cases import Case, Goal
from lab.suites.catalogue import taught

OF_THE_CONFIRMATION = {"finalists", "fresh_samples", "held_out"}
"""The settings that the tree does not depend on."""


class Settings(BaseModel):
    goal: Goal
    themes: list[str] = []
    cases: int
    """How many the generator is asked for. Those that are dropped count."""
    samples: int
    """Of each case in the search."""
    finalists: int
    fresh_samples: int
    padding: int
    taught: bool
    held_out: str | None

    def name(self, number: int) -> str:
        return f"{self.goal}-{number:04}"

    def family(self, case: Case, number: int, generator: str, final: bool) -> FamilyFile:
        file = cases.family(case, self.goal, self.name(number), generator, with_recall=final)
        return cases.readable(json.loads(taught(file).document.text)) if self.taught else file
