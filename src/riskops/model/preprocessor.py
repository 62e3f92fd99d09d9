"""What is learned from a fold's training rows to make a matrix fit for a learner."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np
from scipy.sparse import csr_array, hstack

from riskops.core.arrays import Floats, Ints
from riskops.core.frozen import Frozen
from riskops.core.masking import SMALLEST_COUNT
from riskops.model.encoding import OTHER
from riskops.model.matrix import Design, Matrix

Imputation = Literal["auto", "none", "mean", "median"]


@dataclass(frozen=True)
class Needs:
    """What a learner cannot do for itself."""

    one_hot: bool = False
    imputed: bool = False
    scaled: bool = False


class Category(Frozen):
    """How one feature's codes become the codes of a fold. The commonest level is 0."""

    column: int
    codes: tuple[int, ...]
    """Indexed by the encoding's code plus one. The first is for a missing value."""
    other: int
    size: int

    @cached_property
    def _table(self) -> Ints:
        return np.array([*self.codes, self.other])

    def recode(self, dense: Floats) -> Ints:
        position = np.nan_to_num(dense[:, self.column] + 1).astype(np.int64)
        return self._table.take(position, mode="clip")


class Preprocessor(Frozen):
    """The design's columns are the numbers, then the categories, then the sparse features."""

    numbers: tuple[int, ...]
    fill: tuple[float, ...] | None
    centre: tuple[float, ...] | None
    scale: tuple[float, ...] | None
    categories: tuple[Category, ...]
    one_hot: bool
    sparse: tuple[int, ...]

    @classmethod
    def fit(cls, matrix: Matrix, needs: Needs, impute: Imputation) -> Self:
        numeric = np.flatnonzero(~matrix.categorical)
        numbers = [int(i) for i in numeric if len(np.unique(matrix.dense[:, i])) > 1]
        values = matrix.dense[:, numbers]
        fill = centre = scale = None
        if impute in ("mean", "median") or needs.imputed:
            fill = (np.nanmean if impute == "mean" else np.nanmedian)(values, axis=0)
            values = np.where(np.isnan(values), fill, values)
        if needs.scaled:
            centre, scale = values.mean(axis=0), values.std(axis=0)
            scale[scale == 0] = 1
        categories = [_category(matrix.dense, int(i)) for i in np.flatnonzero(matrix.categorical)]
        return cls(
            numbers=tuple(numbers),
            fill=None if fill is None else fill.tolist(),
            centre=None if centre is None else centre.tolist(),
            scale=None if scale is None else scale.tolist(),
            categories=tuple(category for category in categories if category.size > 1),
            one_hot=needs.one_hot,
            sparse=() if matrix.sparse is None else tuple(range(matrix.sparse.shape[1])),
        )

    @property
    def code_columns(self) -> list[int]:
        """The design's columns that hold category codes."""
        start = len(self.numbers)
        return [] if self.one_hot else list(range(start, start + len(self.categories)))

    def origins(self, dense_width: int) -> Ints:
        """The feature behind each column of the design."""
        widths = [category.size - 1 if self.one_hot else 1 for category in self.categories]
        categories = np.repeat([category.column for category in self.categories], widths)
        sparse = dense_width + np.array(self.sparse)
        return np.concatenate([self.numbers, categories, sparse]).astype(np.int64)

    def transform(self, matrix: Matrix) -> Design:
        values = matrix.dense[:, list(self.numbers)]
        if self.fill is not None:
            values = np.where(np.isnan(values), self.fill, values)
        if self.centre is not None and self.scale is not None:
            values = (values - self.centre) / self.scale
        codes = [category.recode(matrix.dense) for category in self.categories]
        blocks = [] if matrix.sparse is None else [matrix.sparse[:, list(self.sparse)]]
        if not self.one_hot:
            values = np.column_stack([values, *codes])
        else:
            sizes = (category.size for category in self.categories)
            blocks = [*map(_indicators, codes, sizes), *blocks]
        return hstack([csr_array(values), *blocks], format="csr") if blocks else values


def _category(dense: Floats, column: int) -> Category:
    counts = np.bincount(np.nan_to_num(dense[:, column] + 1).astype(np.int64), minlength=2)
    common = counts >= SMALLEST_COUNT
    common[OTHER + 1] = False
    order = [i for i in np.argsort(-counts, kind="stable") if common[i]]
    # With too few rare rows to learn from, a rare or unseen level is read as the commonest.
    other = len(order) if counts[~common].sum() >= SMALLEST_COUNT else 0
    codes = np.full(len(counts), other)
    codes[order] = np.arange(len(order))
    return Category(column=column, codes=codes.tolist(), other=other, size=int(codes.max()) + 1)


def _indicators(codes: Ints, size: int) -> csr_array:
    rows = np.flatnonzero(codes)
    return csr_array((np.ones(len(rows)), (rows, codes[rows] - 1)), shape=(len(codes), size - 1))
