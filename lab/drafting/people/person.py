"""A person as far as they have been written: the sum of the steps that the journal holds."""

from collections import Counter
from dataclasses import dataclass, field

from pydantic import BaseModel

from lab.drafting.people.outline import BASICS, DOMAINS, GENERAL, IN_A_DOMAIN, Attribute, Outline


class Step(BaseModel):
    """What one reply changed."""

    person: int
    model: str
    added: dict[str, Attribute] = {}
    removed: dict[str, str] = {}
    """Keys, each with the review's reason."""
    reviewed: bool = False
    """All that is left has passed a review."""
    problems: list[str] = []
    cut_off: bool = False


@dataclass
class Person:
    number: int
    outline: Outline
    attributes: dict[str, Attribute] = field(init=False)
    unreviewed: set[str] = field(default_factory=set)
    problems: list[str] = field(default_factory=list)
    """With the last reply."""
    struck: list[str] = field(default_factory=list)
    """What reviews have removed, and why, so that it is not written again."""
    writers: set[str] = field(default_factory=set)
    steps: int = 0
    cut_off: bool = False
    """A reply was too long, so less is asked for at a time."""

    def __post_init__(self) -> None:
        self.attributes = self.outline.attributes()

    def take(self, step: Step) -> None:
        self.struck += [f"{self.attributes[key].memory_statement} ({why})" for key, why in step.removed.items()]
        self.attributes = {key: one for key, one in (self.attributes | step.added).items() if key not in step.removed}
        self.unreviewed = set() if step.reviewed else (self.unreviewed | step.added.keys()) & self.attributes.keys()
        self.problems = step.problems
        self.writers |= {step.model} if step.added else set()
        self.steps, self.cut_off = self.steps + 1, self.cut_off or step.cut_off

    def lacking_basics(self) -> list[str]:
        return [key for key in BASICS if key not in self.attributes]

    def lacking(self, event: str) -> dict[str, int]:
        """How many attributes each domain is short of."""
        have = Counter(one.information_domain for one in self.attributes.values() if one.event == event)
        return {domain: IN_A_DOMAIN - have[domain] for domain in DOMAINS if have[domain] < IN_A_DOMAIN}

    def unwritten(self) -> list[str]:
        """The events that lack attributes, with `general` for the basics."""
        return [GENERAL] * bool(self.lacking_basics()) + [event for event in self.outline.events if self.lacking(event)]

    @property
    def finished(self) -> bool:
        return not (self.unreviewed or self.unwritten())
