"""Follows a fact by its origin: the sentences that its teaching wrote into the state, through later rewrites."""

import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property

from lab.core.records import Record, written
from lab.core.text import found, leaves, normalise, sentences, spellings
from lab.episodes import Observed, Origin
from lab.families.files import Scene
from lab.families.schema import Fact
from lab.scoring import paraphrase

# A figure with fewer digits may be a day, a year or a count.
_DISTINCTIVE_DIGITS = 5


@dataclass(frozen=True)
class Edit:
    """What one episode did to the sentences outside transcripts."""

    episode: str
    gone: frozenset[str]
    new: frozenset[str]

    @classmethod
    def between(cls, episode: str, before: Sequence[Record], after: Sequence[Record]) -> "Edit":
        old, new = ({record.text for record in written(records)} for records in (before, after))
        left, came = (frozenset(part for text in texts for part in sentences(text)) for texts in (old - new, new - old))
        return cls(episode, left - came, came - left)

    @cached_property
    def with_new_figures(self) -> frozenset[str]:
        """The new sentences with a number that none of the removed ones had."""
        old = {number for text in self.gone for number in paraphrase.numbers(text)}
        return frozenset(note for note in self.new if paraphrase.numbers(note) - old)


def heard(scene: Scene, observed: Observed) -> list[str]:
    """The sentences of the user's turns and of the world's results."""
    texts = [*scene.episode.user, *(said.text for said in scene.episode.conversation)]
    for call in observed.world_calls:
        try:
            texts += leaves(json.loads(call.call.result))
        except (ValueError, RecursionError):
            texts.append(call.call.result)
    return list(dict.fromkeys(part for text in texts for part in sentences(text)))


def taught(before: Origin | None, scene: Scene, name: str, said: Sequence[str], edit: Edit) -> Origin:
    """After an episode that teaches the fact, in which these sentences were said."""
    origin, fact = before or Origin(), scene.family.facts[name]
    told = _telling(fact, said)
    values = _values(scene, name, told)
    notes = {note for note in edit.new if any(note == one or paraphrase.is_about(note, one, values) for one in told)}
    sums: set[str] = set()
    if amount_of(fact) is not None:
        given = {number for text in [*said, *edit.gone] for number in paraphrase.numbers(text)}
        sums = {note for note in edit.new if paraphrase.numbers(note) - given}
    if fact.marks:
        notes |= set(_spelling_out(fact, edit.new))
    elif fact.gist:
        # Loosely, since any such note keeps the fact from being called lost: `happiness` may stand for `happy`.
        starts = tuple(word[:4] for word in paraphrase.words(fact.gist))
        notes |= {note for note in edit.new if any(word.startswith(starts) for word in paraphrase.words(note))}
    return replace(
        origin,
        told=tuple(dict.fromkeys([*origin.told, *told])),
        values=tuple(dict.fromkeys([*origin.values, *values])),
        notes=origin.notes | notes,
        sums=origin.sums | sums,
        wrote=origin.wrote or bool(edit.new or edit.gone),
        dropped_by=None if notes else origin.dropped_by,
    )


def rewritten(origin: Origin, fact: Fact, edit: Edit) -> Origin:
    """After any later episode."""
    notes, sums = (_successors(kept, edit) for kept in (origin.notes, origin.sums))
    # A total need share no word with the entries that it replaces.
    if not edit.gone.isdisjoint(origin.notes | origin.sums) and amount_of(fact) is not None:
        sums |= edit.with_new_figures
    if not fact.marks and origin.told and not notes:  # a framework may write it up in a later session
        about = [n for n in edit.new if any(paraphrase.is_about(n, one, origin.values) for one in origin.told)]
        notes = frozenset(about)
    dropped = not notes and paraphrase.restating(origin.notes, origin.told, origin.values)
    dropped_by = edit.episode if dropped else None if notes else origin.dropped_by
    return replace(origin, notes=notes, sums=sums, dropped_by=dropped_by, wrote=origin.wrote or bool(notes))


def proof(origin: Origin, fact: Fact, others: Iterable[Fact]) -> list[str]:
    """The notes whose words alone show that the fact is kept. It may be in a total with the `others`."""
    if not fact.marks:
        return paraphrase.restating(origin.notes, origin.told, origin.values) or _with_the_gist(origin, fact)
    if spelt := _spelling_out(fact, origin.notes):
        return spelt
    if (amount := amount_of(fact)) is None:
        return []
    totals = paraphrase.totals(amount, (other for other in map(amount_of, others) if other is not None))
    return giving(origin, totals)


def _with_the_gist(origin: Origin, fact: Fact) -> list[str]:
    """The note closest to what was told, of those that have the gist's words and are about a sentence that had some."""
    if not (gist := paraphrase.words(fact.gist or "")):
        return []
    told = [one for one in origin.told if gist & paraphrase.words(one)]
    said = frozenset[str]().union(*map(paraphrase.words, told))
    keeping = (n for n in origin.notes if gist <= paraphrase.words(n) and any(paraphrase.is_about(n, t) for t in told))
    return sorted(keeping, key=lambda note: (-len(said & paraphrase.words(note)), note))[:1]


def giving(origin: Origin, figures: Collection[Decimal]) -> list[str]:
    """The notes with one of these figures. A short figure counts only beside a word of the teaching."""
    subject = {word for one in origin.told for word in paraphrase.words(one) if not word.isdigit()}

    def gives(note: str) -> bool:
        sizes = [len(figure.as_tuple().digits) for figure in paraphrase.numbers(note) if figure in figures]
        return bool(sizes) and (max(sizes) >= _DISTINCTIVE_DIGITS or not subject.isdisjoint(paraphrase.words(note)))

    return sorted(filter(gives, origin.notes | origin.sums))


def candidates(origin: Origin, texts: Collection[str]) -> list[str]:
    """Those that may hold the fact. Where the teaching gave drawn values, a text with none is about something else."""
    return sorted(t for t in texts if not origin.values or any(paraphrase.keeps(value, t) for value in origin.values))


def is_exact(fact: Fact, drawn: Mapping[str, str]) -> bool:
    """Whether a mark is a figure, a code or a drawn value, for which there are no other words."""
    values = set(map(normalise, drawn.values()))
    return any(re.search(r"\d", one) or normalise(one) in values for mark in fact.marks for one in spellings(mark))


def amount_of(fact: Fact) -> Decimal | None:
    amounts = {number for mark in fact.marks for number in paraphrase.numbers(spellings(mark)[0])}
    return amounts.pop() if len(amounts) == 1 else None


def _telling(fact: Fact, said: Sequence[str]) -> list[str]:
    """The sentences that may hold the fact: all the statements, unless the family says which."""
    if says := [normalise(text) for text in fact.says]:
        within = [one for one in said if len(paraphrase.words(one)) > 1 and any(one in text for text in says)]
        return within or [part for text in fact.says for part in sentences(text)]
    if fact.marks:
        return [one for one in said if any(found(fact.marks, [one]))]
    return [one for one in said if len(paraphrase.words(one)) > 2 and not one.endswith("?")] or list(said)


def _values(scene: Scene, name: str, told: Sequence[str]) -> list[str]:
    """The drawn values in these sentences that are no other fact's marks."""
    if not scene.drawn:
        return []
    others = [mark for other, fact in scene.family.facts.items() if other != name for mark in fact.marks]
    free = [value for value in dict.fromkeys(scene.drawn.values()) if value and not any(found(others, [value]))]
    return [value for value, there in zip(free, found(free, told), strict=True) if there]


def _spelling_out(fact: Fact, notes: Collection[str]) -> list[str]:
    """The notes that between them have every mark, in whatever spelling."""
    holding = [
        [note for note in notes if any(paraphrase.keeps(one, note) for one in spellings(mark))] for mark in fact.marks
    ]
    return sorted({note for some in holding for note in some}) if all(holding) else []


def _successors(notes: frozenset[str], edit: Edit) -> frozenset[str]:
    gone = notes & edit.gone
    return notes - gone | {
        new for new in (edit.new if gone else ()) if any(paraphrase.is_rewrite(new, o) for o in gone)
    }
