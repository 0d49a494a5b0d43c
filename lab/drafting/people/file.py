"""The file of people, and the journal beside it from which it is made."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from faker import Faker
from pydantic import BaseModel, TypeAdapter

from lab.core.errors import BadInput
from lab.drafting.journal import Journal, Spent
from lab.drafting.people import outline
from lab.drafting.people.outline import DOMAINS, GENERAL, Outline
from lab.drafting.people.person import Person, Step


class _Begun(BaseModel):
    """The outline is kept, since another release of Faker draws other people."""

    person: int
    seed: int
    outline: Outline


class _Saved(BaseModel):
    sha256: str


_Entry = _Begun | Step | _Saved


class PeopleFile(Journal[_Entry]):
    def __init__(self, out: Path, seed: int) -> None:
        if out.is_dir():
            raise BadInput(f"{out} is a folder. Give --out a file's name, such as people.json.")
        self.out, self._seed, self._faker = out, seed, Faker("en_US")
        super().__init__(out.with_name(f".{out.name}.drafts.jsonl"), TypeAdapter(Spent | _Entry), out)
        self._require_own()

    def _forget(self) -> None:
        self.people: dict[int, Person] = {}
        self._saved: set[str] = set()

    def _note(self, entry: _Entry) -> None:
        match entry:
            case _Begun(seed=seed) if seed != self._seed:
                raise BadInput(f"{self.out} was begun with --seed {seed}. Continue with that, or choose another --out.")
            case _Begun():
                self.people[entry.person] = Person(entry.person, entry.outline)
            case Step():
                self.people[entry.person].take(entry)
            case _Saved():
                self._saved.add(entry.sha256)

    def left(self, count: int) -> list[Person]:
        """Those of the first `count` who are not finished."""
        numbers = range(1, count + 1)
        wanted = (self.people.get(n) or Person(n, outline.drawn(self._seed, n, self._faker)) for n in numbers)
        return [person for person in wanted if not person.finished]

    def begun(self, person: Person) -> Person:
        if person.number not in self.people:
            self.add(_Begun(person=person.number, seed=self._seed, outline=person.outline))
        return self.people[person.number]

    def finished(self) -> list[Person]:
        return [person for _, person in sorted(self.people.items()) if person.finished]

    def save(self) -> None:
        """It only ever gains people, and is put in place whole."""
        if not (people := self.finished()):
            return
        self._require_own()
        contexts = outline.contexts()
        rows = [_row(person) | {"contexts": contexts} for person in people]
        content = f"{json.dumps(rows, indent=1, ensure_ascii=False)}\n".encode()
        if (sha256 := hashlib.sha256(content).hexdigest()) not in self._saved:
            self.add(_Saved(sha256=sha256))
        partial = self.out.with_name(f".{self.out.name}.partial")
        partial.write_bytes(content)
        partial.replace(self.out)

    def _require_own(self) -> None:
        if os.path.lexists(self.out) and (
            self.out.is_symlink()
            or not (self._saved and self.out.is_file())
            or hashlib.sha256(self.out.read_bytes()).hexdigest() not in self._saved
        ):
            why = "has been changed since the lab wrote it" if self._saved else "is there already"
            raise BadInput(f"{self.out} {why}, and is never overwritten. Move it away, or choose another --out.")


def _row(person: Person) -> dict[str, Any]:
    """What was repaired goes to its place among the rest."""
    events, domains = [GENERAL, *person.outline.events], [GENERAL, *DOMAINS]
    ordered = sorted(
        person.attributes.items(), key=lambda a: (events.index(a[1].event), domains.index(a[1].information_domain))
    )
    return {
        "kind": "model-written",
        "written_by": ", ".join(sorted(person.writers)),
        "bio": person.outline.bio.model_dump(),
        "information_attributes": {key: attribute.model_dump() for key, attribute in ordered},
    }
