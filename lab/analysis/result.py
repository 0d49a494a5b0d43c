"""The base class of everything that `--json` prints."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

OMITTED: Any = Field(default=None, exclude_if=lambda value: value is None)
"""The default of a field that is left out of the JSON, not null, when it has no value."""


class Result(BaseModel):
    """The docstrings of a subclass and of its fields are their descriptions in the JSON schema."""

    model_config = ConfigDict(
        json_schema_serialization_defaults_required=True,
        extra="forbid",
        allow_inf_nan=False,
        defer_build=True,
    )

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")
