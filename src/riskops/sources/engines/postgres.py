"""A PostgreSQL server, through ADBC."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from riskops.core.errors import SourceError
from riskops.core.sql import identifier
from riskops.sources.engines.database import Columns, DatabaseServer, Schemas
from riskops.sources.engines.workspace import Workspace

# `information_schema` leaves out materialized views, and tables that the user may not read.
_LISTING = """SELECT nspname::text, relname::text, attname::text, format_type(atttypid, NULL)
    FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
        JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND attnum > 0 AND NOT attisdropped
        AND has_schema_privilege(n.oid, 'USAGE')"""
LOCK_SECONDS = 20
_DEADLINES = {"connect_timeout": 10, "keepalives_idle": 20, "keepalives_interval": 3}


def _with_deadlines(url: str) -> str:
    """A server that does not answer, or vanishes, is an error. The URL's own values hold."""
    for name, value in _DEADLINES.items():
        if f"{name}=" not in url:
            url += f"{'&' if '?' in url else '?'}{name}={value}"
    return url


class Postgres(DatabaseServer):
    """Filters and counts run on the server, all in one read-only snapshot."""

    def __init__(self, db: Workspace, url: str, schemas: Schemas, stack: ExitStack) -> None:
        from adbc_driver_postgresql import dbapi

        super().__init__(db, schemas)
        with self._errors():
            connection = stack.enter_context(dbapi.connect(_with_deadlines(url), autocommit=True))
            self._cursor = stack.enter_context(connection.cursor())
            self._cursor.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            self._cursor.execute("SET TIME ZONE 'UTC'")
            self._cursor.execute(f"SET lock_timeout = '{LOCK_SECONDS}s'")

    def _listing(self) -> list[tuple[str, ...]]:
        return self.db.run(f"FROM {self.fetch(_LISTING)}")

    def _row_hash(self, columns: Columns) -> str:
        row = ", ".join(identifier(name) for name, _ in columns.values())
        return f"hashtextextended(ROW({row})::text, 0)"

    def fetch(self, query: str) -> str:
        self.db.queries.append(f"-- On the server\n{query}")
        with self._errors():
            self._cursor.execute(query)
            return self.db.load("fetched", [self._cursor.fetch_record_batch()])

    @contextmanager
    def _errors(self) -> Iterator[None]:
        from adbc_driver_manager import Error

        try:
            yield
        except Error as error:
            # The server quotes values, and the client may quote the URL.
            reason = re.sub(r'".*"', '"…"', " ".join(str(error).split("Query was")[0].split()))
            raise SourceError(f"Cannot read {self.db.origin}: {reason}") from None
