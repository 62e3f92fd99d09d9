"""`models`: what the registry holds."""

import pandas as pd

from riskops.core.settings import Settings
from riskops.registry.client import Registry


def models(*, settings: Settings | None = None) -> pd.DataFrame:
    """One row for each registered version."""
    rows = [
        (v.name, v.number, v.status, v.author, v.approver, ", ".join(v.aliases))
        for v in Registry(Settings.resolve(settings)).versions()
    ]
    return pd.DataFrame(
        rows, columns=["name", "version", "status", "author", "approver", "aliases"]
    )
