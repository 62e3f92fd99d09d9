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

    def error(self, scale: Callable[[float], float] = float) -> float:
        """The standard error on a scale, from the longer arm: the other may have been clipped."""
        assert self.lower is not None and self.upper is not None
        middle = scale(self.estimate)
        return float(max(middle - scale(self.lower), scale(self.upper) - middle) / Z)


@dataclass(frozen=True)
class Linearised:
    """A statistic with its influence function at each row, from which every interval follows.

    Arithmetic propagates the influences by the delta method. Hampel, J Am Stat Assoc 1974;69:383.
    """

    value: float
    influence: Floats
    variance: float | None = None
    """The textbook variance, where there is one. It holds only for independent rows."""

    @classmethod
    def undefined(cls, rows: int) -> "Linearised":
        return cls(np.nan, np.zeros(rows))

    def __add__(self, other: "Linearised") -> "Linearised":
        return Linearised(self.value + other.value, self.influence + other.influence)

    def __sub__(self, other: "Linearised") -> "Linearised":
        return Linearised(self.value - other.value, self.influence - other.influence)

    def __rsub__(self, number: float) -> "Linearised":
        return Linearised(number - self.value, -self.influence)

    def __mul__(self, other: "Linearised | float") -> "Linearised":
        if not isinstance(other, Linearised):
            return Linearised(self.value * other, self.influence * other)
        influence = self.influence * other.value + other.influence * self.value
        return Linearised(self.value * other.value, influence)

    def __truediv__(self, other: "Linearised") -> "Linearised":
        if abs(other.value) < 1e-12:
            return Linearised.undefined(len(self.influence))
        value = self.value / other.value
        return Linearised(value, (self.influence - value * other.influence) / other.value)

    def log(self) -> "Linearised":
        if not self.value > 0:
            return Linearised.undefined(len(self.influence))
        return Linearised(float(np.log(self.value)), self.influence / self.value)

    def error(self, patients: Ints | None) -> float:
        """The standard error, clustered by patient (Williams, Biometrics 2000;56:645)."""
        if self.variance is not None and (patients is None or not len(self.influence)):
            return float(np.sqrt(self.variance))
        draws = self.influence if patients is None else np.bincount(patients, self.influence)
        return float(np.sqrt(draws @ draws))

    def widened(self, patients: Ints | None, variance: float) -> "Linearised":
        """With a further variance, from a source that the rows' influences leave out."""
        if not variance:
            return self
        return Linearised(self.value, np.zeros(0), self.error(patients) ** 2 + variance)

    def interval(
        self, patients: Ints | None, scale: Callable[[float], float] = float
    ) -> Estimate | None:
        """A Wald interval, then mapped by `scale`. None where the statistic does not exist."""
        margin = Z * self.error(patients)
        lower, middle, upper = (scale(self.value + step) for step in (-margin, 0, margin))
        if not np.isfinite([margin, lower, middle, upper]).all():
            return None
        return Estimate(estimate=middle, lower=lower, upper=upper)

    def contrast(
        self, patients: Ints | None, scale: Callable[[float], float] = float
    ) -> Estimate | None:
        """The interval, with a two-sided p value against zero."""
        interval, error = self.interval(patients, scale), self.error(patients)
        p = float(2 * ndtr(-abs(self.value) / error)) if error else None
        return interval and interval.model_copy(update={"p": p})

    def proportion(self, patients: Ints | None, denominator: float) -> Estimate | None:
        """Wilson's interval at the effective sample size (J Am Stat Assoc 1927;22:209).

        `denominator` is the number of patients, which is used for a share of exactly 0 or 1.
        """
        share, error = clip_to_unit(self.value), self.error(patients)
        size = (
            share * (1 - share) / error**2 if min(share, 1 - share, error) > 1e-9 else denominator
        )
        if not (np.isfinite(self.value) and size > 0):
            return None
        shrinkage = Z**2 / size
        centre = (share + shrinkage / 2) / (1 + shrinkage)
        margin = np.sqrt(shrinkage * share * (1 - share) + shrinkage**2 / 4) / (1 + shrinkage)
        lower, upper = min(centre - margin, share), max(centre + margin, share)
        return Estimate(estimate=share, lower=clip_to_unit(lower), upper=clip_to_unit(upper))


def simultaneous_z(count: int) -> float:
    """The normal quantile at which `count` intervals all hold, 95 times in 100 (Bonferroni)."""
    return float(ndtri(1 - 0.025 / max(count, 1)))


def clip_to_unit(value: float) -> float:
    return min(max(float(value), 0.0), 1.0)


def ratio(numerator: Floats, denominator: Floats) -> Linearised:
    """The ratio of two sums."""
    total = denominator.sum()
    if not total:
        return Linearised.undefined(len(numerator))
    value = numerator.sum() / total
    return Linearised(float(value), (numerator - value * denominator) / total)
