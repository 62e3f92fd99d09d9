"""What every engine offers: tables by name, with their columns cast and their rows filtered."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from riskops.core.errors import DataError
from riskops.core.sql import among, identifier, literal
from riskops.core.timestamps import local_sql
from riskops.sources.engines.workspace import Workspace

_SAMPLE = 2000
NUMBER = "DOUBLE PRECISION"
Filter = Mapping[str, Sequence[int] | Sequence[str] | None]
"""Rows in which any of these columns holds one of its values, or with None any value."""

Columns = dict[str, tuple[str, str]]
"""Under each column's name in lower case, its own spelling and its type."""


class Schemas(NamedTuple):
    """As the spec names them. One that it leaves out is the only one that could be meant."""

    records: str | None
    vocabulary: str | None


class SourceDatabase(ABC):
    zone: str | None = None
    """On whose clock times with an offset are read."""

    def __init__(self, db: Workspace) -> None:
        self.db = db
        self._zones: dict[tuple[str, str], str] = {}

    @abstractmethod
    def find(self, table: str) -> tuple[str, Columns] | None:
        """A table's relation and columns, whatever its letter case."""

    def fetch(self, query: str) -> str:
        """A relation in DuckDB that holds the rows of a query over this database."""
        return f"({query})"

    def select(
        self, table: str, wanted: Mapping[str, str], *filters: Filter, hashed: bool = False
    ) -> str:
        """Columns in the wanted types. An absent column is null and an absent table is empty.

        With `hashed`, there is also `row_hash`, which rows share if they are equal in every column.
        """
        query = self._query(table, wanted, filters, hashed)
        return self.fetch(query) if self.find(table) else f"({query})"

    def sample(self, table: str, wanted: Mapping[str, str]) -> str:
        """The same, of its first rows."""
        return self.fetch(f"{self._query(table, wanted, ())} LIMIT {_SAMPLE}")

    def count(
        self, table: str, keys: Mapping[str, str], stem: str, *filters: Filter
    ) -> tuple[str, str]:
        """Two relations, from one pass. Both have `n`, a number of rows, and a `day`.

        The first has a row for each value of the keys, with its latest day; the other, one for
        each day.
        """
        rows = self._query(table, {**keys, **_day_columns(stem)}, filters)
        listed = ", ".join(keys)
        counts = self.fetch(
            f"""SELECT {listed}, max(day) AS day, count(*) AS n, GROUPING(day) AS by_key
            FROM (SELECT {listed}, {_day(stem)} AS day FROM ({rows}) chosen) dated
            GROUP BY GROUPING SETS (({listed}), (day))"""
        )
        name = self.db.materialize("counts", f"FROM {counts}")
        return f"(FROM {name} WHERE by_key = 1)", f"(FROM {name} WHERE by_key = 0)"

    def has_rows(self, table: str, stem: str, days: tuple[str, str] | None) -> bool:
        """Whether a table has a row at all, or one dated from the first of `days` to the last."""
        rows = self._query(table, _day_columns(stem), ())
        test = f"{_day(stem)} BETWEEN '{days[0]}' AND '{days[1]}'" if days else "true"
        return self._finds(f"({rows}) chosen WHERE {test}")

    def has_offsets(self, table: str, name: str) -> bool:
        """Whether a column's times have offsets. If they do, it is read on the clock of `zone`.

        Text is judged by its first rows, and an offset further down is an error when it is met.
        A column that is wholly at midnight in UTC holds dates.
        """
        relation, own = self.find(table) or ("", {})
        column, kind = identifier(own[name][0]) if name in own else "", own.get(name, ("", ""))[1]
        if kind == "VARCHAR":
            first = f"(SELECT {column} FROM {relation} LIMIT {_SAMPLE}) WHERE {_has_offset(column)}"
            if not self._finds(first):
                return False
            column = f"TRY_CAST({column} AS TIMESTAMPTZ)"
        elif "with time zone" not in kind.lower():
            return False
        clock = f"CAST({local_sql(column, 'UTC')} AS TIME)"
        has_clock = self._finds(f"{relation} WHERE {clock} <> '00:00'")
        self._zones[table, name] = (self.zone or "UTC") if has_clock else "UTC"
        return has_clock

    def _finds(self, rows: str) -> bool:
        return bool(self.db.run(f"FROM {self.fetch(f'SELECT 1 AS one FROM {rows} LIMIT 1')}"))

    def _row_hash(self, columns: Columns) -> str:
        return f"hash({', '.join(identifier(name) for name, _ in columns.values())})"

    def _query(
        self, table: str, wanted: Mapping[str, str], filters: Sequence[Filter], hashed: bool = False
    ) -> str:
        relation, own = self.find(table) or ("(SELECT 1 WHERE false) absent", {})

        def cast(name: str, to: str) -> str:
            if name not in own:
                return f"CAST(NULL AS {to})"
            column, kind = identifier(own[name][0]), own[name][1]
            zone = self._zones.get((table, name), self.zone)
            if kind == "VARCHAR" != to:
                return _from_text(column, to, table, name, zone)
            if to == "TIMESTAMP" and "with time zone" in kind.lower():
                return local_sql(column, zone or "UTC")
            if to == NUMBER and kind.upper() in ("FLOAT", "REAL"):
                column = f"CAST({column} AS VARCHAR)"
            return column if to == "BIGINT" and kind == "integer" else f"CAST({column} AS {to})"

        def test(name: str, values: Sequence[int] | Sequence[str] | None) -> str:
            column = cast(name, wanted[name])
            return f"{column} IS NOT NULL" if values is None else among(column, values)

        tests = [" OR ".join(test(*pair) for pair in each.items()) for each in filters]
        columns = [f"{cast(name, to)} AS {name}" for name, to in wanted.items()]
        columns += [f"{self._row_hash(own) if own else 0} AS row_hash"] if hashed else []
        where = ") AND (".join(tests or ["true"])
        return f"SELECT {', '.join(columns)} FROM {relation} WHERE ({where})"


def _day_columns(stem: str) -> dict[str, str]:
    return dict.fromkeys((f"{stem}_date", f"{stem}_datetime"), "TIMESTAMP")


def _day(stem: str) -> str:
    return f"CAST(coalesce({stem}_date, {stem}_datetime) AS DATE)"


def _has_offset(text: str) -> str:
    return f"(strlen({text}) > 16 AND regexp_matches(right({text}, 6), '[-+Z]|UTC'))"


def _from_text(column: str, to: str, table: str, name: str, zone: str | None) -> str:
    """A plain cast would put 15/06/20 in the year 15, and take a spreadsheet's 1.2E+15 as an id."""
    sound, what = "true", "a plain number, such as 1234.5"
    value = f"TRY_CAST({column} AS {to})"
    if to == "TIMESTAMP":
        sound, what = f"ltrim({column})[:4] SIMILAR TO '[0-9]+'", "a date in the form YYYY-MM-DD"
        mixed = f"only some times in `{name}` of `{table}` have an offset. Set `data.time_zone`"
        instant = f"TRY_CAST({column} AS TIMESTAMPTZ)"
        zoned = local_sql(instant, zone) if zone else f"error({literal(mixed)})"
        value = f"CASE WHEN {_has_offset(column)} THEN {zoned} ELSE {value} END"
    elif name.endswith("_id"):
        sound, what = f"NOT contains({column}, 'E')", "a whole number with all its digits"
    fault = literal(f"a cell of `{name}` in `{table}` is not {what}. Correct it, or export again")
    return f"""coalesce(CASE WHEN {sound} THEN {value} END,
        CASE WHEN trim({column}) <> '' THEN error({fault}) END)"""


class DatabaseServer(SourceDatabase):
    """A database that lists its own tables."""

    prefix = ""

    def __init__(self, db: Workspace, schemas: Schemas) -> None:
        super().__init__(db)
        self._schemas = schemas

    @abstractmethod
    def _listing(self) -> list[tuple[str, ...]]:
        """Each column's schema, table, name and type."""

    @cached_property
    def _tables(self) -> dict[str, tuple[str, Columns]]:
        listing = self._listing()

        def schema_with(table: str, stated: str | None, key: str) -> str:
            schemas = sorted({row[0] for row in listing if row[1].lower() == table})
            chosen = [name for name in schemas if name.lower() == (stated or name).lower()]
            if len(chosen) != 1:
                raise DataError(
                    f"In {self.db.origin}, these schemas have a `{table}` table: "
                    f"{', '.join(schemas) or 'none'}. Name one of them as `data.{key}`."
                )
            return chosen[0]

        records = vocabulary = schema_with("person", self._schemas.records, "schema")
        has_concepts = {row[0] for row in listing if row[1].lower() == "concept"}
        if self._schemas.vocabulary or (has_concepts and records not in has_concepts):
            vocabulary = schema_with("concept", self._schemas.vocabulary, "vocabulary_schema")
        tables: dict[str, tuple[str, Columns]] = {}
        for schema, table, column, kind in listing:
            if schema == (vocabulary if table.lower().startswith("concept") else records):
                relation = f"{self.prefix}{identifier(schema)}.{identifier(table)}"
                tables.setdefault(table.lower(), (relation, {}))[1][column.lower()] = column, kind
        return tables

    def find(self, table: str) -> tuple[str, Columns] | None:
        return self._tables.get(table)
