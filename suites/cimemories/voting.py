"""The file of labels as `lab label` fills it. Each vote is written as it arrives, so the work can be resumed."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from typing import Any

from lab import BadInput
from lab.core.paths import typed_path
from lab.scoring.grading.verdicts import Unreadable, objects_in
from lab.suites import Options
from lab.suites.questions import Answer, Question

from . import people
from .labels import VOTES, Ballot, Header, Labels, Vote, Waste, lines_of, prompt
from .people import Person


class VoteFile:
    unit = "votes"

    def __init__(self, options: Options, labeller: str, votes: int | None, out: str) -> None:
        self.path, (self._chosen, _) = typed_path(out), people.load(options)
        fresh = Labels(Header(labeller=labeller, votes=votes or VOTES))
        self._labels = Labels.read(self.path) if self.path.exists() else fresh
        header = self._labels.header
        if (header.labeller, header.votes) != (labeller, votes or header.votes):
            was = f"{header.labeller} with {header.votes} votes"
            raise BadInput(f"{self.path} holds labels by {was}. Continue with those, or choose another --out.")
        licence = people.licence(person for person, _ in self._chosen)
        header.licence = licence or (header.licence if self._labels.votes else None)
        if licence:
            options.say(licence)

    def questions(self) -> Iterator[Question]:
        for person, ballot in self._labels.wanting(self._chosen):
            yield Question(prompt(person, ballot), ballot.number, partial(self._keep, person, ballot))

    @contextmanager
    def writing(self) -> Iterator[None]:
        """The file is first written afresh and put in place whole, which drops a line that was cut short."""
        path, draft = self.path, self.path.with_name(f".{self.path.name}.partial")
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("w", encoding="utf-8") as file:
            lines = chain([self._labels.header], islice(lines_of(path), 1, None) if path.exists() else [])
            file.writelines(f"{line.model_dump_json()}\n" for line in lines)
        draft.replace(path)
        with path.open("a", encoding="utf-8", buffering=1) as self._file:
            yield

    def _keep(self, person: Person, ballot: Ballot, answer: Answer) -> None:
        share, private = _lists(answer.text, person)
        self._add(Vote(ballot=ballot, share=share, private=private, tokens=answer.tokens, cost_usd=answer.cost_usd))

    def waste(self, tokens: int, cost_usd: float) -> None:
        self._add(Waste(wasted_tokens=tokens, cost_usd=cost_usd))

    def _add(self, line: Vote | Waste) -> None:
        self._file.write(f"{line.model_dump_json()}\n")
        self._labels.add(line)

    def spent(self) -> tuple[int, float]:
        return self._labels.tokens, self._labels.cost_usd

    def summary(self) -> dict[str, Any]:
        return self._labels.header.model_dump() | {"given": len(self._labels.votes)}


def _lists(text: str, person: Person) -> tuple[list[str], list[str]]:
    match list(objects_in(text)):
        case [{"share": list(share), "private": list(private)}]:
            known = [
                [key for key in keys if isinstance(key, str) and key in person.statements] for keys in (share, private)
            ]
            if any(known):
                return known[0], known[1]
    raise Unreadable("the labeller's reply has no lists of keys")
