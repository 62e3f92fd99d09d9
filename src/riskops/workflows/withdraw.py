"""`withdraw`: take back an approval."""

from riskops.core.settings import Settings
from riskops.registry.client import Registry, Version


def withdraw(model: str, reason: str = "", *, settings: Settings | None = None) -> Version:
    """Take back an approval.

    Withdrawing the champion leaves its model unserved, until an approval or a rollback.

    Args:
        model: `name` for the champion, or `name/3` for a version.
        reason: Why. It is kept in the ledger.
        settings: The store and the user. By default, those that the environment names.

    Returns:
        The withdrawn version.

    Raises:
        RefusedError: A rule of the registry forbids it. All that do are listed.
        RiskopsError: There is no such model or version.

    Example:
        >>> reviewer = riskops.Settings(user="reviewer")
        >>> riskops.withdraw("readmission", "A new assay", settings=reviewer).status
        'withdrawn'
    """
    return Registry(Settings.resolve(settings)).decide("withdraw", model, reason)
