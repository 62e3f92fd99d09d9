"""`rollback`: return to the version that was approved before the champion."""

from riskops.registry.store import Registry, Version


def rollback(name: str, reason: str = "") -> Version:
    """That version must meet the policy as it stands now. The champion loses its approval."""
    return Registry().decide("rollback", name, reason)
