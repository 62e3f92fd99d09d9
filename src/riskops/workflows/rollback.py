"""`rollback`: return to the version that was approved before the champion."""

from riskops.core.settings import Settings
from riskops.registry.client import Registry, Version


def rollback(name: str, reason: str = "", *, settings: Settings | None = None) -> Version:
    """Return to the version that was approved before the champion.

    That version must meet the policy as it stands now. The champion loses its approval.

    Args:
        name: The model's name.
        reason: Why. It is kept in the ledger.
        settings: The store and the user. By default, those that the environment names.

    Returns:
        The new champion.

    Raises:
        RefusedError: There is no earlier approved version, or a rule forbids it.

    Example:
        >>> reviewer = riskops.Settings(user="reviewer")
        >>> riskops.rollback("readmission", settings=reviewer).number
        1
    """
    return Registry(Settings.resolve(settings)).decide("rollback", name, reason)
