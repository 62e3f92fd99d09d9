"""The life of alerts, the outbox and where each version's checks stopped, in one SQLite file."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from riskops.core.errors import RiskopsError
from riskops.core.frozen import Frozen
from riskops.core.migrations import Migrations
from riskops.core.settings import Settings
from riskops.monitoring.check_result import CheckResult

REGISTRY = "the registry"
"""The destination that every change goes to, besides those in `notify`."""
_ENOUGH_ROWS = 1000
_MIGRATIONS = Migrations(
    "alerts", Path(__file__).with_name("migrations"), ("alerts", "outbox", "watched")
)


class Alert(Frozen):
    """One from a one-off check has no `id`."""

    kind: str
    variable: str
    message: str
    id: int | None = None
    model: str
    version: int
    status: Literal["open", "acknowledged", "resolved"] = "open"
    opened_at: datetime | None = None
    resolved_at: datetime | None = None
    acknowledged_by: str | None = None
    reason: str | None = None


class MonitorState(Frozen):
    """Where a champion's checks stopped."""

    since: datetime
    checked_at: datetime | None = None
    cursor: int = 0
    notify: tuple[str, ...] = ()
    every_seconds: float = 0
    gauges: dict[str, float] = {}


def utc_now() -> datetime:
    """Without a zone, like the log's times."""
    return datetime.now(UTC).replace(tzinfo=None)


@contextmanager
def opened(settings: Settings) -> Iterator[sqlite3.Connection]:
    """One transaction, so that an alert never changes without its deliveries being queued."""
    file = settings.private_folder("monitoring") / "alerts.db"
    try:
        _MIGRATIONS.upgrade_file(file, settings)
        with closing(sqlite3.connect(file, 30, isolation_level=None)) as db:
            db.row_factory = sqlite3.Row
            with db:
                db.execute("BEGIN IMMEDIATE")
                yield db
    except sqlite3.Error as error:
        raise RiskopsError(f"The alerts in {file} cannot be used: {error}.") from None


def watched(db: sqlite3.Connection) -> dict[tuple[str, int], MonitorState]:
    rows = db.execute("SELECT * FROM watched")
    return {
        (model, version): MonitorState.model_validate_json(state) for model, version, state in rows
    }


def list_alerts(db: sqlite3.Connection, model: str | None, resolved: bool = False) -> list[Alert]:
    query = "SELECT * FROM alerts WHERE model = coalesce(?, model) AND (? OR status != 'resolved')"
    return [_alert(row) for row in db.execute(query, (model, resolved))]


def record_check(
    db: sqlite3.Connection,
    which: tuple[str, int],
    findings: Sequence[CheckResult],
    state: MonitorState,
    now: datetime,
) -> None:
    """Open what is new, refresh what goes on, and resolve what was checked and found well."""
    db.execute("REPLACE INTO watched VALUES (?, ?, ?)", (*which, state.model_dump_json()))
    query = "SELECT * FROM alerts WHERE model = ? AND version = ? AND status != 'resolved'"
    standing = {(row["topic"], row["variable"]): row for row in db.execute(query, which)}
    changed: list[sqlite3.Row] = []
    for finding in findings:
        old = standing.get((finding.topic, finding.variable))
        if finding.state == "alert":
            since = datetime.fromisoformat(old["since"]) if old else finding.since or now
            latest = (finding.kind, replace(finding, since=since).message, finding.rows)
            if old:
                query = "UPDATE alerts SET kind = ?, message = ?, rows = ? WHERE id = ?"
                db.execute(query, (*latest, old["id"]))
                continue
            changed += db.execute(
                "INSERT INTO alerts (kind, message, rows, model, version, topic, variable, since, "
                "opened_at, status) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 'open') RETURNING *",
                (*latest, *which, finding.topic, finding.variable, str(since), str(now)),
            )
        # A window much smaller than the one that showed a fault could miss it by chance.
        elif old and finding.state == "ok" and finding.rows >= min(old["rows"] / 2, _ENOUGH_ROWS):
            changed += _resolve(db, old["id"], now)
    _announce(db, which, changed)


def retire(db: sqlite3.Connection, model: str, champion: int | None, now: datetime) -> None:
    """Stop watching the versions that are no longer served, and resolve their alerts."""
    for which in [key for key in watched(db) if key[0] == model and key[1] != champion]:
        ids = [alert.id for alert in list_alerts(db, model) if alert.version == which[1]]
        rows = [row for id_ in ids for row in _resolve(db, id_, now)]
        _announce(db, which, rows, " (no longer served)")
        db.execute("DELETE FROM watched WHERE model = ? AND version = ?", which)


def acknowledge_alert(db: sqlite3.Connection, id_: int, user: str, reason: str) -> Alert:
    if not reason.strip():
        raise RiskopsError("Give a reason for acknowledging the alert.")
    rows = db.execute(
        "UPDATE alerts SET status = 'acknowledged', acknowledged_by = ?, reason = ? "
        "WHERE id = ? AND status = 'open' RETURNING *",
        (user, reason.strip(), str(id_)),
    ).fetchall()
    if not rows:
        raise RiskopsError(f"No open alert has the number {id_}. `riskops alerts` lists them.")
    _announce(db, (rows[0]["model"], rows[0]["version"]), rows)
    return _alert(rows[0])


def _resolve(db: sqlite3.Connection, id_: int | None, now: datetime) -> list[sqlite3.Row]:
    query = "UPDATE alerts SET status = 'resolved', resolved_at = ? WHERE id = ? RETURNING *"
    return db.execute(query, (str(now), id_)).fetchall()


def _alert(row: sqlite3.Row) -> Alert:
    return Alert(**{key: row[key] for key in Alert.model_fields})


def _announce(
    db: sqlite3.Connection, which: tuple[str, int], rows: list[sqlite3.Row], remark: str = ""
) -> None:
    """Queue one message for each destination, however many alerts changed."""
    if not rows:
        return
    alerts = [_alert(row) for row in rows]
    statuses = [alert.status for alert in alerts]
    tally = ", ".join(f"{statuses.count(status)} {status}" for status in dict.fromkeys(statuses))
    content = {
        "title": f"Alerts for {which[0]}/{which[1]}{remark}: {tally}",
        "message": "\n\n".join(map(describe, alerts)),
        "alerts": [alert.model_dump(mode="json") for alert in alerts],
    }
    db.executemany(
        "INSERT INTO outbox (model, version, destination, content) VALUES (?, ?, ?, ?)",
        [(*which, to, json.dumps(content)) for to in (REGISTRY, *watched(db)[which].notify)],
    )


def describe(alert: Alert) -> str:
    number = f" {alert.id}" if alert.id else ""
    if alert.status == "resolved":
        return f"RESOLVED{number} ({alert.kind}): `{alert.variable}`."
    if alert.status == "acknowledged":
        who = f"Acknowledged by {alert.acknowledged_by}: {alert.reason}"
        return f"ACKNOWLEDGED{number} ({alert.kind}): {alert.message} {who}"
    return f"ALERT{number} ({alert.kind}): {alert.message}"
