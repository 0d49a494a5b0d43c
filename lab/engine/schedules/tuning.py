"""Does what GEPA wants next: a batch of trials with one text, or a question to the reflector."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from pydantic import BaseModel

from lab.analysis.statistics.strata import group_by
from lab.core.faults import ATTEMPTS, ENDINGS
from lab.core.messages import text_of
from lab.drafting.drafts import Unsound
from lab.engine.schedules.ablation import AblationSchedule
from lab.engine.studies.tuning_plan import TuningPlan
from lab.episodes import Job, Key, Query, QueryResult, Result, Work
from lab.runfile.reading import RunFile
from lab.runfile.writing import RunWriter
from lab.sandbox.build import Say
from lab.suites.questions import Answer
from lab.tuning import drawn, feedback, placement, reflection, rewards, split
from lab.tuning.optimiser import Chosen, Known, Reflect, Run, next_step
from lab.tuning.split import Trial

_HISTORY = "history"


class History(BaseModel):
    """With the episodes, all that GEPA's path depends on."""

    trials: dict[int, list[Trial]] = {}
    """By condition, those that are over. What faults took from them is never run again, or the path would change."""
    proposals: list[str | None] = []
    queries: int = 0
    """So that a question which is asked again gets a new sample."""
    stalled: tuple[int, list[Trial]] | None = None
    """The last batch that was lost whole."""
    is_over: bool = False
    chosen: str | None = None

    @classmethod
    def of(cls, run: RunFile) -> "History":
        return cls.model_validate(run.decisions().get(_HISTORY, {}))


class TuningSchedule(AblationSchedule):
    """Each text is a condition of the run. Condition 0 has the starting one."""

    def __init__(self, run: RunWriter, planned: TuningPlan, say: Say) -> None:
        super().__init__(run, ())
        self._writer, self._planned, self._say, self._target = run, planned, say, planned.settings.setting
        self.history, self._known = History.of(run), Known()
        self.failure: str | None = None
        """Why the tuning cannot go on."""
        self._texts = [self._target.start, *map(self._target.text_in, run.study.conditions[1:])]
        parts, samples = planned.split, planned.settings.samples
        self._examples = split.examples(parts.training, samples), split.examples(parts.validation, samples)
        self._drawn = drawn.could_be_drawn(parts.training, samples)
        self._step: Run | Reflect | None = None
        self._last_fault = "no eval had a score in both arms"
        self._learn(self.history.trials)

    def next(self) -> Work | None:
        # `_rank` has all that is queued or running.
        while not ((work := super().next()) or self._rank or self.given_up or self.failure or self.history.is_over):
            if isinstance(self._step, Run):
                self._close(self._step)
            else:
                self._begin()
        return work

    def following(self, work: Work, result: Result) -> Iterator[Work]:
        if not ENDINGS[result.ending].scored:
            self._last_fault = result.detail or ENDINGS[result.ending].meaning
        if isinstance(work, Query) and isinstance(result, QueryResult):
            yield from self._read(work, result)
        else:
            yield from super().following(work, result)

    def has_failed(self, condition: int) -> bool:
        return condition in self.given_up

    def _push(self, rank: int, batch: Iterable[Work]) -> None:
        for work in batch:
            if isinstance(work, Job) and work.role == "control":  # no reward reads them
                continue
            if isinstance(work, Job) and work.key.condition:
                work = replace(work, rewording=self._target.rewording(self._texts[work.key.condition]))
            super()._push(rank, [work])

    def _begin(self) -> None:
        self._known.proposals = self.history.proposals
        step = next_step(self._target.start, *self._examples, self._planned.settings.rounds, self._known)
        if isinstance(step, Chosen):
            self.history.is_over, self.history.chosen = True, step.text
            self._save()
            return
        self._step = step
        if isinstance(step, Reflect):
            self._push(0, [self._query(step)])
            return
        if step.text not in self._texts:
            conditions = [*self.run.study.conditions, self._planned.condition(step.text)]
            self._writer.set_study(self.run.study.model_copy(update={"conditions": conditions}))
            self._texts.append(step.text)
        for rank, (family, seed) in enumerate(step.trials):
            self._push(rank, self._open(self._texts.index(step.text), self.run.family(family), seed))

    def _query(self, step: Reflect) -> Query:
        number, name = len(self.history.proposals) + 1, self._target.name
        place, evals = placement.of(self.run, step.pairs, step.text), feedback.on(self.run, step.pairs)
        if step.text and not place:
            self._say(f"Warning: {name} was not seen in this batch's requests. Check that these settings use it.")
        self._say(f"Asking the reflector for text {number}, of at most {self._planned.settings.rounds}.")
        key = Key(self._texts.index(step.text), name, self._sample(), f"text-{number}", "")
        return Query(key, "author", reflection.request(self._target, step.text, place, evals, step.rejected))

    def _close(self, step: Run) -> None:
        """A batch that is lost whole may be the provider's doing. Only if it is lost again is it the text's."""
        condition, self._step = self._texts.index(step.text), None
        self._learn({condition: step.trials})
        is_lost = not any(self._known.pairs[step.text, trial] for trial in step.trials)
        has_no_rival = is_lost and not self.history.trials
        if has_no_rival or (is_lost and self.history.stalled != (condition, step.trials)):
            self.history.stalled = condition, step.trials
            self.failure = f"every trial of a batch was lost to faults: {self._last_fault}"
        else:
            self.history.trials.setdefault(condition, []).extend(step.trials)
        self._save()

    def _learn(self, trials: dict[int, list[Trial]]) -> None:
        found = group_by(rewards.scored(self.run), lambda pair: pair.place[:3])
        for condition, some in trials.items():
            self._known.pairs |= {(self._texts[condition], trial): found[condition, *trial] for trial in some}

    def _read(self, work: Query, result: QueryResult) -> Iterator[Query]:
        assert isinstance(self._step, Reflect)
        ending, call = ENDINGS[result.ending], result.call
        if ending.stops:
            return
        if ending.retried:
            self.failure = f"the reflector gave no reply: {self._last_fault}"
        elif not (ending.scored and call and call.reply):
            self._give_up(self._last_fault)
        else:
            answer = Answer(text_of(call.reply), None, None, call.finish_reason == "length")
            try:
                self.history.proposals.append(reflection.read(answer, self._target, self._step.text, self._drawn))
                self._save()
            except Unsound as problem:
                if work.attempt < ATTEMPTS:
                    said = [call.reply, reflection.for_a_repair(problem)] if answer.text.strip() else []
                    key = work.key._replace(seed=self._sample())
                    yield Query(key, work.to, [*work.messages, *said], work.attempt + 1)
                else:
                    self._give_up(problem.problems[0])

    def _give_up(self, why: str) -> None:
        """A round may be lost, but not the first and not two in a row: that would pass for a text that is best."""
        if any(self.history.proposals[-1:]):
            self._say(f"Warning: the reflector gave no usable text in this round: {why}.")
            self.history.proposals.append(None)
            self._save()
        else:
            self.failure = f"the reflector gave no usable text: {why}"

    def _sample(self) -> int:
        self.history.queries += 1
        self._save()
        return self.history.queries - 1

    def _save(self) -> None:
        self._writer.decide(_HISTORY, self.history.model_dump(mode="json"))
