"""The stored schema of each format. `python -m riskops.artifact.schemas` writes the current one."""

import json
from pathlib import Path
from typing import Any

from pydantic.json_schema import models_json_schema

from riskops.artifact.documents import DOCUMENTS, FORMAT

SCHEMA_FILE = Path(__file__).with_name(f"format-{FORMAT}.json")
_ANNOTATIONS = ("title", "description", "default")


def written_schema() -> str:
    """The JSON Schema of what today's classes write, with each file as a property.

    A shared part is named after the first key that reaches it, so no class's name appears.
    """
    roots, found = models_json_schema([(model, "serialization") for model in DOCUMENTS.values()])
    names: dict[str, str] = {}
    parts: dict[str, Any] = {}

    def plain(schema: Any, path: str) -> Any:
        if isinstance(schema, list):
            return [plain(item, f"{path}.{i}" if i else path) for i, item in enumerate(schema)]
        if not isinstance(schema, dict):
            return schema
        if "$ref" in schema:
            own = schema["$ref"].rpartition("/")[2]
            if own not in names:
                names[own] = path
                parts[path] = plain(found["$defs"][own], path)
            return {"$ref": f"#/$defs/{names[own]}"}
        return {
            key: {name: plain(field, f"{path}.{name}") for name, field in value.items()}
            if key == "properties"
            else plain(value, path)
            for key, value in schema.items()
            if key not in _ANNOTATIONS
        }

    files = {
        file: plain(roots[model, "serialization"], Path(file).stem)
        for file, model in DOCUMENTS.items()
    }
    lines = ",\n".join(f"{json.dumps(name)}: {json.dumps(parts[name])}" for name in sorted(parts))
    return f'{{"properties": {json.dumps(files)},\n"$defs": {{\n{lines}\n}}}}\n'
