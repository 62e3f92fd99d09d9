"""Loading one of the user's own tables into a workspace, through an expression for each part."""

from pathlib import PurePath
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from riskops.core.errors import DataError
from riskops.core.expressions import bare_name, enclosed, names, text_constants
from riskops.core.settings import Settings
from riskops.core.timestamps import (
    DAY,
    last_second_is_a_date_sql,
    local_sql,
    midnight_is_a_date_sql,
)
from riskops.sources.engines.workspace import Workspace
from riskops.sources.tables.cells import DOUBTFUL_WORDS, NULL_WORDS, without_missing
from riskops.sources.tables.columns import (
    Column,
    ColumnKind,
    has_offsets,
    infer_column,
    parse_cells,
    read_column,
    read_settled,
)
from riskops.sources.tables.raw import RawTable, read_pieces
from riskops.sources.time_zones import TimeForms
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
    """The same, with times in microseconds on the source's clock."""
    time_forms: TimeForms


def load_table(
    db: Workspace, stated: ExportTable, settings: Settings, zone: str | None
) -> LoadedTable:
    """Read a table's parts into DuckDB, with a `record` that equal rows share.

    Unstated parts are null. `zone` is the source's; the table may have another of its own.

    A time is dated if its cell has no time of day, or if its whole column is at midnight.
    """
    parts = {part: getattr(stated, part) for part in _KINDS if part in type(stated).model_fields}
    inferred: dict[str, Column] = {}
    own_zone = stated.time_zone or zone or "UTC"
    options = stated.changed(time_zone=own_zone)
    forms: dict[str, set[bool]] = {part: set() for part in parts if _KINDS[part] == "time"}

    def read(raw: RawTable) -> pa.Table:
        columns = {"record": _row_hashes(db, raw)}
        for part, text in parts.items():
            columns |= _part(db, raw, options, part, text, inferred)
            if text and part in forms:
                forms[part] |= _forms(raw, options, text)
        for part in {"subject", "code", "time"} & columns.keys():
            if columns[part].null_count:
                row = raw.first_row + pc.index(columns[part].is_null(), True).as_py()
                raise DataError(f"{raw.origin}, row {row}: `{part}` ({parts[part]}) is empty.")
        return pa.table(columns)

    origin, db.origin = db.origin, stated.table
    name = db.load("export", map(read, read_pieces(settings.expand(stated.table), stated)))
    db.origin = origin
    times = []
    for part in forms:
        time, forms[part] = _time(db, name, part, forms[part], own_zone, stated.time_zone, zone)
        times.append(f'{time} AS "{part}"')
    file = PurePath(stated.table).name
    named = {f"`{parts[part]}` of {file}": form for part, form in forms.items() if part != "birth"}
    return LoadedTable(name, f"(SELECT * REPLACE ({', '.join(times)}) FROM {name})", named)


def _time(
    db: Workspace,
    table: str,
    part: str,
    forms: set[bool],
    read_in: str,
    own_zone: str | None,
    zone: str | None,
) -> tuple[str, set[bool]]:
    """SQL for one part's microseconds, and its forms once the table's own zone is applied."""

    def has_clock(stamp: str) -> bool:
        return bool(db.run(f"FROM {table} WHERE epoch_us({stamp}) % {DAY} <> 0 LIMIT 1"))

    stamp = f'"{part}"'
    instant = f"timezone('{read_in}', {stamp})"
    if part == "birth":
        return f"epoch_us({stamp})", forms
    if forms == {True} and not has_clock(instant):  # Dates, stored as midnight in UTC.
        return midnight_is_a_date_sql(f"epoch_us({instant})"), {False}
    dated = midnight_is_a_date_sql(f"epoch_us({stamp})")
    if not has_clock(stamp):
        return dated, forms
    if own_zone and own_zone != zone:
        stamp, forms = local_sql(instant, zone or "UTC"), {True}
    exact = last_second_is_a_date_sql(f"epoch_us({stamp})")
    return f"CASE WHEN {part}_has_clock THEN {exact} ELSE {dated} END", forms


def _forms(raw: RawTable, stated: ExportTable, text: str) -> set[bool]:
    """Whether the times that an expression reads have offsets."""
    found = [has_offsets(raw, name, stated) for name in names(text)]
    return set().union(*found) if bare_name(text) else {any(True in each for each in found)}


def _row_hashes(db: Workspace, raw: RawTable) -> pa.Array:
    columns = [f"c{i}" for i in range(raw.cells.num_columns)]
    return _in_order(db, raw.cells.rename_columns(columns), f"hash({', '.join(columns)})")


def _in_order(db: Workspace, rows: pa.Table, expression: str) -> pa.Array:
    db.run("SET preserve_insertion_order = true")
    with db.borrowed(rows) as piece:
        result = db.table(f"SELECT {expression} FROM {piece}")
    db.run("SET preserve_insertion_order = false")
    return result.column(0).combine_chunks()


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
    cast = f"CAST({enclosed(text or 'NULL')} AS {_TYPES[kind]})"
    return {part: _in_order(db, pa.table(inputs), cast)} | extra
