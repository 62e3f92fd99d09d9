"""Held-out predictions, kept in the private store."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from riskops.cohort import Dataset
from riskops.core.settings import Settings
from riskops.sources.tables.writing import write_table
from riskops.training.results import Training


def save_held_out(dataset: Dataset, training: Training, digest: str, settings: Settings) -> None:
    """Save every held-out prediction under the digest of the version that it is evidence for."""
    pieces = []
    for held in filter(None, (training.outer, training.holdout)):
        columns = {
            "id": dataset.rows.id.take(held.rows),
            "outcome": dataset.outcomes.status[held.rows],
            "follow_up": dataset.outcomes.time[held.rows],
            "risk": held.risk,
            "repeat": held.repeat,
            "fold": held.fold,
            "development": np.full(len(held.rows), held is training.outer),
        }
        pieces.append(pa.table(columns))
    write_table(pieces, held_out_file(digest, settings))


def held_out_file(digest: str, settings: Settings) -> Path:
    return settings.private_folder("held-out") / f"{digest}.parquet"
