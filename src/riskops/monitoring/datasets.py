"""A window as Evidently datasets. A patient is a row number in them, and a category is a code.

The current dataset holds the recent rows. The others are Evidently's `additional_data`.
"""

from collections.abc import Mapping, Sequence
from enum import StrEnum, auto
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from evidently import DataDefinition, Dataset
from scipy.sparse import coo_array, csr_array

from riskops.core.arrays import Floats, Ints
from riskops.evidence.profile import Profile
from riskops.model import RiskModel
from riskops.monitoring.window import Window


class AdditionalData(StrEnum):
    SPARSE = auto()
    """The current dataset's sparse features: `row`, `column` and `value` of each stored cell."""
    OUTCOMES = auto()
    """The recent predictions that can be judged, with their outcomes, in order of time."""
    TRAFFIC = auto()
    """For each hour, the time of its last prediction and how many it had."""


def feature_column(name: str) -> str:
    """Prefixed, since a feature may be called `risk` or `patient`."""
    return f"feature:{name}"


def current_dataset(
    features: Mapping[str, Floats], risk: Floats, patients: Ints, **more: np.ndarray
) -> Dataset:
    """`features` are as the model encodes them: NaN where missing, and a category's code."""
    # Evidently copies a frame, which costs nothing for Arrow columns.
    columns: dict[str, Any] = {
        feature_column(name): pd.arrays.ArrowExtensionArray(pa.array(values))
        for name, values in features.items()
    }
    return _dataset(columns | {"risk": risk, "patient": patients} | more)


def window_datasets(window: Window, model: RiskModel) -> tuple[Dataset, dict[str, Dataset]]:
    """The current dataset, and the additional ones."""
    additional: dict[str, Dataset] = {}
    if window.judged is not None:
        additional[AdditionalData.OUTCOMES] = _dataset(
            window.judged.to_pandas(strings_to_categorical=True).to_dict("series")
        )
    names, times = model.encoding.dense_names, np.empty(0, "M8[us]")
    dense, cells = np.empty((0, len(names))), coo_array((0, 1))
    if rows := window.rows:
        matrix, times = model.encoding.matrix(rows), rows.index_time.to_numpy(zero_copy_only=False)
        dense, cells = matrix.dense, cells if matrix.sparse is None else matrix.sparse.tocoo()
    if model.encoding.sparse:
        columns = {"row": cells.row, "column": cells.col, "value": cells.data}
        additional[AdditionalData.SPARSE] = _dataset(columns)
    features = dict(zip(names, dense.T, strict=True))
    more = {"index_time": times, "cursor": window.cursors}
    return current_dataset(features, window.risk, window.patients, **more), additional


def traffic_dataset(logged_at: np.ndarray, counts: Ints) -> Dataset:
    return _dataset({"logged_at": logged_at, "count": counts})


def read_columns(dataset: Dataset, names: Sequence[str]) -> list[np.ndarray]:
    frame = dataset.as_dataframe()
    return [frame[name].to_numpy() for name in names]


def read_features(
    current: Dataset, additional: Mapping[str, Dataset], profile: Profile
) -> tuple[list[Floats], csr_array | None]:
    """The dense features, and the sparse ones."""
    dense = read_columns(current, [feature_column(h.name) for h in profile.features])
    if not profile.sparse:
        return dense, None
    row, column, value = read_columns(additional[AdditionalData.SPARSE], ["row", "column", "value"])
    shape = (len(current.as_dataframe()), len(profile.sparse))
    return dense, csr_array((value, (row, column)), shape=shape)


def _dataset(columns: Mapping[str, Any]) -> Dataset:
    """No column is given a type, for Evidently would profile each, and take longer than we do."""
    definition = DataDefinition(
        unknown_columns=list(columns),
        numerical_columns=[],
        categorical_columns=[],
        text_columns=[],
        datetime_columns=[],
        list_columns=[],
    )
    return Dataset.from_pandas(pd.DataFrame(columns, copy=False), definition)
