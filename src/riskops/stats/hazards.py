"""Piecewise-exponential hazards given features, and the risks that follow from them.

Friedman, Ann Stat 1982;10:101.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, csr_matrix, hstack

from riskops.core.arrays import Bools, Floats, Ints
from riskops.stats.outcomes import Outcomes

_PERIODS = 6
_STAGES = 3
_ROUNDS = 20
_MAX_ROWS = 50_000
_RIDGE = 0.5
_BOOSTING = {
    "objective": "poisson",
    "poisson_max_delta_step": 0.1,
    "max_delta_step": 2,
    "num_leaves": 6,
    "learning_rate": 0.15,
    "min_sum_hessian_in_leaf": 3,
    "max_bin": 31,
    "num_threads": 1,
    "force_col_wise": True,
    "deterministic": True,
    "verbosity": -1,
}


def _boost(
    design: Floats | csr_array, label: Bools, expected: Floats
) -> Callable[[Floats | csr_array], Floats]:
    """A function that gives the factor by which the expected counts should change."""
    import lightgbm as lgb

    def readable(rows: Floats | csr_array) -> Floats | csr_matrix:
        return csr_matrix(rows) if isinstance(rows, csr_array) else rows

    data = lgb.Dataset(readable(design), label, init_score=np.log(expected.clip(1e-12)))
    booster = lgb.train(_BOOSTING, data, _ROUNDS)
    return lambda rows: np.asarray(booster.predict(readable(rows), num_threads=1))


def _beside(features: Floats | csr_array, period: Ints) -> Floats | csr_array:
    column = period[:, None].astype(np.float32)
    if isinstance(features, csr_array):
        return csr_array(hstack([features, csr_array(column)]))
    return np.hstack([features, column])


@dataclass(frozen=True)
class Periods:
    """Follow-up, cut into periods with equally many events. Tables are by row and period."""

    outcomes: Outcomes

    @cached_property
    def edges(self) -> Floats:
        times, window = self.outcomes.time[self.outcomes.event], self.outcomes.window
        cuts = np.quantile(times if len(times) else [window], np.arange(1, _PERIODS) / _PERIODS)
        return np.unique([0.0, *cuts, window])

    @cached_property
    def widths(self) -> Floats:
        return np.diff(self.edges)

    @cached_property
    def last(self) -> Ints:
        """The period in which each row's follow-up ended."""
        return np.searchsorted(self.edges[1:-1], self.outcomes.time)

    @cached_property
    def exposure(self) -> Floats:
        """The time at risk. A row that ended at time zero still has a little."""
        time = np.maximum(self.outcomes.time, self.widths[0] / 100)
        return np.asarray(np.clip(time[:, None] - self.edges[:-1], 0, self.widths))

    def boosted_hazard(self, ended: Bools, features: Floats | csr_array) -> Floats:
        """The hazard of ending as the `ended` rows did, by small Poisson LightGBM models.

        Hazards are proportional at first, with the baseline learned in turn, so that an effect
        carries over to periods that its patients never reached. The last trees let it change.
        """
        size, count = self.exposure.shape
        if not ended.any():
            return np.zeros((size, count))
        features = features.astype(np.float32)
        # In a large cohort, a sample of the rows that did not end so stands for them all.
        share = np.where(ended, 1, min(_MAX_ROWS / size, 1))
        kept = np.flatnonzero(np.random.default_rng(0).random(size) < share)
        exposure, relative = self.exposure[kept] / share[kept, None], np.ones(size)

        def baseline() -> Floats:
            at_risk = (relative[kept] @ exposure).clip(1e-300)
            return np.asarray(np.bincount(self.last, ended, count) / at_risk)

        for _ in range(_STAGES):
            expected = relative[kept] * (exposure @ baseline())
            relative *= _boost(features[kept], ended[kept], expected)(features)
        hazard = np.outer(relative, baseline())
        place, period = np.nonzero(exposure * hazard[kept])
        rows = kept[place]
        change = _boost(
            _beside(features[rows], period),
            ended[rows] & (self.last[rows] == period),
            exposure[place, period] * hazard[rows, period],
        )
        for k in range(count):
            hazard[:, k] *= change(_beside(features, np.full(size, k)))
        return hazard

    def proportional_hazard(self, ended: Bools, terms: Floats) -> Floats:
        """The same by a log-linear model of a few standardised terms, with a slight ridge."""
        counts, beta = np.bincount(self.last, ended, len(self.widths)), np.zeros(terms.shape[1])
        for _ in range(50):
            relative = np.exp(terms @ beta)
            at_risk = (relative @ self.exposure).clip(1e-300)
            expected = relative * (self.exposure @ (counts / at_risk))
            means = (terms.T * relative) @ self.exposure / at_risk
            information = (terms.T * expected) @ terms - (means * counts) @ means.T
            score = terms.T @ (ended - expected) - _RIDGE * beta
            step = np.linalg.solve(information + _RIDGE * np.eye(len(beta)), score)
            if np.abs(step).max(initial=0) < 1e-6:
                break
            beta += step / max(1.0, np.abs(terms @ step).max() / 2)
        return np.outer(relative, counts / at_risk)

    def remaining_risk(self, hazard: Floats, competing: Floats) -> tuple[Floats, Floats]:
        """The risk of the event by the end of the window, for a row that is still at risk.

        At the start of each period, and then at the end of the row's own time in that period.
        """
        total = (hazard + competing).clip(1e-300)
        at_start, at_exit = np.empty((2, *hazard.shape))
        later = np.zeros(len(hazard))
        for k, width in reversed(list(enumerate(self.widths))):
            for table, left in ((at_start, width), (at_exit, width - self.exposure[:, k])):
                ends = -np.expm1(-total[:, k] * left)
                table[:, k] = ends * hazard[:, k] / total[:, k] + (1 - ends) * later
            later = at_start[:, k]
        return at_start, at_exit
