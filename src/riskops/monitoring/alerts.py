"""The life of alerts, and where each champion's checks stopped."""

import json
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, Literal

from riskops.core.errors import RiskopsError
from riskops.core.frozen import Frozen
from riskops.monitoring.check_result import CONSEQUENCES, CheckResult, fault_family
from riskops.prediction_log.database import Transaction

REGISTRY = "the registry"
"""The destination that every change goes to, besides those in `notify`."""
_ENOUGH_ROWS = 1000


class Alert(Frozen):
    """One from a one-off check has no `id`."""

    kind: str
    variable: str
    message: str
    id: int | None = None
    incident: int | None = None
    """The number of the first alert of the same fault."""
    model: str
    version: int
    status: Literal["open", "acknowledged", "resolved"] = "open"
    size: float | None = None
    """The effect size, as a multiple of the minimum for an alert."""
    since: datetime | None = None
    """When the fault began, by the patients' index times."""
    opened_at: datetime | None = None
    resolved_at: datetime | None = None
    acknowledged_by: str | None = None
    reason: str | None = None


class MonitorState(Frozen):
    """Where a champion's checks stopped."""

    since: datetime
    checked_at: datetime | None = None
    cursor: int = 0
    """The last prediction of the last window to close."""
    share_in_cohort: float | None = None
    """As it was in the windows that raised no alert about it."""
    retrained_for: int | None = None
    """The incident for which a retraining was last started."""
    notify: tuple[str, ...] = ()
    every_seconds: float = 0
    gauges: dict[str, float] = {}


_FIELDS = ", ".join(Alert.model_fields)
_UNRESOLVED = "model = ? AND version = ? AND status != 'resolved'"


def watched(db: Transaction) -> dict[tuple[str, int], MonitorState]:
    rows = db.execute("SELECT model, version, state FROM watched")
    return {
        (model, version): MonitorState.model_validate_json(state) for model, version, state in rows
    }


def save_state(db: Transaction, which: tuple[str, int], state: MonitorState) -> None:
    db.execute(
        "INSERT INTO watched (model, version, state) VALUES (?, ?, ?) "
        "ON CONFLICT (model, version) DO UPDATE SET state = excluded.state",
        (*which, state.model_dump_json()),
    )


def list_alerts(db: Transaction, model: str | None, resolved: bool = False) -> list[Alert]:
    where = "model = coalesce(?, model) AND (? = 1 OR status != 'resolved') ORDER BY id"
    return _alerts(db.execute(f"SELECT {_FIELDS} FROM alerts WHERE {where}", (model, resolved)))


def unresolved_rows(db: Transaction, which: tuple[str, int]) -> dict[tuple[str, str], int]:
    """For each unresolved alert's topic and variable, the size of the last window to show it."""
    query = f"SELECT topic, variable, rows FROM alerts WHERE {_UNRESOLVED}"
    return {(topic, variable): rows for topic, variable, rows in db.execute(query, which)}


def resolves(check: CheckResult, rows: int) -> bool:
    """A window much smaller than the one that showed a fault could miss it by chance."""
    return check.state == "ok" and check.rows >= min(rows / 2, _ENOUGH_ROWS)


def record_check(
    db: Transaction, which: tuple[str, int], checks: Sequence[CheckResult], now: datetime
) -> None:
    """Open what is new, refresh what goes on, and resolve what was checked and found well.

    The checks come with causes before their consequences, so an incident is named for its cause.
    """
    query = f"SELECT topic, variable, id, incident, since, rows FROM alerts WHERE {_UNRESOLVED}"
    standing = {row[:2]: row[2:] for row in db.execute(f"{query} ORDER BY id", which).fetchall()}
    earlier = {fault_family(key[0]): old[1:3] for key, old in standing.items()}
    opened: dict[str, tuple[int, str]] = {}
    changed: list[Alert] = []
    for check in checks:
        old, family = standing.get((check.topic, check.variable)), fault_family(check.topic)
        if check.state != "alert":
            changed += _resolve(db, old[0], now) if old and resolves(check, old[3]) else []
            continue
        # A variable that fails on a later day is a fault of its own.
        is_cause = family == "inputs" and check.topic not in CONSEQUENCES
        incident, began = opened.get(family) or (not is_cause and earlier.get(family)) or (0, "")
        since = old[2] if old else began if began and not is_cause else str(check.since or now)
        dated = replace(check, since=datetime.fromisoformat(since))
        latest = (check.kind, dated.message(f"{which[0]}/{which[1]}"), check.rows, check.size)
        if old:
            query = "UPDATE alerts SET kind = ?, message = ?, rows = ?, size = ? WHERE id = ?"
            db.execute(query, (*latest, old[0]))
            continue
        ((id_,),) = db.execute(
            "INSERT INTO alerts (kind, message, rows, size, model, version, topic, variable, "
            "since, opened_at, status) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'open') RETURNING id",
            (*latest, *which, check.topic, check.variable, since, str(now)),
        ).fetchall()
        opened.setdefault(family, (incident or id_, since))
        changed += _update(db, id_, "incident = ?", incident or id_)
    _announce(db, which, changed)


def retire(db: Transaction, model: str, champion: int | None, now: datetime) -> None:
    """Stop watching the versions that are no longer served, and resolve their alerts."""
    for which in [key for key in watched(db) if key[0] == model and key[1] != champion]:
        ids = [alert.id for alert in list_alerts(db, model) if alert.version == which[1]]
        alerts = [alert for id_ in ids for alert in _resolve(db, id_, now)]
        _announce(db, which, alerts, " (no longer served)")
        db.execute("DELETE FROM watched WHERE model = ? AND version = ?", which)


def acknowledge_alert(db: Transaction, id_: int, user: str, reason: str) -> Alert:
    if not reason.strip():
        raise RiskopsError("Give a reason for acknowledging the alert.")
    if not any(each.id == id_ and each.status == "open" for each in list_alerts(db, None)):
        raise RiskopsError(f"No open alert has the number {id_}. `riskops alerts` lists them.")
    changes = "status = 'acknowledged', acknowledged_by = ?, reason = ?"
    (alert,) = _update(db, id_, changes, user, reason.strip())
    _announce(db, (alert.model, alert.version), [alert])
    return alert


def queue_message(
    db: Transaction, which: tuple[str, int], title: str, message: str, alerts: Sequence[Alert] = ()
) -> None:
    """One for each destination. The registry keeps only the alerts."""
    listed = [alert.model_dump(mode="json") for alert in alerts]
    content = json.dumps({"title": title, "message": message, "alerts": listed})
    state = watched(db).get(which)
    db.executemany(
        "INSERT INTO outbox (model, version, destination, content) VALUES (?, ?, ?, ?)",
        [
            (*which, to, content)
            for to in [REGISTRY] * bool(alerts) + [*(state.notify if state else ())]
        ],
    )


def describe(alert: Alert) -> str:
    name = f"{f' {alert.id}' if alert.id else ''} ({alert.kind})"
    if alert.incident != alert.id:
        name += f", part of incident {alert.incident}"
    if alert.status == "resolved":
        return f"RESOLVED{name}: `{alert.variable}`."
    if alert.status == "acknowledged":
        who = f"Acknowledged by {alert.acknowledged_by}: {alert.reason}"
        return f"ACKNOWLEDGED{name}: {alert.message} {who}"
    return f"ALERT{name}: {alert.message}"


def _resolve(db: Transaction, id_: int | None, now: datetime) -> list[Alert]:
    return _update(db, id_, "status = 'resolved', resolved_at = ?", str(now))


def _update(db: Transaction, id_: int | None, changes: str, *values: Any) -> list[Alert]:
    query = f"UPDATE alerts SET {changes} WHERE id = ? RETURNING {_FIELDS}"
    return _alerts(db.execute(query, (*values, id_)))


def _alerts(rows: Any) -> list[Alert]:
    return [Alert(**dict(zip(Alert.model_fields, row, strict=True))) for row in rows]


def _announce(
    db: Transaction, which: tuple[str, int], alerts: list[Alert], remark: str = ""
) -> None:
    """One message, however many alerts changed."""
    if not alerts:
        return
    statuses = [alert.status for alert in alerts]
    tally = ", ".join(f"{statuses.count(status)} {status}" for status in dict.fromkeys(statuses))
    title = f"Alerts for {which[0]}/{which[1]}{remark}: {tally}"
    queue_message(db, which, title, "\n\n".join(map(describe, alerts)), alerts)
