"""Filling in missing numbers."""

from functools import cached_property
from typing import Literal, Self

import numpy as np

from riskops.core.arrays import Floats
from riskops.core.frozen import Frozen

_SWEEPS = 10
_RIDGE = 0.01
_MAX_ROWS = 20_000


class Imputer(Frozen):
    fill: tuple[float, ...]
    slopes: tuple[tuple[float, ...], ...] | None = None
    """For iterative imputation, each column's regression on the others, all centred on `fill`."""

    @classmethod
    def fit(cls, values: Floats, method: Literal["mean", "median", "iterative"]) -> Self:
        """`values` has no empty column."""
        fill = (np.nanmedian if method == "median" else np.nanmean)(values, axis=0)
        if method != "iterative" or values.shape[1] < 2:
            return cls(fill=fill.tolist())
        centred = values[:: -(-len(values) // _MAX_ROWS)] - fill
        gaps = np.isnan(centred)
        centred[gaps] = 0
        for _ in range(_SWEEPS):
            slopes = _regressions(centred, gaps)
            _sweep(centred, gaps, slopes)
        return cls(fill=fill.tolist(), slopes=slopes.tolist())

    @cached_property
    def _arrays(self) -> tuple[Floats, Floats]:
        return np.array(self.fill), np.array(self.slopes or ())

    def __call__(self, values: Floats) -> Floats:
        """Each row is filled in from its own values alone."""
        (fill, slopes), gaps = self._arrays, np.isnan(values)
        if self.slopes is None:
            return np.where(gaps, fill, values)
        centred = np.where(gaps, 0, values - fill)
        for _ in range(_SWEEPS):
            _sweep(centred, gaps, slopes)
        return np.where(gaps, centred + fill, values)


def _regressions(centred: Floats, gaps: np.ndarray) -> Floats:
    """Every column's ridge regression on the others, from one inverse covariance matrix."""
    covariance = centred.T @ centred / len(centred)
    variance = np.maximum(np.diag(covariance), 1e-12)
    precision = np.linalg.inv(covariance + np.diag(_RIDGE * variance))
    # A filled-in value lacks its residual. Without it, repeated sweeps grow ever surer of it.
    share = gaps.mean(axis=0)
    residual = share / np.maximum(1 - share, 0.05) / np.diag(precision)
    precision = np.linalg.inv(covariance + np.diag(_RIDGE * variance + residual))
    return np.asarray(np.eye(len(precision)) - precision / np.diag(precision)[:, None])


def _sweep(centred: Floats, gaps: np.ndarray, slopes: Floats) -> None:
    for column in np.flatnonzero(gaps.any(axis=0)):
        rows = gaps[:, column]
        centred[rows, column] = centred[rows] @ slopes[column]
