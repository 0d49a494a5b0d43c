"""What `lab ablate` is asked for, by flags or by a study file."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationError

from lab.core import settings
from lab.core.errors import BadInput
from lab.core.yamlfile import Document, Form, fold
from lab.families.files import suites
from lab.families.schema import Many, Text
from lab.frameworks import registry
from lab.frameworks.sources import GIT, Repository
from lab.gateway.models.profiles import profiles
from lab.interventions import loading
from lab.runfile.study import SELF
from lab.suites.loading import known as known_suites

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


def _empty_budgets(document: Document, flags: dict[str, Any]) -> Iterator[str]:
    """An empty key takes its default. Here that spends without limit, and may come of an unset shell variable."""
    for key, value in document.data.items():
        is_empty = value is None and not re.search(rf"""{re.escape(key)}["']?\s*:\s*(null|~)""", document.text)
        if is_empty and fold(key) in {"max_cost", "max_tokens"} - flags.keys():
            yield f"Warning: {document.error([key], f'`{key}` has no value, so it sets no limit. Give it a number.')}"


class Pins(Form):
    """What a run was made of. A study file that has them is refused if any has changed."""

    versions: dict[str, str] = {}
    families: dict[str, str] = {}
    frameworks: dict[str, str] = {}
    interventions: dict[str, str] = {}


class StudyOptions(Form):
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
    reuse: Many[Text] = []
    offline: bool = False
    max_cost: float | None = Field(None, ge=0)
    max_tokens: int | None = Field(None, ge=0)
    concurrency: int | None = Field(None, ge=1, le=4096)
    ray: str | None = None
    out: Text | None = None
    pins: Pins | None = None
    _warnings: tuple[str, ...] = ()

    @property
    def warnings(self) -> tuple[str, ...]:
        return self._warnings

    @classmethod
    def read(cls, path: Path | None, flags: dict[str, Any]) -> Self:
        """A flag wins over the file. The file's paths are relative to the file."""
        written, warnings = {}, list[str]()
        if path:
            written = (document := Document.read(path)).validate(cls)._beside(path.parent)
            warnings += _empty_budgets(document, flags)
        try:
            options = cls.model_validate(written | flags)
        except ValidationError as error:
            first = error.errors()[0]
            flag = str(first["loc"][0]).replace("_", "-")
            raise BadInput(f"--{flag} cannot be {first['input']!r}. {first['msg']}.") from None
        options._warnings = tuple(warnings)
        return options

    def _beside(self, folder: Path) -> dict[str, Any]:
        shipped = {*registry.known(), *loading.known(), *suites(), *known_suites(), *profiles()}

        def anchored(text: str) -> str:
            return text if text.startswith("~") else os.path.join(".", folder / text)  # noqa: PTH118 - keeps the ./

        def if_a_path(text: str) -> str:
            is_there = text not in shipped and os.path.exists(folder / text)  # noqa: PTH110 - never raises
            return anchored(text) if text.startswith(("./", "../")) or is_there else text

        own = {"data": [anchored(text) for text in self.data], "out": self.out and anchored(self.out)}
        own["reuse"] = [text if text == SELF else if_a_path(text) for text in self.reuse]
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
        kept = {key: value for key, value in kept.items() if key not in {"out", "ray", "reuse", "offline"}}
        return kept | ({"reuse": [SELF]} if SELF in self.reuse else {}) | {"pins": pins.model_dump()}
