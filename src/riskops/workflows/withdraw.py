"""`withdraw`: take back an approval."""

from riskops.registry.store import Registry, Version


def withdraw(model: str, reason: str = "") -> Version:
    """Withdrawing the champion leaves its model unserved, until an approval or a rollback."""
    return Registry().decide("withdraw", model, reason)
