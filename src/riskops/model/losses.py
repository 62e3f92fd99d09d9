"""What learners minimise, and how their margins become risks at the end of the window."""

from abc import ABC, abstractmethod
from typing import Literal

import numpy as np
from scipy.special import expit

from riskops.core.arrays import Floats
from riskops.core.frozen import Frozen
from riskops.stats.outcomes import COMPETING, Outcomes


class Link(Frozen):
    """A margin plus `offset` is a log odds, or the logarithm of a cumulative hazard."""

    scale: Literal["odds", "hazard"] = "odds"
    offset: float = 0.0

    def __call__(self, margin: Floats) -> Floats:
        if self.scale == "odds":
            return np.asarray(expit(margin + self.offset))
        return -np.expm1(-np.exp(np.minimum(margin + self.offset, 50)))


class Loss(ABC):
    """A weighted sum over rows, as a function of their margins."""

    case_weight = 1.0
    """By how much class weights multiply the odds."""

    def __init__(self, outcomes: Outcomes, weight: Floats) -> None:
        self.event, self.weight = outcomes.event, weight

    @abstractmethod
    def evaluate(self, margin: Floats) -> tuple[float, Floats, Floats]:
        """The loss, and each row's first and second derivative."""

    def derivatives(self, margin: Floats, _data: object) -> tuple[Floats, Floats]:
        """The form in which boosting libraries ask for a loss."""
        return self.evaluate(margin.astype(np.float64))[1:]


class LogisticLoss(Loss):
    def __init__(self, outcomes: Outcomes, weight: Floats, case_weight: float = 1.0) -> None:
        super().__init__(outcomes, weight * np.where(outcomes.event, case_weight, 1))
        self.case_weight = case_weight

    def evaluate(self, margin: Floats) -> tuple[float, Floats, Floats]:
        odds = np.exp(np.minimum(margin, 700))
        risk = odds / (1 + odds)
        loss = self.weight @ (np.log1p(odds) - margin * self.event)
        return float(loss), self.weight * (risk - self.event), self.weight * risk * (1 - risk)


class CoxLoss(Loss):
    """The partial likelihood with Efron's ties, in linear time.

    A row with a competing event stays in the risk set, weighted by its probability of still being
    observed (Fine and Gray), so that the model gives the absolute risk of the outcome.

    Efron, J Am Stat Assoc 1977;72:557; Fine and Gray, J Am Stat Assoc 1999;94:496.
    """

    def __init__(self, outcomes: Outcomes, weight: Floats) -> None:
        super().__init__(outcomes, weight)
        times, self.rank = np.unique(outcomes.time, return_inverse=True)
        self.censoring_survival = outcomes.observed_until(times)
        self.competing_weight = (outcomes.status == COMPETING) / self.censoring_survival[self.rank]
        self.ties = np.sort(self.rank[self.event])
        count = np.bincount(self.ties, minlength=len(times))[self.ties]
        self.tie_fraction = (
            np.arange(len(self.ties)) - np.searchsorted(self.ties, self.ties)
        ) / count
        self.event_weight = self._by_time(weight * self.event)[self.ties] / count

    def evaluate(self, margin: Floats) -> tuple[float, Floats, Floats]:
        margin = margin - margin.max()
        relative = self.weight * np.exp(margin)
        at_risk = self._at_risk(relative)
        steps = self.event_weight / at_risk
        hazard, tie_correction = (
            np.bincount(self.ties, s, len(self.censoring_survival))
            for s in (steps, steps * self.tie_fraction)
        )
        after = (
            np.cumsum((hazard * self.censoring_survival)[::-1])[::-1]
            - hazard * self.censoring_survival
        )
        exposure = np.cumsum(hazard)[self.rank] - self.event * tie_correction[self.rank]
        expected = relative * (exposure + self.competing_weight * after[self.rank])
        loss = self.event_weight @ np.log(at_risk) - (self.weight * self.event) @ margin
        return float(loss), expected - self.weight * self.event, expected

    def link(self, margin: Floats) -> Link:
        """The baseline hazard by the end of the window, from the training rows' margins."""
        top = margin.max()
        hazard = (self.event_weight / self._at_risk(self.weight * np.exp(margin - top))).sum()
        return Link(scale="hazard", offset=float(np.log(hazard) - top))

    def _by_time(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.rank, values, len(self.censoring_survival)))

    def _at_risk(self, relative: Floats) -> Floats:
        """For each event, the sum of relative hazards over its risk set."""
        remaining = np.cumsum(self._by_time(relative)[::-1])[::-1]
        competing_weight = self._by_time(relative * self.competing_weight)
        remaining += self.censoring_survival * (np.cumsum(competing_weight) - competing_weight)
        tied_hazard = self._by_time(relative * self.event)
        return np.maximum(remaining[self.ties] - self.tie_fraction * tied_hazard[self.ties], 1e-300)
