"""How close risks come to what happened."""

import numpy as np
from scipy.special import expit, logit

from riskops.core.arrays import Bools, Floats
from riskops.stats.estimate import Linearised, ratio

_EDGE = 1e-12


def log_odds(risk: Floats) -> Floats:
    return np.asarray(logit(np.clip(risk, _EDGE, 1 - _EDGE)))


def brier(event: Bools, risk: Floats, weight: Floats) -> Linearised:
    return ratio(weight * (risk - event) ** 2, weight)


def log_oe_ratio(event: Bools, risk: Floats, weight: Floats) -> Linearised:
    """The logarithm of observed over expected events."""
    plain = ratio(weight * event, risk)
    return Linearised(float(np.log(plain.value)), plain.influence / plain.value)


def calibration_intercept(event: Bools, risk: Floats, weight: Floats) -> Linearised:
    return logistic_fit(np.ones((len(risk), 1)), event, weight, offset=log_odds(risk))[0]


def calibration_slope(event: Bools, risk: Floats, weight: Floats) -> Linearised:
    return logistic_fit(np.column_stack([np.ones(len(risk)), log_odds(risk)]), event, weight)[1]


def logistic_fit(
    design: Floats, event: Bools, weight: Floats, offset: Floats | float = 0.0
) -> list[Linearised]:
    """Maximum likelihood by Newton's method. Coefficients that do not exist are NaN."""
    beta = np.zeros(design.shape[1])
    for _ in range(100):
        fitted = expit(design @ beta + offset)
        information = (design.T * (weight * fitted * (1 - fitted))) @ design
        if np.linalg.cond(information) > 1e12:
            break
        influence = (design * (weight * (event - fitted))[:, None]) @ np.linalg.inv(information)
        step = influence.sum(axis=0)
        beta += step / max(1.0, np.abs(design @ step).mean())
        if np.abs(step).max() < 1e-10:
            return [Linearised(float(b), rows) for b, rows in zip(beta, influence.T, strict=True)]
    return [Linearised(np.nan, np.zeros(len(event)))] * len(beta)
