"""The short names of hosted models, and the rules that go with each, under whatever name it is called."""

import os
import re
from functools import cache
from importlib.resources import files
from typing import Any

import yaml
from pydantic import BaseModel

# A date, or a host's mark of a version or a tier.
_SUFFIX = re.compile(r"(-(\d{4}-\d\d-\d\d|\d\d-\d\d|\d{8}|\d{6}|\d{4}|latest|preview|v\d))+$")


class Plan(BaseModel):
    url: str
    key: str


class Profile(BaseModel):
    model: str
    url: str | None = None
    key: str | None = None
    other_plan: Plan | None = None
    if_refused: str = ""
    kin: str | None = None
    own_protocol: bool = False
    body: dict[str, Any] = {}
    settings: dict[str, float] = {}
    reasoning: dict[str, dict[str, Any]] = {}
    drops: list[str] = []
    temperature_or_top_p: bool = False
    one_system_message: bool = False

    @property
    def provider(self) -> str:
        return self.model.partition("/")[0]

    def for_this_key(self) -> "Profile":
        def is_set(variable: str | None) -> bool:
            return bool(os.environ.get(variable or "", "").strip())

        if self.other_plan and is_set(self.other_plan.key) and not is_set(self.key):
            return self.model_copy(update=dict(self.other_plan))
        return self

    def is_called(self, name: str) -> bool:
        """It is this very model, in any spelling, at any host and of any date."""
        return _SUFFIX.sub("", spelling(name)) == spelling(self.model)


@cache
def profiles() -> dict[str, Profile]:
    data = yaml.safe_load(files(__package__).joinpath("profiles.yaml").read_text("utf-8"))
    return {name: Profile.model_validate(profile) for name, profile in data.items()}


def spelling(name: str) -> str:
    """Without the host, the region and the maker before it, or a tag after it, and with one kind of separator."""
    bare = re.split(r"[:@]", name.rpartition("/")[2].lower())[0]
    return re.sub(r"[._ ]|(?<=\d)p(?=\d)", "-", re.sub(r"\A([a-z]+\.)+", "", bare))


@cache
def rules_for(litellm_name: str) -> Profile | None:
    for profile in profiles().values():
        if profile.is_called(litellm_name) or (profile.kin and re.fullmatch(profile.kin, spelling(litellm_name))):
            host = litellm_name.rpartition("/")[0]
            if host in {"", profile.provider} or (host == "openai" and not profile.own_protocol):
                return profile
            # Another host has its own words for these, which LiteLLM knows.
            levels = {
                level: {key: None for key, value in options.items() if value is None} | {"reasoning_effort": level}
                for level, options in profile.reasoning.items()
            }
            return profile.model_copy(update={"body": {}, "reasoning": levels})
    return None
