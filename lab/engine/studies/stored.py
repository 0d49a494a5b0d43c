"""Finds the frameworks, interventions and models of a stored study. A run file holds no path and no code."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lab.core import settings
from lab.core.errors import BadInput
from lab.core.paths import cache_dir, cached
from lab.frameworks import registry
from lab.frameworks.registry import Framework, digest
from lab.gateway import models
from lab.interventions import loading
from lab.interventions.loading import Plugin
from lab.runfile.study import ChosenIntervention, Condition, ConditionCode, Study
from lab.sandbox.build import Say, staged


@dataclass(frozen=True)
class Overrides:
    """What may be given anew when work on a run continues."""

    base_url: str | None = None
    frameworks: Sequence[str] = ()
    interventions: Sequence[str] = ()
    max_cost: float | None = None
    max_tokens: int | None = None

    def study(self, stored: Study) -> Study:
        study = stored.model_copy(deep=True)
        _restore_models(study, self.base_url)
        self.set_budget(study)
        return study

    def set_budget(self, study: Study) -> None:
        study.max_cost = study.max_cost if self.max_cost is None else self.max_cost
        study.max_tokens = study.max_tokens if self.max_tokens is None else self.max_tokens

    def parts(self, study: Study, say: Say, any_driver: bool = False) -> list[ConditionCode]:
        """`any_driver` accepts this lab's driver for the same release, where the work has a baseline of its own."""
        folders = [registry.find(*settings.split(spec), say) for spec in self.frameworks]
        return [ConditionCode(_framework(c, folders, any_driver), self.interventions_of(c)) for c in study.conditions]

    def interventions_of(self, condition: Condition) -> list[Plugin]:
        files = loading.load(self.interventions)
        return [_intervention(chosen, files) for chosen in condition.interventions]


def _restore_models(study: Study, base_url: str | None) -> None:
    """A new address replaces the subject's, and that of each other model which shared it."""
    shared, stays = {condition.model.url for condition in study.conditions}, "judge_url" in study.recipe

    def moved(model: models.Model) -> models.Model:
        return restore_model(model, base_url if model.url in shared or model.url == base_url else None)

    for judge in study.judges:
        judge.model = restore_model(judge.model, None) if stays and judge.model.url != base_url else moved(judge.model)
    study.embedder = study.embedder and moved(study.embedder)
    for condition in study.conditions:
        condition.model = moved(condition.model)


def _framework(condition: Condition, folders: Sequence[Framework], any_driver: bool) -> Framework:
    names = [name for name in registry.known() if name == condition.framework_name]
    shipped = [registry.find(name, condition.framework_settings) for name in names]
    same = (framework for framework in [*folders, *shipped] if framework.hash == condition.framework_hash)
    if framework := next(same, None) or staged(condition.framework_hash):
        return framework
    for framework in shipped if any_driver else []:
        if framework.manifest.version == condition.framework_version and "#" not in condition.framework.split(":")[0]:
            return framework
    raise BadInput(
        f"This run used {condition.framework_name} {condition.framework_version} with the hash "
        f"{condition.framework_hash}, and no framework here has it. Give it, unchanged, with --framework."
    )


def _intervention(chosen: ChosenIntervention, files: Sequence[Plugin]) -> Plugin:
    shipped = loading.find(chosen.name) if chosen.name in loading.known() else []
    same = (plugin for plugin in [*files, *shipped] if plugin.hash in {chosen.hash, loading.successor(chosen.hash)})
    if plugin := next(same, None) or loading.staged(chosen.name, chosen.hash):
        return replace(plugin, given=chosen.settings)
    raise BadInput(
        f"This run used the intervention {chosen.name} with the hash {chosen.hash}, and none here has it. "
        "Give its unchanged file with --intervention."
    )


def restore_model(stored: models.Model, base_url: str | None) -> models.Model:
    """Resolved afresh: a run file from someone else must choose neither which key is read nor where it goes."""
    model = models.resolve(stored.label, base_url or (stored.url if stored.own_server else None))
    if model.own_server and not base_url and model.key() != "none" and not _seen(model).exists():
        raise BadInput(
            f"This run calls {model.url}, which you have not used before, and your key would be sent there. "
            f"If that is right, add: --base-url {model.url}"
        )
    if model.name != stored.name:
        raise BadInput(
            f"{stored.label} was {stored.name} when this run began, and is now {model.name}. Start a new run."
        )
    return model.model_copy(update={"settings": stored.settings})


def _seen(model: models.Model) -> Path:
    return cache_dir() / "addresses" / digest({"url": str(model.url).encode()})


def remember(model: models.Model) -> None:
    """Notes in the cache an address that `lab resume` may trust."""
    if model.own_server:
        cached(_seen(model), lambda _: None)
