"""A Cox model of a few terms, with Efron's ties. A competing event counts as censoring.

Cox, J R Stat Soc B 1972;34:187; Efron, J Am Stat Assoc 1977;72:557.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import chdtrc

from riskops.core.arrays import Floats
from riskops.stats.estimate import Linearised
from riskops.stats.outcomes import Outcomes


@dataclass(frozen=True)
class _CoxState:
    beta: Floats
    hazard: Floats
    """Each row's relative hazard."""
    at_risk: Floats
    """For each case, the hazard of all who were still at risk."""
    expected: Floats
    """For each case, their hazard-weighted mean of each term."""


class CoxRegression:
    """Rows are kept in order of time, and terms are centred and lie along the first axis."""

    def __init__(self, outcomes: Outcomes, design: Floats) -> None:
        self._order = np.argsort(outcomes.time)
        self._centre = design.mean(axis=0)
        self._terms = np.ascontiguousarray((design - self._centre)[self._order].T)
        time = outcomes.time[self._order]
        self._cases = np.flatnonzero(outcomes.event[self._order])
        times, self._heads, self._tied = np.unique(
            time[self._cases], return_index=True, return_counts=True
        )
        self._first_at_risk = np.searchsorted(time, times)
        self._cases_by = np.searchsorted(time[self._cases], time, side="right")
        tie_rank = np.arange(len(self._cases)) - self._per_event(self._heads)
        self._tie_fraction = tie_rank / self._per_event(self._tied)

    def coefficients(self) -> list[Linearised]:
        """Log hazard ratios. They are NaN if the fit does not exist."""
        state, rows = self._fit, len(self._order)
        if state is None:
            return [Linearised.undefined(rows)] * len(self._terms)
        residual = self._exposure(state, state.expected)
        residual -= self._terms * self._exposure(state, np.ones(1))
        at_time = self._over_ties(state.expected) / self._per_event(self._tied)
        residual[:, self._cases] += self._terms[:, self._cases] - at_time
        covariance = np.linalg.inv(self._information(state, np.ones(1)))
        influence = np.empty_like(residual)
        influence[:, self._order] = covariance @ residual
        parts = zip(state.beta, influence, np.diag(covariance), strict=True)
        return [Linearised(float(b), each, float(variance)) for b, each, variance in parts]

    def risk(self, design: Floats) -> Floats:
        """The risk by the end of follow-up."""
        if (state := self._fit) is None:
            return np.full(len(design), np.nan)
        hazard = np.exp((design - self._centre) @ state.beta) * (1 / state.at_risk).sum()
        return np.asarray(-np.expm1(-hazard))

    def proportional_hazards_p(self) -> float | None:
        """The global score test against effects that change with Kaplan-Meier time.

        Grambsch and Therneau, Biometrika 1994;81:515.
        """
        state = self._fit
        if state is None or len(self._tied) < 3:
            return None
        survival = np.cumprod(1 - self._tied / (len(self._order) - self._first_at_risk))
        time_transform = self._per_event(1 - np.concatenate([[1], survival[:-1]]))
        time_transform -= time_transform.mean()
        score = (self._terms[:, self._cases] - state.expected) @ time_transform
        plain, mixed, timed = (
            self._information(state, time_transform**power) for power in range(3)
        )
        variance = timed - mixed @ np.linalg.solve(plain, mixed)
        return float(chdtrc(len(score), score @ np.linalg.pinv(variance) @ score))

    @cached_property
    def _fit(self) -> _CoxState | None:
        beta = np.zeros(len(self._terms))
        for _ in range(30 if len(self._cases) else 0):
            state = self._state(beta)
            information = self._information(state, np.ones(1))
            if not np.isfinite(information).all():
                break
            eigenvalues = np.linalg.eigvalsh(information)
            if eigenvalues[0] < 1e-12 * max(eigenvalues[-1], 1):
                break
            score = (self._terms[:, self._cases] - state.expected).sum(axis=1)
            step = np.linalg.solve(information, score)
            if np.abs(step).max() < 1e-8:
                return state
            beta = beta + step / max(1.0, np.abs(step @ self._terms).mean())
        return None

    def _state(self, beta: Floats) -> _CoxState:
        hazard = np.exp(beta @ self._terms)
        values = np.vstack([hazard, self._terms * hazard])
        remaining = np.cumsum(values[:, ::-1], axis=1)[:, ::-1][:, self._first_at_risk]
        sums = self._per_event(remaining) - self._tie_fraction * self._over_ties(
            values[:, self._cases]
        )
        return _CoxState(beta, hazard, sums[0], sums[1:] / sums[0])

    def _information(self, state: _CoxState, time_transform: Floats) -> Floats:
        spread = (self._terms * self._exposure(state, time_transform)) @ self._terms.T
        return np.asarray(spread - (state.expected * time_transform) @ state.expected.T)

    def _exposure(self, state: _CoxState, values: Floats) -> Floats:
        """For each row, the sum of a value for each case, times the row's share of that hazard."""
        shares = np.atleast_2d(values / state.at_risk)
        total = np.pad(np.cumsum(shares, axis=1), ((0, 0), (1, 0))).take(self._cases_by, axis=1)
        total[:, self._cases] -= self._over_ties(shares * self._tie_fraction)
        return np.asarray(total * state.hazard)

    def _over_ties(self, values: Floats) -> Floats:
        """For each case, the sum over the cases at its time."""
        return self._per_event(np.add.reduceat(values, self._heads, axis=-1))

    def _per_event(self, by_time: np.ndarray) -> Floats:
        return np.repeat(by_time, self._tied, axis=-1)
