"""`models`: what the registry holds."""

import pandas as pd

from riskops.registry.store import Registry


def models() -> pd.DataFrame:
    """One row for each registered version."""
    rows = [
        (version.name, version.number, version.author, version.approver, ", ".join(version.aliases))
        for version in Registry().versions()
    ]
    return pd.DataFrame(rows, columns=["name", "version", "author", "approver", "aliases"])
