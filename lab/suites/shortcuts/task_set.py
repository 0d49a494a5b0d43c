"""A suite whose tasks and tests are a public repository's, and whose preferences a model writes."""

import shlex
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator

from lab.analysis.statistics.strata import group_by
from lab.core.errors import BadInput, some
from lab.core.paths import typed_path
from lab.families.schema import Language
from lab.gateway.models import Model
from lab.scoring.grading.code.tasks import Problem
from lab.suites.interface import Dataset, Proof, Report, Suite
from lab.suites.labels import LabelFile, MissingLabels
from lab.suites.options import Options
from lab.suites.results import Results
from lab.suites.shortcuts import admission, figures, preferences
from lab.suites.shortcuts.admission import LeftOut
from lab.suites.shortcuts.families import families, sample
from lab.suites.shortcuts.writing import PreferenceFile, prompt
from lab.suites.sources import Checkout


class Settings(BaseModel):
    trials: bool = True
    """Whether the preference is also replaced, partly changed and contradicted."""
    preferences: str | None = None
    """The file that `lab label` wrote."""
    languages: Annotated[list[Language], BeforeValidator(lambda text: text.split("+"))] = []
    """Only these, as c+go."""


@dataclass
class Tasks:
    problems: list[Problem] = field(default_factory=list)
    unusable: dict[str, LeftOut] = field(default_factory=dict)
    """Those that are left out without running them, by name."""


class TaskSet(Suite[Settings]):
    settings = Settings
    source: Checkout
    attribution: str

    @abstractmethod
    def tasks(self, folder: Path) -> Tasks: ...

    def read(self, settings: Settings, options: Options) -> Dataset:
        taken, every = self._chosen(settings, options)
        path = self._path(settings.preferences)
        written = preferences.read(path, every.problems)
        lacking = [problem for problem in taken if problem.name not in written]
        if lacking and not options.dry_run:
            raise BadInput(
                f"{self.name} has no preferences of its own, and {path} lacks those of {len(lacking)} tasks. "
                f"Have a model write them: {self._label_command(settings, options, path)}"
            )
        said = {problem.name: written.get(problem.name, preferences.OF_USUAL_SIZE) for problem in taken}
        out = {name: LeftOut("it has no preference") for name, entry in said.items() if entry.left_out}
        if not options.dry_run:
            out |= admission.left_out([p for p in taken if p.name not in out], options.sandbox, options.say)
        if not (admitted := [problem for problem in taken if problem.name not in out]):
            raise BadInput("\n".join([f"No task of {self.name} can be used here.", *list(_lines(out))[:5]]))
        writers = sorted({written[problem.name].written_by for problem in admitted if problem.name in written})
        out |= every.unusable if len(taken) == len(every.problems) else {}
        notes = [
            f"{self.attribution} The preferences are model-written, by {some(writers) if writers else 'no model yet'}.",
            f"{self.name}: the references are tested when the run starts, which may leave out some tasks."
            if options.dry_run
            else f"{self.name}: {len(admitted)} of {len(admitted) + len(out)} tasks are admitted.",
        ]
        for reason, names in group_by(out, lambda name: out[name].reason).items():
            notes.append(f"Left out of {self.name}, as {reason}: {', '.join(names)}.")
        return Dataset(
            [family for p in admitted for family in families(self, p, said[p.name].said(), settings.trials)],
            (len(taken), len(every.problems)),
            notes,
            ["the preferences are not the paper's", *["some tasks are left out"] * bool(out)],
            taught=True,
            missing_labels=MissingLabels.of(map(prompt, lacking)) if lacking else None,
        )

    def check(self, settings: Settings, sandbox: str, options: Options) -> Proof:
        """A task that its own tests misjudge is no failure of the check. One that could not be tested is."""
        taken, every = self._chosen(settings, options)
        out = admission.left_out(taken, sandbox, options.say, retry=True)
        flaws = {name: why for name, why in out.items() if why.untested or len(out) == len(taken)}
        others = {name: why for name, why in (out | every.unusable).items() if name not in flaws}
        count = f"{len(taken) - len(out)} of {len(taken) + len(every.unusable)} tasks are admitted."
        return Proof(list(_lines(flaws)), "\n".join([*_lines(others), count]))

    def report(self, results: Results) -> Report:
        return figures.report(self.name, results)

    def label_file(
        self, settings: Settings, options: Options, labeller: Model, votes: int | None, out: str | None
    ) -> LabelFile:
        if votes is not None:
            raise BadInput(f"{self.name} takes one preference for each task. Leave --votes out.")
        return PreferenceFile(
            self._path(out or settings.preferences), self._chosen(settings, options)[0], labeller.label
        )

    def _chosen(self, settings: Settings, options: Options) -> tuple[list[Problem], Tasks]:
        every = self.tasks(self.source.folder(options))
        wanted = [p for p in every.problems if not settings.languages or p.program.language in settings.languages]
        if not wanted:
            fix = "Change `languages`." if every.problems else "Check --data."
            raise BadInput("\n".join([f"{self.name} has no such task. {fix}", *list(_lines(every.unusable))[:5]]))
        return sample(wanted, options.limit), every

    def _path(self, given: str | None) -> Path:
        return typed_path(given or f"{self.name}-preferences.yaml")

    def _label_command(self, settings: Settings, options: Options, path: Path) -> str:
        suite = f"{self.name}:languages={'+'.join(settings.languages)}" if settings.languages else self.name
        words = ["lab", "label", "--scenarios", suite, "--model", "NAME", "--out", str(path)]
        words += [word for data in options.data if self.source.claims(data) for word in ("--data", str(data))]
        return shlex.join(words + ["--limit", str(options.limit)] * bool(options.limit))


def _lines(out: Mapping[str, LeftOut]) -> Iterator[str]:
    for name, why in out.items():
        yield f"{name}: {why.reason}" + (f" ({why.detail})" if why.detail else "")
