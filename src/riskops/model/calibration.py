"""Recalibration: a fitted map from a model's raw risks to calibrated ones.

Logistic: Cox, Biometrika 1958;45:562. Isotonic: Zadrozny and Elkan, KDD 2002.
"""

from typing import Literal, Self

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import expit

from riskops.core.arrays import Bools, Floats
from riskops.core.frozen import Frozen
from riskops.stats.calibration import log_odds, logistic_fit

Method = Literal["none", "logistic", "isotonic"]

_MIN_LOG_LIKELIHOOD_GAIN = 4.6
"""The gain in log likelihood that two parameters bring by chance one time in a hundred."""
_ROWS_PER_BIN = 50
_FLAT_SLOPE = 0.01


class Calibrator(Frozen):
    method: Method = "none"
    intercept: float = 0.0
    slope: float = 1.0
    raw: tuple[float, ...] = ()
    calibrated: tuple[float, ...] = ()
    """With `raw`, the points of the isotonic curve."""

    @classmethod
    def fit(
        cls, method: Method | Literal["auto"], risk: Floats, event: Bools | Floats, weight: Floats
    ) -> Self:
        """Learn from risks that were predicted for rows the model had not seen."""
        if method == "none":
            return cls()
        if method == "isotonic":
            return cls._isotonic(risk, event, weight)
        design = np.column_stack([np.ones(len(risk)), log_odds(risk)])
        intercept, slope = (term.value for term in logistic_fit(design, event, weight))
        if slope <= 0 and method == "auto":
            # Risks that rank no better than chance say only the event rate. They keep their order.
            slope, rate = _FLAT_SLOPE, np.average(event, weights=weight)
            intercept = float(np.log(rate / (1 - rate)) - slope * design[:, 1].mean())
        if not slope > 0:
            return cls()
        logistic = cls(method="logistic", intercept=intercept, slope=slope)
        gain = (log_loss(event, risk, weight) - log_loss(event, logistic(risk), weight)) * len(risk)
        return logistic if method == "logistic" or gain > _MIN_LOG_LIKELIHOOD_GAIN else cls()

    @classmethod
    def _isotonic(cls, risk: Floats, event: Bools | Floats, weight: Floats) -> Self:
        """Join the centres of the steps: the ranking survives, and no point is one patient's."""
        risk, event, weight = risk[weight > 0], event[weight > 0], weight[weight > 0]
        bins = min(max(len(risk) // _ROWS_PER_BIN, 1), 200)
        bin_index = np.searchsorted(np.quantile(risk, np.arange(1, bins) / bins), risk)
        bin_index = np.unique(bin_index, return_inverse=True)[1]
        bin_weight, raw, cases = (
            np.bincount(bin_index, weight * values) for values in (1, risk, event)
        )
        # One pseudo-observation at each bin's own risk keeps the curve off 0 and 1.
        steps = isotonic_regression(
            (cases + raw / bin_weight) / (bin_weight + 1), weights=bin_weight
        )
        starts = steps.blocks[:-1]
        centres = np.add.reduceat(raw, starts) / np.add.reduceat(bin_weight, starts)
        return cls(method="isotonic", raw=(0, *centres, 1), calibrated=(0, *steps.x[starts], 1))

    def __call__(self, risk: Floats) -> Floats:
        if self.method == "logistic":
            return np.asarray(expit(self.intercept + self.slope * log_odds(risk)))
        return np.interp(risk, self.raw, self.calibrated) if self.method == "isotonic" else risk


def log_loss(event: Bools | Floats, risk: Floats, weight: Floats) -> float:
    as_case, as_other = (-np.log(np.maximum(side, 1e-12)) for side in (risk, 1 - risk))
    return float(np.average(event * as_case + (1 - event) * as_other, weights=weight))
