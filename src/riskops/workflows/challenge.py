"""`challenge`: have a version scored silently beside the champion."""

from riskops.registry.store import Registry, Version


def challenge(model: str, stop: bool = False) -> Version:
    """With `stop`, the model no longer has a challenger."""
    if stop:
        return Registry().decide("unchallenge", model.partition("/")[0])
    return Registry().decide("challenge", model)
