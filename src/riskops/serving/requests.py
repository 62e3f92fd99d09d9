"""From a request's rows to a reply."""

from typing import Any

import numpy as np
import pyarrow as pa

from riskops.cohort import AnyDefinition, Rows
from riskops.cohort.records.definition import RecordsDefinition
from riskops.core.errors import DataError, did_you_mean
from riskops.core.names import name_key
from riskops.model.risk_model import Scores
from riskops.sources.columns import read_column
from riskops.sources.formats import cell_text
from riskops.sources.table import RawTable

Row = dict[str, Any]


def read_rows(definition: AnyDefinition, sent: list[Row]) -> Rows:
    """An absent field that the model needs is an error; a null is a missing value."""
    if isinstance(definition, RecordsDefinition):
        return Rows.joined(_patient(definition, row) for row in sent)
    rows = [{name_key(field): value for field, value in row.items()} for row in sent]
    cells, absent = {}, {}
    for column in definition.columns:
        key = name_key(column.name)
        lacking = np.array([key not in row for row in rows])
        if lacking.any():
            if column.name in definition.required_inputs:
                i = int(lacking.argmax())
                hint = did_you_mean(column.name, sent[i])
                raise DataError(f"Row {i + 1} has no field `{column.name}`.{hint}")
            absent[column.name] = lacking
        values = [row.get(key) for row in rows]
        if any(isinstance(value, list | dict) for value in values):
            raise DataError(f"`{column.name}` must be a single value.")
        cells[column.name] = pa.array(
            [v if v is None else cell_text(v) for v in values], pa.string()
        )
    raw = RawTable(pa.table(cells), "The request")
    inputs = {c.name: read_column(raw, c, definition.options) for c in definition.columns}
    return definition.rows_from(pa.table(inputs), absent)


def _patient(definition: RecordsDefinition, row: Row) -> Rows:
    if not isinstance(row.get("events"), list) or "time" not in row:
        raise DataError(
            "This model reads records, so each row needs `time` and a list of `events`."
        )
    return definition.rows_from_events(row["events"], row["time"], row)


def answers(
    definition: AnyDefinition, sent: list[Row], scores: Scores, keys: list[str]
) -> list[Row]:
    known = set(map(name_key, definition.request_fields))
    reasons = scores.rows.membership.reason.to_pylist()
    replies = []
    for i, row in enumerate(sent):
        warnings = [message for rows, message in scores.warnings if rows[i]]
        if reasons[i]:
            warnings.append(f"The patient is outside the cohort ({reasons[i]})")
        if extra := [field for field in row if name_key(field) not in known]:
            warnings.append(f"These fields are not used: {', '.join(extra)}")
        replies.append(
            {
                "id": row.get(definition.id or ""),
                "prediction_id": keys[i],
                "risk": float(scores.risk[i]),
                "flags": [name for name, flags in scores.flags.items() if flags[i]],
                "warnings": warnings,
            }
        )
    return replies
