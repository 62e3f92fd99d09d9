"""The OpenAPI document, with each model's own fields."""

from collections.abc import Sequence
from importlib.metadata import version
from importlib.resources import files
from typing import Any

from ruamel.yaml import YAML

from riskops.prediction_log import Outcome
from riskops.serving.http import limits
from riskops.serving.http.examples import example_row
from riskops.serving.scorer import Scorer

Json = dict[str, Any]

_ERRORS = {
    400: "The body is not JSON",
    401: "No valid key",
    403: "The key is for other models",
    404: "No such model",
    413: "Past a limit",
    422: "A field is absent or cannot be read",
    503: "Overloaded, or the log cannot be written",
    504: "No reply in time",
}
_MAX_LEVELS = 12


def describe(scorer: Scorer) -> Json:
    """A model's entry in the list."""
    spec, model = scorer.bundle.spec, scorer.model
    return {
        "name": scorer.version.name,
        "version": scorer.version.number,
        "description": spec.description,
        "intended_use": spec.intended_use,
        "source": model.plan.source,
        "window": spec.outcome.window_text,
        "thresholds": {name: cutoff.model_dump() for name, cutoff in model.cutoffs.items()},
        "baseline": next((baseline.name for baseline in model.plan.baselines), None),
    }


def openapi_document(scorers: Sequence[Scorer]) -> Json:
    text = files(__package__).joinpath("templates", "openapi.yaml").read_text("utf-8")
    document: Json = YAML(typ="safe").load(text)
    document["info"]["version"] = version("riskops")
    schemas = document["components"]["schemas"]
    schemas["Outcome"] = Outcome.model_json_schema()
    for scorer in scorers:
        name = scorer.version.name
        predict = _listing("rows", _row(scorer), scorer.builder.max_request_rows)
        predict["properties"]["reasons"] = {"type": "boolean", "default": False}
        outcomes = _listing("outcomes", _named("Outcome"), limits.MAX_ROWS)
        outcome = {"id": "example", "outcome": "event", "time": "2024-03-12", "treated": False}
        summary = scorer.bundle.spec.description or "Predict"
        document["paths"] |= {
            f"/models/{name}/predict": _post(
                name, summary, predict, {"rows": [example_row(scorer)]}, "Predictions"
            ),
            f"/models/{name}/outcomes": _post(
                name, "Record what happened", outcomes, {"outcomes": [outcome]}, "Recorded"
            ),
        }
    return document


def _row(scorer: Scorer) -> Json:
    """A row's fields, with what training saw of each."""
    row = scorer.builder.request_schema()
    kinds = {feature.name: feature.kind for feature in scorer.model.plan.features}
    for seen in scorer.model.encoding.dense:
        if not (field := row["properties"].get(seen.name)) or "enum" in field:
            continue
        if seen.levels and kinds[seen.name] != "boolean":
            more = ", …" if len(seen.levels) > _MAX_LEVELS else ""
            field["description"] += f"; in training {', '.join(seen.levels[:_MAX_LEVELS])}{more}"
        elif seen.low is not None and kinds[seen.name] == "number":
            field["description"] += f"; in training {seen.low:g} to {seen.high:g}"
    return row


def _listing(key: str, item: Json, max_items: int) -> Json:
    return {
        "type": "object",
        "required": [key],
        "additionalProperties": False,
        "properties": {key: {"type": "array", "items": item, "minItems": 1, "maxItems": max_items}},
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
