"""The JSON Schema that editors use to complete and check specs."""

import json
from typing import Any

from riskops.spec.root import Spec


def json_schema() -> str:
    schema = Spec.model_json_schema()
    files = {"type": ["string", "array"], "items": {"type": "string"}}
    schema["properties"]["extends"] = files | {"description": "Spec files that this one builds on."}
    return json.dumps(_for_part_of_a_spec(schema), indent=1, ensure_ascii=False) + "\n"


def _for_part_of_a_spec(schema: Any) -> Any:
    """Under `extends` any key may be stated in another file, or deleted with null."""
    if isinstance(schema, list):
        return [_for_part_of_a_spec(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    relaxed = {
        "anyOf" if key == "oneOf" else key: _for_part_of_a_spec(value)
        for key, value in schema.items()
        if key != "required" and not (key == "title" and isinstance(value, str))
    }
    if relaxed.get("type") == "object":
        null = {"type": "null"}
        for key, field in relaxed.get("properties", {}).items():
            described = {"description": field.pop("description")} if "description" in field else {}
            relaxed["properties"][key] = described | {"anyOf": [field, null]}
        if isinstance(relaxed.get("additionalProperties"), dict):
            relaxed["additionalProperties"] = {"anyOf": [relaxed["additionalProperties"], null]}
    return relaxed


if __name__ == "__main__":
    print(json_schema(), end="")
