"""`approve`: make a version its model's champion."""

from riskops.core.settings import Settings
from riskops.registry.client import Registry, Version


def approve(model: str, reason: str = "", *, settings: Settings | None = None) -> Version:
    """Make a version its model's champion, which is the one that is served.

    Args:
        model: A version, such as `name/3`.
        reason: Why. It is kept in the ledger.
        settings: The store and the user. By default, those that the environment names.

    Returns:
        The approved version.

    Raises:
        RefusedError: A rule of the registry forbids it. All that do are listed.
        RiskopsError: There is no such model or version.

    Example:
        >>> reviewer = riskops.Settings(user="reviewer")
        >>> riskops.approve("readmission/3", "Well calibrated", settings=reviewer).aliases
        ('champion',)
    """
    return Registry(Settings.resolve(settings)).decide("approve", model, reason)
