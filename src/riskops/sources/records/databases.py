"""The tables of a database: a folder of files, a DuckDB file or PostgreSQL. Always read-only."""

import csv
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from itertools import count
from pathlib import Path

import pyarrow as pa

from riskops.core.errors import DataError
from riskops.core.sql import identifier, literal
from riskops.sources.records.base import Workspace, among

NUMBER = "DOUBLE PRECISION"
Filter = Mapping[str, Sequence[int] | Sequence[str]]
"""Rows in which any of these columns holds one of its values."""
_ENDINGS = (".parquet", ".csv", ".csv.gz", ".tsv", ".tsv.gz")
_LISTING = """SELECT table_schema::text, table_name::text, column_name::text, data_type::text
    FROM information_schema.columns"""

Columns = dict[str, tuple[str, str]]
"""Under each column's name in lower case, its own spelling and its type."""


class Database(ABC):
    def __init__(self, db: Workspace) -> None:
        self.db = db

    @abstractmethod
    def find(self, table: str) -> tuple[str, Columns] | None:
        """A table's relation and columns, whatever its letter case."""

    def fetch(self, query: str) -> str:
        """A relation in DuckDB that holds the rows of a query over this database."""
        return f"({query})"

    def select(
        self, table: str, wanted: Mapping[str, str], *filters: Filter, counted: bool = False
    ) -> str:
        """Columns in the wanted types. An absent column is null and an absent table is empty.

        With `counted`, each distinct row comes once, with its count as `n`.
        """
        relation, own = self.find(table) or ("(SELECT 1 WHERE false) absent", {})

        def cast(name: str, to: str) -> str:
            if name not in own:
                return f"CAST(NULL AS {to})"
            column, kind = identifier(own[name][0]), own[name][1]
            if kind == "VARCHAR" != to:
                return _from_text(column, to, table, name)
            if to == NUMBER and kind.upper() in ("FLOAT", "REAL"):
                column = f"CAST({column} AS VARCHAR)"
            return column if to == "BIGINT" and kind == "integer" else f"CAST({column} AS {to})"

        tests = [
            " OR ".join(among(cast(name, wanted[name]), values) for name, values in each.items())
            for each in filters
        ]
        columns = ", ".join(f"{cast(name, to)} AS {name}" for name, to in wanted.items())
        query = f"SELECT {columns} FROM {relation} WHERE ({') AND ('.join(tests or ['true'])})"
        if counted:
            query = f"SELECT *, count(*) AS n FROM ({query}) chosen GROUP BY {', '.join(wanted)}"
        return self.fetch(query) if own else Database.fetch(self, query)


def _from_text(column: str, to: str, table: str, name: str) -> str:
    """A plain cast would put 15/06/20 in the year 15, and take a spreadsheet's 1.2E+15 as an id."""
    sound, what = "true", "a plain number, such as 1234.5"
    if to == "TIMESTAMP":
        sound, what = f"ltrim({column})[:4] SIMILAR TO '[0-9]+'", "a date in the form YYYY-MM-DD"
    elif name.endswith("_id"):
        sound, what = f"NOT contains({column}, 'E')", "a whole number with all its digits"
    fault = literal(f"a cell of `{name}` in `{table}` is not {what}. Correct it, or export again")
    return f"""coalesce(CASE WHEN {sound} THEN TRY_CAST({column} AS {to}) END,
        CASE WHEN trim({column}) <> '' THEN error({fault}) END)"""


class Folder(Database):
    """A table is a file, or a folder of files, named after it."""

    def __init__(self, db: Workspace, root: Path) -> None:
        super().__init__(db)
        self._root = root
        self._found: dict[str, tuple[str, Columns] | None] = {}

    def find(self, table: str) -> tuple[str, Columns] | None:
        if table not in self._found:
            self._found[table] = self._open(table)
        return self._found[table]

    def _open(self, table: str) -> tuple[str, Columns] | None:
        named = [
            p
            for p in self._root.iterdir()
            if p.name.lower() in (table + e for e in ("", *_ENDINGS))
        ]
        if len(named) > 1:
            raise DataError(
                f"{self._root} holds both {named[0].name} and {named[1].name}. Keep one."
            )
        paths = sorted(named[0].rglob("*")) if named and named[0].is_dir() else named
        files = [p for p in paths if p.name.lower().endswith(_ENDINGS) and p.is_file()]
        if blank := next((file for file in files if not file.stat().st_size), None):
            raise DataError(
                f"{blank} has no content, not even a header. Export it again, or remove it if "
                "it is meant to be empty."
            )
        if not files:
            return None
        listed = ", ".join(literal(str(file)) for file in files)
        relation = f"read_parquet([{listed}], union_by_name = true)"
        if files[0].suffix.lower() != ".parquet":
            relation = f"read_csv([{listed}], {_csv_options(files, table)})"
        types = self.db.types(relation)
        return relation, {name.strip().lower(): (name, kind) for name, kind in types.items()}


def _csv_options(files: list[Path], table: str) -> str:
    """Nothing is sniffed. The vocabulary's own downloads are tab-separated and have no quotes."""
    lines = set()
    for file in files:
        with pa.input_stream(str(file)) as stream:
            lines.add(stream.read(1 << 16).splitlines()[0].decode("utf-8-sig", "replace"))
    line, *others = lines
    if others or "\0" in line or not line.strip():
        raise DataError(f"{files[0]}: a table's files must be UTF-8 text with one header, on top.")
    delimiter = max(",\t;|", key=line.count)
    header = next(csv.reader([line], delimiter=delimiter))
    names = [name.strip().lower() for name in header if name.strip()]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise DataError(f"{files[0]} has two columns named `{twice}`. Keep one.")
    columns = ", ".join(f"{literal(name or f'#{i}')}: 'VARCHAR'" for i, name in enumerate(header))
    quote = "" if delimiter == "\t" and table.startswith("concept") and '"' not in line else '"'
    return (
        f"auto_detect = false, header = true, delim = {literal(delimiter)}, quote = '{quote}', "
        f"escape = '{quote}', nullstr = ['', 'NA', 'NULL', '\\N'], columns = {{{columns}}}"
    )


class _Server(Database):
    """A database that lists its own tables."""

    schema: str | None
    prefix = ""

    @abstractmethod
    def _listing(self) -> list[tuple[str, ...]]: ...

    @cached_property
    def _tables(self) -> dict[str, tuple[str, Columns]]:
        listing = self._listing()
        schemas = sorted({row[0] for row in listing if row[1].lower() == "person"})
        chosen = [name for name in schemas if name.lower() == (self.schema or name).lower()]
        if len(chosen) != 1:
            raise DataError(
                f"In {self.db.origin}, these schemas have a `person` table: "
                f"{', '.join(schemas) or 'none'}. Name one of them as `data.schema`."
            )
        tables: dict[str, tuple[str, Columns]] = {}
        for schema, table, column, kind in listing:
            if schema == chosen[0]:
                relation = f"{self.prefix}{identifier(schema)}.{identifier(table)}"
                tables.setdefault(table.lower(), (relation, {}))[1][column.lower()] = column, kind
        return tables

    def find(self, table: str) -> tuple[str, Columns] | None:
        return self._tables.get(table)


class DuckFile(_Server):
    prefix = "attached."

    def __init__(self, db: Workspace, file: Path, schema: str | None) -> None:
        super().__init__(db)
        self.schema = schema
        db.run(f"ATTACH {literal(str(file))} AS attached (TYPE duckdb, READ_ONLY)")

    def _listing(self) -> list[tuple[str, ...]]:
        return self.db.run(f"{_LISTING} WHERE table_catalog = 'attached'")


class Postgres(_Server):
    """Filters and counts run on the server, all in one read-only snapshot."""

    def __init__(self, db: Workspace, url: str, schema: str | None, stack: ExitStack) -> None:
        from adbc_driver_postgresql import dbapi

        super().__init__(db)
        self.schema, self._numbers = schema, count()
        with self._errors():
            connection = stack.enter_context(dbapi.connect(url, autocommit=True))
            self._cursor = stack.enter_context(connection.cursor())
            self._cursor.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            self._cursor.execute("SET TIME ZONE 'UTC'")

    def _listing(self) -> list[tuple[str, ...]]:
        return self.db.run(f"FROM {self.fetch(_LISTING)}")

    def fetch(self, query: str) -> str:
        name = f"fetched_{next(self._numbers)}"
        self.db.queries.append(f"-- On the server, as {name}\n{query}")
        with self._errors():
            self._cursor.execute(query)
            self.db.put("arriving", self._cursor.fetch_record_batch())
            self.db.keep(name, "FROM arriving")
        return name

    @contextmanager
    def _errors(self) -> Iterator[None]:
        from adbc_driver_manager import Error

        try:
            yield
        except Error as error:
            # The server quotes values, and the client may quote the URL.
            reason = re.sub(r'".*"', '"…"', " ".join(str(error).split("Query was")[0].split()))
            raise DataError(f"Cannot read {self.db.origin}: {reason}") from None


def open_database(db: Workspace, location: str, schema: str | None, stack: ExitStack) -> Database:
    if re.match("postgres(ql)?://", location):
        return Postgres(db, location, schema, stack)
    if "://" in location or not Path(location).exists():
        raise DataError(f"{db.origin} is not a folder, a DuckDB file or a postgresql:// URL.")
    path = Path(location)
    return Folder(db, path) if path.is_dir() else DuckFile(db, path, schema)
