"""The smooth calibration curve, and calibration errors: ICI, E50, E90 and ECE."""

from functools import cached_property

import numpy as np
from scipy.special import expit

from riskops.core.arrays import Floats, Ints
from riskops.stats.calibration import bounded, log_hazard, log_odds, logistic_fit
from riskops.stats.cox import CoxRegression
from riskops.stats.estimate import Estimate, Linearised, Z
from riskops.stats.sample import Sample

_SIMULATIONS = 400
_GRID = (np.arange(100) + 0.5) / 100
_EVENTS_FOR_FOUR_KNOTS = 200


def quantiles(values: Floats, shares: Floats, weight: Floats) -> Floats:
    """R's default quantiles if the weights are equal."""
    if (weight == weight[0]).all():
        return np.quantile(values, shares)
    return np.quantile(values, shares, weights=weight, method="inverted_cdf")


def quantile_groups(values: Floats, count: int, weight: Floats) -> Ints:
    """Each row's group by quantile, from 0. Equal values stay together, so some may be empty."""
    return np.searchsorted(quantiles(values, np.arange(1, count) / count, weight), values)


class CalibrationCurve:
    """The observed risk, as a restricted cubic spline of the predicted one.

    Harrell, Regression Modeling Strategies, 2nd ed., section 2.4. For a time to event, Austin et
    al., Stat Med 2020;39:2714.
    """

    def __init__(self, sample: Sample, risk: Floats) -> None:
        self._sample, self._risk = sample, bounded(risk)
        self._scale = log_hazard if sample.is_survival_without_competing else log_odds
        has_many_events = sample.count_patients(sample.event) >= _EVENTS_FOR_FOUR_KNOTS
        knot_quantiles = (
            [0.05, 0.35, 0.65, 0.95]
            if has_many_events and not sample.is_survival_without_competing
            else [0.1, 0.5, 0.9]
        )
        scaled = self._scale(self._risk)
        self._knots = np.unique(np.quantile(scaled, knot_quantiles))
        design = spline(scaled, self._knots)
        fit = logistic_fit(design, sample.label, sample.weight)
        self._terms = [sample.adjusted(term) for term in fit]
        self._beta = np.array([term.value for term in fit])
        self._cox = (
            CoxRegression(sample.outcomes, design[:, 1:])
            if sample.is_survival_without_competing
            else None
        )

    def observed(self, risk: Floats) -> Floats:
        design = spline(self._scale(risk), self._knots)
        return self._cox.risk(design[:, 1:]) if self._cox else expit(design @ self._beta)

    def band(self, risk: Floats) -> tuple[Floats, Floats]:
        """Pointwise 95% limits."""
        margin = Z * (self._coefficient_draws @ spline(self._scale(risk), self._knots).T).std(
            axis=0
        )
        centre = log_odds(self.observed(risk))
        return expit(centre - margin), expit(centre + margin)

    def distances(self) -> dict[str, Estimate | None]:
        """ICI, E50 and E90: the mean, median and 90th percentile of the absolute error.

        Austin and Steyerberg, Stat Med 2019;38:4051.
        """
        weight = self._sample.sampling
        errors = np.abs(self.observed(self._risk) - self._risk)
        if not np.isfinite(errors.sum() + self._beta.sum()):
            return {}
        grid = quantiles(self._risk, _GRID, weight)
        observed, design = self.observed(grid), spline(self._scale(grid), self._knots)
        noise = np.abs(expit(log_odds(observed) + self._coefficient_draws @ design.T) - observed)
        median, percentile_90 = quantiles(errors, np.array([0.5, 0.9]), weight)
        return {
            "ici": _distance(np.average(errors, weights=weight), noise.mean(axis=1)),
            "e50": _distance(median, np.median(noise, axis=1)),
            "e90": _distance(percentile_90, np.quantile(noise, 0.9, axis=1)),
        }

    @cached_property
    def _coefficient_draws(self) -> Floats:
        return _draw_coefficient_errors(self._terms, self._sample)


def expected_calibration_error(sample: Sample, risk: Floats) -> Estimate:
    """The mean absolute error over deciles of risk (Pakdaman Naeini et al., AAAI 2015)."""
    edges = quantiles(risk, np.arange(1, 10) / 10, sample.sampling)
    decile = np.searchsorted(edges[edges > risk.min()], risk)
    excess = sample.weight * (sample.label - risk) / sample.weight.sum()
    errors = np.bincount(decile, excess, 10)
    centred = excess - sample.weight * (errors / np.bincount(decile, sample.weight, 10))[decile]
    centred = np.nan_to_num(centred)
    if sample.clusters is None:
        variances = np.bincount(decile, centred**2, 10)
    else:
        by_patient = np.bincount(sample.clusters * 10 + decile, centred)
        variances = np.array([part @ part for part in (by_patient[i::10] for i in range(10))])
    noise = np.abs(_normal(10) * np.sqrt(variances)).sum(axis=1)
    return _distance(np.abs(errors).sum(), noise)


def _distance(value: float, noise: Floats) -> Estimate:
    """A distance errs by no more than the size of the noise, so the interval can reach zero."""
    margin = float(np.quantile(noise, 0.95))
    return Estimate(estimate=value, lower=max(value - margin, 0), upper=min(value + margin, 1))


def _draw_coefficient_errors(terms: list[Linearised], sample: Sample) -> Floats:
    """Draws from the sampling error of some coefficients."""
    clusters = sample.clusters
    rows = np.array(
        [t.influence if clusters is None else np.bincount(clusters, t.influence) for t in terms]
    )
    eigenvalues, eigenvectors = np.linalg.eigh(rows @ rows.T)
    return np.asarray(_normal(len(terms)) * np.sqrt(np.maximum(eigenvalues, 0)) @ eigenvectors.T)


def _normal(width: int) -> Floats:
    return np.random.default_rng(0).standard_normal((_SIMULATIONS, width))


def spline(x: Floats, knots: Floats) -> Floats:
    """A constant, the value, and Harrell's cubic terms, which are straight beyond the end knots."""
    columns = [np.ones(len(x)), x]
    if len(knots) > 2:
        before, last = knots[-2:]
        tails = _cube(x, before), _cube(x, last)
        for knot in knots[:-2]:
            tail = (tails[0] * (last - knot) - tails[1] * (before - knot)) / (last - before)
            columns.append((_cube(x, knot) - tail) / (last - knots[0]) ** 2)
    return np.array(columns).T


def _cube(x: Floats, knot: float) -> Floats:
    past = np.maximum(x - knot, 0)
    return np.asarray(past * past * past)
