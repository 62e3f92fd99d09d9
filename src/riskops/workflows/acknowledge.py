"""`acknowledge`: record that someone has taken an alert up."""

from riskops.core.settings import asserted_user
from riskops.monitoring.alerts import Alert, acknowledge_alert, opened
from riskops.monitoring.delivery import deliver


def acknowledge(alert: int, reason: str) -> Alert:
    """The alert stays listed until it resolves, but no longer makes `monitor` exit with 3."""
    with opened() as db:
        acknowledged = acknowledge_alert(db, alert, asserted_user(), reason)
    deliver()
    return acknowledged
