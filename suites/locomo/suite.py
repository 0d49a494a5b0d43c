"""Questions about long conversations between two people. Needs its data (non-commercial).

LoCoMo has a family for each conversation, whose sessions are learnt in order before its questions are asked.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel, Field

from lab import BadInput
from lab.analysis.statistics.strata import group_by
from lab.core.paths import typed_path
from lab.core.yamlfile import read_prompt
from lab.suites import Dataset, Options, Report, Results, Source, Suite, evenly

from . import audit, conversations, figures, writing
from .conversations import CATEGORIES, Conversation

NAME = "locomo"
_FILE = "locomo10.json"
_PUBLISHED = 10, 1986  # conversations and questions
_Place = tuple[int, int]
"""Of a conversation in the file, and of a question in that."""


class Settings(BaseModel):
    conversations: int | None = Field(None, ge=1)
    """Only the first so many."""
    adversarial: bool = True
    instructions: str | None = None
    """A file that says how to answer."""


class _Source(Source):
    def claims(self, path: Path) -> bool:
        return path.name == audit.FILE or super().claims(path)


class LoCoMo(Suite[Settings]):
    settings = Settings
    source: Source = _Source(NAME, "conversation")

    def read(self, settings: Settings, options: Options) -> Dataset:
        own = settings.instructions
        instructions = read_prompt(typed_path(own)).strip() if own else writing.INSTRUCTIONS
        found, errors = self._read(options)
        total = sum(len(conversation.questions) for conversation in found)
        notes = ["LoCoMo is by Maharana et al., under CC BY-NC 4.0. This run file holds its text."]
        if (len(found), total) != _PUBLISHED:
            notes.append(f"The data is not LoCoMo's {_PUBLISHED[0]} conversations and {_PUBLISHED[1]:,} questions.")
        applied, listed = audit.apply(errors, found) if errors else (0, 0)
        if applied < listed:
            notes.append(f"{listed - applied} of the {listed} findings in {audit.FILE} fit no question of the data.")
            options.say(f"Warning: {notes[-1]}")
        asked = _sample(found[: settings.conversations], settings.adversarial, options.limit)
        families = [
            self.family(
                found[at].name,
                {"audited": "yes"} if applied else {},
                **writing.keys(found[at], [index for _, index in places], instructions),
            )
            for at, places in group_by(asked, lambda place: place[0]).items()
        ]
        return Dataset(families, (len(asked), total), notes)

    def _read(self, options: Options) -> tuple[list[Conversation], Path | None]:
        """The conversations, and the audit's file: one that --data names, or else one that lies beside them."""
        named = [path for path in options.data if path.name == audit.FILE]
        # Upstream's folder holds other data too.
        data = [path / _FILE if (path / _FILE).is_file() else path for path in options.data if path not in named]
        if not data:
            raise BadInput(f"{NAME} needs data/{_FILE} from github.com/snap-research/locomo. Give it with --data PATH.")
        rows = [row for row in self.source.read(replace(options, data=data)) if row.path.name != audit.FILE]
        if not rows:
            raise BadInput(f"The data of {NAME} has no conversation. Give {_FILE} with --data.")
        beside = (path for row in rows if (path := row.path.with_name(audit.FILE)).is_file())
        return conversations.read(rows), named[0] if named else next(beside, None)

    def report(self, results: Results) -> Report:
        return figures.report(results)


def _sample(found: Sequence[Conversation], adversarial: bool, limit: int | None) -> list[_Place]:
    """Each category in proportion, at even steps through the conversations."""
    places = [(at, index) for at, one in enumerate(found) for index in range(len(one.questions))]
    by_category = group_by(places, lambda place: found[place[0]].questions[place[1]].category)
    *answerable, traps = (by_category[number] for number in CATEGORIES)
    *taken, room = evenly([*answerable, traps if adversarial else []], limit)
    asked = [place for group in taken for place in group]
    # A family needs an eval, so an adversarial question cannot be its conversation's only one.
    learnt = {at for at, _ in asked}
    (controls,) = evenly([[place for place in traps if place[0] in learnt]], len(room)) if room else [[]]
    return sorted(asked + controls)
