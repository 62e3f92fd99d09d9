"""`alerts`: what the monitor has raised."""

from riskops.monitoring.alerts import Alert, list_alerts, opened
from riskops.registry.store import Registry


def alerts(name: str | None = None, *, resolved: bool = False) -> list[Alert]:
    """The alerts of one model or of all, oldest first. `resolved` adds those that are over."""
    with opened() as db:
        found = list_alerts(db, name, resolved)
    if name and not found:
        Registry().resolve(f"{name}/1")  # A mistyped name must not read as "no alerts".
    return found
