"""Held-out predictions, kept in the private store."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from riskops.cohort import Dataset
from riskops.core.arrays import Bools
from riskops.core.settings import private_folder
from riskops.sources.writing import write_table
from riskops.training.results import Training


def keep_held_out(dataset: Dataset, training: Training, digest: str) -> None:
    """Save every held-out prediction under the digest of the version that it is evidence for."""
    keys, pieces = _row_keys(dataset), []
    for held in filter(None, (training.outer, training.holdout)):
        columns = {
            "id": dataset.rows.id.take(held.rows),
            "key": keys[held.rows],
            "outcome": dataset.outcomes.status[held.rows],
            "follow_up": dataset.outcomes.time[held.rows],
            "risk": held.risk,
            "repeat": held.repeat,
            "fold": held.fold,
            "development": np.full(len(held.rows), held is training.outer),
        }
        pieces.append(pa.table(columns))
    write_table(pieces, held_out_file(digest))


def held_out_file(digest: str) -> Path:
    return private_folder("held-out") / f"{digest}.parquet"


def development_rows(dataset: Dataset, digest: str) -> Bools:
    """The rows that a version was fitted to, as far as this private store knows."""
    file = held_out_file(digest)
    if not file.exists():
        return np.zeros(len(dataset), dtype=bool)
    seen = pyarrow.parquet.read_table(file, columns=["key"], filters=[("development", "=", True)])
    return np.isin(_row_keys(dataset), seen["key"].to_numpy())


def _row_keys(dataset: Dataset) -> np.ndarray:
    """A hash of each row's identity and features. Not of its outcome: that would bias the rest."""
    rows, features = dataset.rows, dataset.definition.features
    content = rows.values.select([feature.name for feature in features if not feature.sparse])
    content = content.append_column("row id", rows.id).append_column("row subject", rows.subject)
    return np.asarray(pd.util.hash_pandas_object(content.to_pandas(), index=False))
