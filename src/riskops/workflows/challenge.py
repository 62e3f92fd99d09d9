"""`challenge`: have a version scored silently beside the champion."""

from riskops.core.settings import Settings
from riskops.registry.client import Registry, Version


def challenge(model: str, stop: bool = False, *, settings: Settings | None = None) -> Version:
    """With `stop`, the model no longer has a challenger."""
    if stop:
        return Registry(Settings.resolve(settings)).decide("unchallenge", model.partition("/")[0])
    return Registry(Settings.resolve(settings)).decide("challenge", model)
