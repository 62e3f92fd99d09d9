"""Recognising the rows that a version was fitted to, by hashes in the private store."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from riskops.cohort import CohortPlan, Rows
from riskops.core.arrays import Bools
from riskops.core.settings import Settings
from riskops.sources.tables.writing import write_table

_STANDARD_ERRORS = 4


class FittedRows:
    def __init__(self, plan: CohortPlan, settings: Settings) -> None:
        self._plan, self._folder = plan, settings.private_folder("fitted")

    def save(self, rows: Rows, digest: str) -> None:
        hashes = {
            "row": _hashes(rows, self._plan, True),
            "features": _hashes(rows, self._plan, False),
        }
        write_table([pa.table(hashes)], self._file(digest))

    def contains(self, rows: Rows, digests: Iterable[str]) -> Bools:
        """The rows that some versions were fitted to, as far as this private store knows."""
        return np.isin(_hashes(rows, self._plan, True), self._load(digests, "row"))

    def is_saved(self, digest: str) -> bool:
        """False for a version that was trained on another machine."""
        return self._file(digest).exists()

    def overlap(self, rows: Rows, digests: Sequence[str]) -> float:
        """The share of the rows that seem to be development rows, beyond what chance would give.

        Rows are known by their ids and features; or, under other ids, by their features alone.
        """
        fitted, features = self._load(digests, "features"), _hashes(rows, self._plan, False)
        if not len(fitted):
            return 0.0
        if np.array_equal(np.sort(fitted), np.sort(features)):
            return 1.0
        patterns, copies = np.unique(fitted, return_counts=True)
        # Two sites that number their rows alike agree on a row whenever its features agree.
        agreeing = int(copies @ (copies - 1)) / max(len(fitted) * (len(fitted) - 1), 1)
        # The Good-Turing probability that a new row has features that development saw just once
        # (Good, Biometrika 1953;40:237).
        once = 2 * (copies == 2).sum() / len(fitted)
        return max(
            _excess(self.contains(rows, digests), agreeing, len(fitted)),
            _excess(np.isin(features, patterns[copies == 1]), once, len(fitted)),
        )

    def _file(self, digest: str) -> Path:
        return self._folder / f"{digest}.parquet"

    def _load(self, digests: Iterable[str], column: str) -> np.ndarray:
        files = filter(Path.exists, map(self._file, digests))
        found = [pyarrow.parquet.read_table(file)[column].to_numpy() for file in files]
        # A recalibration to the true prevalence has the very rows of the version that it corrects.
        distinct = {hashes.tobytes(): hashes for hashes in found}
        return np.concatenate([np.empty(0, np.uint64), *distinct.values()])


def _excess(found: Bools, chance: float, fitted: int) -> float:
    noise = np.sqrt(chance * (1 - chance) * (1 / len(found) + 2 / fitted))
    gap = found.mean() - chance
    return float(gap / (1 - chance)) if gap > _STANDARD_ERRORS * noise else 0.0


def _hashes(rows: Rows, plan: CohortPlan, with_identity: bool) -> np.ndarray:
    """The outcome is left out: knowing only the rows whose outcome is unchanged biases the rest."""
    # To pandas, booleans are of one type in a column with nulls and another in one without.
    columns = [
        rows.values[f.name].cast(pa.float64()) if f.kind == "boolean" else rows.values[f.name]
        for f in plan.features
        if not f.sparse
    ]
    columns += [rows.id, rows.subject] if with_identity else [np.zeros(len(rows))]
    frame = pa.table(columns, names=list(map(str, range(len(columns))))).to_pandas()
    return np.asarray(pd.util.hash_pandas_object(frame, index=False))
