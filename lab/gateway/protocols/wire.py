"""Reads a request's body and writes a response's, for every protocol."""

import json
from collections.abc import Iterable
from typing import Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ValidationError

from lab.core.faults import Ended
from lab.sandbox.pipe import HttpReply

Json = dict[str, Any]
_Body = TypeVar("_Body", bound=BaseModel)


def read(kind: type[_Body], body: str, protocol: str) -> _Body:
    try:
        return kind.model_validate(json.loads(body))
    except ValidationError as invalid:
        raise refusal(protocol, _first_problem(invalid)) from None
    except (ValueError, RecursionError) as invalid:
        raise refusal(protocol, f"its body is not JSON, or is compressed ({invalid})") from None


def refusal(protocol: str, why: str) -> Ended:
    """It ends the episode. A framework that was sent an error would pass that off as the agent's reply."""
    return Ended("driver", f"The framework sent an invalid or unsupported {protocol} request: {why}")


def _first_problem(invalid: ValidationError) -> str:
    problem = invalid.errors()[0]
    place, why = ".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "union_tag_invalid":
        kind = f"`{problem['ctx']['tag'][:100]}`"
        if problem["loc"][-2:-1] == ("tools",) or problem["loc"][-1] == "definition":
            why = f"{kind} is a provider's hosted or built-in tool, which the gateway cannot serve. Switch it off."
        else:
            why = f"the gateway serves text and the framework's own tools only, and this is of the type {kind}."
    return f"{place}: {why}" if place else why


def typed(default: str) -> BeforeValidator:
    """For an object that may leave its `type` out."""
    return BeforeValidator(lambda it: it | {"type": it.get("type") or default} if isinstance(it, dict) else it)


def parts(kind: str) -> BeforeValidator:
    """For a list of parts that may be given as one text, or as null."""
    return BeforeValidator(lambda it: [{"type": kind, "text": it}] if isinstance(it, str) else [] if it is None else it)


def given(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def as_json(body: object, status: int = 200) -> HttpReply:
    return status, "application/json", json.dumps(body)


def as_events(events: Iterable[Json]) -> HttpReply:
    """Each is named by its `type`."""
    return 200, "text/event-stream", "".join(f"event: {one['type']}\ndata: {json.dumps(one)}\n\n" for one in events)
