"""Imputation, scaling and encoding, fitted to a fold's training rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, hstack

from riskops.core.arrays import Bools, Floats, Ints
from riskops.core.frozen import Frozen
from riskops.core.masking import SMALLEST_COUNT
from riskops.model.encoding import OTHER
from riskops.model.imputation import Imputer
from riskops.model.matrix import Design, Matrix
from riskops.model.wild_values import Fences
from riskops.spec.preprocessing import Imputation

_MAX_DENSE_INDICATORS = 40


@dataclass(frozen=True)
class InputRequirements:
    """The preprocessing that a learner needs."""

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
    """The design matrix holds numbers, missing indicators, categories and sparse features."""

    numbers: tuple[int, ...]
    marked: tuple[int, ...] = ()
    fences: Fences | None = None
    imputer: Imputer | None = None
    centre: tuple[float, ...] | None = None
    scale: tuple[float, ...] | None = None
    categories: tuple[Category, ...]
    one_hot: bool
    sparse: tuple[int, ...]
    sparse_fences: Fences | None = None
    sparse_scale: tuple[float, ...] | None = None

    @classmethod
    def fit(
        cls,
        matrix: Matrix,
        requirements: InputRequirements,
        impute: Imputation,
        selected: Bools | None = None,
    ) -> Self:
        """Keep the `selected` features, less those that are constant or repeat an earlier one."""
        useful = _distinct(
            matrix, np.ones(matrix.width, dtype=bool) if selected is None else selected
        )
        dense, sparse = np.split(useful, [matrix.dense.shape[1]])
        numbers = np.flatnonzero(dense & ~matrix.categorical)
        learned: dict[str, Any] = {}
        if requirements.imputed or impute not in ("auto", "none"):
            values = matrix.dense[:, numbers]
            if requirements.scaled:
                learned["fences"] = Fences.fit(list(values.T))
                values = learned["fences"](values)
            method = "median" if impute == "auto" or impute == "none" else impute
            learned["imputer"] = Imputer.fit(values, method)
            if impute == "auto":
                missing = np.isnan(values).sum(axis=0)
                learned["marked"] = numbers[missing >= SMALLEST_COUNT].tolist()
            if requirements.scaled:
                values = learned["imputer"](values)
                spread = np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), 1)
                learned |= {"centre": values.mean(axis=0).tolist(), "scale": spread.tolist()}
        if requirements.scaled and matrix.sparse is not None:
            learned |= _sparse_scaling(matrix.sparse[:, np.flatnonzero(sparse)])
        categories = (
            _category(matrix.dense, int(i)) for i in np.flatnonzero(dense & matrix.categorical)
        )
        return cls(
            numbers=numbers.tolist(),
            categories=tuple(category for category in categories if category.size > 1),
            one_hot=requirements.one_hot,
            sparse=np.flatnonzero(sparse).tolist(),
            **learned,
        )

    @property
    def code_columns(self) -> list[int]:
        """The design's columns that hold category codes."""
        start = len(self.numbers) + len(self.marked)
        return [] if self.one_hot else list(range(start, start + len(self.categories)))

    def origins(self, dense_width: int) -> Ints:
        """The feature behind each column of the design."""
        widths = [category.size - 1 if self.one_hot else 1 for category in self.categories]
        categories = np.repeat([category.column for category in self.categories], widths)
        sparse = dense_width + np.array(self.sparse)
        return np.concatenate([self.numbers, self.marked, categories, sparse]).astype(np.int64)

    @cached_property
    def _positions(self) -> tuple[Ints, ...]:
        return tuple(np.array(p, dtype=np.int64) for p in (self.numbers, self.marked, self.sparse))

    def transform(self, matrix: Matrix) -> Design:
        numbers, marked, sparse = self._positions
        values = matrix.dense.take(numbers, axis=1)
        if self.fences:
            values = self.fences(values)
        if self.imputer:
            values = self.imputer(values)
        if self.centre is not None and self.scale is not None:
            values = (values - self.centre) / self.scale
        columns = [values, np.isnan(matrix.dense.take(marked, axis=1))]
        codes = [category.recode(matrix.dense) for category in self.categories]
        blocks = []
        if not self.one_hot:
            columns += codes
        elif codes:
            indicators = _indicators(codes, [category.size - 1 for category in self.categories])
            if indicators.shape[1] <= _MAX_DENSE_INDICATORS:
                columns.append(indicators.toarray())
            else:
                blocks.append(indicators)
        if matrix.sparse is not None and len(sparse):
            blocks.append(matrix.sparse[:, sparse].astype(np.float64))
            if self.sparse_fences:
                blocks[-1].data = self.sparse_fences(blocks[-1].data, blocks[-1].indices)
            if self.sparse_scale:
                blocks[-1].data /= np.array(self.sparse_scale)[blocks[-1].indices]
        values = np.column_stack(columns)
        return hstack([_with_zeros(values), *blocks], format="csr") if blocks else values


def _sparse_scaling(block: csr_array) -> dict[str, Any]:
    """The scale is the typical size of a value that is present, so that indicators stay 0 and 1."""
    block, width = block.astype(np.float64), block.shape[1]
    block.eliminate_zeros()
    fences = None
    if (block.data != 1).any():
        columns = block.tocsc()
        fences = Fences.fit(np.split(columns.data, columns.indptr[1:-1]))
        block.data = fences(block.data, block.indices)
    squares, present = (np.bincount(block.indices, w, width) for w in (block.data**2, None))
    return {"sparse_fences": fences, "sparse_scale": np.sqrt(squares / present).tolist()}


def _distinct(matrix: Matrix, selected: Bools) -> Bools:
    """The selected features that vary, and that no earlier selected feature equals."""
    random_weights = np.random.default_rng(0).random(len(matrix))
    missing = np.isnan(matrix.dense)
    low, high = np.fmin.reduce(matrix.dense), np.fmax.reduce(matrix.dense)
    varies = (low < high) | (missing.any(axis=0) & ~missing.all(axis=0))
    # Equal columns have equal sums under random weights, and others all but never do.
    sums = (
        np.einsum("i,ij->j", random_weights, np.where(missing, -np.pi, matrix.dense))
        + matrix.categorical
    )
    if matrix.sparse is not None:
        varies = np.append(
            varies, matrix.sparse.max(axis=0).toarray() > matrix.sparse.min(axis=0).toarray()
        )
        sums = np.append(sums, matrix.sparse.T @ random_weights)
    candidates = np.flatnonzero(selected & varies)
    _, first = np.unique(sums[candidates], return_index=True)
    return np.isin(np.arange(matrix.width), candidates[first])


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


def _indicators(codes: list[Ints], widths: list[int]) -> csr_array:
    """A column for each level but the commonest."""
    table = np.column_stack(codes)
    columns = (table - 1 + np.cumsum([0, *widths[:-1]]))[table > 0].astype(np.int32)
    starts = np.append(0, np.cumsum((table > 0).sum(axis=1))).astype(np.int32)
    return csr_array((np.ones(len(columns)), columns, starts), shape=(len(table), sum(widths)))


def _with_zeros(values: Floats) -> csr_array:
    """Store every cell: XGBoost reads one that a sparse array leaves out as missing."""
    rows, width = values.shape
    index = np.int32 if values.size < 2**31 else np.int64
    columns, starts = (
        np.tile(np.arange(width, dtype=index), rows),
        np.arange(rows + 1, dtype=index) * width,
    )
    return csr_array((values.ravel(), columns, starts), shape=values.shape)
