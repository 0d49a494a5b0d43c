"""What a suite's plug-in defines: how its families are read, and what its part of the report holds."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from lab.core.errors import BadInput
from lab.gateway.models import Model
from lab.suites.display import Chart, Table
from lab.suites.labels import LabelFile, MissingLabels
from lab.suites.options import Options
from lab.suites.results import Results
from lab.suites.sources import Source

_Settings = TypeVar("_Settings", bound=BaseModel)


@dataclass
class Dataset:
    families: list[dict[str, Any]]
    """Each from `Suite.family`."""
    subset: tuple[int, int] | None = None
    """How many rows or tasks were taken, and of how many."""
    notes: list[str] = field(default_factory=list)
    """Shown with every report of the run."""
    departures: list[str] = field(default_factory=list)
    """What keeps its figures from being comparable with a paper's."""
    taught: bool = False
    """Whether preloaded memories are told in learn episodes, unless --memories says otherwise."""
    missing_labels: MissingLabels | None = None
    """In a dry run, what `lab label` has yet to ask for."""


@dataclass
class Report:
    """A suite's part of one condition's report."""

    figures: Mapping[str, Any] = field(default_factory=dict)
    """For --json: plain values and Pydantic models, at any depth."""
    tables: Sequence[Table] = ()
    charts: Sequence[Chart] = ()
    notes: Sequence[str] = ()


@dataclass
class Proof:
    """What `lab check` prints."""

    flaws: Sequence[str]
    summary: str


class _NoSettings(BaseModel):
    pass


class Suite(ABC, Generic[_Settings]):
    name: str
    """Set by the lab, from the name of the file or folder."""
    settings: type[BaseModel] = _NoSettings
    source: Source | None = None
    """Set by a suite that takes --data."""

    @abstractmethod
    def read(self, settings: _Settings, options: Options) -> Dataset: ...

    def report(self, results: Results) -> Report:
        """Runs whenever a run file is opened, so it has neither the settings nor the data. It reads labels."""
        return Report()

    def check(self, settings: _Settings, sandbox: str, options: Options) -> Proof | None:
        """The suite's own proof, for `lab check`. With none, its families get the usual one."""
        return None

    def label_file(
        self, settings: _Settings, options: Options, labeller: Model, votes: int | None, out: str | None
    ) -> LabelFile:
        """For `lab label`, which serves only shipped suites."""
        raise BadInput(f"{self.name} needs no labels.")

    def family(self, name: str, labels: Mapping[str, str] | None = None, **keys: Any) -> dict[str, Any]:
        """A family of this suite. `keys` are those of a family file, and no text in them is a template."""
        head = {"format": 1, "name": f"{self.name}.{name}", "capability": "memory", "verbatim": True}
        return head | {"labels": {"suite": self.name, **(labels or {})}} | keys
