"""`rollback`: return to the version that was approved before the champion."""

from riskops.core.settings import Settings
from riskops.registry.client import Registry, Version


def rollback(name: str, reason: str = "", *, settings: Settings | None = None) -> Version:
    """That version must meet the policy as it stands now. The champion loses its approval."""
    return Registry(Settings.resolve(settings)).decide("rollback", name, reason)
