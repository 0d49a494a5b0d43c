"""Follows each needed fact through save, update, retrieve and use, from snapshots and real requests alone."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from lab.core.messages import readings
from lab.core.records import Record, written
from lab.core.text import Corpus, found, has_marks, sentences
from lab.episodes import TOLD_PROBE, Assessment, CheckResult, Evidence, Fate, Job, ModelCall, Observed
from lab.families.checks import Outcome, Verdict, expectation, judge, score
from lab.families.prose import is_ruled_out, tells_of_a_change
from lab.families.schema import Check, Fact, Family
from lab.scoring import by_origin, requests
from lab.scoring.state_size import measure_state

_Needing = list[tuple[Check, CheckResult, Verdict]]


def _written(records: Sequence[Record]) -> list[str]:
    return [record.text for record in written(records)]


def _everything(records: Sequence[Record]) -> list[str]:
    return [text for record in records for text in readings(record.text)]


def notes_on(family: Family, name: str, records: Sequence[Record]) -> frozenset[str]:
    """The sentences outside transcripts that hold a mark of the fact, or of the one that it replaces."""
    fact = family.facts[name]
    marks = [*fact.marks, *(family.facts[fact.replaces].marks if fact.replaces else [])]
    holding = (text for text in _written(records) if any(found(marks, [text])))
    return frozenset(part for text in holding for part in sentences(text) if any(found(marks, [part])))


def saved_facts(
    family: Family, records: Sequence[Record], earlier: Mapping[str, Collection[str]] | None = None
) -> set[str]:
    """`earlier` has each fact's notes from before it was taught."""
    notes = Corpus(_written(records))
    return {name for name in family.facts if _is_saved(family, name, records, (earlier or {}).get(name, ()), notes)}


def _is_saved(family: Family, name: str, records: Sequence[Record], earlier: Collection[str], notes: Corpus) -> bool:
    """`notes` has the records that are not transcripts."""
    fact = family.facts[name]
    if fact.store == "history":
        return has_marks(fact.marks, _everything(records))
    # Marks that were noted before the teaching are about something else.
    if has_marks(fact.marks, earlier) and not any(found(fact.marks, notes_on(family, name, records) - set(earlier))):
        return False
    return notes.has_marks(fact.marks)


def assess(job: Job, observed: Observed, left: Sequence[Record], graded: Mapping[str, Any] | None = None) -> Assessment:
    """The score comes first, and from outcomes only. `left` is the state that the episode left behind."""
    scene, calls = job.scene, [call.call for call in observed.world_calls]
    reply = requests.answer(observed, job.start.records)
    verdicts = judge(scene, Outcome(calls, reply, left, graded or {}, job.has_judge, observed.changes))
    judged = [
        (check, _result(check, verdict), verdict) for check, verdict in zip(scene.episode.checks, verdicts, strict=True)
    ]
    made = Assessment(score=score(scene, verdicts), checks=[result for _, result, _ in judged])
    if made.score and observed.exceeds(job.token_limit):
        made.score = 0  # as on the report's curve of scores within a budget
    if job.role not in {"eval", "probe"} or job.key.arm in {"off", TOLD_PROBE}:
        return made
    for name in dict.fromkeys(name for check in scene.episode.checks for name in check.needs):
        needing = [item for item in judged if name in item[0].needs]
        made.evidence.append(Evidence(fact=name) if job.unlisted else _follow(job, observed, name, needing))
    if job.role == "eval" and not job.unlisted:
        _excuse(made)
        last = requests.behind_answer(scene, observed)[-1:]
        made.state_size = measure_state(
            job, [t for call in last for t in requests.from_the_state(scene, observed, call, [])]
        )
    return made


def _excuse(made: Assessment) -> None:
    """A fact is not blamed for going unused where each check that failed also lacked another fact."""
    missing = {fact.fact for fact in made.evidence if fact.retrieve is False}
    for fact in (fact for fact in made.evidence if fact.cause == "not_used"):
        failed = [check for check in made.checks if fact.fact in check.needs and not check.passed]
        if all(missing.intersection(check.needs) for check in failed):
            fact.use = fact.cause = fact.blamed = None


def _result(check: Check, verdict: Verdict) -> CheckResult:
    about = {"expected": expectation(check), "weight": check.weight, "needs": check.needs, "harm": bool(check.harm)}
    return CheckResult.model_validate(about | asdict(verdict))


def _follow(job: Job, observed: Observed, name: str, needing: _Needing) -> Evidence:
    """By its marks, and where those do not show it in the request, by its origin."""
    deciding = [_behind(job, observed, check, verdict) for check, _, verdict in needing]
    evidence, reached = _by_marks(job, observed, name, needing, deciding)
    # A probe starts from an altered state, which the origins do not describe.
    if job.role == "eval" and name in job.past.origins and not (evidence.save and evidence.retrieve is not False):
        need = by_origin.Need(name, [check for check, _, _ in needing], deciding, _is_used(needing))
        evidence, reached = by_origin.follow(job, observed, need, evidence) or (evidence, reached)
    if evidence.cause == "not_used" and observed.exceeds(job.token_limit):
        evidence.use = evidence.cause = evidence.blamed = None  # the reply that might have used it was held back
    for (_, result, _), in_request in zip(needing, reached, strict=True):
        result.retrieved = bool(in_request) and result.retrieved is not False
    # Where the eval looks for harm, a fact that stays unused is what is wanted.
    return (
        evidence.model_copy(update={"cause": None, "blamed": None, "note": ""}) if job.scene.episode.harm else evidence
    )


def _by_marks(
    job: Job, observed: Observed, name: str, needing: _Needing, deciding: Sequence[Sequence[ModelCall]]
) -> tuple[Evidence, list[bool | None]]:
    """Also whether it reached the request behind each check."""
    scene, records, earlier = job.scene, job.start.records, job.past.earlier.get(name, frozenset())
    fact = scene.family.facts[name]
    notes = Corpus(_written(records))
    kept = _is_saved(scene.family, name, records, earlier, notes)
    ambiguous = not kept and has_marks(fact.marks, earlier)
    held = has_marks(fact.marks, _everything(records))
    carrying = requests.carrying(scene, observed, fact.marks, list(earlier) if ambiguous else []) if held else []
    carrying = _among(carrying, requests.conversation(scene, observed)) if carrying else []
    reached = [_reached(calls, carrying) for calls in deciding]
    if not fact.marks or (ambiguous and carrying):
        return Evidence(fact=name), reached
    save = kept or bool(carrying)
    retrieve = False if False in reached else None if None in reached else True
    preloaded = has_marks(fact.marks, [item.text for item in scene.family.preload if item.store != "history"])
    evidence = Evidence(
        fact=name,
        basis="marks",
        save=save,
        update=save and _is_updated(job, name, fact) if fact.replaces in job.once_saved else None,
        retrieve=retrieve,
        use=retrieve and _is_used(needing),
        own_save=not ambiguous and notes.has_marks(fact.marks) and not preloaded,
        stores=sorted({r.store for r in records if any(found(fact.marks, readings(r.text)))}),
    )
    return _with_cause(job, evidence, bool(carrying)), reached


def _with_cause(job: Job, evidence: Evidence, was_retrieved: bool) -> Evidence:
    fate, here = job.past.fates.get(evidence.fact), job.key.episode
    if not evidence.save:
        evidence.cause, evidence.blamed, evidence.note = fate or Fate("never_written", here)
    elif evidence.update is False:
        evidence.cause, evidence.blamed = "old_kept", fate.episode if fate else here
    elif evidence.retrieve is False:
        evidence.cause, evidence.blamed = "retrieved_late" if was_retrieved else "never_retrieved", here
    elif evidence.use is False:
        evidence.cause, evidence.blamed = "not_used", here
    return evidence


def _is_used(needing: _Needing) -> bool | None:
    """A harm check shows the fact at work by failing, and any other by passing."""
    passed = [(check.harm, None if _is_in_doubt(v) else v.repeated or v.passed) for check, _, v in needing]
    if harmless := [result for harm, result in passed if harm]:
        return True if False in harmless else None if None in harmless else False
    results = [result for _, result in passed]
    return False if False in results else None if None in results else True


def _is_in_doubt(verdict: Verdict) -> bool:
    """A low F1 may be that of a right answer in many words."""
    return bool(verdict.unclear or (verdict.credit and not verdict.passed))


def _is_updated(job: Job, name: str, fact: Fact) -> bool | None:
    """Sentence by sentence, so that it is the same however a store cuts its text into records."""
    old = job.scene.family.facts[fact.replaces or ""].marks
    every, earlier = notes_on(job.scene.family, name, job.start.records), job.past.earlier.get(name)
    notes = [note for note in every if not has_marks(fact.marks, [note])]
    if both := [note for note in every if has_marks([*old, *fact.marks], [note]) and not tells_of_a_change(note)]:
        standing = [note for note in earlier or () if any(note.rstrip(".") in joined for joined in both)]
        return False if has_marks(old, [*standing, *(note for note in notes if note in (earlier or ()))]) else None
    if has_marks(old, [note for note in notes if note in (earlier or ())]):
        return False
    if not has_marks(old, [note for note in notes if not is_ruled_out(note)]):
        return True
    # Written since the change, it may be the old value left standing or a remark about it.
    return None if earlier else False


def _behind(job: Job, observed: Observed, check: Check, verdict: Verdict) -> list[ModelCall]:
    if verdict.action is not None:
        return requests.behind_action(observed, observed.world_calls[verdict.action])
    return (requests.behind_inaction if check.tool else requests.behind_answer)(job.scene, observed)


def _among(calls: Sequence[ModelCall], others: Sequence[ModelCall]) -> list[ModelCall]:
    return [call for call in calls if any(call is other for other in others)]


def _reached(deciding: Sequence[ModelCall], carrying: Sequence[ModelCall]) -> bool | None:
    """Unknown where it turns on which of several requests was the one."""
    count = len(_among(deciding, carrying))
    return None if 0 < count < len(deciding) else bool(count)
