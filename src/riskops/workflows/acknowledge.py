"""`acknowledge`: record that someone has taken an alert up."""

from riskops.monitoring.alerts import Alert, acknowledge_alert, opened
from riskops.monitoring.delivery import deliver
from riskops.registry.store import Registry


def acknowledge(alert: int, reason: str) -> Alert:
    """The alert stays listed until it resolves, but no longer makes `monitor` exit with 3."""
    user = Registry().responder()
    with opened() as db:
        acknowledged = acknowledge_alert(db, alert, user, reason)
    deliver()
    return acknowledged
