"""Calibration metrics: the Brier score, O/E, and the calibration intercept and slope.

Van Calster et al., J Clin Epidemiol 2016;74:167. For a time to event, McLernon et al., Ann Intern
Med 2023;176:105.
"""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from riskops.core.arrays import Bools, Floats
from riskops.stats.cox import CoxRegression
from riskops.stats.estimate import Linearised, ratio
from riskops.stats.outcomes import COMPETING
from riskops.stats.sample import Sample

_MIN_RISK = 1e-12
_CERTAIN = 1e-9


def log_odds(risk: Floats) -> Floats:
    return np.asarray(logit(np.clip(risk, _MIN_RISK, 1 - _MIN_RISK)))


def log_hazard(risk: Floats) -> Floats:
    """The logarithm of the cumulative hazard: a Cox model's linear predictor, but for a shift."""
    return np.asarray(np.log(-np.log1p(-np.clip(risk, _MIN_RISK, 1 - _MIN_RISK))))


def bounded(risk: Floats) -> Floats:
    """Risks of 0 or 1 have no log odds, so they join the lowest or highest of the others."""
    is_low, is_high = risk < _CERTAIN, risk > 1 - _CERTAIN
    others = risk[(risk >= _CERTAIN) & (risk <= 1 - _CERTAIN)]
    if not (len(others) and (is_low | is_high).any()):
        return risk
    return np.select([is_low, is_high], list(np.quantile(others, [0.01, 0.99])), risk)


def brier(event: Bools | Floats, risk: Floats, weight: Floats) -> Linearised:
    """Brier, Mon Weather Rev 1950;78:1. With censoring, Graf et al., Stat Med 1999;18:2529."""
    return ratio(weight * (event * (1 - risk) ** 2 + (1 - event) * risk**2), weight)


def observed_over_expected(sample: Sample, risk: Floats) -> Linearised:
    """log(O/E). For a time to event, its variance is 1 / events (Poisson)."""
    metric = (sample.incidence() / sample.mean(risk)).log()
    if sample.outcomes.timed and sample.augmented is None and sample.event.any():
        return replace(metric, variance=1 / int(sample.event.sum()))
    return metric


def calibration_intercept(sample: Sample, risk: Floats) -> Linearised:
    """Calibration in the large, with the log odds as an offset (Cox, Biometrika 1958;45:562)."""
    design = np.ones((len(risk), 1))
    return sample.adjusted(logistic_fit(design, sample.label, sample.weight, log_odds(risk))[0])


def calibration_slope(sample: Sample, risk: Floats) -> Linearised:
    """The logistic slope at the end of the window (Cox, Biometrika 1958;45:562)."""
    design = np.column_stack([np.ones(len(risk)), log_odds(bounded(risk))])
    return sample.adjusted(logistic_fit(design, sample.label, sample.weight)[1])


def cox_slope(sample: Sample, risk: Floats) -> Linearised:
    """The slope that papers give for a time to event. It assumes proportional hazards.

    van Houwelingen, Stat Med 2000;19:3401.
    """
    if not sample.outcomes.timed or (sample.outcomes.status == COMPETING).any():
        return Linearised.undefined(len(risk))
    return CoxRegression(sample.outcomes, log_hazard(bounded(risk))[:, None]).coefficients()[0]


def logistic_fit(
    design: Floats, event: Bools | Floats, weight: Floats, offset: Floats | float = 0.0
) -> list[Linearised]:
    """Maximum likelihood by Newton's method. Coefficients that do not exist are NaN."""
    terms = np.ascontiguousarray(design.T)
    beta = np.zeros(len(terms))
    for _ in range(100):
        fitted = expit(beta @ terms + offset)
        information = (terms * (weight * fitted * (1 - fitted))) @ terms.T
        if not np.isfinite(information).all() or np.linalg.cond(information) > 1e12:
            break
        covariance, residual = np.linalg.inv(information), weight * (event - fitted)
        step = covariance @ (terms @ residual)
        beta += step / max(1.0, np.abs(step @ terms).mean())
        if np.abs(step).max() < 1e-7:
            parts = zip(beta, covariance @ terms * residual, np.diag(covariance), strict=True)
            return [Linearised(float(b), rows, float(variance)) for b, rows, variance in parts]
    return [Linearised.undefined(len(event))] * len(beta)
