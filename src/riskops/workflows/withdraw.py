"""`withdraw`: take back an approval."""

from riskops.core.settings import Settings
from riskops.registry.client import Registry, Version


def withdraw(model: str, reason: str = "", *, settings: Settings | None = None) -> Version:
    """Withdrawing the champion leaves its model unserved, until an approval or a rollback."""
    return Registry(Settings.resolve(settings)).decide("withdraw", model, reason)
