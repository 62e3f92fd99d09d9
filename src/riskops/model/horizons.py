"""Risks by earlier horizons, from the risk at the end of the window."""

from typing import Self

import numpy as np
from scipy.special import expit

from riskops.core.arrays import Floats
from riskops.core.frozen import Frozen
from riskops.stats.calibration import log_hazard, logistic_fit
from riskops.stats.sample import Sample

_MIN_EVENTS_FOR_SLOPE = 50


class HorizonCurve(Frozen):
    """The log odds by a horizon, as a line in the log cumulative hazard by the window's end.

    The slope is learned, so hazards need not be proportional.
    """

    intercept: float
    slope: float

    @classmethod
    def fit(cls, risk: Floats, sample: Sample) -> Self:
        """From held-out risks for the whole window, and the same rows' outcomes by the horizon."""
        design = np.column_stack([np.ones(len(risk)), log_hazard(risk)])
        intercept, slope = (t.value for t in logistic_fit(design, sample.label, sample.weight))
        if sample.event.sum() < _MIN_EVENTS_FOR_SLOPE or not slope > 0:
            level = logistic_fit(design[:, :1], sample.label, sample.weight, design[:, 1])
            intercept, slope = level[0].value, 1.0
        return cls(intercept=intercept, slope=slope)


def horizon_risks(curves: dict[str, HorizonCurve], risk: Floats) -> dict[str, Floats]:
    """`curves` run from the earliest horizon. No risk exceeds that of a later one."""
    found, later = {}, risk
    for name, curve in reversed(curves.items()):
        found[name] = later = np.minimum(
            expit(curve.intercept + curve.slope * log_hazard(risk)), later
        )
    return {name: found[name] for name in curves}
