"""A learned correction from a model's raw risks to calibrated ones."""

from typing import Literal, Self

import numpy as np
from scipy.special import expit

from riskops.core.arrays import Bools, Floats
from riskops.core.frozen import Frozen
from riskops.stats.calibration import log_odds, logistic_fit

Method = Literal["none", "logistic", "isotonic"]


class Calibrator(Frozen):
    method: Method = "none"
    intercept: float = 0.0
    slope: float = 1.0
    raw: tuple[float, ...] = ()
    calibrated: tuple[float, ...] = ()
    """With `raw`, the points of the isotonic curve."""

    @classmethod
    def fit(cls, method: Method, risk: Floats, event: Bools, weight: Floats) -> Self:
        if method == "logistic":
            design = np.column_stack([np.ones(len(risk)), log_odds(risk)])
            intercept, slope = (term.value for term in logistic_fit(design, event, weight))
            if slope > 0:
                return cls(method=method, intercept=intercept, slope=slope)
        return cls()

    def __call__(self, risk: Floats) -> Floats:
        if self.method == "logistic":
            return np.asarray(expit(self.intercept + self.slope * log_odds(risk)))
        return np.interp(risk, self.raw, self.calibrated) if self.method == "isotonic" else risk
