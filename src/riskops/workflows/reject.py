"""`reject`: turn a version down for good."""

from riskops.registry.store import Registry, Version


def reject(model: str, reason: str) -> Version:
    """The reason is shown on the version, and kept in the ledger."""
    return Registry().decide("reject", model, reason)
