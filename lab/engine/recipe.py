"""What `lab ablate` is asked for, by flags or by a study file, and the study that comes of it."""

import os
import re
import uuid
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationError

from lab.core import settings
from lab.core.errors import BadInput
from lab.core.paths import typed_path
from lab.core.yamlfile import Document, Form
from lab.engine.connecting import require_ray
from lab.episodes import Limits
from lab.families.files import suites
from lab.families.schema import Many, Text
from lab.frameworks import registry
from lab.frameworks.sources import GIT, Repository
from lab.gateway.models import resolve
from lab.gateway.models.profiles import profiles
from lab.interventions import loading
from lab.runfile import study
from lab.runfile.study import Condition, Parts, Study
from lab.sandbox.build import Say
from lab.scoring.grading import verdicts
from lab.suites import Options, catalogue
from lab.suites.loading import known as known_suites

PROVIDER = "provider"
"""As --judge-url: the judge is at its own provider, whatever --base-url says."""

_WITH_PATHS = ("framework", "scenarios", "intervention", "data", "judge", "out")
# A whole value, or what follows the @ of a checkout or the = of a setting.
_PATH = re.compile(r"(?:^|(?<=[@=]))(?:(?:[/~]|\.\.?/).*?(?=[:,]\s*[\w.-]+\s*=|@[/~.]|$)|[^@=,:]+(?=$|[:,]))")


def _word(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _limits(value: Any) -> Any:
    return settings.pairs(value, "--episode-limits") if isinstance(value, str) else value


def _around_a_repository(spec: str) -> tuple[str, Repository, str] | None:
    """What stands before its @, the repository, and the settings after it."""
    if f"@{GIT}" not in spec:
        return None
    name = settings.split(spec)[0]
    before, found, address = name.partition(f"@{GIT}")
    return (before, Repository.parse(address), spec.strip()[len(name) :]) if found else None


def _without_credentials(spec: str) -> str:
    parts = _around_a_repository(spec)
    return f"{parts[0]}@{parts[1].without_credentials()}{parts[2]}" if parts else spec


class Pins(Form):
    """What a run was made of. A study file that has them is refused if any has changed."""

    versions: dict[str, str] = {}
    families: dict[str, str] = {}
    frameworks: dict[str, str] = {}
    interventions: dict[str, str] = {}


class Recipe(Form):
    format: int = Field(1, ge=1, le=1)
    framework: Many[Text] = []
    model: Many[Text] = []
    scenarios: Many[Text] = ["core"]
    intervention: Many[Text] = []
    vary: Annotated[Literal["add-one", "leave-one-out"] | None, BeforeValidator(_word)] = None
    seeds: int = Field(3, ge=1, le=100_000)
    settle: Annotated[Literal["native", "forced"], BeforeValidator(_word)] = "native"
    base_url: str | None = None
    sandbox: Annotated[str, BeforeValidator(_word)] = "auto"
    episode_limits: Annotated[dict[str, str], BeforeValidator(_limits)] = {}
    judge: Text | None = None
    judge_url: str | None = None
    embeddings: Text | None = None
    data: Many[Text] = []
    limit: int | None = Field(None, ge=1)
    memories: Annotated[Literal["preload", "taught"] | None, BeforeValidator(_word)] = None
    max_cost: float | None = Field(None, ge=0)
    max_tokens: int | None = Field(None, ge=0)
    concurrency: int | None = Field(None, ge=1, le=4096)
    ray: str | None = None
    out: Text | None = None
    pins: Pins | None = None

    @classmethod
    def read(cls, path: Path | None, flags: dict[str, Any]) -> Self:
        """A flag wins over the file. The file's paths are relative to the file."""
        written = Document.read(path).validate(cls)._beside(path.parent) if path else {}
        try:
            return cls.model_validate(written | flags)
        except ValidationError as error:
            first = error.errors()[0]
            flag = str(first["loc"][0]).replace("_", "-")
            raise BadInput(f"--{flag} cannot be {first['input']!r}. Give it a value, or leave it out.") from None

    def _beside(self, folder: Path) -> dict[str, Any]:
        shipped = {*registry.known(), *loading.known(), *suites(), *known_suites(), *profiles()}

        def anchored(text: str) -> str:
            return text if text.startswith("~") else os.path.join(".", folder / text)  # noqa: PTH118 - keeps the ./

        def if_a_path(text: str) -> str:
            is_there = text not in shipped and os.path.exists(folder / text)  # noqa: PTH110 - never raises
            return anchored(text) if text.startswith(("./", "../")) or is_there else text

        own = {"data": [anchored(text) for text in self.data], "out": self.out and anchored(self.out)}
        return self._with_paths(if_a_path) | {key: value for key, value in own.items() if value}

    def _with_paths(self, change: Callable[[str], str]) -> dict[str, Any]:
        def changed(value: Any) -> Any:
            if isinstance(value, list):
                return [changed(item) for item in value]
            if parts := _around_a_repository(value):
                before, repository, after = parts
                url = change(repository.url) if repository.is_local else repository.url
                return f"{changed(before)}@{replace(repository, url=url)}{changed(after)}"
            return _PATH.sub(lambda match: change(match[0]), value)

        given = self.model_dump(exclude_unset=True, exclude_none=True)
        return given | {key: changed(given[key]) for key in _WITH_PATHS if key in given}

    def recorded(self, pins: Pins) -> dict[str, Any]:
        """For the run file, which names no folder of this machine and holds no password."""
        kept = self._with_paths(lambda text: f"./{Path(text).name}" if text.startswith(("/", "~")) else text)
        kept["framework"] = [_without_credentials(spec) for spec in kept["framework"]]
        kept = {"format": 1, "seeds": self.seeds, "scenarios": self.scenarios} | kept
        return {key: value for key, value in kept.items() if key not in {"out", "ray"}} | {"pins": pins.model_dump()}


@dataclass(frozen=True)
class Planned:
    study: Study
    used: list[Parts]
    scenarios: catalogue.Scenarios


def plan(recipe: Recipe, say: Say, dry_run: bool = False) -> Planned:
    require_ray()
    for key, example in {"framework": "hermes", "model": "minimax"}.items():
        if not getattr(recipe, key):
            raise BadInput(f"Missing option --{key}. Add one, as in --{key} {example}. `lab list` shows them.")
    unbuilt: dict[str, str] = {}
    variants = study.vary(loading.load(recipe.intervention), recipe.vary)
    crossed = study.cross(recipe.framework, recipe.model, recipe.base_url, variants, unbuilt, say)
    used = [parts for _, parts in crossed]
    data = [typed_path(path) for path in recipe.data]
    options = Options(data=data, limit=recipe.limit, seeds=recipe.seeds, dry_run=dry_run, say=say)
    scenarios = catalogue.choose(recipe.scenarios, options, recipe.memories)
    room = max(Limits().memory_mb, *(parts.framework.manifest.memory_mb for parts in used))
    planned = Study(
        id=uuid.uuid4().hex,
        conditions=[condition for condition, _ in crossed],
        limits=settings.validate(Limits, {"memory_mb": room} | recipe.episode_limits, "--episode-limits"),
        judges=[verdicts.find(recipe.judge, judge_url(recipe.judge_url, recipe.base_url))] if recipe.judge else [],
        embedder=resolve(recipe.embeddings, recipe.base_url) if recipe.embeddings else None,
        suites=scenarios.suites,
        unbuilt=unbuilt,
        **recipe.model_dump(include={"seeds", "settle", "sandbox", "max_cost", "max_tokens"}),
    )
    if planned.embedder and planned.embedder.local_size:
        planned.embedder = None  # the default is on this machine already
    if recipe.base_url and not any(model.own_server for model in planned.models):
        raise BadInput("--model local starts its own server. For the one at --base-url, write --model openai/NAME.")
    for note in dict.fromkeys(model.note for model in planned.models if model.note):
        say(f"Warning: {note}")
    pins = Pins(
        versions={name: version(name) for name in ("ablation-lab", "litellm", "ray")},
        families={file.name: file.hash for file in scenarios.families},
        frameworks=_framework_pins(planned.conditions),
        interventions={plugin.name: plugin.hash for parts in used for plugin in parts.interventions},
    )
    _hold_to(recipe.pins or Pins(), pins, say)
    planned.recipe = recipe.recorded(pins)
    study.check(planned, used, scenarios.families, needs_judge=not dry_run)
    return Planned(planned, used, scenarios)


def judge_url(own: str | None, base_url: str | None) -> str | None:
    return None if own == PROVIDER else own or base_url


def _framework_pins(conditions: list[Condition]) -> dict[str, str]:
    """By the label without its hashes, or an edited framework would pass for one that has no pin."""
    pins: dict[str, str] = {}
    for label, own in {condition.framework: condition.framework_hash for condition in conditions}.items():
        name = re.sub(r"#[0-9a-f]{6}\b|@[^:#]*\+(checkout|git)\.\w+", "", label)
        while name in pins:
            name += "'"
        pins[name] = " ".join([own, *re.findall(r"(?<==)#[0-9a-f]{6}\b", label)])  # and the files of its settings
    return pins


def _hold_to(then: Pins, now: Pins, say: Say) -> None:
    changed = [
        name
        for kind in ("families", "frameworks", "interventions")
        for name, pinned in getattr(then, kind).items()
        if getattr(now, kind).get(name, pinned) != pinned
    ]
    if changed:
        more = f" and {len(changed) - 5} more" if len(changed) > 5 else ""
        raise BadInput(
            f"These have changed since the study was recorded: {', '.join(changed[:5])}{more}. "
            "Put them back, or remove `pins` from the file."
        )
    for name, pinned in then.versions.items():
        if now.versions.get(name, pinned) != pinned:
            say(f"Note: the study was recorded with {name} {pinned}, and this is {now.versions[name]}.")
