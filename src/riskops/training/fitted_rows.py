"""Knowing again the rows that a version was fitted to, by hashes in the private store."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from riskops.cohort import Definition, Rows
from riskops.core.arrays import Bools
from riskops.core.settings import private_folder
from riskops.sources.writing import write_table

_STANDARD_ERRORS = 4


def keep_fitted(rows: Rows, definition: Definition, digest: str) -> None:
    hashes = {"row": _hashes(rows, definition, True), "features": _hashes(rows, definition, False)}
    write_table([pa.table(hashes)], _file(digest))


def development_rows(rows: Rows, definition: Definition, digests: Iterable[str]) -> Bools:
    """The rows that some versions were fitted to, as far as this private store knows."""
    return np.isin(_hashes(rows, definition, True), _kept(digests, "row"))


def is_kept(digest: str) -> bool:
    """False for a version that was trained on another machine."""
    return _file(digest).exists()


def overlap(rows: Rows, definition: Definition, digests: Sequence[str]) -> float:
    """The share of the rows that seem to be development rows, beyond what chance would give.

    Rows are known by their ids and features; or, under other ids, by their features alone.
    """
    fitted, features = _kept(digests, "features"), _hashes(rows, definition, False)
    if not len(fitted):
        return 0.0
    if np.array_equal(np.sort(fitted), np.sort(features)):
        return 1.0
    patterns, copies = np.unique(fitted, return_counts=True)
    # Two sites that number their rows alike agree on a row whenever its features agree.
    agreeing = int(copies @ (copies - 1)) / max(len(fitted) * (len(fitted) - 1), 1)
    # Good and Turing's chance that a new row has features that development saw just once.
    once = 2 * (copies == 2).sum() / len(fitted)
    return max(
        _excess(development_rows(rows, definition, digests), agreeing, len(fitted)),
        _excess(np.isin(features, patterns[copies == 1]), once, len(fitted)),
    )


def _excess(found: Bools, chance: float, fitted: int) -> float:
    noise = np.sqrt(chance * (1 - chance) * (1 / len(found) + 2 / fitted))
    gap = found.mean() - chance
    return float(gap / (1 - chance)) if gap > _STANDARD_ERRORS * noise else 0.0


def _file(digest: str) -> Path:
    return private_folder("fitted") / f"{digest}.parquet"


def _kept(digests: Iterable[str], column: str) -> np.ndarray:
    files = filter(Path.exists, map(_file, digests))
    found = [pyarrow.parquet.read_table(file)[column].to_numpy() for file in files]
    # A recalibration to the true prevalence has the very rows of the version that it corrects.
    distinct = {hashes.tobytes(): hashes for hashes in found}
    return np.concatenate([np.empty(0, np.uint64), *distinct.values()])


def _hashes(rows: Rows, definition: Definition, with_identity: bool) -> np.ndarray:
    """The outcome is left out: knowing only the rows whose outcome is unchanged biases the rest."""
    # To pandas, true and false are of one type in a column with gaps and another in one without.
    columns = [
        rows.values[f.name].cast(pa.float64()) if f.kind == "boolean" else rows.values[f.name]
        for f in definition.features
        if not f.sparse
    ]
    columns += [rows.id, rows.subject] if with_identity else [np.zeros(len(rows))]
    frame = pa.table(columns, names=list(map(str, range(len(columns))))).to_pandas()
    return np.asarray(pd.util.hash_pandas_object(frame, index=False))
