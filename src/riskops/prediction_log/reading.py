"""The log as an Arrow table, with each prediction's outcome."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from riskops.core.timestamps import DAY
from riskops.prediction_log.database import Transaction, select_among
from riskops.prediction_log.episodes import (
    EpisodeOutcome,
    OutcomeMessage,
    episode_of,
    judged_position,
    standing_outcome,
)
from riskops.prediction_log.layout import Layout
from riskops.prediction_log.schema import IS_VOID

_TIME = pa.timestamp("us")
_ROLE = "CASE WHEN champion_prediction_id IS NULL THEN 'champion' ELSE 'challenger' END"
_COLUMNS = {
    "cursor": ("cursor", pa.int64()),
    "prediction_id": ("prediction_id", pa.string()),
    "id": ("id", pa.string()),
    "subject": ("subject", pa.string()),
    "episode": ("episode", pa.string()),
    "index_time": ("coalesce(index_time, logged_at)", _TIME),
    "logged_at": ("logged_at", _TIME),
    "caller": ("caller", pa.string()),
    "role": (_ROLE, pa.string()),
    "champion_prediction_id": ("champion_prediction_id", pa.string()),
    "risk": ("risk", pa.float64()),
    "flags": ("flags", pa.list_(pa.string())),
    "baseline": ("baseline", pa.float64()),
    "in_cohort": ("in_cohort", pa.bool_()),
    "not_scorable": ("not_scorable", pa.string()),
    "voided": (f"CASE WHEN {IS_VOID} THEN 1 ELSE 0 END", pa.bool_()),
}
_DERIVED = {
    "outcome": pa.string(),
    "outcome_time": _TIME,
    "treated": pa.bool_(),
    "outcome_recorded_at": _TIME,
    "judged": pa.bool_(),
}
SELECT_ENTRIES = (
    f"SELECT {', '.join(sql for sql, _ in _COLUMNS.values())}, batch, position FROM predictions p"
)
_SAME_ID = f"""
SELECT id, episode, index_time, cursor, logged_at,
    version = ? AND not_scorable IS NULL AND NOT {IS_VOID}
FROM predictions p WHERE model = ? AND id IN ({{}})
"""
_MESSAGES = f"SELECT message, id, {', '.join(OutcomeMessage._fields)} FROM outcome_messages"
_LAYOUT = """
SELECT window_days, variables, subgroups, sparse FROM layouts WHERE model = ? AND version = ?
"""


def entries_table(
    db: Transaction, version: tuple[str, int], entries: list[tuple[Any, ...]], variables: bool
) -> pa.Table:
    """`entries` are rows of `SELECT_ENTRIES`."""
    *cells, batches, positions = _transposed(entries, len(_COLUMNS) + 2)
    stored = dict(zip(_COLUMNS, cells, strict=True))
    days, *layout = db.execute(_LAYOUT, version).fetchone() or (0,)
    derived = _transposed(_outcomes(db, version, stored, int(days * DAY)), len(_DERIVED))
    columns = {name: _array(stored[name], kind) for name, (_, kind) in _COLUMNS.items()}
    for (name, kind), values in zip(_DERIVED.items(), derived, strict=True):
        columns[name] = _array(values, kind)
    if variables:
        columns |= _variables(db, Layout.stored(*layout) if layout else None, batches, positions)
    return pa.table(columns)


def _transposed(rows: list[tuple[Any, ...]], width: int) -> list[Sequence[Any]]:
    return list(zip(*rows, strict=True)) if rows else [()] * width


def _outcomes(
    db: Transaction, version: tuple[str, int], stored: dict[str, Sequence[Any]], window: int
) -> list[tuple[Any, ...]]:
    """The columns of `_DERIVED` for each entry, by the rules in `episodes`."""
    (model, number), ids = version, set(stored["id"]) - {None}
    episodes: dict[str, dict[str, int | None]] = defaultdict(dict)
    candidates = defaultdict(list)
    for id_, episode, time, cursor, logged_at, counts in select_among(
        db, _SAME_ID, ids, number, model
    ):
        episodes[id_][episode] = time
        if counts:
            candidates[episode].append((cursor, logged_at, time))
    unnamed = {e for id_, e in zip(stored["id"], stored["episode"], strict=True) if id_ is None}
    found = select_among(db, f"{_MESSAGES} WHERE model = ? AND id IN ({{}})", ids, model)
    query = f"{_MESSAGES} WHERE id IS NULL AND model = ? AND episode IN ({{}})"
    messages = defaultdict(list)
    for _, id_, *fields in sorted([*found, *select_among(db, query, unnamed, model)]):
        message = OutcomeMessage(*fields)
        messages[episode_of(message, episodes[id_])].append(message)
    judged = {}
    for episode, rows in candidates.items():
        if len(rows) > 1:
            rows.sort()
            judged[episode] = rows[
                judged_position([row[1:] for row in rows], messages[episode], window)
            ][0]
    names, nothing = ("cursor", "episode", "index_time", "voided"), EpisodeOutcome()
    return [
        (
            *(standing_outcome(own, start, window) if (own := messages[episode]) else nothing),
            int(not is_void and judged.get(episode, cursor) == cursor),
        )
        for cursor, episode, start, is_void in zip(*(stored[n] for n in names), strict=True)
    ]


def _array(values: Sequence[object], kind: pa.DataType) -> pa.Array:
    if pa.types.is_boolean(kind):
        return pa.array(values, pa.int8()).cast(kind)
    if pa.types.is_list(kind):
        return pa.array(json.loads(f"[{','.join(map(str, values))}]"), kind)
    return pa.array(values, kind)


def _variables(
    db: Transaction,
    layout: Layout | None,
    batches: Sequence[int | None],
    positions: Sequence[int | None],
) -> dict[str, pa.Array]:
    if layout is None:
        return Layout(pa.schema([]), [], []).columns(pa.table({"": positions}).select([]))
    starts, total = {}, 0
    wanted = [batch for batch in dict.fromkeys(batches) if batch is not None]
    query = "SELECT batch, size, variables, rows FROM batches WHERE batch IN ({})"
    found = {row[0]: row[1:] for row in select_among(db, query, wanted)}
    packed = [found[batch] for batch in wanted]
    for batch, (_, _, rows) in zip(wanted, packed, strict=True):
        starts[batch], total = total, total + rows
    order = [
        -1 if batch is None or position is None else starts[batch] + position
        for batch, position in zip(batches, positions, strict=True)
    ]
    indices = pa.array(order, pa.int64(), mask=np.less(order, 0))
    columns = layout.columns(layout.unpack(each[:2] for each in packed))
    return {name: column.take(indices) for name, column in columns.items()}
