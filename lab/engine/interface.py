"""The engine: it prepares a study, and runs a schedule on an executor."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

from lab.engine.coordinator import Coordinator
from lab.engine.events import Listener, Notice, Outcome, ResultSaved, Unit, WorkStarted, during
from lab.engine.executors.interface import Executor
from lab.engine.preparation.model_check import budget_left
from lab.engine.preparation.resources import Needs, Resources, prepare
from lab.engine.reuse.schedule import reusing
from lab.engine.schedules.base import Schedule
from lab.episodes import Result
from lab.runfile.study import ConditionCode, Study
from lab.runfile.writing import RunWriter
from lab.tracing.otlp import exporting


@dataclass(frozen=True)
class Engine:
    executor: Executor
    listener: Listener = lambda event: None
    concurrency: int | None = None
    """Episodes in flight. By default, what the machine's memory allows."""
    checks_models: bool = True
    """Whether each model is tried before anything is built."""
    offline: bool = False
    """Every call must be answered by a reused run, so no key is read and no model is reached."""

    def say(self, text: str) -> None:
        self.listener(Notice(text))

    def prepare(self, study: Study, used: Sequence[ConditionCode], needs: Needs) -> AbstractContextManager[Resources]:
        """`used` has each condition's parts, or none if no episode is to run."""
        return prepare(study, used, needs, self.executor, self.listener, self.checks_models, self.offline)

    def run(
        self, run: RunWriter, schedule: Schedule, resources: Resources, unit: Unit, total: int, done: int = 0
    ) -> Outcome:
        """Runs until the schedule is empty or something stops it. The counts are only for showing progress."""
        if any(resources.spent):
            tokens, cost = run.spent()
            run.set_spent(tokens + resources.spent[0], cost + resources.spent[1])
        if resources.stop:
            return Outcome(run.path, "stopped", resources.stop, is_empty=not run.count_finished())
        servers = sorted({str(model.url) for model in run.study.models if model.own_server and not self.offline})
        started = WorkStarted(run.path, unit, total, done, resources.sandbox, servers)
        with (
            reusing(schedule, self.offline, self.say) as schedule,
            exporting(run, self.say) as export,
            during(started, self.listener),
        ):

            def saved(result: Result) -> None:
                export(result)
                self.listener(ResultSaved(result))

            slots = self.concurrency or resources.concurrency
            workers = self.executor.start(resources.config, budget_left(run.study, run.spent()), slots, self.say)
            return Coordinator(run, schedule, resources.failed, saved).coordinate(workers, slots)
