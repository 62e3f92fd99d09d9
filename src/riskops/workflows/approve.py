"""`approve`: make a version its model's champion."""

from riskops.registry.store import Registry, Version


def approve(model: str, reason: str = "") -> Version:
    """Raises RefusedError with every rule that stands against it."""
    return Registry().decide("approve", model, reason)
