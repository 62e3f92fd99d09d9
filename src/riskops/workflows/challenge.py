"""`challenge`: have a version scored silently beside the champion."""

from riskops.core.settings import Settings
from riskops.registry.client import Registry, Version


def challenge(model: str, stop: bool = False, *, settings: Settings | None = None) -> Version:
    """Have a version scored silently beside the champion.

    Args:
        model: A version, such as `name/3`.
        stop: Clear the model's challenger instead.
        settings: The store and the user. By default, those that the environment names.

    Returns:
        The version that became, or was, the challenger.

    Raises:
        RefusedError: A rule of the registry forbids it. All that do are listed.
        RiskopsError: There is no such model or version.

    Example:
        >>> riskops.challenge("readmission/3").aliases
        ('challenger',)
    """
    if stop:
        return Registry(Settings.resolve(settings)).decide("unchallenge", model.partition("/")[0])
    return Registry(Settings.resolve(settings)).decide("challenge", model)
