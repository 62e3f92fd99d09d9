"""The user's own tables, read through an expression for each part of an event."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import PurePath

import pyarrow as pa
import pyarrow.compute as pc

from riskops.core.errors import DataError
from riskops.core.expressions import bare_name, enclosed, names
from riskops.core.masking import show_count
from riskops.core.settings import expand
from riskops.sources.cells import AmbiguousCellsError, parse_numbers, without_missing
from riskops.sources.columns import Column, Kind, infer_column, read_column
from riskops.sources.records.base import Code, Workspace, among, sex_sql
from riskops.sources.records.clock import DAY, FOREVER, end_of, midnight_is_a_date_sql
from riskops.sources.records.flat import FlatRecords
from riskops.sources.table import RawTable, read_pieces
from riskops.spec.cohort import IndexDates
from riskops.spec.data import EventsData, EventTable, PatientTable

Stated = EventTable | PatientTable | IndexDates

_KINDS: dict[str, Kind] = {
    "time": "time", "end": "time", "known": "time", "birth": "time", "death": "time",
    "value": "number", "abnormal": "boolean", "subject": "text", "code": "text", "text": "text",
    "unit": "text", "setting": "text", "sex": "text", "race": "text", "ethnicity": "text",
}  # fmt: skip
_TYPES = {"time": "TIMESTAMP", "number": "DOUBLE", "boolean": "BOOLEAN", "text": "VARCHAR"}


def load_table(db: Workspace, stated: Stated, name: str) -> str:
    """Read a table's parts into DuckDB, and give a relation of them. Unstated parts are null.

    A time is dated if its cell has no time of day, or if its whole column is at midnight.
    """
    parts = {part: getattr(stated, part) for part in _KINDS if part in type(stated).model_fields}
    inferred: dict[str, Column] = {}
    origin, db.origin = db.origin, stated.table
    for i, raw in enumerate(read_pieces(expand(stated.table), stated)):
        columns: dict[str, pa.Array] = {}
        for part, text in parts.items():
            columns |= _part(db, raw, stated, part, text, inferred)
        for part in {"subject", "code", "time"} & columns.keys():
            if columns[part].null_count:
                row = raw.first_row + pc.index(columns[part].is_null(), True).as_py()
                raise DataError(f"{raw.origin}, row {row}: `{part}` ({parts[part]}) is empty.")
        db.put("piece", pa.table(columns))
        db.run(f"INSERT INTO {name} FROM piece") if i else db.keep(name, "FROM piece")
    db.origin = origin
    times = []
    for part in (part for part in parts if _KINDS[part] == "time"):
        time = f'epoch_us("{part}")'
        has_clock = db.run(f"SELECT bool_or({time} % {DAY} <> 0) FROM {name}")[0][0]
        dated = f"CASE WHEN {part}_has_clock THEN {time} ELSE {midnight_is_a_date_sql(time)} END"
        exact = dated if has_clock else midnight_is_a_date_sql(time)
        times.append(f'{time if part == "birth" else exact} AS "{part}"')
    return f"(SELECT * REPLACE ({', '.join(times)}) FROM {name})"


def _part(
    db: Workspace,
    raw: RawTable,
    stated: Stated,
    part: str,
    text: str | None,
    inferred: dict[str, Column],
) -> dict[str, pa.Array]:
    """One part's column, with what else its cells tell."""
    kind, name = _KINDS[part], bare_name(text) if text else None

    def cells(column: str, kind: Kind) -> pa.Array:
        return read_column(raw, Column(name=column, kind=kind), stated)

    told = {"wording": pa.nulls(len(raw.cells), pa.string())} if part == "value" else {}
    if kind == "time":
        told[f"{part}_has_clock"] = pa.repeat(True, len(raw.cells))
    if name and kind == "number" and not pa.types.is_floating(raw.column(name).type):
        written = without_missing(cells(name, "text"))
        try:
            numbers = parse_numbers(written, stated, words=False)
        except AmbiguousCellsError as error:
            raise DataError(f"{raw.origin}, `{name}`: {error}") from None
        return {part: numbers, "wording": pc.if_else(numbers.is_null(), written, None)}
    if name:
        if kind == "time" and not pa.types.is_timestamp(raw.column(name).type):
            told[f"{part}_has_clock"] = pc.match_substring(cells(name, "text"), ":")
        return {part: cells(name, kind)} | told
    inputs = {"#": pa.nulls(len(raw.cells))}
    for read in names(text) if text else ():
        if kind != "text" and read not in inferred:
            inferred[read] = infer_column(raw, read, stated, categorical=False)
        inputs[read] = cells(read, "text" if kind == "text" else inferred[read].kind)
    db.put("piece", pa.table(inputs))
    db.run("SET preserve_insertion_order = true")
    result = db.table(f"SELECT CAST({enclosed(text or 'NULL')} AS {_TYPES[kind]}) FROM piece")
    db.run("SET preserve_insertion_order = false")
    return {part: result.column(0).combine_chunks()} | told


class ExportedRecords(FlatRecords):
    keys = ("code", "unit", "domain")
    columns = {"finish", "known", "settled", "value", "text", "abnormal", "setting", "visit_end"}

    def __init__(self, db: Workspace, data: EventsData, subjects: Sequence[str] | None) -> None:
        self.db, self.data = db, data
        self.cut = end_of(self.last_day)
        queries = [
            _events(table, load_table(db, table, f"export_{i}"))
            for i, table in enumerate(data.events)
        ]
        self._people = (
            "(SELECT '' AS subject, 0 AS birth, '' AS sex, '' AS race, '' AS ethnicity LIMIT 0)"
        )
        if data.patients:
            self._people = self._load_people(data.patients)
            queries.append(
                "SELECT subject, death AS time, death AS finish, death AS known, 'Death' AS code, "
                f"'' AS unit, 'death' AS domain FROM {self._people} WHERE death IS NOT NULL"
            )
        if subjects is None:
            self.exact_midnights = self._exact_midnights(len(data.events))
            tables = [(table.table, f"export_{i}") for i, table in enumerate(data.events)]
            tables += [(data.patients.table, "people")] if data.patients else []
            self.warnings += tuple(self._unlinked(tables))
        chosen = "true" if subjects is None else among("subject", subjects)
        self.relation = (
            f"(FROM ({' UNION ALL BY NAME '.join(queries)}) "
            f"WHERE time <= {end_of(self.last_day)} AND {chosen})"
        )
        self._note_latest(db.run(f"SELECT max(time) FROM {self.relation}")[0][0])

    def _exact_midnights(self, tables: int) -> set[str] | None:
        """The codes of the tables with times of day, if another stamps its dates at midnight."""
        query = f"SELECT bool_or(epoch_us(time) % {DAY} <> 0), bool_or(time_has_clock) FROM export_"
        clocks = [self.db.run(f"{query}{i}")[0] for i in range(tables)]
        if (False, True) not in clocks:
            return None
        timed = (f"SELECT DISTINCT code FROM export_{i}" for i in range(tables) if clocks[i][0])
        return {code for each in timed for (code,) in self.db.run(each)}

    def _unlinked(self, tables: list[tuple[str, str]]) -> Iterator[str]:
        """Tables whose ids were written differently give patients to whom nothing happened."""
        if len(tables) < 2:
            return
        listed = " UNION ALL ".join(
            f"SELECT DISTINCT subject, {i} AS origin FROM {relation}"
            for i, (_, relation) in enumerate(tables)
        )
        counts = self.db.run(
            f"""SELECT origin, count(*) FILTER (same > 1), count(*) FILTER (same = 1 AND alike > 1)
            FROM (SELECT origin, count(*) OVER (PARTITION BY subject) AS same, count(*) OVER (
                PARTITION BY regexp_replace(upper(subject), '^0+|[.]0$', '', 'g')) AS alike
                FROM ({listed})) GROUP BY origin ORDER BY origin"""
        )
        for origin, shared, nearly in counts:
            name = PurePath(tables[origin][0]).name
            if nearly:
                yield (
                    f"{name} has {show_count(nearly)} ids that differ from others only by leading "
                    "zeros, a final .0 or letter case. They count as other patients."
                )
            elif not shared:
                yield f"{name} shares no patient with the other tables. Check its `subject`."

    def _load_people(self, stated: PatientTable) -> str:
        people = load_table(self.db, stated, "people")
        repeats, strange = self.db.run(
            f"SELECT count(*) - count(DISTINCT subject), count(sex) > 0 "
            f"AND count({sex_sql('sex')}) = 0 FROM people"
        )[0]
        if repeats:
            raise DataError(f"{stated.table}: a patient has two rows. Each must have one.")
        if strange:
            raise DataError(
                f"{stated.table}: `sex` must give female, male, F or M. Write an expression, "
                "such as `CASE sex WHEN '1' THEN 'male' WHEN '2' THEN 'female' END`."
            )
        return people

    def _dictionary(self) -> Iterator[Code]:
        query = f"SELECT code, unit, domain, count(*) FROM {self.relation} GROUP BY ALL"
        for code, unit, domain, events in self.db.run(query):
            yield Code((code, unit, domain), code, domain=domain, unit=unit, events=events)

    @property
    def patients(self) -> str:
        return f"(SELECT * REPLACE ({sex_sql('sex')} AS sex) FROM {self._people})"

    @cached_property
    def periods(self) -> str:
        self.db.keep(
            "spans",
            f"""SELECT subject, min(time) - (min(time) % {DAY} + {DAY}) % {DAY} AS earliest,
                max(CASE WHEN finish < {end_of(self.last_day)} THEN finish ELSE time END) AS latest
            FROM {self.relation} GROUP BY subject""",
        )
        return self._periods("spans")


def _events(table: EventTable, relation: str) -> str:
    """What a stay ends with is known only then. A prescription's end is planned."""
    finish = f'greatest(time, coalesce("end", {FOREVER}))' if table.end else "time"
    is_stay = table.end and table.domain != "drug"
    value = f'("end" - time) / {DAY}' if is_stay and not table.value else "value"
    known = f"greatest(time, coalesce(known, {FOREVER}))" if table.known else "time"
    return f"""SELECT subject, time, {finish} AS finish, {known} AS known,
        {finish if is_stay else "NULL::BIGINT"} AS settled, code, coalesce(unit, '') AS unit,
        '{table.domain}' AS domain, {value} AS value, coalesce(wording, text) AS text, abnormal,
        setting FROM {relation}"""
