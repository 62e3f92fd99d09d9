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
from scipy.sparse import csr_array

from riskops.core.arrays import Floats, Ints
from riskops.model import RiskModel
from riskops.monitoring.window import Window


class AdditionalData(StrEnum):
    SPARSE = auto()
    """The current dataset's sparse features: `row`, `column` and `value` of each stored cell."""
    OUTCOMES = auto()
    """Every prediction in the cohort, with its outcome if one has arrived."""
    TRAFFIC = auto()
    """When each prediction was logged."""


def feature_column(name: str) -> str:
    """Prefixed, since a feature may be called `risk` or `patient`."""
    return f"feature:{name}"


def subgroup_column(name: str) -> str:
    return f"subgroup:{name}"


def comparator_columns(name: str) -> tuple[str, str]:
    return f"points:{name}", f"risk:{name}"


def current_dataset(features: Mapping[str, Floats], risk: Floats, patients: Ints) -> Dataset:
    """`features` are as the model encodes them: NaN where missing, and a category's code."""
    # Evidently copies a frame, which costs nothing for Arrow columns.
    columns: dict[str, Any] = {
        feature_column(name): pd.arrays.ArrowExtensionArray(pa.array(values))
        for name, values in features.items()
    }
    return _dataset(columns | {"risk": risk, "patient": patients})


def window_datasets(window: Window, model: RiskModel) -> tuple[Dataset, dict[str, Dataset]]:
    """The current dataset, and the additional ones."""
    rows = window.rows.take(np.flatnonzero(window.recent))
    matrix = model.encoding.matrix(rows)
    features = dict(zip(model.encoding.dense_names, matrix.dense.T, strict=True))
    additional: dict[str, Dataset] = {AdditionalData.OUTCOMES: _outcomes_dataset(window)}
    if matrix.sparse is not None:
        cells = matrix.sparse.tocoo()
        columns = {"row": cells.row, "column": cells.col, "value": cells.data}
        additional[AdditionalData.SPARSE] = _dataset(columns)
    return current_dataset(features, window.risk[window.recent], rows.patients), additional


def traffic_dataset(logged_at: np.ndarray) -> Dataset:
    return _dataset({"logged_at": logged_at})


def read_columns(dataset: Dataset, names: Sequence[str]) -> list[np.ndarray]:
    frame = dataset.as_dataframe()
    return [frame[name].to_numpy() for name in names]


def read_sparse(dataset: Dataset, shape: tuple[int, int]) -> csr_array:
    row, column, value = read_columns(dataset, ["row", "column", "value"])
    return csr_array((value, (row, column)), shape=shape)


def _outcomes_dataset(window: Window) -> Dataset:
    observed = window.observed
    columns: dict[str, Any] = {
        "patient": window.rows.patients,
        "index_time": window.rows.index_time.to_numpy(zero_copy_only=False),
        "risk": window.risk,
        "closed": window.closed,
        "eligible": observed.eligible,
        "arrived": observed.arrived,
        "status": observed.outcomes.status,
        "time": observed.outcomes.time,
        "treated": window.treated,
    }
    for each in window.comparators:
        columns.update(zip(comparator_columns(each.name), (each.points, each.risk), strict=True))
    for name, levels in window.subgroups.items():
        categories = pd.Index(levels.names)
        columns[subgroup_column(name)] = pd.Categorical.from_codes(levels.codes, categories)
    return _dataset(columns)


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
