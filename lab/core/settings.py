"""Reads the `NAME:key=value,...` form that frameworks and models take on the command line."""

import re
from collections.abc import Mapping
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from lab.core.errors import BadInput, suggest

_Model = TypeVar("_Model", bound=BaseModel)


def split(spec: str) -> tuple[str, dict[str, str]]:
    # A name may hold a colon of its own, as `ollama/qwen3:8b` does, and a repository's password an equals sign too.
    match = re.fullmatch(r"((?:.*?@git\+\w+://[^/]*)?+.*?):\s*([\w.-]+\s*=.*)", spec.strip(), re.DOTALL)
    return (match[1], pairs(match[2], match[1])) if match else (spec.strip(), {})


def pairs(text: str, owner: str) -> dict[str, str]:
    settings: dict[str, str] = {}
    for item in filter(str.strip, text.split(",")):
        key, equals, value = (part.strip() for part in item.partition("="))
        if not (key and equals and value):
            raise BadInput(f"{owner}: cannot read the setting {item.strip()!r}. Write it as key=value.")
        if key in settings:
            raise BadInput(f"{owner}: the setting {key!r} is given twice. Keep one.")
        settings[key] = value
    return settings


def validate(model: type[_Model], settings: Mapping[str, object], owner: str) -> _Model:
    for key in settings.keys() - model.model_fields.keys():
        raise BadInput(f"{owner} has no setting {key!r}. {suggest(key, model.model_fields)}")
    try:
        return model.model_validate(settings)
    except ValidationError as error:
        first = error.errors()[0]
        given = "".join(f"{key}={settings.get(str(key))} is not allowed. " for key in first["loc"][:1])
        raise BadInput(f"{owner}: {given}{first['msg']}.") from None


def label(name: str, settings: dict[str, str]) -> str:
    return f"{name}:{','.join(f'{key}={value}' for key, value in sorted(settings.items()))}" if settings else name
