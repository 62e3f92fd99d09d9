"""Imputing missing numbers: by the mean, the median or chained regressions."""

import warnings
from functools import cached_property
from typing import Literal, Self

import numpy as np

from riskops.core.arrays import Bools, Floats
from riskops.core.frozen import Frozen

_MAX_ROUNDS = 2
"""More rounds impute new rows worse: imputed values carry no noise, so the slopes inflate."""
_MAX_ROWS = 20_000
_MIN_ALPHA = 10
_FALLBACK_ROUNDS = 10


class ImputationRegression(Frozen):
    """Predicts one column from the others. All are centred on the imputer's `fill`."""

    column: int
    intercept: float
    slopes: tuple[float, ...]


class Imputer(Frozen):
    """Starts each missing value at `fill`, then applies any `regressions`.

    Iterative imputation is a single, deterministic run of chained equations (van Buuren and
    Groothuis-Oudshoorn, J Stat Softw 2011;45(3)). It is fitted by scikit-learn's
    `IterativeImputer` and stored as coefficients, so that no pickle is needed to apply it.
    """

    fill: tuple[float, ...]
    regressions: tuple[ImputationRegression, ...] = ()
    order: tuple[int, ...] = ()
    """Positions in `regressions`, in the order in which they are applied. One may recur."""

    @classmethod
    def fit(cls, values: Floats, method: Literal["mean", "median", "iterative"]) -> Self:
        """`values` has NaN where missing, and no column that is missing throughout."""
        fill = np.nanmedian(values, axis=0) if method == "median" else np.nanmean(values, axis=0)
        if method != "iterative" or values.shape[1] < 2:
            return cls(fill=fill.tolist())
        scale = np.where(np.nanmax(values, 0) > np.nanmin(values, 0), np.nanstd(values, 0), 1)
        standardised = (values[:: -(-len(values) // _MAX_ROWS)] - fill) / scale
        chain, completed = _fit_chain(standardised, scale)
        unchained = np.isin(np.arange(len(fill)), [step.column for step in chain], invert=True)
        fallbacks = _fit_fallbacks(completed, unchained, scale)
        positions = list(range(len(chain) + len(fallbacks)))
        order = positions[: len(chain)] + positions[len(chain) :] * _FALLBACK_ROUNDS
        return cls(fill=fill.tolist(), regressions=(*chain, *fallbacks), order=order)

    @cached_property
    def _arrays(self) -> tuple[Floats, list[tuple[int, float, Floats]]]:
        steps = [(r.column, r.intercept, np.array(r.slopes)) for r in self.regressions]
        return np.array(self.fill), [steps[position] for position in self.order]

    def __call__(self, values: Floats) -> Floats:
        """Each row is imputed from its own values alone."""
        (fill, steps), missing = self._arrays, np.isnan(values)
        if not steps:
            return np.where(missing, fill, values)
        centred = np.where(missing, 0, values - fill)
        incomplete = np.flatnonzero(missing.any(axis=0)).tolist()
        rows = {column: np.flatnonzero(missing[:, column]) for column in incomplete}
        for column, intercept, slopes in steps:
            if column in rows:
                centred[rows[column], column] = centred[rows[column]] @ slopes + intercept
        return np.where(missing, centred + fill, values)


def _alpha(columns: int) -> float:
    """The ridge penalty that suits standardised slopes which share the variance among them."""
    return float(max(columns, _MIN_ALPHA))


def _fit_chain(standardised: Floats, scale: Floats) -> tuple[list[ImputationRegression], Floats]:
    """scikit-learn's regressions for the incomplete columns, and the rows as it completed them."""
    # Imported here, so that serving a model does not load scikit-learn.
    from sklearn import config_context
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.experimental import enable_iterative_imputer  # noqa: F401
    from sklearn.impute import IterativeImputer
    from sklearn.linear_model import Ridge

    imputer = IterativeImputer(
        Ridge(_alpha(len(scale)), copy_X=False),
        max_iter=_MAX_ROUNDS,
        initial_strategy="constant",
        fill_value=0,
        skip_complete=True,
        keep_empty_features=True,
    )
    # The number of rounds is part of the method, and prediction repeats exactly those rounds.
    # Folds are fitted in threads, where `catch_warnings` is unsafe.
    warnings.filterwarnings("ignore", r"\[IterativeImputer\]", ConvergenceWarning)
    with config_context(assume_finite=True, skip_parameter_validation=True):
        completed = imputer.fit_transform(np.asfortranarray(standardised))
    chain = []
    for column, predictors, ridge in imputer.imputation_sequence_:
        slopes = np.zeros(len(scale))
        slopes[predictors] = ridge.coef_
        chain.append(_in_own_units(int(column), ridge.intercept_, slopes, scale))
    return chain, completed


def _fit_fallbacks(completed: Floats, columns: Bools, scale: Floats) -> list[ImputationRegression]:
    """Ridge regressions for columns that were complete in training, which a new site may lack.

    One inverse gives them all, where the chain would refit each of them in every round.
    """
    mean = completed.mean(axis=0)
    centred = completed - mean
    precision = np.linalg.inv(centred.T @ centred + _alpha(len(scale)) * np.eye(len(scale)))
    slopes = np.eye(len(scale)) - precision / np.diag(precision)[:, None]
    return [
        _in_own_units(column, mean[column] - slopes[column] @ mean, slopes[column], scale)
        for column in np.flatnonzero(columns).tolist()
    ]


def _in_own_units(
    column: int, intercept: float, slopes: Floats, scale: Floats
) -> ImputationRegression:
    return ImputationRegression(
        column=column,
        intercept=intercept * scale[column],
        slopes=(slopes * scale[column] / scale).tolist(),
    )
