"""Runs GEPA from its start against what is known so far, up to the first thing that is not.

GEPA is seeded, so it takes the same path each time. It therefore needs no state of its own, which would be a pickle,
and it calls no model and runs no episode: the engine does both, within the budget.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from gepa.api import optimize
from gepa.core.adapter import EvaluationBatch
from gepa.core.result import GEPAResult
from gepa.utils.stop_condition import MaxCandidateProposalsStopper

from lab.analysis.pairs import Pair
from lab.tuning import rewards
from lab.tuning.split import BATCH, Example, Trial

_COMPONENT = "text"


@dataclass
class Known:
    pairs: dict[tuple[str, Trial], list[Pair]] = field(default_factory=dict)
    """By text and trial, once that has run. Faults leave pairs out."""
    proposals: list[str | None] = field(default_factory=list)
    """The reflector's, in order. Null where it gave nothing usable."""

    def of(self, text: str, *examples: Example) -> list[Pair]:
        return [pair for trial in _trials(examples) for pair in self.pairs[text, trial]]


@dataclass(frozen=True)
class Run:
    text: str
    trials: list[Trial]


@dataclass(frozen=True)
class Reflect:
    text: str
    pairs: list[Pair]
    """Of training families alone."""
    rejected: list[str]
    """Earlier rewrites of this text, which did no better in training."""


@dataclass(frozen=True)
class Chosen:
    text: str | None
    """Null if none beat the starting text in validation."""


def next_step(
    start: str, training: list[Example], validation: list[Example], rounds: int, known: Known
) -> Run | Reflect | Chosen:
    adapter: Any = _Adapter(start, validation, known)
    try:
        found: GEPAResult[Any, Any] = optimize(
            {_COMPONENT: start},
            training,
            validation,
            adapter,
            custom_candidate_proposer=adapter.propose,
            reflection_minibatch_size=min(BATCH, len(training)),
            stop_callbacks=MaxCandidateProposalsStopper(rounds),
            logger=_Silent(),
        )
    except _Unknown as unknown:
        return unknown.step
    return _choose([candidate[_COMPONENT] for candidate in found.candidates], validation, known)


def _choose(texts: list[str], validation: list[Example], known: Known) -> Chosen:
    """Not GEPA's own best, which may have bought its reward with a loss."""
    start, before = texts[0], known.of(texts[0], *validation)

    def earned(text: str) -> float:
        return fmean(rewards.reward(rewards.beside(known.of(start, one), known.of(text, one))) for one in validation)

    sound = [text for text in texts if not rewards.losses(before, rewards.beside(before, known.of(text, *validation)))]
    best = max([start, *sound], key=earned)
    return Chosen(None if best == start else best)


def _trials(examples: Sequence[Example]) -> list[Trial]:
    return list(dict.fromkeys(trial for example in examples for trial in example))


class _Unknown(BaseException):
    """Not an Exception, which GEPA would swallow."""

    def __init__(self, step: Run | Reflect) -> None:
        self.step = step


class _Silent:
    def log(self, message: str) -> None:
        pass


class _Adapter:
    propose_new_texts = None

    def __init__(self, start: str, validation: list[Example], known: Known) -> None:
        self._start, self._validation, self._known = start, set(validation), known
        self._proposals = iter(known.proposals)
        self._parent: str | None = None  # of the text that is evaluated next
        self._rejected: dict[str, list[str]] = {}

    def evaluate(
        self, batch: list[Example], candidate: dict[str, str], capture_traces: bool = False
    ) -> EvaluationBatch[Example, None]:
        text, known, parent = candidate[_COMPONENT], self._known, self._parent
        if wanted := [trial for trial in _trials(batch) if (text, trial) not in known.pairs]:
            raise _Unknown(Run(text, wanted))
        rival = self._start if batch[0] in self._validation else text if parent is None else parent
        scores = [rewards.reward(rewards.beside(known.of(rival, one), known.of(text, one))) for one in batch]
        if parent is not None and sum(scores) <= sum(rewards.reward(known.of(parent, one)) for one in batch):
            self._rejected.setdefault(parent, []).append(text)
        self._parent = None
        return EvaluationBatch([None] * len(batch), scores, batch)

    def make_reflective_dataset(
        self, candidate: dict[str, str], evaluated: EvaluationBatch[Example, None], components: list[str]
    ) -> dict[str, list[dict[str, Example]]]:
        return {_COMPONENT: [{"example": example} for example in evaluated.trajectories or []]}

    def propose(
        self, candidate: dict[str, str], dataset: Mapping[str, list[dict[str, Example]]], components: list[str]
    ) -> dict[str, str]:
        text = candidate[_COMPONENT]
        pairs = self._known.of(text, *(record["example"] for record in dataset[_COMPONENT]))
        if not any(map(rewards.has_failed, pairs)):  # only faults kept it from a perfect score
            return {}
        try:
            proposed = next(self._proposals)
        except StopIteration:
            raise _Unknown(Reflect(text, pairs, self._rejected.get(text, []))) from None
        if proposed is None:
            return {}
        self._parent = text
        return {_COMPONENT: proposed}
