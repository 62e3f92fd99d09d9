"""Loading one of the user's own tables into a workspace, through an expression for each part."""

from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from riskops.core.errors import DataError
from riskops.core.expressions import bare_name, enclosed, names, text_constants
from riskops.core.settings import Settings
from riskops.core.timestamps import DAY, midnight_is_a_date_sql
from riskops.sources.engines.workspace import Workspace
from riskops.sources.tables.cells import DOUBTFUL_WORDS, NULL_WORDS, without_missing
from riskops.sources.tables.columns import (
    Column,
    ColumnKind,
    infer_column,
    parse_cells,
    read_column,
    read_settled,
)
from riskops.sources.tables.raw import RawTable, read_pieces
from riskops.spec.cohort import IndexDates
from riskops.spec.data import EventTable, PatientTable

ExportTable = EventTable | PatientTable | IndexDates

_KINDS: dict[str, ColumnKind] = {
    "time": "time", "end": "time", "known": "time", "birth": "time", "death": "time",
    "value": "number", "abnormal": "boolean", "subject": "text", "code": "text", "text": "text",
    "unit": "text", "setting": "text", "sex": "text", "race": "text", "ethnicity": "text",
}  # fmt: skip
_TYPES = {"time": "TIMESTAMP", "number": "DOUBLE", "boolean": "BOOLEAN", "text": "VARCHAR"}


class LoadedTable(NamedTuple):
    stored: str
    """The parts as they were read, with `PART_has_clock` for each time."""
    rows: str
    """The same, with times in microseconds."""


def load_table(db: Workspace, stated: ExportTable, settings: Settings) -> LoadedTable:
    """Read a table's parts into DuckDB. Unstated parts are null.

    A time is dated if its cell has no time of day, or if its whole column is at midnight.
    """
    parts = {part: getattr(stated, part) for part in _KINDS if part in type(stated).model_fields}
    inferred: dict[str, Column] = {}

    def read(raw: RawTable) -> pa.Table:
        columns: dict[str, pa.Array] = {}
        for part, text in parts.items():
            columns |= _part(db, raw, stated, part, text, inferred)
        for part in {"subject", "code", "time"} & columns.keys():
            if columns[part].null_count:
                row = raw.first_row + pc.index(columns[part].is_null(), True).as_py()
                raise DataError(f"{raw.origin}, row {row}: `{part}` ({parts[part]}) is empty.")
        return pa.table(columns)

    origin, db.origin = db.origin, stated.table
    name = db.load("export", map(read, read_pieces(settings.expand(stated.table), stated)))
    db.origin = origin
    times = []
    for part in (part for part in parts if _KINDS[part] == "time"):
        time = f'epoch_us("{part}")'
        has_clock = db.run(f"SELECT bool_or({time} % {DAY} <> 0) FROM {name}")[0][0]
        dated = f"CASE WHEN {part}_has_clock THEN {time} ELSE {midnight_is_a_date_sql(time)} END"
        exact = dated if has_clock else midnight_is_a_date_sql(time)
        times.append(f'{time if part == "birth" else exact} AS "{part}"')
    return LoadedTable(name, f"(SELECT * REPLACE ({', '.join(times)}) FROM {name})")


def _part(
    db: Workspace,
    raw: RawTable,
    stated: ExportTable,
    part: str,
    text: str | None,
    inferred: dict[str, Column],
) -> dict[str, pa.Array]:
    """One part's column, with what else its cells tell."""
    kind, name = _KINDS[part], bare_name(text) if text else None

    def cells(column: str, kind: ColumnKind) -> pa.Array:
        if part == "code":  # An event always has a code, so NA is one: sodium.
            return read_column(raw, Column(name=column, kind=kind, named=("NA",)), stated)
        read = read_column if part == "value" else read_settled
        named = tuple(text_constants(text or "") & {*DOUBTFUL_WORDS, *NULL_WORDS})
        return read(raw, Column(name=column, kind=kind, named=named), stated)

    extra = {"wording": pa.nulls(len(raw.cells), pa.string())} if part == "value" else {}
    if kind == "time":
        extra[f"{part}_has_clock"] = pa.repeat(True, len(raw.cells))
    if name and kind == "number" and not pa.types.is_floating(raw.column(name).type):
        written = without_missing(cells(name, "text"))
        numbers = parse_cells("number", written, raw, name, stated, words=False)
        return {part: numbers, "wording": pc.if_else(numbers.is_null(), written, None)}
    if name:
        if kind == "time" and not pa.types.is_timestamp(raw.column(name).type):
            extra[f"{part}_has_clock"] = pc.match_substring(cells(name, "text"), ":")
        return {part: cells(name, kind)} | extra
    inputs = {"#": pa.nulls(len(raw.cells))}
    for read in names(text) if text else ():
        if kind != "text" and read not in inferred:
            inferred[read] = infer_column(raw, read, stated, categorical=False)
        inputs[read] = cells(read, "text" if kind == "text" else inferred[read].kind)
    db.run("SET preserve_insertion_order = true")
    with db.borrowed(pa.table(inputs)) as piece:
        result = db.table(f"SELECT CAST({enclosed(text or 'NULL')} AS {_TYPES[kind]}) FROM {piece}")
    db.run("SET preserve_insertion_order = false")
    return {part: result.column(0).combine_chunks()} | extra
