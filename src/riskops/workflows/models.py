"""`models`: what the registry holds."""

import pandas as pd

from riskops.core.settings import Settings
from riskops.registry.client import Registry


def models(*, settings: Settings | None = None) -> pd.DataFrame:
    """List the registered versions.

    Args:
        settings: The store and the user. By default, those that the environment names.

    Returns:
        Each version's name, number, status, author, approver and aliases.

    Raises:
        RiskopsError: The registry cannot be reached.

    Example:
        >>> riskops.models().status.tolist()
        ['approved', 'approved', 'pending']
    """
    rows = [
        (v.name, v.number, v.status, v.author, v.approver, ", ".join(v.aliases))
        for v in Registry(Settings.resolve(settings)).versions()
    ]
    return pd.DataFrame(
        rows, columns=["name", "version", "status", "author", "approver", "aliases"]
    )
