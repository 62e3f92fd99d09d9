"""Rows as a sample of patients, with their weights and their clusters."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from riskops.core.arrays import Bools, Floats, Ints
from riskops.stats.estimate import Linearised, ratio
from riskops.stats.outcomes import COMPETING, Outcomes


@dataclass(frozen=True)
class Sample:
    outcomes: Outcomes
    patients: Ints
    sampling: Floats
    """How many of the population each row stands for: all alike, unless cases were oversampled."""
    augmented: Floats | None = None
    """Doubly robust outcomes, which replace the weights where censoring depends on the features."""

    @classmethod
    def of(cls, outcomes: Outcomes, patients: Ints | None = None) -> Self:
        size = len(outcomes)
        return cls(outcomes, np.arange(size) if patients is None else patients, np.ones(size))

    def __len__(self) -> int:
        return len(self.outcomes)

    def __getitem__(self, rows: Bools | Ints) -> Self:
        augmented = None if self.augmented is None else self.augmented[rows]
        return type(self)(self.outcomes[rows], self.patients[rows], self.sampling[rows], augmented)

    @cached_property
    def event(self) -> Bools:
        return self.outcomes.event

    @cached_property
    def label(self) -> Floats:
        """How far each row counts as a case. It is read together with `weight`."""
        return self.event.astype(np.float64) if self.augmented is None else self.augmented

    @cached_property
    def weight(self) -> Floats:
        return self.outcomes.weights() * self.sampling if self.augmented is None else self.sampling

    @cached_property
    def clusters(self) -> Ints | None:
        """Each row's patient, numbered without gaps, if any patient repeats."""
        rows = np.bincount(self.patients, minlength=1)
        return (np.cumsum(rows > 0) - 1)[self.patients] if rows.max() > 1 else None

    @cached_property
    def is_censored(self) -> bool:
        return bool(self.outcomes.censored.any())

    @cached_property
    def is_survival_without_competing(self) -> bool:
        """Whether one minus the survival curve is the risk."""
        is_plain = self.outcomes.timed and self.augmented is None
        return is_plain and not (self.outcomes.status == COMPETING).any()

    def count_patients(self, rows: Bools) -> int:
        if self.clusters is None:
            return int(rows.sum())
        return int(np.count_nonzero(np.bincount(self.patients[rows])))

    def mean(self, values: Floats | Bools) -> Linearised:
        """The mean of something that is known for every row."""
        return ratio(self.sampling * values, self.sampling)

    def incidence(self, rows: Bools | None = None) -> Linearised:
        """The probability of being among `rows` and having the event by the end of the window.

        With censoring this is their share times their own Kaplan-Meier or Aalen-Johansen risk.
        """
        rows = np.ones(len(self), dtype=bool) if rows is None else rows
        if not self.is_censored or self.augmented is not None or not rows.any():
            return self.mean(self.label * rows)
        subset = self if rows.all() else self[rows]
        cases, extra = np.zeros((2, len(self)))
        cases[rows] = subset.weight * subset.event
        extra[rows] = subset._censoring_influence(cases[rows] / self.sampling.sum())
        plain = ratio(cases, self.sampling)
        return Linearised(plain.value, plain.influence + extra)

    def adjusted(self, statistic: Linearised) -> Linearised:
        """A weighted statistic, allowing for the weights having been estimated."""
        if self.is_censored and self.augmented is None:
            extra = self._censoring_influence(statistic.influence)
            return Linearised(statistic.value, statistic.influence + extra)
        is_plain = self.augmented is None and (self.sampling == 1).all()
        return statistic if is_plain else Linearised(statistic.value, statistic.influence)

    def _censoring_influence(self, sensitivity: Floats) -> Floats:
        """Each row's influence through the estimated censoring curve."""
        passed, lost, at_risk = self._censorings
        censored = self.outcomes.censored
        by_place = np.bincount(passed, sensitivity * ~censored, len(lost) + 1)
        later = np.cumsum(by_place[::-1])[::-1][1:] / at_risk
        expected = np.concatenate([[0], np.cumsum(later * lost / at_risk)])
        return np.asarray(censored * np.concatenate([[0], later])[passed] - expected[passed])

    @cached_property
    def _censorings(self) -> tuple[Ints, Ints, Ints]:
        """Each row's count of censoring times at risk; and each time's censored and at risk."""
        time, censored = self.outcomes.time, self.outcomes.censored
        ends, lost = np.unique(time[censored], return_counts=True)
        passed = np.searchsorted(ends, time) + censored
        at_risk = np.cumsum(np.bincount(passed, minlength=len(ends) + 1)[::-1])[::-1][1:]
        return passed, lost, at_risk
