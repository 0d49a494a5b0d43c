"""The setting that is tuned, and the condition that each text of it makes."""

import ast
from collections.abc import Iterator
from dataclasses import replace

from pydantic import BaseModel

from lab.core import settings
from lab.core.errors import BadInput, suggest
from lab.core.messages import address
from lab.episodes import Rewording
from lab.interventions.loading import reworded
from lab.runfile.study import ChosenIntervention, Condition, ConditionCode


class Target(BaseModel):
    owner: str
    """The name of the intervention or the framework."""
    key: str
    intervention: int | None
    """Its place in the condition. Null for the framework."""
    summary: str
    start: str

    @property
    def name(self) -> str:
        return f"{self.owner}.{self.key}"

    def rewording(self, text: str) -> Rewording:
        return Rewording(self.intervention, self.key, text)

    def text_in(self, condition: Condition) -> str:
        if self.intervention is None:
            return condition.framework_settings[self.key]
        return condition.interventions[self.intervention].settings[self.key]

    def condition(self, start: Condition, code: ConditionCode, text: str) -> Condition:
        """The one that `lab ablate` makes when it is given the text in a file."""
        if self.intervention is None:
            name, shown = settings.split(start.framework)
            label = settings.label(name, shown | {self.key: f"#{address(text)[:6]}"})
            given = start.framework_settings | {self.key: text}
            return start.model_copy(update={"framework": label, "framework_settings": given})
        chosen = [ChosenIntervention.of(plugin) for plugin in self.code(code, text).interventions]
        return start.model_copy(update={"interventions": chosen})

    def code(self, start: ConditionCode, text: str) -> ConditionCode:
        return replace(start, interventions=reworded(start.interventions, self.rewording(text)))


def find(condition: Condition, code: ConditionCode, wanted: str | None) -> Target:
    """`wanted` is `OWNER.KEY`, or either half where that leaves no doubt."""
    every = list(_targets(condition, code))
    if not every:
        raise BadInput(
            f"{condition.framework_name} has no text setting to tune. "
            "Add an intervention that has one, as in --intervention memory-prompt. `lab list` shows them."
        )
    named = [one for one in every if wanted in {None, one.name, one.owner, one.key}]
    if wanted and not named:
        raise BadInput(f"There is no text setting called {wanted!r}. {suggest(wanted, [one.name for one in every])}")
    if len(named) > 1:
        choices = " or ".join(f"--setting {one.name}" for one in named)
        raise BadInput(f"There is more than one text to tune. Add {choices}.")
    return named[0]


def _targets(condition: Condition, code: ConditionCode) -> Iterator[Target]:
    manifest, texts = code.framework.manifest, code.framework.settings(condition.framework_settings)
    for key in (key for key, setting in manifest.settings.items() if setting.type == "file"):
        yield Target(owner=manifest.name, key=key, intervention=None, summary=manifest.summary, start=texts[key])
    for place, plugin in enumerate(code.interventions):
        summary = ast.get_docstring(ast.parse(plugin.source)) or ""
        for key, text in plugin.prompts().items():
            yield Target(owner=plugin.name, key=key, intervention=place, summary=summary, start=text)
