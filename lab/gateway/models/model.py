"""Turns `--model NAME:settings` into everything that a call needs. Never imports LiteLLM, which takes seconds."""

import json
import os
import subprocess
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field

from lab.core import settings
from lab.core.errors import BadInput, suggest
from lab.episodes import Usage
from lab.gateway.models.profiles import Profile, profiles, rules_for, spelling

LOCAL = "local"
RESPONSES = "responses/"  # before a model's name, it has LiteLLM call by that protocol
_LEVELS = ("none", "minimal", "low", "medium", "high")
FALLBACK_KEY = "LAB_API_KEY"
_CLAUDE_HOSTS = {"anthropic", "bedrock", "vertex_ai", "openrouter"}
_CLAUDE_CACHE_WRITE = 1.25  # times the price of input
_FOR_AN_HOUR = 2 / _CLAUDE_CACHE_WRITE  # times the price of a write for five minutes
# LiteLLM would otherwise fetch its tables when it is imported, and read a .env file.
LITELLM_ENV = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_MODE": "PRODUCTION",
    "LITELLM_LOG": "CRITICAL",
    "DEFAULT_MAX_RETRIES": "0",  # for embeddings it takes `max_retries=0` as unset
}
# LiteLLM names only the variables that it cannot do without. It reads these beside them.
_VARIABLE_ENDINGS = (
    *("API_KEY", "API_TOKEN", "AUTH_TOKEN", "AD_TOKEN", "SESSION_TOKEN", "BEARER_TOKEN_BEDROCK", "CREDENTIALS"),
    *("API_BASE", "BASE_URL", "API_VERSION", "ORGANIZATION", "ACCOUNT_ID", "REGION", "REGION_NAME", "DEFAULT_REGION"),
)


class ModelSettings(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    temperature: float | None = Field(None, ge=0, le=2)
    top_p: float | None = Field(None, gt=0, le=1)
    reasoning: Literal["none", "minimal", "low", "medium", "high"] | None = None
    max_tokens: int = Field(8192, ge=1)
    context: int = Field(128_000, ge=256)
    price_in: float | None = Field(None, ge=0)
    """Dollars for a million tokens, as are the other prices."""
    price_cached: float | None = Field(None, ge=0)
    price_cache_write: float | None = Field(None, ge=0)
    price_out: float | None = Field(None, ge=0)
    retries: int = Field(5, ge=0, le=100)
    backoff: float = Field(1, ge=0)
    """Seconds before the first retry. Each wait doubles."""
    timeout: float = Field(600, gt=0)


class LocalSettings(ModelSettings):
    size: Literal["1.7b", "360m", "135m"] = "1.7b"


class Model(BaseModel):
    """Holds the name of the key's variable and never the key, so it may be stored."""

    label: str
    litellm_name: str
    url: str | None = None
    own_server: bool = False
    """The user gave the address, so whatever answers there may not be the model that the name says."""
    key_variable: str | None = None
    settings: ModelSettings
    most_tokens: int | None = None
    """How far a framework may raise its limit after a reply was cut off. Null where nothing is known to bound it."""
    local_size: str | None = None
    note: str | None = None
    """A setting that could not be followed."""

    @property
    def name(self) -> str:
        """What the framework is told, since some word their prompt by it."""
        return self.litellm_name.split("/", 1)[-1]

    @property
    def address(self) -> str:
        """Calls to one address are slowed down together."""
        return self.url or self.provider

    @property
    def provider(self) -> str:
        """LiteLLM's name for it."""
        return self.litellm_name.rpartition("/")[0].partition("/")[0] or "openai"

    @property
    def one_system_message(self) -> bool:
        """It is the rule of a model's own API too, for its maker's other models."""
        rules = [rules_for(self.litellm_name), *(p for p in profiles().values() if p.provider == self.provider)]
        return any(profile and profile.one_system_message for profile in rules)

    @property
    def if_refused(self) -> str:
        """What to do about a refused key."""
        profile = _named(settings.split(self.label)[0])
        variables = [self.key_variable, FALLBACK_KEY if self.own_server else None]
        where = f"The key is read from {', or else '.join(filter(None, variables))}." if any(variables) else ""
        return f"{where} {profile.if_refused if profile else ''}".strip()

    @property
    def priced(self) -> bool:
        return self.settings.price_in is not None and self.settings.price_out is not None

    @property
    def takes_cache_marks(self) -> bool:
        return self.provider in _CLAUDE_HOSTS and "claude" in self.name.lower()

    @property
    def speaks_responses(self) -> bool:
        """OpenAI does. A user's own server does if the model is named `openai/responses/NAME`."""
        hosted = not (self.own_server or self.local_size)
        return self.provider == "openai" and (hosted or self.name.startswith(RESPONSES))

    @property
    def price_cache_write(self) -> float | None:
        if self.settings.price_cache_write is not None or self.settings.price_in is None:
            return self.settings.price_cache_write
        return self.settings.price_in * (_CLAUDE_CACHE_WRITE if self.takes_cache_marks else 1)

    @property
    def price_hour_write(self) -> float:
        return (self.price_cache_write or 0) * _FOR_AN_HOUR

    def cost(self, usage: Usage) -> float | None:
        price_in, price_out = self.settings.price_in, self.settings.price_out
        if price_in is None or price_out is None or usage.input_tokens is None or usage.output_tokens is None:
            return None
        cached, stored = usage.cached_tokens or 0, usage.cache_write_tokens or 0
        price_cached = price_in if self.settings.price_cached is None else self.settings.price_cached
        for_an_hour = min(usage.hour_write_tokens or 0, stored)
        written = (stored - for_an_hour) * (self.price_cache_write or 0) + for_an_hour * self.price_hour_write
        for_the_cache = cached * price_cached + written
        return (
            (usage.input_tokens - cached - stored) * price_in + for_the_cache + usage.output_tokens * price_out
        ) / 1e6

    def in_own_form(self, options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """The options for LiteLLM, and what is added to the request's body, as the model's profile has them."""
        if not (profile := rules_for(self.litellm_name)):
            return dict(options), {}
        options = options | dict.fromkeys(profile.drops)
        if level := profile.reasoning.get(options.get("reasoning_effort", "")):
            options |= {"reasoning_effort": None} | level
        options = {key: value for key, value in options.items() if value is not None}
        if profile.temperature_or_top_p and {"temperature", "top_p"} <= options.keys():
            del options["top_p" if self.settings.top_p is None else "temperature"]
        return options, profile.body | options.pop("extra_body", {})

    def variables(self) -> dict[str, str]:
        """What LiteLLM would read from the environment in place of a key. Another machine needs it to call."""
        if self.key() is not None or not (needs := _ask_litellm(self.litellm_name)):
            return {}
        vendors = {self.litellm_name.partition("/")[0].upper(), *(name.partition("_")[0] for name in needs.named)}
        names = {*needs.named, *(f"{vendor}_{ending}" for vendor in vendors for ending in _VARIABLE_ENDINGS)}
        return {name: value for name, value in os.environ.items() if name in names}

    def key(self) -> str | None:
        """None leaves it to LiteLLM, which knows each provider's variables."""
        if self.local_size:
            return "none"
        variables = [self.key_variable, FALLBACK_KEY if self.own_server else None]
        for variable in filter(None, variables):
            if key := os.environ.get(variable, "").strip():
                if not (key.isascii() and key.isprintable()):
                    raise BadInput(f"{variable} contains a character that is not valid in a key. Copy the key again.")
                return key
        if self.own_server:
            return "none"  # and not None, or LiteLLM would send a provider's key to the user's address
        needs = _Needs([self.key_variable], []) if self.key_variable else _ask_litellm(self.litellm_name)
        if missing := needs and needs.missing:
            raise BadInput(f"{self.label} needs a key. Set {' and '.join(missing)}, or try --model local.")
        return None


def resolve(spec: str, base_url: str | None = None) -> Model:
    name, given = settings.split(spec)
    model = _local(given) if name == LOCAL else _hosted(name, given, base_url)
    profile, level = rules_for(model.litellm_name), model.settings.reasoning
    levels = list(profile.reasoning) if profile else []
    if level and level not in levels and (profile or model.local_size):
        if level == "none" and profile:
            raise BadInput(f"{name} always reasons, so reasoning=none would mislabel it. Leave the setting out.")
        taken = next((other for other in _LEVELS[_LEVELS.index(level) :] if other in levels), None)
        model.settings = model.settings.model_copy(update={"reasoning": taken})
        instead = f"with reasoning={taken}" if taken else "without the setting"
        model.note = f"{name} has no reasoning={level}, and runs {instead}."
    if profile and profile.temperature_or_top_p and None not in (model.settings.temperature, model.settings.top_p):
        raise BadInput(f"{name} takes temperature or top_p, and not both. Leave one out.")
    return model


def _named(name: str) -> Profile | None:
    """By its short name, or by its model's name where LiteLLM would not know that without a provider."""
    if name in profiles():
        return profiles()[name]
    if "/" not in name and name not in _table():
        for profile in (profile for profile in profiles().values() if profile.is_called(name)):
            dated = spelling(name) != spelling(profile.model)
            return profile.model_copy(update={"model": f"{profile.provider}/{name}"}) if dated else profile
    return None


def _hosted(name: str, given: dict[str, str], base_url: str | None) -> Model:
    named = _named(name)
    profile = named.for_this_key() if named else Profile(model=_full_name(name, base_url))
    # An unlisted server's prices are its own, whatever its model is called.
    listed = _figures(profile.model) if named or not base_url else {}
    most = listed.pop("most_tokens", None)
    defaults = {key: f"{value:.10g}" for key, value in listed.items()}
    if "price_in" in given:
        defaults.pop("price_cached", None)
        defaults.pop("price_cache_write", None)
    rerouted = base_url and profile.own_protocol
    chosen = settings.validate(ModelSettings, defaults | given, name)
    return Model(
        label=settings.label(name, given),
        litellm_name=f"openai/{profile.model.partition('/')[2]}" if rerouted else profile.model,
        url=check_url(base_url) if base_url else profile.url,
        own_server=bool(base_url),
        key_variable=profile.key,
        settings=chosen,
        most_tokens=chosen.max_tokens if "max_tokens" in given else int(most) if most else None,
    )


def _local(given: dict[str, str]) -> Model:
    from lab.gateway.local.adapter import MAX_TOKENS
    from lab.gateway.local.server import CONTEXT

    defaults = {"temperature": 0, "max_tokens": MAX_TOKENS, "context": CONTEXT, "price_in": 0, "price_out": 0}
    texts = {key: str(value) for key, value in (defaults | {"timeout": 3600}).items()}
    chosen = settings.validate(LocalSettings, texts | given, LOCAL)
    return Model(
        label=settings.label(LOCAL, given),
        litellm_name=f"openai/SmolLM2-{chosen.size.upper()}-Instruct",
        settings=ModelSettings(**chosen.model_dump(exclude={"size"})),
        most_tokens=chosen.max_tokens,
        local_size=chosen.size,
    )


def check_url(url: str) -> str:
    try:
        parts = urlsplit(url.strip())
        sound = parts.scheme in {"http", "https"} and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound:
        raise BadInput("--base-url must be an address such as http://127.0.0.1:8000/v1.")
    if parts.username or parts.password or parts.query:
        raise BadInput(f"--base-url is kept in the run file, so it takes no password or query. Set {FALLBACK_KEY}.")
    return url.strip().rstrip("/").removesuffix("/chat/completions")


@cache
def _table() -> dict[str, dict[str, Any]]:
    spec = find_spec("litellm")
    assert spec and spec.origin
    return dict(json.loads(Path(spec.origin).with_name("model_prices_and_context_window_backup.json").read_bytes()))


def _full_name(name: str, base_url: str | None) -> str:
    provider, slash, model = name.partition("/")
    providers = {str(entry.get("litellm_provider")) for entry in _table().values()}
    if slash and model:
        if provider not in providers and _ask_litellm(name) is None:
            fix = f"For the model of that name at --base-url, write openai/{name}." if base_url else ""
            raise BadInput(f"LiteLLM has no provider called {provider!r}. {fix or suggest(provider, providers)}")
        return name
    if _table().get(name, {}).get("mode") == "chat":
        return f"openai/{name}" if base_url else name
    raise BadInput(
        f"There is no model called {name!r}. {suggest(name, [LOCAL, *profiles()])} "
        "Any LiteLLM name works too, such as openai/NAME with --base-url URL."
    )


def _figures(name: str) -> dict[str, float]:
    """Prices and limits. Another spelling of a profile's model, at the same provider, has the profile's."""
    same = (p for p in profiles().values() if name.startswith(f"{p.provider}/") and p.is_called(name))
    profile = next(same, None)
    return (_listed(name) or _listed(profile.model)) | profile.settings if profile else _listed(name)


def _listed(name: str) -> dict[str, float]:
    provider, _, bare = name.partition("/")
    entry = _table().get(name) or _table().get(bare, {})
    if name not in _table() and entry.get("litellm_provider") != provider:
        return {}
    prices = {"price_in": "input_cost_per_token", "price_out": "output_cost_per_token"}
    prices["price_cached"] = "cache_read_input_token_cost"
    listed = {ours: entry[theirs] * 1e6 for ours, theirs in prices.items() if entry.get(theirs) is not None}
    if write := entry.get("cache_creation_input_token_cost"):  # the table has 0 where there is no surcharge
        listed["price_cache_write"] = write * 1e6
    if entry.get("max_input_tokens"):
        listed["context"] = entry["max_input_tokens"]
    if entry.get("max_output_tokens"):
        listed["max_tokens"] = min(entry["max_output_tokens"], ModelSettings().max_tokens)
        listed["most_tokens"] = entry["max_output_tokens"]
    return listed


class _Needs(NamedTuple):
    missing: list[str]
    named: list[str]
    """Those that it would ask for in an empty environment."""


_MISSING_KEYS = """
import gc
gc.disable()  # the import makes many objects and little garbage
import json, os, sys, litellm
provider = sys.argv[1].partition("/")[0] if "/" in sys.argv[1] else "openai"
needs = None
if provider in litellm.provider_list:
    needs = [litellm.validate_environment(sys.argv[1])["missing_keys"]]
    for name in [name for name in os.environ if "_" in name and not name.startswith("LITELLM_")]:
        del os.environ[name]
    needs.append(litellm.validate_environment(sys.argv[1])["missing_keys"])
print(json.dumps(needs), flush=True)
os._exit(0)
"""


@cache
def _ask_litellm(name: str) -> _Needs | None:
    """The variables that a model needs, or None if LiteLLM does not know its provider."""
    command = [sys.executable, "-P", "-c", _MISSING_KEYS, name]
    done = subprocess.run(command, env=os.environ | LITELLM_ENV, capture_output=True, text=True, check=False)
    if done.returncode:
        raise BadInput(f"LiteLLM could not look up {name!r}: {done.stderr.strip().splitlines()[-1:]}")
    needs = json.loads(done.stdout.splitlines()[-1])
    return _Needs(*needs) if needs else None
