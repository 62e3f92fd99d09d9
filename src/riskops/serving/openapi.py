"""The OpenAPI document, with each model's own fields."""

from collections.abc import Sequence
from importlib.metadata import version
from importlib.resources import files
from typing import Any

from ruamel.yaml import YAML

from riskops.cohort.records.definition import RecordsDefinition
from riskops.cohort.records.request import TRAIT_FIELDS
from riskops.cohort.table import TableDefinition
from riskops.core.durations import format_duration
from riskops.model import RiskModel
from riskops.serving import limits
from riskops.serving.examples import example_row
from riskops.serving.log import Outcome
from riskops.serving.scorer import Scorer
from riskops.sources.columns import Column

Json = dict[str, Any]

_TYPES = {
    "number": (["number", "string"], "A number"),
    "boolean": (["boolean", "string", "integer"], "True or false"),
    "time": (["string"], "A date or time"),
    "text": (["string", "number"], "Text"),
}
_ERRORS = {
    400: "The body is not JSON",
    401: "No valid key",
    403: "The key is for other models",
    404: "No such model",
    413: "Past a limit",
    422: "A field is absent or cannot be read",
    503: "Overloaded, or the log cannot be written",
}
_MOST_LEVELS = 12


def describe(scorer: Scorer) -> Json:
    """A model's entry in the list."""
    spec, model = scorer.bundle.spec, scorer.model
    return {
        "name": scorer.version.name,
        "version": scorer.version.number,
        "description": spec.description,
        "intended_use": spec.intended_use,
        "source": model.definition.source,
        "window": format_duration(spec.outcome.window),
        "thresholds": {name: cutoff.model_dump() for name, cutoff in model.cutoffs.items()},
        "baseline": next((baseline.name for baseline in model.definition.baselines), None),
    }


def openapi_document(scorers: Sequence[Scorer]) -> Json:
    text = files(__package__).joinpath("templates", "openapi.yaml").read_text("utf-8")
    document: Json = YAML(typ="safe").load(text)
    document["info"]["version"] = version("riskops")
    schemas = document["components"]["schemas"]
    schemas["Outcome"] = Outcome.model_json_schema()
    patient = schemas.pop("Patient")
    for scorer in scorers:
        name, model = scorer.version.name, scorer.model
        if isinstance(model.definition, TableDefinition):
            row, most = _table_row(model, model.definition), limits.MOST_ROWS
        else:
            row, most = _patient(model, model.definition, patient), limits.MOST_PATIENTS
        predict = _listing("rows", row, most)
        predict["properties"]["reasons"] = {"type": "boolean", "default": False}
        outcomes = _listing("outcomes", _named("Outcome"), limits.MOST_ROWS)
        outcome = {"id": "example", "outcome": "event", "time": "2024-03-12", "treated": False}
        summary = scorer.bundle.spec.description or "Predict"
        document["paths"] |= {
            f"/models/{name}/predict": _post(
                name, summary, predict, {"rows": [example_row(model)]}, "Predictions"
            ),
            f"/models/{name}/outcomes": _post(
                name, "Record what happened", outcomes, {"outcomes": [outcome]}, "Recorded"
            ),
        }
    return document


def _table_row(model: RiskModel, definition: TableDefinition) -> Json:
    return {
        "type": "object",
        "required": [c.name for c in definition.columns if c.name in definition.required_inputs],
        "properties": {column.name: _field(model, column) for column in definition.columns},
    }


def _patient(model: RiskModel, definition: RecordsDefinition, common: Json) -> Json:
    fields = TRAIT_FIELDS | {column.name: column.name for column in definition.facts}
    needed = [field for variable, field in fields.items() if variable in definition.required_inputs]
    return {
        "type": "object",
        "required": ["time"],
        "anyOf": [{"required": ["events", *needed]}, {"required": ["patient_id"]}],
        "properties": common | {column.name: _field(model, column) for column in definition.facts},
    }


def _field(model: RiskModel, column: Column) -> Json:
    types, words = _TYPES[column.kind]
    seen = next((each for each in model.encoding.dense if each.name == column.name), None)
    if seen and seen.levels and column.kind != "boolean":
        more = ", …" if len(seen.levels) > _MOST_LEVELS else ""
        words += f"; in training {', '.join(seen.levels[:_MOST_LEVELS])}{more}"
    elif seen and seen.low is not None and column.kind == "number":
        words += f"; in training {seen.low:g} to {seen.high:g}"
    return {"type": [*types, "null"], "description": words}


def _listing(key: str, item: Json, most: int) -> Json:
    return {
        "type": "object",
        "required": [key],
        "additionalProperties": False,
        "properties": {key: {"type": "array", "items": item, "minItems": 1, "maxItems": most}},
    }


def _post(model: str, summary: str, body: Json, example: Json, reply: str) -> Json:
    replies = {200: ("Done", reply)} | {code: (text, "Error") for code, text in _ERRORS.items()}
    return {
        "post": {
            "tags": [model],
            "summary": summary,
            "operationId": f"{model}.{reply.lower()}",
            "requestBody": {
                "required": True,
                "content": {"application/json": {"schema": body, "example": example}},
            },
            "responses": {
                str(code): {
                    "description": text,
                    "content": {"application/json": {"schema": _named(name)}},
                }
                for code, (text, name) in replies.items()
            },
        }
    }


def _named(schema: str) -> Json:
    return {"$ref": f"#/components/schemas/{schema}"}
