"""The JSON Schema for editors. It allows the short ways of writing that the reader allows."""

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from lab.families.schema import CallPattern, Fact, Family, Judged, Matcher, Parameter, Workspace, as_list

# An editor reads 007 or no as a number or a truth value, where the lab reads text.
_SCALAR = {"type": ["string", "number", "boolean"]}
_SHORTHANDS: dict[type, list[dict[str, Any]]] = {
    Matcher: [_SCALAR, {"type": "array", "items": _SCALAR}],
    CallPattern: [{"type": "string"}],
    Workspace: [{"type": "string"}],
    Judged: [{"type": "string"}],
    Parameter: [{"enum": Parameter.model_json_schema()["properties"]["type"]["enum"]}],
    Fact: [{"type": "null"}],
}


class _Forgiving(GenerateJsonSchema):
    def str_schema(self, schema: Any) -> JsonSchemaValue:
        return dict(_SCALAR)

    def datetime_schema(self, schema: Any) -> JsonSchemaValue:
        return {"type": "string", "pattern": r"^\d{4}-\d\d-\d\d"}

    def function_before_schema(self, schema: Any) -> JsonSchemaValue:
        made = super().function_before_schema(schema)
        return {"anyOf": [made, made["items"]]} if schema["function"]["function"] is as_list else made

    def model_schema(self, schema: Any) -> JsonSchemaValue:
        made = super().model_schema(schema)
        return {"anyOf": [made, *_SHORTHANDS[schema["cls"]]]} if schema["cls"] in _SHORTHANDS else made

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def editor_schema() -> dict[str, Any]:
    return {"$schema": _Forgiving.schema_dialect, **Family.model_json_schema(schema_generator=_Forgiving)}


if __name__ == "__main__":
    print(json.dumps(editor_schema(), indent=1))
