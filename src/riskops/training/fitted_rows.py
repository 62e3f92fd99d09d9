"""Knowing again the rows that a version was fitted to, by hashes in the private store."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from riskops.cohort import Definition, Rows
from riskops.core.arrays import Bools
from riskops.core.settings import private_folder
from riskops.sources.writing import write_table


def keep_fitted(rows: Rows, definition: Definition, digest: str) -> None:
    hashes = {"row": _hashes(rows, definition, True), "features": _hashes(rows, definition, False)}
    write_table([pa.table(hashes)], _file(digest))


def development_rows(rows: Rows, definition: Definition, digests: Iterable[str]) -> Bools:
    """The rows that some versions were fitted to, as far as this private store knows."""
    return np.isin(_hashes(rows, definition, True), _kept(digests, "row"))


def lookalikes(rows: Rows, definition: Definition, digests: Iterable[str]) -> Bools:
    """The rows whose features are those of just one development row, whatever their ids.

    Where features are few and coarse, chance alone marks up to 37% of new rows.
    """
    fitted, copies = np.unique(_kept(digests, "features"), return_counts=True)
    return np.isin(_hashes(rows, definition, False), fitted[copies == 1])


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
