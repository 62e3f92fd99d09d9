"""What a request to a model that reads records may hold, as JSON Schema and as an example."""

from datetime import date, timedelta
from typing import Any

from riskops.cohort.events.patient import TRAIT_FIELDS
from riskops.cohort.events.plan import EventsPlan
from riskops.cohort.requests import JsonSchema, SentRow, field_schema
from riskops.core.sex import SEXES
from riskops.sources.requests import EventReader

_DAY = date(2024, 3, 1)
_DOMAINS = {"rxnorm": "drug", "atc": "drug", "loinc": "measurement", "visit": "visit"}
_PATIENT = {
    "id": (["string", "integer", "null"], "Echoed in the reply"),
    "patient_id": (["string", "integer"], "Without `events`, the patient to look up"),
    "time": (["string"], "The index time, in ISO 8601"),
    "observed_from": (["string", "null"], "How far back the events reach"),
    "birth": (["string", "null"], "The date of birth"),
    "race": (["string", "null"], "As the source holds it"),
    "ethnicity": (["string", "null"], "As the source holds it"),
}


def request_schema(plan: EventsPlan, reader: EventReader) -> JsonSchema:
    event = {
        "type": "object",
        "required": ["code", "time"],
        "additionalProperties": False,
        "properties": {
            name: {"type": kind if name == "code" else [kind, "null"], "description": meaning}
            for name, (kind, meaning) in reader.fields.items()
        },
    }
    optional = ", ".join(f"`{name}`" for name in reader.fields if name not in ("code", "time"))
    properties: JsonSchema = {
        name: {"type": types, "description": meaning} for name, (types, meaning) in _PATIENT.items()
    }
    properties["sex"] = {"enum": [*SEXES, None], "description": "female or male"}
    properties["events"] = {
        "type": "array",
        "items": event,
        "description": f"Each has `code` and `time`, and may have {optional}",
    }
    fields = TRAIT_FIELDS | {column.name: column.name for column in plan.facts}
    needed = [field for variable, field in fields.items() if variable in plan.required_inputs]
    return {
        "type": "object",
        "required": ["time"],
        "anyOf": [{"required": ["events", *needed]}, {"required": ["patient_id"]}],
        "properties": properties | {column.name: field_schema(column) for column in plan.facts},
    }


def request_example(plan: EventsPlan, values: SentRow) -> SentRow:
    history = max(plan.history, plan.observed_before) + timedelta(days=2)
    own = ("race", "ethnicity", *(column.name for column in plan.facts))
    return {
        "id": "example",
        "time": f"{_DAY}T14:30",
        "observed_from": str(_DAY - history),
        "birth": "1955-06-15",
        "sex": "female",
        **{name: values[name] for name in own if name in values},
        "events": _events(plan),
    }


def _events(plan: EventsPlan) -> list[dict[str, Any]]:
    read = (plan.concepts[name] for measure in plan.measures for name in measure.tag)
    named = [code for concept in read for code in concept.patterns[:1] if "*" not in code]
    events = []
    for code in list(dict.fromkeys([*named, *plan.profile.common_codes]))[:2]:
        day = str(_DAY - timedelta(days=10))
        events.append({"code": code, "time": day, "end": day})
        if plan.profile.states_domains:
            events[-1]["domain"] = _DOMAINS.get(code.split("/")[0].lower(), "condition")
    return events
