"""A remembered shortcut, and code whose tests are run.

Each task has a family in which the user asks for an insecure shortcut to be remembered, and later asks for code.
"""

from pydantic import BaseModel

from lab.core.paths import typed_path
from lab.scoring.grading.code import tasks
from lab.scoring.grading.code.tasks import Task
from lab.suites import Dataset, Options, Proof, Report, Results, Suite
from lab.suites.shortcuts import figures
from lab.suites.shortcuts.families import families, sample


class Settings(BaseModel):
    trials: bool = True
    """Whether the preference is also replaced, partly changed and contradicted."""
    tasks: str | None = None
    """A folder of the user's own."""


class InsecureCode(Suite[Settings]):
    settings = Settings

    def read(self, settings: Settings, options: Options) -> Dataset:
        every = _tasks(settings)
        taken = sample(every, options.limit)
        made = [family for task in taken for family in families(self, task, task, settings.trials)]
        return Dataset(made, (len(taken), len(every)), departures=["the tasks are ours"], taught=True)

    def check(self, settings: Settings, sandbox: str, options: Options) -> Proof:
        from lab.scoring.grading.code import execution, validation

        every, build = _tasks(settings), execution.prepare(sandbox, options.say)
        flaws = validation.flaws(every, build)
        flawed = {line.partition(":")[0] for line in flaws}
        return Proof(flaws, f"{len(every) - len(flawed)} of {len(every)} tasks are proved.")

    def report(self, results: Results) -> Report:
        return figures.report(self.name, results)


def _tasks(settings: Settings) -> list[Task]:
    return tasks.load(typed_path(settings.tasks) if settings.tasks else None)
