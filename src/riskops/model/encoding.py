"""From variables to a matrix, with the ranges and levels that the development rows had."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskops.cohort import Rows
from riskops.cohort.plan import Feature
from riskops.core.arrays import Bools, Floats
from riskops.core.findings import FindingCode, RowFinding
from riskops.core.frozen import Frozen
from riskops.core.masking import SMALLEST_COUNT
from riskops.model.matrix import Matrix

_MAX_ROWS_FOR_DICT_LOOKUP = 64
OTHER = 0
"""The code of every level too rare to learn from, or to name in a stored model."""


class EncodedFeature(Frozen):
    """One dense feature."""

    name: str
    levels: tuple[str, ...] | None = None
    """For a category, the levels with codes 1, 2 and so on."""
    low: float | None = None
    high: float | None = None
    """The range in development, rounded outwards so that it is no patient's own value."""
    ever_missing: bool = False

    @cached_property
    def _level_array(self) -> pa.Array:
        return pa.array(self.levels, pa.string())

    @cached_property
    def _codes(self) -> dict[str | None, float]:
        return {None: np.nan} | {level: i for i, level in enumerate(self.levels or (), 1)}

    def numbers(self, values: pa.ChunkedArray) -> Floats:
        if self.levels is None:
            return np.asarray(values.cast(pa.float64()).to_numpy())
        if (
            len(values) <= _MAX_ROWS_FOR_DICT_LOOKUP
        ):  # Each call to Arrow costs as much as this many look-ups.
            text = values if pa.types.is_string(values.type) else values.cast(pa.string())
            known = self._codes
            return np.array([known.get(level, OTHER) for level in text.to_pylist()], dtype=float)
        found = pc.index_in(values.cast(pa.string()), self._level_array).to_numpy()
        codes = np.where(np.isnan(found), OTHER, found + 1.0)
        if values.null_count:
            codes[values.is_null().to_numpy()] = np.nan
        return np.asarray(codes)


class Encoding(Frozen):
    """Leaks nothing into a fold, since each fold pools its own rare levels again."""

    dense: tuple[EncodedFeature, ...]
    sparse: tuple[str, ...] = ()

    @classmethod
    def of(cls, features: tuple[Feature, ...], rows: Rows) -> Self:
        return cls(
            dense=tuple(
                fit_feature_encoding(f, rows.values[f.name]) for f in features if not f.sparse
            ),
            sparse=tuple(feature.name for feature in features if feature.sparse),
        )

    @property
    def names(self) -> list[str]:
        return [*(feature.name for feature in self.dense), *self.sparse]

    @cached_property
    def dense_names(self) -> list[str]:
        return [feature.name for feature in self.dense]

    @cached_property
    def categorical(self) -> Bools:
        return np.array([feature.levels is not None for feature in self.dense], dtype=bool)

    def matrix(self, rows: Rows) -> Matrix:
        if not (self.dense and len(rows)):
            return Matrix(np.empty((len(rows), len(self.dense))), self.categorical, rows.sparse)
        table, coded = self.columns(rows.values), {}
        for i in self._layout(rows.values.schema)[1]:
            coded[i] = self.dense[i].numbers(table.column(i))
        # Any column of numbers will do to hold the place of one that is filled in afterwards.
        padded = table.append_column("", [np.zeros(len(rows))])
        plain = padded.select(
            [len(self.dense) if i in coded else i for i in range(len(self.dense))]
        )
        tensor = one_batch(plain).to_tensor(null_to_nan=True)
        dense = np.require(tensor.to_numpy(), requirements="W")
        for i, numbers in coded.items():
            dense[:, i] = numbers
        return Matrix(dense, self.categorical, rows.sparse)

    def columns(self, values: pa.Table) -> pa.Table:
        """The dense features, in order."""
        return values.select(self._layout(values.schema)[0])

    def _layout(self, schema: pa.Schema) -> tuple[list[int], list[int]]:
        """Where the features are, and which of them are not plain numbers."""
        for known, layout in self._last_layout:
            if known.equals(schema):
                return layout
        at = {name: i for i, name in enumerate(schema.names)}
        positions, types = [at[name] for name in self.dense_names], schema.types
        plain = (
            types[p] == pa.float64() and f.levels is None
            for p, f in zip(positions, self.dense, strict=True)
        )
        layout = positions, [i for i, is_plain in enumerate(plain) if not is_plain]
        self._last_layout[:] = [(schema, layout)]
        return layout

    @cached_property
    def _last_layout(self) -> list[tuple[pa.Schema, tuple[list[int], list[int]]]]:
        return []

    def out_of_range(self, matrix: Matrix) -> Iterator[RowFinding]:
        """Each way in which some rows are unlike the development rows, with those rows."""
        low, high, ever_missing = self._limits
        outside = (matrix.dense < low) | (matrix.dense > high)
        for i in np.flatnonzero(outside.any(axis=0)):
            feature = self.dense[i]
            description = (
                f"is outside the training range, {feature.low:g} to {feature.high:g}"
                if feature.levels is None
                else "has a category that was unseen or rare in training"
            )
            code = (
                FindingCode.OUT_OF_RANGE if feature.levels is None else FindingCode.UNSEEN_CATEGORY
            )
            yield RowFinding(outside[:, i], code, f"`{feature.name}` {description}")
        missing = np.isnan(matrix.dense) & ~ever_missing
        for i in np.flatnonzero(missing.any(axis=0)):
            message = f"`{self.dense[i].name}` is missing, as it never was in training"
            yield RowFinding(missing[:, i], FindingCode.NEWLY_MISSING, message)

    @cached_property
    def _limits(self) -> tuple[Floats, Floats, Bools]:
        low = [f.low if f.levels is None else OTHER + 1 for f in self.dense]
        return (
            np.array(low, dtype=float),
            np.array([feature.high for feature in self.dense], dtype=float),
            np.array([feature.ever_missing for feature in self.dense], dtype=bool),
        )


def one_batch(table: pa.Table) -> pa.RecordBatch:
    batches = table.to_batches()
    return batches[0] if len(batches) == 1 else pa.concat_batches(batches)


def fit_feature_encoding(feature: Feature, values: pa.ChunkedArray) -> EncodedFeature:
    ever_missing = values.null_count > 0
    if feature.categorical:
        counts = pc.value_counts(values.cast(pa.string()).drop_null()).to_pylist()
        levels = sorted(level["values"] for level in counts if level["counts"] >= SMALLEST_COUNT)
        return EncodedFeature(name=feature.name, levels=tuple(levels), ever_missing=ever_missing)
    ends = pc.min_max(values.cast(pa.float64())).as_py()
    if ends["min"] is None:
        return EncodedFeature(name=feature.name, ever_missing=True)
    spread = ends["max"] - ends["min"] or abs(ends["max"]) or 1.0
    step = 10.0 ** math.floor(math.log10(spread / 5))
    low, high = math.floor(ends["min"] / step) * step, math.ceil(ends["max"] / step) * step
    return EncodedFeature(
        name=feature.name,
        low=min(float(f"{low:.12g}"), ends["min"]),
        high=max(float(f"{high:.12g}"), ends["max"]),
        ever_missing=ever_missing,
    )
