"""`models`: what the registry holds."""

import pandas as pd

from riskops.registry.store import Registry


def models() -> pd.DataFrame:
    """One row for each registered version."""
    rows = [
        (v.name, v.number, v.status, v.author, v.approver, ", ".join(v.aliases))
        for v in Registry().versions()
    ]
    return pd.DataFrame(
        rows, columns=["name", "version", "status", "author", "approver", "aliases"]
    )
