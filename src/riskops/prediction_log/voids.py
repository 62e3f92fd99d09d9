"""Periods whose predictions stay in the log, and are left out of the monitor's figures."""

from datetime import datetime

from riskops.core.clock import from_micros, now_micros
from riskops.core.errors import RiskopsError
from riskops.core.frozen import Frozen
from riskops.prediction_log.database import Transaction


class Void(Frozen):
    """Times are those of logging, in UTC."""

    id: int
    model: str
    first: datetime
    last: datetime
    reason: str
    voided_by: str
    recorded_at: datetime

    def __str__(self) -> str:
        return (
            f"Predictions logged from {self.first:%Y-%m-%d %H:%M} to {self.last:%Y-%m-%d %H:%M} "
            f"UTC were voided by {self.voided_by} on {self.recorded_at:%Y-%m-%d}: {self.reason}"
        )


def add_void(db: Transaction, model: str, period: tuple[int, int], reason: str, user: str) -> Void:
    """It ends now at the latest, so that it can hide nothing that is still to come."""
    now = now_micros()
    which = (model, period[0], min(period[1], now))
    query = "SELECT 1 FROM predictions WHERE model = ? AND logged_at BETWEEN ? AND ? LIMIT 1"
    if not db.execute(query, which).fetchone():
        raise RiskopsError(f"`{model}` logged nothing then. The times are of logging, in UTC.")
    db.execute(
        "INSERT INTO voids (model, first_logged, last_logged, reason, voided_by, recorded_at) "
        "VALUES (?, ?, ?, ?, ?, ?)",
        (*which, reason, user, now),
    )
    return list_voids(db, model)[-1]


def list_voids(db: Transaction, model: str) -> list[Void]:
    rows = db.execute("SELECT * FROM voids WHERE model = ? ORDER BY void", [model]).fetchall()
    return [
        Void(
            id=id_,
            model=model,
            first=from_micros(first),
            last=from_micros(last),
            reason=reason,
            voided_by=user,
            recorded_at=from_micros(recorded_at),
        )
        for id_, _, first, last, reason, user, recorded_at in rows
    ]
