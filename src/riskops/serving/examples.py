"""A made-up row that a model will score, from the check rows stored with it."""

from datetime import date, timedelta
from typing import Any

from riskops.cohort.records.definition import RecordsDefinition
from riskops.model import RiskModel
from riskops.serving.sent import Sent

_DAY = date(2024, 3, 1)
_DOMAINS = {"rxnorm": "drug", "atc": "drug", "loinc": "measurement", "visit": "visit"}


def example_row(model: RiskModel) -> Sent:
    columns = {name: values for name, (_, values) in model.canary.inputs.items()}
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    fullest: Sent = min(rows, key=lambda row: list(row.values()).count(None), default={})
    for feature in model.encoding.dense:  # A check row may hold any number for a numbered category.
        if feature.levels and type(fullest.get(feature.name)) is float:
            fullest[feature.name] = feature.levels[0]
    definition = model.definition
    if not isinstance(definition, RecordsDefinition):
        return {definition.id: "example"} | fullest if definition.id else fullest
    history = max(definition.history, definition.observed_before) + timedelta(days=2)
    own = ("race", "ethnicity", *(column.name for column in definition.facts))
    return {
        "id": "example",
        "time": f"{_DAY}T14:30",
        "observed_from": str(_DAY - history),
        "birth": "1955-06-15",
        "sex": "female",
        **{name: fullest[name] for name in own if name in fullest},
        "events": _events(definition),
    }


def _events(definition: RecordsDefinition) -> list[dict[str, Any]]:
    read = (definition.concepts[name] for measure in definition.measures for name in measure.tag)
    named = [code for concept in read for code in concept.patterns[:1] if "*" not in code]
    events = []
    for code in list(dict.fromkeys([*named, *definition.common_codes]))[:2]:
        events.append({"code": code, "time": str(_DAY - timedelta(days=10))})
        if definition.states_domains:
            events[-1]["domain"] = _DOMAINS.get(code.split("/")[0].lower(), "condition")
    return events
