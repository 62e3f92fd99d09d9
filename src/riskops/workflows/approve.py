"""`approve`: make a version its model's champion."""

from riskops.registry.store import Registry, Version


def approve(model: str) -> Version:
    """Raises RefusedError for the version's author, a failed gate or a breach of the policy."""
    registry = Registry()
    return registry.approve(registry.resolve(model))
