"""A PostgreSQL database, which any number of machines can share."""

import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

import psycopg
import sqlalchemy as sa

from riskops.core.settings import Settings
from riskops.prediction_log.database.base import (
    WAIT_SECONDS,
    Database,
    DatabaseSchema,
    LogError,
    Transaction,
)

_DEADLINES = {
    "connect_timeout": 5,
    "tcp_user_timeout": WAIT_SECONDS * 1000,
    "keepalives_idle": WAIT_SECONDS,
    "keepalives_interval": 2,
}
_SESSION = (
    f"SET lock_timeout = '{WAIT_SECONDS}s'; SET statement_timeout = '10min'; "
    "SET idle_in_transaction_session_timeout = '60s'; SET plan_cache_mode = force_custom_plan; "
    "SET jit = off"
)
_TAKE_TURNS = "SELECT pg_advisory_xact_lock(hashtext(%s))"
_WRITERS = """
SELECT virtualtransaction FROM pg_locks WHERE relation = ?::regclass AND mode = 'RowExclusiveLock'
AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
"""


class _PostgresTransaction:
    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self._connection = connection

    def execute(self, query: str, parameters: Sequence[Any] = (), /) -> Any:
        return self._connection.execute(query.replace("?", "%s"), _plain(parameters))

    def executemany(self, query: str, parameters: Iterable[Sequence[Any]], /) -> None:
        self._connection.cursor().executemany(query.replace("?", "%s"), map(_plain, parameters))


class PostgresDatabase(Database):
    """A lost connection is made again by the next transaction."""

    def __init__(self, schema: DatabaseSchema, settings: Settings) -> None:
        self._uri, self._schema, self._turn = str(settings.log_uri), schema, threading.Lock()
        with self._loudly():
            self._migrate(settings)
            self._connection = self._connect()

    @contextmanager
    def transaction(self, write: bool = True, alone: bool = False) -> Iterator[Transaction]:
        begin = "BEGIN" if write else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
        with self._turn, self._loudly():
            try:
                self._connection.execute(begin)
            except psycopg.OperationalError:
                self._connection.close()
                self._connection = self._connect()
                self._connection.execute(begin)
            connection = self._connection
            try:
                if alone:
                    connection.execute(_TAKE_TURNS, [self._schema.migrations.name])
                yield _PostgresTransaction(connection)
                connection.commit()
            finally:
                if not connection.closed:
                    connection.rollback()

    def last_settled(self, table: str, column: str) -> int:
        """A writer locks the table before it draws a number, so wait for those who hold it now."""

        def writers() -> set[tuple[str]]:
            with self.transaction(write=False) as db:
                return set(db.execute(_WRITERS, [table]))

        with self.transaction(write=False) as db:
            highest = db.execute(f"SELECT max({column}) FROM {table}").fetchone()[0] or 0
        unfinished, deadline = writers(), time.monotonic() + 9 * WAIT_SECONDS
        while unfinished := unfinished and unfinished & writers():
            if time.monotonic() > deadline:
                raise LogError(f"A transaction that writes to `{table}` has been left open.")
            time.sleep(0.02)
        return highest

    @contextmanager
    def lock(self, name: str, seconds: float) -> Iterator[None]:
        with self._loudly():
            connection = self._connect()
        with closing(connection):
            with self._loudly():
                connection.execute(f"SET lock_timeout = {max(int(seconds * 1000), 1)}")
                connection.execute("SELECT pg_advisory_lock(1, hashtext(%s))", [name])
            yield

    def check(self) -> None:
        with self.transaction() as db:
            db.execute(f"DELETE FROM {self._schema.migrations.tables[0]} WHERE false")

    def checkpoint(self) -> None:
        """The server does its own."""

    def close(self) -> None:
        with self._turn:
            self._connection.close()

    def _connect(self) -> psycopg.Connection[Any]:
        connection = psycopg.connect(self._uri, autocommit=True, **_DEADLINES)  # type: ignore[arg-type]
        connection.execute(_SESSION)
        return connection

    def _migrate(self, settings: Settings) -> None:
        def connect() -> psycopg.Connection[Any]:
            connection = self._connect()
            connection.autocommit = False
            return connection

        migrations = self._schema.migrations
        engine = sa.create_engine("postgresql+psycopg://", creator=connect, poolclass=sa.NullPool)
        with engine.begin() as connection:
            if not migrations.is_current(connection):
                connection.exec_driver_sql("SET lock_timeout = '10min'; SET statement_timeout = 0")
                connection.exec_driver_sql(_TAKE_TURNS, (migrations.name,))
                migrations.upgrade(connection, settings)

    @contextmanager
    def _loudly(self) -> Iterator[None]:
        try:
            yield
        except (psycopg.Error, sa.exc.DBAPIError) as error:
            cause = safe_cause(getattr(error, "orig", error))
            raise LogError(f"{self._schema.title} cannot be used: {cause}.") from None


def safe_cause(error: Any) -> str:
    """The server quotes a value that it rejects, and the client a URL that it cannot read."""
    if isinstance(error, psycopg.DataError):
        return f"a value does not fit its column ({type(error).__name__})"
    if error.sqlstate or isinstance(error, psycopg.OperationalError):
        return str(error).splitlines()[0].rstrip(".")
    return "the URL is not valid"


def _plain(parameters: Sequence[Any]) -> list[Any]:
    """Truth values are kept as 0 and 1, as in SQLite."""
    return [int(each) if type(each) is bool else each for each in parameters]
