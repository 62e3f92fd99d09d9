"""`approve`: make a version its model's champion."""

from riskops.core.settings import Settings
from riskops.registry.client import Registry, Version


def approve(model: str, reason: str = "", *, settings: Settings | None = None) -> Version:
    """Raises RefusedError with every rule that stands against it."""
    return Registry(Settings.resolve(settings)).decide("approve", model, reason)
