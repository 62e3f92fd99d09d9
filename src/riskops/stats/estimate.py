"""A statistic with its 95% interval."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from riskops.core.arrays import Floats, Ints
from riskops.core.frozen import Frozen

Z = float(ndtri(0.975))


class Estimate(Frozen):
    estimate: float
    lower: float | None = None
    upper: float | None = None
    p: float | None = None


@dataclass(frozen=True)
class Linearised:
    """A statistic with each row's influence on it, from which every interval follows."""

    value: float
    influence: Floats

    def __sub__(self, other: "Linearised") -> "Linearised":
        return Linearised(self.value - other.value, self.influence - other.influence)

    def error(self, patients: Ints | None) -> float:
        """The standard error. Rows of one patient count as one draw."""
        draws = self.influence if patients is None else np.bincount(patients, self.influence)
        return float(np.sqrt(draws @ draws))

    def interval(
        self, patients: Ints | None, scale: Callable[[float], float] = float
    ) -> Estimate | None:
        """A Wald interval, then mapped by `scale`. None where the statistic does not exist."""
        margin = Z * self.error(patients)
        if not np.isfinite(self.value + margin):
            return None
        lower, middle, upper = (scale(self.value + step) for step in (-margin, 0, margin))
        return Estimate(estimate=middle, lower=lower, upper=upper)

    def contrast(self, patients: Ints | None) -> Estimate | None:
        """The interval, with a two-sided p value against zero."""
        interval, error = self.interval(patients), self.error(patients)
        p = float(2 * ndtr(-abs(self.value) / error)) if error else None
        return interval and interval.model_copy(update={"p": p})


def ratio(top: Floats, bottom: Floats) -> Linearised:
    """The ratio of two sums."""
    total = bottom.sum()
    if not total:
        return Linearised(np.nan, np.zeros(len(top)))
    value = top.sum() / total
    return Linearised(float(value), (top - value * bottom) / total)
