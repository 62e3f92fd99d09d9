"""`alerts`: what the monitor has raised."""

from riskops.core.settings import Settings
from riskops.monitoring.alerts import Alert, list_alerts
from riskops.monitoring.database import opened
from riskops.registry.client import Registry


def alerts(
    name: str | None = None, *, resolved: bool = False, settings: Settings | None = None
) -> list[Alert]:
    """List the alerts that the monitor has raised, oldest first.

    Args:
        name: A model's name. By default, every model.
        resolved: Whether to include alerts that have resolved.
        settings: The store and the user. By default, those that the environment names.

    Raises:
        RiskopsError: There is no such model.

    Example:
        >>> "creatinine" in [alert.variable for alert in riskops.alerts("readmission")]
        True
    """
    settings = Settings.resolve(settings)
    with opened(settings) as db:
        found = list_alerts(db, name, resolved)
    if name and not found:
        Registry(settings).resolve(f"{name}/1")  # A mistyped name must not read as "no alerts".
    return found
