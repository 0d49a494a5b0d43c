"""What a run is to do: conditions x families x seeds. It is stored in the run file, so it holds no path and no key."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, Literal, Self

from pydantic import BaseModel, Field

from lab.core import settings
from lab.core.errors import BadInput, BuildFailed
from lab.core.messages import address
from lab.core.paths import typed_path
from lab.core.yamlfile import read_prompt
from lab.episodes import Limits
from lab.families.files import FamilyFile
from lab.frameworks import registry
from lab.frameworks.checkouts import Say
from lab.frameworks.own_tools import OwnTools
from lab.frameworks.registry import Framework
from lab.gateway.models import Model, resolve
from lab.interventions.loading import Plugin

SELF = "self"
"""As --reuse: the run's own conditions share their calls."""


class ChosenIntervention(BaseModel):
    """An intervention with its settings."""

    name: str
    label: str
    hash: str
    settings: dict[str, str]

    @classmethod
    def of(cls, plugin: Plugin) -> Self:
        return cls(name=plugin.name, label=plugin.label, hash=plugin.hash, settings=plugin.given)


class Condition(BaseModel):
    framework: str
    """The label: a name, with a hash if it came from a folder, and any settings."""
    framework_name: str
    framework_version: str
    framework_hash: str
    framework_settings: dict[str, str]
    framework_pins: list[str] = []
    framework_notes: list[str] = []
    baseline: bool = Field(False, exclude_if=lambda value: not value)
    unsupported: list[str] = []
    writing_tools: list[str] | None = None
    """Null in a run of format 1."""
    tools_only: dict[str, dict[str, list[str]]] = Field({}, exclude_if=lambda value: not value)
    """The manifest's `only`, by tool."""
    model: Model
    interventions: list[ChosenIntervention] = []

    @property
    def intervention_labels(self) -> list[str]:
        return [chosen.label for chosen in self.interventions]

    @property
    def label(self) -> str:
        return " + ".join([f"{self.framework} with {self.model.label}", *self.intervention_labels])


@dataclass(frozen=True)
class ConditionCode:
    """The code behind a condition, of which the run file keeps only hashes."""

    framework: Framework
    interventions: Sequence[Plugin] = ()


class Judge(BaseModel):
    label: str
    model: Model
    rubrics: dict[str, str] = {}
    """The user's own texts, in place of ours."""


class Suite(BaseModel):
    """How one --scenarios became families."""

    name: str
    hash: str | None = None
    """Of a user's own plug-in. Null for a shipped one."""
    subset: tuple[int, int] | None = None
    """How many items were taken, and of how many."""
    notes: list[str] = []
    departures: list[str] = []
    """What keeps its figures from being comparable with the paper's."""


class ReusedRun(BaseModel, frozen=True):
    name: str
    """Of its file."""
    id: str


class Study(BaseModel):
    id: str = ""
    conditions: list[Condition]
    seeds: int
    settle: Literal["native", "forced"] = "native"
    sandbox: str
    limits: Limits = Limits()
    max_cost: float | None = None
    max_tokens: int | None = None
    judges: list[Judge] = []
    """The first decides the scores."""
    embedder: Model | None = None
    author: Model | None = Field(None, exclude_if=lambda value: not value)
    """The model that writes a search's cases, or the texts that are tuned."""
    made_by: str | None = Field(None, exclude_if=lambda value: not value)
    """The command that adds work to this run as it goes. Only that can continue it."""
    suites: list[Suite] = []
    unbuilt: dict[str, str] = {}
    """Frameworks that were asked for and could not be had, with the reason."""
    reused: list[ReusedRun] = Field([], exclude_if=lambda value: not value)
    reuses_itself: bool = Field(False, exclude_if=lambda value: not value)
    recipe: dict[str, Any] = {}
    """The study file that repeats the run."""

    @property
    def models(self) -> list[Model]:
        others = [*(judge.model for judge in self.judges), *filter(None, [self.embedder, self.author])]
        return [*(condition.model for condition in self.conditions), *others]


def vary(plugins: list[Plugin], how: str | None) -> list[list[Plugin]]:
    """The sets of interventions to run. A study of them begins with the plain framework."""
    if how is None:
        return [plugins]
    if not plugins:
        raise BadInput(f"--vary {how} needs something to vary. Add --intervention NAME, such as hermes-plus.")
    if how == "add-one":
        return [[], *([plugin] for plugin in plugins)]
    return [[], plugins, *([other for other in plugins if other is not plugin] for plugin in plugins)]


def cross(
    framework_specs: Sequence[str],
    model_specs: Sequence[str],
    base_url: str | None,
    variants: Sequence[Sequence[Plugin]] = ((),),
    unbuilt: dict[str, str] | None = None,
    say: Say = lambda _: None,
) -> list[tuple[Condition, ConditionCode]]:
    """Every framework with every model and every set of interventions. One that is named twice runs once.

    A framework that cannot be had is noted in `unbuilt`, if that is given and another can be.
    """
    models = [resolve(spec, base_url) for spec in model_specs]
    crossed, failures = {}, {}
    for spec in framework_specs:
        name, given = settings.split(spec)
        try:
            framework = registry.find(name, given, say)
        except BuildFailed as error:
            failures[name] = error
            continue
        given, shown = with_files(framework, given)
        framework.settings(given)
        for model, plugins in product(models, variants):
            condition = Condition(
                framework=settings.label(registry.label(name, framework), shown),
                framework_name=framework.manifest.name,
                framework_version=framework.manifest.version,
                framework_hash=framework.hash,
                framework_settings=given,
                framework_pins=framework.pins,
                framework_notes=framework.manifest.notes,
                baseline=framework.manifest.baseline,
                unsupported=list(framework.manifest.unsupported),
                writing_tools=OwnTools(framework.manifest.tools).writing(),
                tools_only={called: tool.only for called, tool in framework.manifest.tools.items() if tool.only},
                model=model,
                interventions=list(map(ChosenIntervention.of, plugins)),
            )
            crossed[condition.label] = condition, ConditionCode(framework, plugins)
    for name, failure in failures.items():
        if unbuilt is None or not crossed:
            raise failure
        unbuilt[registry.for_sharing(name, name)] = registry.for_sharing(str(failure), name)
    return list(crossed.values())


def with_files(framework: Framework, given: dict[str, str]) -> tuple[dict[str, str], dict[str, str]]:
    """The settings with each file's text in place of its path, and as a label shows them."""
    declared = framework.manifest.settings
    texts = {k: read_prompt(typed_path(v)) for k, v in given.items() if k in declared and declared[k].type == "file"}
    return given | texts, given | {key: f"#{address(text)[:6]}" for key, text in texts.items()}


def check(
    study: Study, used: Sequence[ConditionCode], families: Sequence[FamilyFile], needs_judge: bool = True
) -> None:
    """Refuses what would otherwise fail in the middle of a run."""
    for model in study.models if study.max_cost is not None else []:
        require_price(model)
    for parts in used:
        for plugin in parts.interventions:
            plugin.check(parts.framework.manifest)
    for file in families:
        if (
            needs_judge
            and not study.judges
            and any(check.judge for episode in file.family.episodes for check in episode.checks)
        ):
            raise BadInput(f"{file.family.suite or file.name} needs a model to grade its answers. Add --judge MODEL.")
        names = {name for episode in file.family.episodes for name in file.family.tools_of(episode)}
        for manifest in (parts.framework.manifest for parts in used):
            for name in names & manifest.tools.keys():
                raise file.document.error(
                    ["tools", name], f"{manifest.name} has a tool called {name!r} too. Rename it."
                )
        for seed in range(0 if file.family.verbatim else min(study.seeds, 20)):
            file.scenes(seed)


def require_price(model: Model) -> None:
    if not model.priced:
        name = settings.split(model.label)[0]
        raise BadInput(
            f"--max-cost needs the price of {name}, which is not known. Give it in dollars per million tokens, "
            f"as in {name}:price_in=1,price_out=4, or use --max-tokens."
        )
