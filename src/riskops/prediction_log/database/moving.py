"""Moving a schema's tables from its SQLite file to the server."""

from contextlib import closing

from riskops.core.clock import utc_now
from riskops.core.settings import Settings
from riskops.prediction_log.database import open_server, tables_in
from riskops.prediction_log.database.base import DatabaseSchema, LogError, Transaction
from riskops.prediction_log.database.sqlite import SqliteDatabase

_ROWS_AT_ONCE = 5000
_SERIAL_COLUMN = (
    "SELECT column_name FROM information_schema.columns "
    "WHERE table_schema = current_schema() AND table_name = ? AND is_identity = 'YES'"
)


def move_to_server(schema: DatabaseSchema, settings: Settings) -> dict[str, int]:
    """Copy every row with its number, all or none, and put the file among the backups.

    The file stays locked until it is gone, so a server that still uses it fails and loses nothing.
    """
    with closing(open_server(schema, settings)) as server:
        if not (file := schema.file(settings)).exists():
            return {}
        name = f"{schema.migrations.name}-moved_{utc_now():%Y%m%d_%H%M%S}.db"
        backup = settings.private_folder("backups") / name
        with closing(SqliteDatabase(schema, settings)) as local, local.transaction() as source:
            with server.transaction(alone=True) as target:
                counts = {t: _copy(t, source, target) for t in tables_in(source, schema)}
            for suffix in ("", "-wal", "-shm"):
                if (part := file.with_name(file.name + suffix)).exists():
                    part.rename(backup.with_name(name + suffix))
    return counts


def _copy(table: str, source: Transaction, target: Transaction) -> int:
    if not (count := source.execute(f"SELECT count(*) FROM {table}").fetchone()[0]):
        return 0
    target.execute(f"LOCK TABLE {table}")
    if target.execute(f"SELECT 1 FROM {table} LIMIT 1").fetchone():
        raise LogError(f"The server's table `{table}` already holds rows. Name an empty database.")
    rows = source.execute(f"SELECT * FROM {table}")
    names = [column[0] for column in rows.description]
    insert = f"INSERT INTO {table} ({', '.join(names)}) VALUES ({', '.join('?' * len(names))})"
    while some := rows.fetchmany(_ROWS_AT_ONCE):
        target.executemany(insert, some)
    # Pruning may have deleted the rows with the highest numbers, which must not be used again.
    used = "SELECT max(seq) FROM sqlite_sequence WHERE name = ?"
    for (column,) in target.execute(_SERIAL_COLUMN, [table]).fetchall():
        target.execute(
            f"SELECT setval(pg_get_serial_sequence(?, ?), greatest(max({column}), ?)) FROM {table}",
            (table, column, source.execute(used, [table]).fetchone()[0] or 0),
        )
    return int(count)
