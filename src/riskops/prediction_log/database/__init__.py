"""Where the log, the keys and the alerts are kept: SQLite files, or one PostgreSQL database."""

import sqlite3
from contextlib import closing
from pathlib import Path

from riskops.core.settings import VARIABLES, Settings
from riskops.prediction_log.database.base import (
    Database,
    DatabaseSchema,
    LogError,
    Transaction,
    select_among,
)
from riskops.prediction_log.database.sqlite import SqliteDatabase

__all__ = [
    "Database",
    "DatabaseSchema",
    "LogError",
    "Transaction",
    "open_database",
    "select_among",
]


def open_database(schema: DatabaseSchema, settings: Settings) -> Database:
    """Brought up to date. A server is refused while this store's own file has not been moved."""
    if not settings.log_uri:
        return SqliteDatabase(schema, settings)
    if _holds_rows(schema, file := schema.file(settings)):
        raise LogError(
            f"{VARIABLES['log_uri']} is set, but {file} still holds data. Stop the endpoints and "
            "the monitor, and run `riskops move-log`."
        )
    return open_server(schema, settings)


def open_server(schema: DatabaseSchema, settings: Settings) -> Database:
    from riskops.prediction_log.database.postgres import PostgresDatabase

    if not (settings.log_uri or "").startswith(("postgresql://", "postgres://")):
        raise LogError(f"Set {VARIABLES['log_uri']} to a postgresql:// URL.")
    return PostgresDatabase(schema, settings)


def tables_in(db: Transaction, schema: DatabaseSchema) -> list[str]:
    """Those of the schema's tables that an SQLite file has."""
    present = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
    return [table for table in schema.migrations.tables if table in present]


def _holds_rows(schema: DatabaseSchema, file: Path) -> bool:
    if not file.exists():
        return False
    with closing(sqlite3.connect(file)) as db:
        return any(db.execute(f"SELECT 1 FROM {t}").fetchone() for t in tables_in(db, schema))
