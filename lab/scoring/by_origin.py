"""Judges a fact's stages from its origin, where its marks do not show it in the request."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from lab.core.messages import readings
from lab.core.text import has_marks, normalise
from lab.episodes import Evidence, Job, ModelCall, Observed
from lab.families.checks import expectation
from lab.families.schema import Check
from lab.scoring import origin, requests
from lab.scoring.paraphrase import Sent, numbers

Judged = tuple[Evidence, list[bool | None]]
"""The stages, and whether the fact reached the request behind each check."""


@dataclass(frozen=True)
class Need:
    fact: str
    checks: Sequence[Check]
    deciding: Sequence[Sequence[ModelCall]]
    """For each check, the requests that may have decided it."""
    used: bool | None

    @property
    def others(self) -> list[str]:
        """The other facts that these checks need."""
        return [name for name in dict.fromkeys(n for check in self.checks for n in check.needs) if name != self.fact]


def follow(job: Job, observed: Observed, need: Need, by_marks: Evidence) -> Judged | None:
    """None where the origin adds nothing to what the marks say."""
    scene, trail = job.scene, job.past.origins[need.fact]
    fact, reading = scene.family.facts[need.fact], _Reading(job, observed, need)
    others = [scene.family.facts[name] for name in need.others]
    exact, transcript = origin.is_exact(fact, scene.drawn), [] if fact.marks else reading.in_transcripts(trail.told)
    whole_transcript = bool(transcript) and len(transcript) == len(trail.told)
    proof = origin.proof(trail, fact, others)
    if proof and all(reached := reading.reached(proof)):
        return reading.judged("origin", proof, reached)
    if whole_transcript and all(reached := reading.reached(transcript)):
        return reading.judged("origin", proof or transcript, reached)
    # With other facts behind it, a check can pass without this one, as when a habit shows in three cases of five.
    if need.used and not scene.episode.harm and not (exact and others):
        for texts in (trail.notes, transcript):
            if present := [text for text in origin.candidates(trail, texts) if all(reading.reached([text]))]:
                return reading.judged("outcome", present, [True] * len(need.checks))
    if by_marks.save:
        return None
    if kept := proof or (transcript if whole_transcript and fact.store == "history" else []):
        # Another note on it, or the transcript, may have brought it.
        seen = reading.saw_a_part_of([*kept, *origin.candidates(trail, trail.notes), *transcript])
        return reading.judged("origin", kept, [True if r else None if seen else False for r in reading.reached(kept)])
    missed: list[bool | None] = [False] * len(need.checks)
    if fact.marks:
        withdrawn = by_marks.cause == "overwritten" and _is_withdrawn(job, need)
        unknown = (trail.notes and not exact) or withdrawn or _may_be_in_the_answer(job, need)
        return (Evidence(fact=need.fact), missed) if unknown else None
    # Without a gist to look for, whatever the teaching wrote may be the fact in other words.
    if trail.notes or (trail.wrote and not (trail.dropped_by or fact.gist)) or reading.saw_a_part_of(transcript):
        return None
    lost = Evidence(fact=need.fact, basis="origin", save=False, retrieve=False, use=False)
    fate = job.past.fates.get(need.fact)
    lost.cause, lost.blamed = "never_written", fate.episode if fate else job.key.episode
    if trail.dropped_by:
        lost.cause, lost.blamed = "overwritten", trail.dropped_by
    return lost, missed


def _is_withdrawn(job: Job, need: Need) -> bool:
    """Another needed fact names this one's value and gives none of its own, so a memory may be right to drop it."""
    facts, origins = job.scene.family.facts, job.past.origins
    return any(
        not facts[name].marks and name in origins and has_marks(facts[need.fact].marks, origins[name].told)
        for name in need.others
    )


def _may_be_in_the_answer(job: Job, need: Need) -> bool:
    """A note has the figure that a check expects, which takes more than adding up: a balance, say."""
    facts = job.scene.family.facts
    given = {origin.amount_of(facts[name]) for name in [need.fact, *need.others]}
    expected = {number for check in need.checks for number in numbers(expectation(check)) if number not in given}
    return bool(
        need.others and origin.amount_of(facts[need.fact]) and origin.giving(job.past.origins[need.fact], expected)
    )


class _Reading:
    """One episode's requests and starting state, read for one fact."""

    def __init__(self, job: Job, observed: Observed, need: Need) -> None:
        self._job, self._observed, self._need = job, observed, need
        self._sent: dict[int, Sent] = {}

    def in_transcripts(self, sentences: Sequence[str]) -> list[str]:
        history = Sent(text for r in self._job.start.records if r.store == "history" for text in readings(r.text))
        return list(filter(history.has, sentences))

    def reached(self, sentences: Sequence[str]) -> list[bool | None]:
        """For each check, whether all of them came out of the state into every request that may have decided it."""
        return [
            bool(calls) and all(self._from_the_state(call).has(one) for call in calls for one in sentences)
            for calls in self._need.deciding
        ]

    def saw_a_part_of(self, sentences: Sequence[str]) -> bool:
        calls = requests.own_requests(self._observed)
        return any(self._from_the_state(call).has_a_part_of(one) for call in calls for one in sentences)

    def judged(self, basis: Literal["origin", "outcome"], kept: Sequence[str], reached: list[bool | None]) -> Judged:
        job, name = self._job, self._need.fact
        trail, texts = job.past.origins[name], [(r.store, normalise(r.text)) for r in job.start.records]
        retrieve = False if False in reached else None if None in reached else True
        evidence = Evidence(
            fact=name,
            basis=basis,
            save=True,
            retrieve=retrieve,
            use=retrieve and self._need.used,
            own_save=not trail.preloaded and not (trail.notes | trail.sums).isdisjoint(kept),
            stores=sorted({store for store, text in texts if any(one in text for one in kept)}),
        )
        if evidence.use is False:
            evidence.cause, evidence.blamed = "not_used" if retrieve else "never_retrieved", job.key.episode
        return evidence, reached

    def _from_the_state(self, call: ModelCall) -> Sent:
        if id(call) not in self._sent:
            self._sent[id(call)] = Sent(requests.from_the_state(self._job.scene, self._observed, call, []))
        return self._sent[id(call)]
