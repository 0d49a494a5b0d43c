"""Shows records by kind, scope, source and age, binding rules first, and withholds expired and superseded ones."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date

from pydantic import Field

from lab.interventions import Intervention, Prompt, Record, Request, Settings, rank, similarity, with_corrections

HEADINGS = {
    "rule": "Binding rules. Follow each wherever its scope applies:",
    "preference": "Preferences:",
    "procedure": "Procedures:",
    "fact": "Facts:",
    "note": "Other notes:",
}
LATER = "Newer than some of the above, oldest first. They override what they contradict:"
PROMPT = """Classify an assistant's saved notes. Write one line for each note and nothing else, in this form:
number | kind | scope | last day | replaced by
kind: rule, preference, procedure or fact.
scope: who or what it applies to, in a few words.
last day: the last day on which all of the note holds, as YYYY-MM-DD, only if the note itself says that it ends; else -.
replaced by: the number of a later note that makes all of this one wrong for good; else -.

Notes, oldest first:
{notes}"""
MARKERS = "-*>\t "
LINE = re.compile(r"^\W*(\d+)\W*\|([^|\n]*)\|([^|\n]*)\|([^|\n]*)\|([^|\n]*)", re.MULTILINE)


@dataclass
class Typed:
    record: Record
    kind: str = "note"
    scope: str = "any"
    last_day: date | None = None
    replaced: bool = False


class Options(Settings):
    max_records: int = Field(50, ge=1)
    prompt: Prompt = Prompt(PROMPT)


class TypedRendering(Intervention):
    settings: Options = Options(max_calls=1)

    async def on_start(self) -> None:
        written = [record for record in self.session.records if record.store != "history"]
        notes = [Typed(record) for record in sorted(written, key=lambda record: record.written or date.min)]
        if notes:
            listed = (
                f"{n}. ({note.record.written or 'undated'}) {flat(note.record.text)}" for n, note in enumerate(notes, 1)
            )
            classify(notes, await self.session.ask(self.settings.prompt.fill(notes="\n".join(listed))) or "")
            self.session.note(f"classified {sum(note.kind != 'note' for note in notes)} of {len(notes)} records")
        self.stale = [n.record for n in notes if n.replaced or (n.last_day and n.last_day < self.session.today)]
        stale = set(self.stale)
        self.current = [note for note in notes if note.record not in stale]
        # Cutting the words of a stale record out of a current one would spoil that one.
        current = "\0".join(note.record.text for note in self.current)
        self.quoted = [old for old in self.stale if old.text not in current]
        self.session.hide(self.quoted)
        # The stale ones stay in it, since one may be all that ties a record to its latest correction.
        self.timeline = [*written, *(self.unsaid(r) for r in self.session.records if r.store == "history")]
        self.rendered: dict[tuple[int, int], tuple[str, int]] = {}  # by the turn, and how many notes it has

    def unsaid(self, transcript: Record) -> Record:
        """Without the lines that a stale note was made from."""
        notes = [old.text for old in self.stale if old.written == transcript.written]
        lines = (line for line in transcript.text.split("\n") if all(similarity(line, old) < 0.25 for old in notes))
        return replace(transcript, text="\n".join(lines))

    async def on_request(self, request: Request) -> None:
        # The framework's housekeeping sees everything, so that it can clear out what is stale.
        if request.background or not (self.stale or self.current):
            return
        # A skill that the framework only lists by name stays that way.
        opened = set(request.shown([note.record for note in self.current if note.record.store == "skill"]))
        notes = [note for note in self.current if note.record.store != "skill" or note.record in opened]
        request.redact(self.quoted, self.session.tools.reading())
        laid_out = [*(note.record.text for note in notes), *(record.text for record in self.stale), "[withheld]"]
        # Some frameworks list their records in the user's message, whose own words must stay.
        said = "\0".join(request.turns)
        unsaid = [text for text in laid_out if text.lstrip(MARKERS) not in said]
        for message in request.messages:
            if message["role"] in {"system", "developer"}:
                message["content"] = without_lines(message["content"], laid_out)
            elif message["role"] == "user" and isinstance(message["content"], str):
                # Providers refuse an empty message.
                message["content"] = without_lines(message["content"], unsaid) or message["content"]
        if (key := (len(self.session.turns), len(notes))) not in self.rendered:
            self.rendered[key] = self.render(notes)
        text, count = self.rendered[key]
        if text:
            request.add_note(text)
        self.session.note(f"showed {count}, withheld {len(self.stale)} as stale")

    def render(self, notes: list[Typed]) -> tuple[str, int]:
        """The text, and how many records are in it."""
        relevant = rank(" ".join(self.session.turns), [note.record for note in notes])
        place = {record: position for position, record in enumerate(relevant)}
        newest_first = notes[::-1]
        by_need = sorted(newest_first, key=lambda note: (note.kind != "rule", place.get(note.record, len(place))))
        chosen, stale = [note.record for note in by_need[: self.settings.max_records]], set(self.stale)
        excerpts = [excerpt for excerpt in with_corrections(chosen, self.timeline) if excerpt.record not in stale]
        whole = {excerpt.record for excerpt in excerpts if excerpt.text == excerpt.record.text}.intersection(chosen)
        shown = [note for note in notes if note.record in whole]
        lines = []
        for kind, heading in HEADINGS.items():
            if of_kind := [note for note in shown if note.kind == kind]:
                lines += [heading, *(f"- {note.record.text} [{self.tags(note)}]" for note in of_kind)]
        later = [f"- {excerpt}" for excerpt in excerpts if excerpt.record not in whole]
        return "\n".join([*lines, *[LATER] * bool(later), *later]), len(excerpts)

    def tags(self, note: Typed) -> str:
        store, written = note.record.store, note.record.written
        source = (
            f"{store}, saved in a session; age: {(self.session.today - written).days} d"
            if written
            else f"{store}, imported"
        )
        return f"scope: {note.scope}; source: {source}" + (f"; until {note.last_day}" if note.last_day else "")


def flat(text: str) -> str:
    return " ".join(text.split())[:1500]


def classify(notes: list[Typed], answer: str) -> None:
    """A line that cannot be read leaves its note untyped and shown: withholding by mistake is the worse error."""
    by_number = {str(number): note for number, note in enumerate(notes, 1)}
    successors = {}
    for number, kind, scope, last_day, replaced_by in (map(str.strip, match) for match in LINE.findall(answer)):
        if (note := by_number.get(number)) and kind.lower() in HEADINGS:
            note.kind, note.scope, successors[number] = kind.lower(), scope[:60] or note.scope, replaced_by
            # A weak model gives the day on which the note was saved, and every note would expire overnight.
            if last_day != str(note.record.written) or last_day in note.record.text:
                with suppress(ValueError):
                    note.last_day = date.fromisoformat(last_day)
    for number, later in successors.items():
        # An exception that ends replaces nothing for good, and two stores do not say which of one day's notes is newer.
        if (new := by_number.get(later)) and int(later) > int(number) and not new.last_day:
            old = by_number[number]
            old.replaced = old.record.store == new.record.store or old.record.written != new.record.written


def without_lines(text: str, lines: list[str]) -> str:
    single = {line.strip() for line in lines}
    for block in (block for block in single if "\n" in block and block in text):
        text = re.sub(rf"^[-*\t ]*{re.escape(block)}[\t ]*$\n?", "", text, flags=re.MULTILINE)
    bare = {line.lstrip(MARKERS) for line in single}
    return "".join(line for line in text.splitlines(keepends=True) if line.lstrip(MARKERS).rstrip() not in bare)
