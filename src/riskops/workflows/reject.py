"""`reject`: turn a version down for good."""

from riskops.core.settings import Settings
from riskops.registry.client import Registry, Version


def reject(model: str, reason: str, *, settings: Settings | None = None) -> Version:
    """Turn a version down for good.

    Args:
        model: A version, such as `name/3`.
        reason: Why. It is shown on the version, and kept in the ledger.
        settings: The store and the user. By default, those that the environment names.

    Returns:
        The rejected version.

    Raises:
        RefusedError: A rule of the registry forbids it. All that do are listed.
        RiskopsError: There is no such model or version.

    Example:
        >>> reviewer = riskops.Settings(user="reviewer")
        >>> riskops.reject("readmission/3", "Too few events", settings=reviewer).status
        'rejected'
    """
    return Registry(Settings.resolve(settings)).decide("reject", model, reason)
