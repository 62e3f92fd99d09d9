"""Features as numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np
from scipy.sparse import csr_array, csr_matrix, hstack

from riskops.core.arrays import Bools, Floats, Ints

_MAX_DENSE_CELLS = 100_000_000
_MAX_INDICATORS = 50

Design: TypeAlias = Floats | csr_array
"""The design matrix that a learner reads."""


@dataclass(frozen=True)
class Matrix:
    """Dense features, NaN where missing, followed by sparse ones, which are never missing."""

    dense: Floats
    categorical: Bools
    """Which dense columns hold codes for levels."""
    sparse: csr_array | None = None

    def __len__(self) -> int:
        return len(self.dense)

    def __getitem__(self, rows: Ints) -> Self:
        sparse = None if self.sparse is None else self.sparse[rows]
        return replace(self, dense=np.take(self.dense, rows, axis=0), sparse=sparse)

    @property
    def width(self) -> int:
        return int(self.dense.shape[1] + (0 if self.sparse is None else self.sparse.shape[1]))

    def beside(self, numbers: Sequence[Floats], codes: Sequence[Ints]) -> Self:
        """With more dense features: some numbers, and some categories."""
        kinds = np.arange(len(numbers) + len(codes)) >= len(numbers)
        dense = np.column_stack([self.dense, *numbers, *codes])
        return replace(self, dense=dense, categorical=np.append(self.categorical, kinds))

    def covariates(self) -> Design:
        """Every feature as numbers, with an indicator for each of a category's commonest levels."""
        columns = [self.dense[:, ~self.categorical]]
        for codes in np.nan_to_num(self.dense[:, self.categorical] + 1).astype(np.int64).T:
            commonest = np.argsort(-np.bincount(codes), kind="stable")[:_MAX_INDICATORS]
            columns.append(codes[:, None] == commonest)
        dense = np.hstack(columns, dtype=np.float32)
        return dense if self.sparse is None else hstack([csr_array(dense), self.sparse], "csr")


def dense_if_small(design: Design) -> Design:
    """scikit-learn's trees grow far faster on a dense array, so long as that fits in memory."""
    is_small = design.shape[0] * design.shape[1] <= _MAX_DENSE_CELLS
    return design.toarray() if isinstance(design, csr_array) and is_small else design


def for_boosters(design: Design) -> Any:
    """LightGBM and XGBoost take SciPy's sparse matrices, and not yet its sparse arrays."""
    return csr_matrix(design) if isinstance(design, csr_array) else design
