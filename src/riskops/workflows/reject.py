"""`reject`: turn a version down for good."""

from riskops.core.settings import Settings
from riskops.registry.client import Registry, Version


def reject(model: str, reason: str, *, settings: Settings | None = None) -> Version:
    """The reason is shown on the version, and kept in the ledger."""
    return Registry(Settings.resolve(settings)).decide("reject", model, reason)
