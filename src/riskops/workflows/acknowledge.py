"""`acknowledge`: record that someone has taken an alert up."""

from riskops.core.settings import Settings
from riskops.monitoring.alerts import Alert, acknowledge_alert, opened
from riskops.monitoring.delivery import deliver
from riskops.registry.client import Registry


def acknowledge(alert: int, reason: str, *, settings: Settings | None = None) -> Alert:
    """The alert stays listed until it resolves, but no longer makes `monitor` exit with 3."""
    settings = Settings.resolve(settings)
    user = Registry(settings).responder()
    with opened(settings) as db:
        acknowledged = acknowledge_alert(db, alert, user, reason)
    deliver(settings)
    return acknowledged
