"""`alerts`: what the monitor has raised."""

from riskops.core.settings import Settings
from riskops.monitoring.alerts import Alert, list_alerts, opened
from riskops.registry.client import Registry


def alerts(
    name: str | None = None, *, resolved: bool = False, settings: Settings | None = None
) -> list[Alert]:
    """The alerts of one model or of all, oldest first. `resolved` adds those that are over."""
    settings = Settings.resolve(settings)
    with opened(settings) as db:
        found = list_alerts(db, name, resolved)
    if name and not found:
        Registry(settings).resolve(f"{name}/1")  # A mistyped name must not read as "no alerts".
    return found
