"""The log as an Arrow table, with each prediction's latest outcome."""

import json
import sqlite3

import numpy as np
import pyarrow as pa

from riskops.prediction_log.layout import Layout

_TIME = pa.timestamp("us")
_COLUMNS = {
    "cursor": ("cursor", pa.int64()),
    "prediction_id": ("prediction_id", pa.string()),
    "id": ("id", pa.string()),
    "subject": ("subject", pa.string()),
    "episode": ("episode", pa.string()),
    "index_time": ("coalesce(index_time, logged_at)", _TIME),
    "logged_at": ("logged_at", _TIME),
    "caller": ("p.caller", pa.string()),
    "role": ("iif(champion_prediction_id IS NULL, 'champion', 'challenger')", pa.string()),
    "champion_prediction_id": ("champion_prediction_id", pa.string()),
    "risk": ("risk", pa.float64()),
    "flags": ("flags", pa.list_(pa.string())),
    "baseline": ("baseline", pa.float64()),
    "in_cohort": ("in_cohort", pa.bool_()),
    "not_scorable": ("not_scorable", pa.string()),
    "outcome": ("outcome", pa.string()),
    "outcome_time": ("o.time", _TIME),
    "treated": ("treated", pa.bool_()),
    "outcome_recorded_at": ("recorded_at", _TIME),
}
_NOTHING = [()] * (len(_COLUMNS) + 2)
_QUERY = f"""
SELECT {", ".join(sql for sql, _ in _COLUMNS.values())}, batch, position
FROM predictions p NOT INDEXED LEFT JOIN outcomes o USING (model, episode)
WHERE cursor > ? AND model = ? AND version = ? AND logged_at >= ? AND NOT superseded
    AND (? OR not_scorable IS NULL)
ORDER BY cursor LIMIT ?
"""


def read_entries(
    database: sqlite3.Connection,
    version: tuple[str, int],
    since: int,
    after: int,
    limit: int,
    variables: bool,
    unscored: bool,
) -> pa.Table:
    entries = database.execute(_QUERY, (after, *version, since, unscored, limit)).fetchall()
    *cells, batches, positions = zip(*entries, strict=True) if entries else _NOTHING
    columns = {
        name: _array(values, kind)
        for (name, (_, kind)), values in zip(_COLUMNS.items(), cells, strict=True)
    }
    query = "SELECT variables, subgroups, sparse FROM layouts WHERE model = ? AND version = ?"
    if variables:
        stored = database.execute(query, version).fetchone()
        layout = Layout.stored(*stored) if stored else None
        columns |= _variables(database, layout, batches, positions)
    return pa.table(columns)


def _array(values: tuple[object, ...], kind: pa.DataType) -> pa.Array:
    if pa.types.is_boolean(kind):
        return pa.array(values, pa.int8()).cast(kind)
    if pa.types.is_list(kind):
        return pa.array(json.loads(f"[{','.join(map(str, values))}]"), kind)
    return pa.array(values, kind)


def _variables(
    database: sqlite3.Connection,
    layout: Layout | None,
    batches: tuple[int | None, ...],
    positions: tuple[int | None, ...],
) -> dict[str, pa.Array]:
    if layout is None:
        return Layout(pa.schema([]), [], []).columns(pa.table({"": positions}).select([]))
    starts, total = {}, 0
    wanted = [batch for batch in dict.fromkeys(batches) if batch is not None]
    query = "SELECT size, variables, rows FROM batches WHERE batch = ?"
    packed = [database.execute(query, (batch,)).fetchone() for batch in wanted]
    for batch, (_, _, rows) in zip(wanted, packed, strict=True):
        starts[batch], total = total, total + rows
    order = [
        -1 if batch is None or position is None else starts[batch] + position
        for batch, position in zip(batches, positions, strict=True)
    ]
    indices = pa.array(order, pa.int64(), mask=np.less(order, 0))
    columns = layout.columns(layout.unpack(each[:2] for each in packed))
    return {name: column.take(indices) for name, column in columns.items()}
