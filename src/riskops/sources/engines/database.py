"""What every engine offers: tables by name, with their columns cast and their rows filtered."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property

from riskops.core.errors import DataError
from riskops.core.sql import among, identifier, literal
from riskops.sources.engines.workspace import Workspace

NUMBER = "DOUBLE PRECISION"
Filter = Mapping[str, Sequence[int] | Sequence[str]]
"""Rows in which any of these columns holds one of its values."""
LISTING = """SELECT table_schema::text, table_name::text, column_name::text, data_type::text
    FROM information_schema.columns"""

Columns = dict[str, tuple[str, str]]
"""Under each column's name in lower case, its own spelling and its type."""


class SourceDatabase(ABC):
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
        return self.fetch(query) if own else SourceDatabase.fetch(self, query)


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


class DatabaseServer(SourceDatabase):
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
