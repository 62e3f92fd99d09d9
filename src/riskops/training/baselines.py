"""Turning a baseline's points into risks, so that it has a calibration and a Brier score."""

import numpy as np
from scipy.special import expit

from riskops.core.arrays import Floats
from riskops.stats.calibration import logistic_fit
from riskops.stats.outcomes import Outcomes


def map_points(points: Floats, outcomes: Outcomes, new_points: Floats) -> Floats:
    """Risks for `new_points`, by a logistic curve through the other rows' points and outcomes."""
    applies = ~np.isnan(points)
    if not applies.any():
        return np.full(len(new_points), np.nan)
    points, outcomes = points[applies], outcomes[applies]
    centre, spread, weight = points.mean(), points.std() or 1.0, outcomes.weights()
    design = np.column_stack([np.ones(len(points)), (points - centre) / spread])
    intercept, slope = (term.value for term in logistic_fit(design, outcomes.event, weight))
    if np.isnan(slope):
        return np.where(np.isnan(new_points), np.nan, weight @ outcomes.event / len(weight))
    return np.asarray(expit(intercept + slope * (new_points - centre) / spread))
