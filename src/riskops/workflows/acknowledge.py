"""`acknowledge`: record that someone has taken an alert up."""

from riskops.core.settings import Settings
from riskops.monitoring.alerts import Alert, acknowledge_alert
from riskops.monitoring.database import opened
from riskops.monitoring.delivery import deliver
from riskops.registry.client import Registry


def acknowledge(alert: int, reason: str, *, settings: Settings | None = None) -> Alert:
    """Record that someone is handling an alert.

    It stays listed until it resolves, but no longer makes `monitor` exit with status 3.

    Args:
        alert: The alert's `id`, from `alerts`.
        reason: What is being done. Name no patient.
        settings: The store and the user. By default, those that the environment names.

    Returns:
        The alert, as it is now.

    Raises:
        RiskopsError: No open alert has that id, or the reason is empty.
        RefusedError: The store has accounts, and the user is no engineer or reviewer.

    Example:
        >>> first = riskops.alerts("readmission")[0]
        >>> riskops.acknowledge(first.id, "The lab is checking its feed").status
        'acknowledged'
    """
    settings = Settings.resolve(settings)
    user = Registry(settings).responder()
    with opened(settings) as db:
        acknowledged = acknowledge_alert(db, alert, user, reason)
    deliver(settings)
    return acknowledged
