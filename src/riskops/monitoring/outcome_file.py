"""Outcomes from a table, with the columns that the endpoint's outcomes have."""

from contextlib import closing

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import ValidationError

from riskops.cohort.requests import some_of
from riskops.core.errors import DataError
from riskops.core.masking import show_count
from riskops.core.settings import Settings
from riskops.prediction_log import Outcome, PredictionLog
from riskops.sources.tables.cells import parse_booleans, without_missing
from riskops.sources.tables.columns import Column, read_column
from riskops.sources.tables.raw import Tabular, read_table
from riskops.spec.data import FileOptions

_COLUMNS = (
    Column(name="prediction_id", kind="text"),
    Column(name="id", kind="text"),
    Column(name="index_time", kind="time"),
    Column(name="outcome", kind="text"),
    Column(name="time", kind="time"),
    Column(name="treated", kind="boolean"),
    Column(name="correction", kind="boolean"),
)


def record_file(
    model: str, source: Tabular, options: FileOptions, zone: str | None, settings: Settings
) -> list[str]:
    """Log all of a table's outcomes, or none. Gives a note of whatever was not used."""
    raw = read_table(source, options)
    if raw.find("time") or not raw.find("treated"):
        raw.column("outcome")
    if not (raw.find("id") or raw.find("prediction_id")):
        raise DataError(f"{raw.origin} needs a column named `id` or `prediction_id`.")
    columns = {c.name: read_column(raw, c, options) for c in _COLUMNS if raw.find(c.name)}
    if "outcome" in columns:
        columns["outcome"] = _outcome_words(columns["outcome"], options)
    outcomes = []
    for position, row in enumerate(pa.table(columns).to_pylist()):
        row["correction"] = bool(row.get("correction"))
        if row.get("outcome") is None and row.get("treated") is None:
            continue
        if row.get("prediction_id"):
            row["id"] = None
        try:
            outcomes.append(Outcome.model_validate(row))
        except ValidationError as error:
            first = error.errors()[0]
            place = f"{raw.origin}, row {position + 1}"
            place += "".join(f", `{column}`" for column in first["loc"][:1])
            message = first.get("ctx", {}).get("error", first["msg"])
            raise DataError(f"{place}: {message}") from None
    with closing(PredictionLog(settings)) as log:
        unmatched = len(log.record_outcomes(model, outcomes, settings.asserted_user, zone))
    if outcomes and unmatched == len(outcomes):
        raise DataError(
            f"No row of {raw.origin} matches a logged prediction. Check its ids. The rows were "
            "kept, in case their predictions are still to come."
        )
    waiting = f"{show_count(unmatched)} of the outcomes match no prediction yet, and wait for one."
    notes = [waiting] if unmatched else []
    used = {raw.find(name) for name in columns}
    if unused := [name for name in raw.cells.column_names if name not in used]:
        known = ", ".join(column.name for column in _COLUMNS)
        notes.append(f"These columns are not used: {some_of(unused)}. Outcomes have {known}.")
    return notes


def _outcome_words(cells: pa.Array, options: FileOptions) -> pa.Array:
    """Yes and no as in any other table, and 2 as `extract` writes a competing event."""
    words = pc.utf8_lower(without_missing(cells))
    words = pc.if_else(pc.is_in(words, pa.array(["2", "2.0"])), "competing", words)
    words = pc.if_else(pc.equal(pc.utf8_lower(cells), "none"), "none", words)
    return pc.coalesce(pc.if_else(parse_booleans(words, options), "event", "none"), words)
