"""Works out each probe's alteration from the records of a snapshot. `docs/probes.md` defines the probes."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile

from lab.core.errors import BadInput
from lab.core.records import Change, changes, written
from lab.core.text import found, leaves, normalise, raw_needle
from lab.episodes import TOLD_PROBE, Alteration, Job, Snapshot
from lab.families.files import FamilyFile, Scene
from lab.families.schema import Episode, Family
from lab.scoring.chain import Chain, taught_by
from lab.scoring.probes.told import told, told_facts

STORES = ("memory", "profile", "skill", "history")
PROBES = ("replay", "knockout", "swap", "placebo")
BY_STORE = tuple(f"knockout:{store}" for store in STORES)

_OTHER_DRAWS = 60
# Three words or more, so that no key, role or id is taken for text.
_PROSE = re.compile(r"(?<![\w\\])[^\W_]+(?:,? [^\W_]+){2,}")


def chosen(by_store: bool, with_told: bool) -> tuple[str, ...]:
    """`told` runs alone, unless the knockouts from one store are asked for too."""
    return PROBES * (by_store or not with_told) + BY_STORE * by_store + (TOLD_PROBE,) * with_told


def probed(job: Job, name: str, chain: Chain, file: FamilyFile) -> Job:
    """The job that replays an on-arm eval as this probe."""
    if name == TOLD_PROBE:
        key, alteration = job.key._replace(arm=name), told(job.scene, chain)
        return Job(
            key,
            "probe",
            job.scene,
            Snapshot(),
            has_judge=job.has_judge,
            alteration=alteration,
            token_limit=job.token_limit,
        )
    scene, lacking = job.scene, {"records", "rewrite"} & set(chain.condition.unsupported)
    if name == "replay":
        alteration = Alteration()
    elif lacking:
        alteration = Alteration(impossible=f"the driver does not support {min(lacking)}")
    elif name == "swap":
        alteration, scene = _swap(job, chain, file)
    elif name == "placebo":
        alteration = _placebo(job, _knockout(job, chain, STORES))
    else:
        alteration = _knockout(job, chain, name.split(":")[1:] or STORES)
    if alteration.remove and {"remove", "write"} & set(chain.condition.unsupported):
        alteration = Alteration(impossible="the driver cannot remove and write records")
    return replace(job, key=job.key._replace(arm=name), role="probe", scene=scene, alteration=alteration)


def targets(family: Family, episode: Episode) -> dict[str, object]:
    """All that the eval's probes alter or tell, by fact."""
    earlier = list(takewhile(lambda other: other.id != episode.id, family.episodes))
    altered = _with_replaced(family, _needed(episode))
    return {
        name: (name in altered, fact.marks, fact.says, [other.id for other in earlier if name in other.teaches])
        for name, fact in ((name, family.facts[name]) for name in told_facts(family, episode))
    }


def _needed(episode: Episode) -> list[str]:
    return list(dict.fromkeys(name for check in episode.checks for name in check.needs))


def _with_replaced(family: Family, names: list[str]) -> list[str]:
    for name in names:
        if (older := family.facts[name].replaces) and older not in names:
            names.append(older)
    return names


def _patterns(marks: Sequence[str]) -> list[str]:
    """Longest first, so that a mark which holds another goes whole."""
    return [raw_needle(mark) for mark in sorted(set(marks), key=lambda mark: (-len(mark), mark))]


def _knockout(job: Job, chain: Chain, stores: Sequence[str]) -> Alteration:
    family = job.scene.family
    names = _with_replaced(family, _needed(job.scene.episode))
    if not names:
        return Alteration(impossible="no check names a fact that it needs")
    patterns = _patterns(list(leaves([family.facts[name].marks for name in names])))
    alteration = Alteration(gone=patterns, everywhere=len(stores) > 1)
    alteration.edits = {store: [(pattern, "") for pattern in patterns] for store in stores if patterns}
    # The earliest first, or undoing a correction would put back what it corrected.
    order = [name for step, _, _ in chain.teachings for name in sorted(taught_by(step)) if name in names]
    made = (change for name in dict.fromkeys(order) for change in _in_other_words(job, chain, name))
    if undone := [change for change in made if change.after and change.after.store in stores]:
        _undo(undone, chain, alteration)
    return alteration


def _in_other_words(job: Job, chain: Chain, name: str) -> Iterator[Change]:
    """What the fact's teaching wrote, where no record but a transcript has its marks."""
    facts, records = job.scene.family.facts, job.start.records
    marks, every_mark = facts[name].marks, [mark for fact in facts.values() for mark in fact.marks]
    if any(found(marks, [record.text for record in written(records)])):
        return
    # A paraphrase may sit in memory while the marks sit in a transcript, and it must go too.
    in_history = any(found(marks, [record.text for record in records]))
    for change in chain.written_for(name):
        if change.after and change.after.store == "history":
            yield from [change] * (not in_history)
        elif change.after and not (marks and any(found(every_mark, [change.after.text]))):
            yield change


def _undo(undone: Sequence[Change], chain: Chain, alteration: Alteration) -> None:
    """Later episodes may have reworded a record, so it is followed to the form that it has now."""
    forms = [change.after for change in undone]
    for _, before, after in chain.teachings:
        became = {c.before: c.after for c in reversed(changes(before.records, after.records)) if c.before}
        forms = [form and became.get(form, form) for form in forms]
    left = {(record.store, record.text): record for record in reversed(chain.snapshot.records)}
    for change, form in zip(undone, forms, strict=True):
        if form and (now := left.pop((form.store, form.text), None)):
            alteration.remove.append(now)
            alteration.restore += [change.before] if change.before else []


def _placebo(job: Job, knockout: Alteration) -> Alteration:
    marks = re.compile("|".join(knockout.gone) or "(?!)")
    owed: Counter[str] = Counter()
    lines: dict[bool, list[tuple[str, str]]] = {True: [], False: []}  # by whether they bear on a needed fact
    removed = set(knockout.remove)
    for record in job.start.records:
        undone = record in removed
        owed[record.store] += len(record.text) if undone else sum(map(len, marks.findall(record.text)))
        for line in record.text.splitlines() if record.store == "history" else [record.text]:
            lines[undone or bool(marks.search(line))].append((record.store, line))
    if not +owed:
        return Alteration(impossible="the knockout cuts nothing")
    spared = normalise(" ".join(line for _, line in lines[True]))
    spans = Counter((store, text) for store, line in lines[False] if owed[store] for text in _PROSE.findall(line))
    cuts = dict.fromkeys(spans, "")
    # Each store gives its own share first. Then any of them makes up what another lacked.
    for pooled in (False, True):
        for (store, text), copies in spans.items():
            left, had = owed.total() if pooled else owed[store], len(cuts[store, text])
            if left > 0 and (cut := _opening(text, had + math.ceil(left / copies), spared)):
                cuts[store, text] = cut
                owed[store] -= (len(cut) - had) * copies
    if owed.total() > 0:
        return Alteration(impossible="those stores hold too little other text")
    edits: dict[str, list[tuple[str, str]]] = {}
    for (store, text), cut in cuts.items():
        if cut:  # only where the whole span stands, or a common opening would go from everywhere
            edits.setdefault(store, []).append((f"{re.escape(cut)}(?={re.escape(text[len(cut) :])})", ""))
    kept = [pattern for pattern in knockout.gone if any(re.search(pattern, r.text) for r in job.start.records)]
    return Alteration(edits=edits, kept=kept)


def _opening(text: str, size: int, spared: str) -> str:
    """Its first whole words, up to at least this size. Nothing, if it also stands beside a needed mark."""
    ends = (word.end() for word in re.finditer(r"[^\W_]+", text))
    return "" if normalise(text) in spared else text[: next((end for end in ends if end >= size), len(text))]


def _swap(job: Job, chain: Chain, file: FamilyFile) -> tuple[Alteration, Scene]:
    scene = job.scene
    marks = list(leaves([scene.family.facts[name].marks for name in _needed(scene.episode)]))
    in_marks = [key for key, value in scene.drawn.items() if value.strip() and any(found([value], marks))]
    groups = {key.partition(".")[0] for key in in_marks}
    if not groups:
        return Alteration(impossible="no needed fact has a drawn mark"), scene
    literal = (
        name for name in _needed(scene.episode) if (fact := scene.family.facts[name]).marks and fact.store != "history"
    )
    if any(c.after and c.after.store != "history" for name in literal for c in _in_other_words(job, chain, name)):
        return Alteration(impossible="the fact may be in the state in other words, which cannot be swapped"), scene
    for drawn in _redraws(file, scene.drawn, groups, in_marks):
        with suppress(BadInput):
            swapped = file.scene(drawn, scene.episode.id)
            # A linked value may be in the eval's own text, which must stay as it was.
            if swapped.shown() != scene.shown():
                continue
            new = {raw_needle(scene.drawn[key]): drawn[key] for key in in_marks}
            order = _patterns([scene.drawn[key] for key in in_marks])
            held = [pattern for pattern in order if any(re.search(pattern, r.text) for r in job.start.records)]
            # A value may be drawn in two forms, as 8350 and 8,350 are, and each is to give way to its like.
            keys = sorted(in_marks, key=lambda key: -len(scene.drawn[key]))
            edits = [(raw_needle(scene.drawn[key], exact), drawn[key]) for exact in (True, False) for key in keys]
            return Alteration(
                edits=dict.fromkeys(STORES, edits),
                gone=order,
                everywhere=True,
                kept=[raw_needle(new[pattern]) for pattern in held],
                drawn=drawn,
            ), swapped
    return Alteration(impossible="no other value fits the eval's own text"), scene


def _redraws(file: FamilyFile, drawn: dict[str, str], groups: set[str], keys: list[str]) -> Iterator[dict[str, str]]:
    """The draw with these groups of values drawn afresh, such that each mark is new to the family."""
    taken, start = [normalise(value) for value in drawn.values()], sum("".join(drawn.values()).encode())
    for number in range(_OTHER_DRAWS):
        other = file.draw(-1 - start - number)
        if not any(normalise(other[key]) in taken or any(found([drawn[key]], [other[key]])) for key in keys):
            yield {key: other[key] if key.partition(".")[0] in groups else value for key, value in drawn.items()}
