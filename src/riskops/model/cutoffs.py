"""Operating points, as risks."""

from typing import Self

import numpy as np
from scipy.special import expit, logit

from riskops.core.arrays import Bools, Floats
from riskops.core.frozen import Frozen
from riskops.spec.thresholds import ThresholdRule


class Cutoff(Frozen):
    """Flags risks at or above `risk`; or, with `below`, risks under it."""

    risk: float
    below: bool = False

    @classmethod
    def fit(cls, rule: ThresholdRule, risk: Floats, event: Bools | Floats, weight: Floats) -> Self:
        """Meet the rule on risks that were predicted for rows the model had not seen."""
        if stated := rule.risk or rule.below:
            if rule.set_at_prevalence:
                shift = logit(np.average(event, weights=weight)) - logit(rule.set_at_prevalence)
                stated = float(expit(logit(stated) + shift))
            return cls(risk=stated, below=bool(rule.below))
        if rule.top is not None:
            return cls(risk=_just_above(risk, np.ones(len(risk)), 1 - rule.top))
        if rule.specificity is not None:
            return cls(risk=_just_above(risk, weight * (1 - event), rule.specificity))
        assert rule.sensitivity is not None
        return cls(risk=_for_sensitivity(risk, weight * event, rule.sensitivity))

    def flags(self, risk: Floats) -> Bools:
        return risk < self.risk if self.below else risk >= self.risk


def _for_sensitivity(risk: Floats, cases: Floats, sensitivity: float) -> float:
    """Of new cases, a share k / (n + 1) is expected above the kth highest of n known ones."""
    count = cases.sum() ** 2 / (cases @ cases)
    if (share := sensitivity * (count + 1) / count) <= 1:
        return -_just_above(-risk, cases, share)
    # Too few cases to place it, so it goes beneath them all. Cases are no denser among lower risks.
    beneath = np.mean(risk < risk[cases > 0].min()) * (1 - sensitivity) * (count + 1)
    return -_just_above(-risk, np.ones(len(risk)), 1 - beneath)


def _just_above(values: Floats, weight: Floats, share: float) -> float:
    """A point between two values, with at least `share` of the weight beneath it."""
    distinct, rank = np.unique(values, return_inverse=True)
    mass = np.cumsum(np.bincount(rank, weight))
    last = int(np.argmax(mass >= share * mass[-1] * (1 - 1e-12)))
    following = distinct[last + 1] if last + 1 < len(distinct) else distinct[last] + 1e-9
    return float((distinct[last] + following) / 2)
