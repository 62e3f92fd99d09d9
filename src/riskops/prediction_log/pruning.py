"""Deleting what has outlived the retention."""

from datetime import timedelta

from riskops.core.clock import now_micros
from riskops.core.durations import DAY
from riskops.core.settings import Settings
from riskops.core.timestamps import micros
from riskops.prediction_log.database import Database, select_among
from riskops.prediction_log.schema import LOG_SCHEMA

_EXPIRED = """
SELECT cursor FROM predictions WHERE model = ? AND logged_at < ? AND coalesce(index_time, 0) < ?
LIMIT 5000
"""
_DELETE = "DELETE FROM predictions WHERE cursor IN ({}) RETURNING batch, episode, id"
# Messages go with their episode's last prediction, however lately they came.
_UNATTACHED = """
NOT EXISTS (SELECT 1 FROM predictions p WHERE p.model = m.model AND p.id = m.id
    AND p.episode = coalesce(m.episode, p.episode))
AND NOT EXISTS (SELECT 1 FROM predictions p WHERE p.prediction_id = m.episode)
"""


def prune_log(database: Database, retention: timedelta, settings: Settings) -> None:
    """A backup that an upgrade or a move made goes too, once all that it holds is that old."""
    for backup in LOG_SCHEMA.migrations.backups(settings):
        if now_micros() / 1e6 - backup.stat().st_mtime > retention.total_seconds():
            for part in backup.parent.glob(f"{backup.name}*"):
                part.unlink(missing_ok=True)
    with database.transaction(write=False) as db:
        query = "SELECT model, max(window_days) FROM layouts GROUP BY model"
        windows = db.execute(query).fetchall()
    for model, days in windows:
        limit = now_micros() - micros(max(retention, days * DAY))
        while _prune_some(database, model, limit):
            pass
        with database.transaction(write=False) as db:
            query = "SELECT message FROM outcome_messages m WHERE model = ? AND recorded_at < ?"
            waited = db.execute(f"{query} AND {_UNATTACHED}", (model, limit)).fetchall()
        with database.transaction() as db:
            db.executemany("DELETE FROM outcome_messages WHERE message = ?", waited)


def _prune_some(database: Database, model: str, limit: int) -> bool:
    """In short transactions, so that predictions are not kept waiting."""
    with database.transaction(write=False) as db:
        expired = [cursor for (cursor,) in db.execute(_EXPIRED, (model, limit, limit))]
    with database.transaction(alone=True) as db:
        gone = select_among(db, _DELETE, expired)
        batches = [each[:1] for each in gone]
        db.executemany("UPDATE batches SET kept = kept - 1 WHERE batch = ?", batches)
        db.executemany("DELETE FROM batches WHERE batch = ? AND kept <= 0", set(batches))
        delete = f"DELETE FROM outcome_messages AS m WHERE {_UNATTACHED} AND model = ? AND"
        named = {(model, episode, id_) for _, episode, id_ in gone if id_ is not None}
        db.executemany(f"{delete} episode = ? AND id = ?", named)
        unnamed = {(model, episode) for _, episode, id_ in gone if id_ is None}
        db.executemany(f"{delete} episode = ? AND id IS NULL", unnamed)
    return bool(expired)
