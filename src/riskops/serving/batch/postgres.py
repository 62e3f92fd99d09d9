"""Writing scores to a PostgreSQL table, in one transaction."""

import io
from collections.abc import Iterable
from itertools import chain
from typing import Any

import psycopg
import pyarrow as pa
import pyarrow.csv
from psycopg.sql import SQL, Identifier

from riskops.core.errors import RiskopsError

_TYPES = {
    pa.string(): "text",
    pa.float64(): "double precision",
    pa.bool_(): "boolean",
    pa.timestamp("us"): "timestamp",
}


def write_scores(pieces: Iterable[pa.Table], url: str, table: str, model: str, batch: str) -> int:
    """Add the rows, in place of any that an earlier run of this model and batch wrote."""
    tables = (piece.append_column("batch", pa.repeat(batch, len(piece))) for piece in pieces)
    name, rows = Identifier(*table.split(".", 1)), 0
    try:
        with psycopg.connect(url, connect_timeout=10) as connection, connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(hashtext(%s))", [table])
            first = next(tables)
            _make_room(cursor, name, first.schema)
            earlier = SQL("DELETE FROM {} WHERE batch = {} AND split_part(model, '/', 1) = {}")
            cursor.execute(earlier.format(name, batch, model))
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
            f"Cannot write `{table}`, so it is unchanged: {_cause(error)}."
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


def _cause(error: psycopg.Error) -> str:
    """The server quotes a value that it rejects, and the client a URL that it cannot read."""
    if isinstance(error, psycopg.DataError):
        return f"a value does not fit its column ({type(error).__name__})"
    if error.sqlstate or isinstance(error, psycopg.OperationalError):
        return str(error).splitlines()[0].rstrip(".")
    return "the URL is not valid"
