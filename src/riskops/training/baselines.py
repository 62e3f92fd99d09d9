"""Turning a baseline's points into risks, so that it has a calibration and a Brier score."""

import numpy as np
from scipy.special import expit

from riskops.cohort import Dataset
from riskops.core.arrays import Floats, Ints
from riskops.stats.calibration import logistic_fit
from riskops.training.samples import sample_of


def baseline_risks(source: Dataset, train: Ints, target: Dataset, test: Ints) -> dict[str, Floats]:
    """Each baseline's risks for the target's test rows. Points are mapped on the training rows."""
    risks = {}
    for baseline in source.plan.baselines:
        risks[baseline.name] = baseline.read(target.rows.values)[test]
        if not baseline.is_risk:
            points = baseline.read(source.rows.values)[train]
            risks[baseline.name] = _map_points(points, source, train, risks[baseline.name])
    return risks


def _map_points(points: Floats, source: Dataset, rows: Ints, new_points: Floats) -> Floats:
    """Risks for `new_points`, by a logistic curve through the other rows' points and outcomes."""
    applies = ~np.isnan(points)
    if not applies.any():
        return np.full(len(new_points), np.nan)
    points = points[applies]
    centre, spread = points.mean(), points.std() or 1.0
    sample = sample_of(source, rows[applies], [expit((points - centre) / spread)])
    label, weight = sample.label, sample.weight
    design = np.column_stack([np.ones(len(points)), (points - centre) / spread])
    intercept, slope = (term.value for term in logistic_fit(design, label, weight))
    if np.isnan(slope):
        return np.where(np.isnan(new_points), np.nan, float(weight @ label) / len(weight))
    return np.asarray(expit(intercept + slope * (new_points - centre) / spread))
