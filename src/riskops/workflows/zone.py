"""`zone`: state the time zone of a version's source, without training again."""

from riskops.core.settings import Settings
from riskops.registry.client import Registry, Version


def zone(
    model: str, time_zone: str, reason: str = "", *, settings: Settings | None = None
) -> Version:
    """Say in which zone a version's source writes its times, where its spec does not.

    Times with an offset can then be sent to it. The ledger records who said so.

    Args:
        model: `name` for the champion, or `name/3` for a version.
        time_zone: Such as `America/New_York`.
        reason: Why. It is kept in the ledger.
        settings: The store and the user. By default, those that the environment names.

    Returns:
        The version, with its `time_zone`.

    Raises:
        RefusedError: Its spec states a zone, or the user is neither a reviewer nor an admin.
        RiskopsError: There is no such model, version or zone.

    Example:
        >>> riskops.zone("readmission/1", "Europe/Oslo").time_zone
        'Europe/Oslo'
    """
    return Registry(Settings.resolve(settings)).set_time_zone(model, time_zone, reason)
