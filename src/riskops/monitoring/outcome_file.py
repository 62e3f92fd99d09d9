"""Outcomes from a table, with the columns that the endpoint's outcomes have."""

from contextlib import closing

import pyarrow as pa
from pydantic import ValidationError

from riskops.core.errors import DataError
from riskops.serving.log import Outcome, PredictionLog
from riskops.sources.columns import Column, read_column
from riskops.sources.table import Tabular, read_table
from riskops.spec.data import FileOptions

_COLUMNS = (
    Column(name="prediction_id", kind="text"),
    Column(name="id", kind="text"),
    Column(name="index_time", kind="time"),
    Column(name="outcome", kind="text"),
    Column(name="time", kind="time"),
    Column(name="treated", kind="boolean"),
)
_AS_EXTRACT_WRITES = {"0": "none", "1": "event", "2": "competing"}


def record_file(model: str, source: Tabular, options: FileOptions, user: str) -> int:
    """Log all of a table's outcomes, or none. Gives the number that matched no prediction."""
    raw = read_table(source, options)
    if not raw.find("treated"):
        raw.column("outcome")
    columns = {c.name: read_column(raw, c, options) for c in _COLUMNS if raw.find(c.name)}
    outcomes = []
    for position, row in enumerate(pa.table(columns).to_pylist()):
        if word := row.get("outcome"):
            row["outcome"] = _AS_EXTRACT_WRITES.get(word, word.lower())
        elif row.get("treated") is None:
            continue
        if row.get("prediction_id"):
            row["id"] = None
        try:
            outcomes.append(Outcome.model_validate(row))
        except ValidationError as error:
            fault = error.errors()[0]
            place = raw.place(str(fault["loc"][0]) if fault["loc"] else "id", position)
            raise DataError(f"{place}: {fault['msg'].removeprefix('Value error, ')}") from None
    with closing(PredictionLog()) as log:
        unmatched = len(log.record_outcomes(model, outcomes, user))
    if outcomes and unmatched == len(outcomes):
        raise DataError(f"No row of {raw.origin} matches a logged prediction. Check its ids.")
    return unmatched
