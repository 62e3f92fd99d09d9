"""Keeping a wild value, such as a creatinine of 50,000, from bending a model that is not trees."""

from functools import cached_property
from typing import Self

import numpy as np

from riskops.core.arrays import Floats, Ints
from riskops.core.frozen import Frozen

_MAX_WILD_SHARE = 0.001
_RANGES = 1.5
_TAILS = 8
_TAIL_VALUES = 10


class Fences(Frozen):
    """For each column, a value beyond a fence is read as the end of the ordinary range.

    A fence stands past a gap that is wide against both the range and the tail, so skewed data and
    values a little outside the range pass unchanged. All are rounded, to be no patient's own.
    """

    low_fence: tuple[float, ...]
    low: tuple[float, ...]
    high: tuple[float, ...]
    high_fence: tuple[float, ...]

    @classmethod
    def fit(cls, columns: list[Floats]) -> Self:
        table = np.array([_limits(column[~np.isnan(column)]) for column in columns]).reshape(-1, 4)
        return cls(**dict(zip(cls.model_fields, table.T.tolist(), strict=True)))

    @cached_property
    def _table(self) -> Floats:
        return np.array([self.low_fence, self.low, self.high, self.high_fence])

    def __call__(self, values: Floats, columns: Ints | slice = slice(None)) -> Floats:
        """A table of values; or a list of them, with the column of each."""
        low_fence, low, high, high_fence = self._table[:, columns]
        return np.where(values > high_fence, high, np.where(values < low_fence, low, values))


def _limits(values: Floats) -> Floats:
    ordered = np.sort(values)
    (low, low_fence), (high, high_fence) = -_upper(-ordered[::-1]), _upper(ordered)
    step = 10.0 ** np.floor(np.log10((high - low or abs(high) or 1) / 10))
    ends = np.array([low_fence, low, high, high_fence]) / step
    return np.asarray(np.append(np.floor(ends[:2]), np.ceil(ends[2:])) * step)


def _upper(ordered: Floats) -> Floats:
    """The highest ordinary value, and the fence above it."""
    suspects = min(max(int(len(ordered) * _MAX_WILD_SHARE), 3), (len(ordered) - 1) // 4)
    distinct = np.unique(ordered[suspects:])
    at = np.arange(np.searchsorted(distinct, ordered[-1 - suspects]), len(distinct))
    span = distinct[at] - distinct[0]
    tail = distinct[at] - distinct[np.maximum(at - _TAIL_VALUES, 0)]
    fence = distinct[at] + np.maximum(_RANGES * span, _TAILS * tail)
    # In a column that is nearly all one value, the rest are not wild for being few.
    lowest, so_far = (np.searchsorted(ordered, v, "right") for v in (distinct[0], distinct[at]))
    are_few = len(ordered) - so_far <= np.maximum((so_far - lowest) / _TAIL_VALUES, 1)
    is_last = np.append((distinct[at[1:]] > fence[:-1]) & ((span > 0) & are_few)[:-1], True)
    last = int(is_last.argmax())
    if not span[last]:
        fence[last] += _TAILS * (distinct[0] - ordered[0] or abs(distinct[0]) or 1)
    return np.array([distinct[at[last]], fence[last]])
