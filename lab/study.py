"""What a run is to do: conditions x families x seeds. It is stored in the run file, so it holds no path and no key."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Literal

from pydantic import BaseModel

from lab import frameworks, settings
from lab.episodes import Limits
from lab.errors import BadInput
from lab.families.files import FamilyFile
from lab.frameworks import Framework
from lab.gateway.models import Model, resolve
from lab.interventions.loading import Plugin
from lab.messages import address
from lab.places import typed_path
from lab.yamlfile import read_text


class Chosen(BaseModel):
    """An intervention with its settings."""

    name: str
    label: str
    hash: str
    settings: dict[str, str]


class Condition(BaseModel):
    framework: str
    """The label: a name, with a hash if it came from a folder, and any settings."""
    framework_name: str
    framework_version: str
    framework_hash: str
    framework_settings: dict[str, str]
    framework_pins: list[str] = []
    framework_notes: list[str] = []
    unsupported: list[str] = []
    model: Model
    interventions: list[Chosen] = []

    @property
    def intervention_labels(self) -> list[str]:
        return [chosen.label for chosen in self.interventions]

    @property
    def label(self) -> str:
        return " + ".join([f"{self.framework} with {self.model.label}", *self.intervention_labels])


@dataclass(frozen=True)
class Parts:
    """The code behind a condition, of which the run file keeps only hashes."""

    framework: Framework
    interventions: Sequence[Plugin] = ()


class Study(BaseModel):
    conditions: list[Condition]
    seeds: int
    settle: Literal["native", "forced"] = "native"
    sandbox: str
    limits: Limits = Limits()
    max_cost: float | None = None
    max_tokens: int | None = None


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
) -> list[tuple[Condition, Parts]]:
    """Every framework with every model and every set of interventions. One that is named twice runs once."""
    models = [resolve(spec, base_url) for spec in model_specs]
    if base_url and all(model.local_size for model in models):
        raise BadInput("--model local starts its own server. For the one at --base-url, write --model openai/NAME.")
    crossed = {}
    for spec in framework_specs:
        name, given = settings.split(spec)
        framework = frameworks.find(name)
        given, shown = _with_files(framework, given)
        framework.settings(given)
        for model, plugins in product(models, variants):
            condition = Condition(
                framework=settings.label(frameworks.label(name, framework), shown),
                framework_name=framework.manifest.name,
                framework_version=framework.manifest.version,
                framework_hash=framework.hash,
                framework_settings=given,
                framework_pins=framework.pins,
                framework_notes=framework.manifest.notes,
                unsupported=list(framework.manifest.unsupported),
                model=model,
                interventions=[Chosen(name=p.name, label=p.label, hash=p.hash, settings=p.given) for p in plugins],
            )
            crossed[condition.label] = condition, Parts(framework, plugins)
    return list(crossed.values())


def _with_files(framework: Framework, given: dict[str, str]) -> tuple[dict[str, str], dict[str, str]]:
    """The settings with each file's text in place of its path, and as a label shows them."""
    declared = framework.manifest.settings
    texts = {k: read_text(typed_path(v)) for k, v in given.items() if k in declared and declared[k].type == "file"}
    return given | texts, given | {key: f"#{address(text)[:6]}" for key, text in texts.items()}


def check(study: Study, used: Sequence[Parts], families: Sequence[FamilyFile]) -> None:
    """Refuses what would otherwise fail in the middle of a run."""
    for condition in study.conditions:
        if study.max_cost is not None and not condition.model.priced:
            name = settings.split(condition.model.label)[0]
            raise BadInput(
                f"--max-cost needs the price of {name}, which is not known. Give it in dollars for a million tokens, "
                f"as in --model {name}:price_in=1,price_out=4, or use --max-tokens."
            )
    for parts in used:
        for plugin in parts.interventions:
            plugin.check(parts.framework.manifest)
    for file in families:
        names = {name for episode in file.family.episodes for name in file.family.tools_of(episode)}
        for manifest in (parts.framework.manifest for parts in used):
            for name in names & manifest.tools.keys():
                raise file.document.error(
                    ["tools", name], f"{manifest.name} has a tool called {name!r} too. Rename it."
                )
        for seed in range(min(study.seeds, 20)):
            file.scenes(seed)
