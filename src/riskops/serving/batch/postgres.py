"""Writing scores to a PostgreSQL table, in one transaction."""

import io
from collections.abc import Iterable
from datetime import timedelta
from itertools import chain
from typing import Any

import psycopg
import pyarrow as pa
import pyarrow.csv
from psycopg.sql import SQL, Identifier

from riskops.core.errors import RiskopsError
from riskops.prediction_log.database.postgres import safe_cause
from riskops.serving.batch.daily import Days

_TYPES = {
    pa.string(): "text",
    pa.float64(): "double precision",
    pa.bool_(): "boolean",
    pa.timestamp("us"): "timestamp",
}


def write_scores(
    pieces: Iterable[pa.Table], url: str, table: str, model: str, batch: Days | str
) -> int:
    """Add the rows, in place of this model's earlier rows for those days or for that input."""
    tables = (piece.append_column("batch", pa.repeat(str(batch), len(piece))) for piece in pieces)
    name, rows = Identifier(*table.split(".", 1)), 0
    try:
        with psycopg.connect(url, connect_timeout=10) as connection, connection.cursor() as cursor:
            cursor.execute("SET lock_timeout = '10min'")
            cursor.execute("SELECT pg_advisory_xact_lock(hashtext(%s))", [table])
            first = next(tables)
            _make_room(cursor, name, first.schema)
            same = SQL("batch = {}").format(str(batch))
            if isinstance(batch, Days):  # However an earlier run grouped them.
                after = batch.last + timedelta(days=1)
                same = SQL("index_time >= {} AND index_time < {}").format(batch.first, after)
            earlier = SQL("DELETE FROM {} WHERE {} AND split_part(model, '/', 1) = {}")
            cursor.execute(earlier.format(name, same, model))
            columns = SQL(", ").join(map(Identifier, first.column_names))
            with cursor.copy(
                SQL("COPY {} ({}) FROM STDIN (FORMAT csv)").format(name, columns)
            ) as copy:
                for piece in chain([first], tables):
                    text = io.BytesIO()
                    pyarrow.csv.write_csv(
                        piece, text, pyarrow.csv.WriteOptions(include_header=False)
                    )
                    copy.write(text.getvalue())
                    rows += len(piece)
    except psycopg.Error as error:
        raise RiskopsError(
            f"Cannot write `{table}`, so it is unchanged: {safe_cause(error)}."
        ) from None
    return rows


def _make_room(cursor: psycopg.Cursor[Any], name: Identifier, schema: pa.Schema) -> None:
    """A later version may bring flags of its own."""
    found = cursor.execute("SELECT to_regclass(%s)", [name.as_string(cursor)]).fetchone()
    is_new = not (found and found[0])
    if is_new:
        cursor.execute(SQL("CREATE TABLE {} ()").format(name))
    held = {
        c.name
        for c in cursor.execute(SQL("SELECT * FROM {} LIMIT 0").format(name)).description or ()
    }
    if not is_new and not held >= {"risk", "model", "batch"}:
        raise RiskopsError(f"{name.as_string(cursor)} holds something else. Name a new table.")
    for field in (field for field in schema if field.name not in held):
        column = Identifier(field.name), SQL(_TYPES[field.type])
        cursor.execute(SQL("ALTER TABLE {} ADD COLUMN {} {}").format(name, *column))
