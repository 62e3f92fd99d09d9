"""Aalen-Johansen incidence in many groups at once. With no competing event it is Kaplan-Meier.

Aalen and Johansen, Scand J Stat 1978;5:141; Kaplan and Meier, J Am Stat Assoc 1958;53:457.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from riskops.core.arrays import Floats, Ints
from riskops.stats.outcomes import COMPETING, EVENT, NONE
from riskops.stats.sample import Sample

_MAX_TIMES = 1000


@dataclass(frozen=True)
class LifeTable:
    """For plots: past a thousand distinct times, times are rounded up to quantiles."""

    times: Floats
    exits: Floats
    """By group, time and status."""

    @classmethod
    def of(cls, sample: Sample, group: Ints, groups: int) -> Self:
        time = sample.outcomes.time
        times = np.unique(time)
        if len(times) > _MAX_TIMES:
            times = times[np.linspace(0, len(times) - 1, _MAX_TIMES).astype(np.int64)]
        cell = (group * len(times) + np.searchsorted(times, time)) * 3 + sample.outcomes.status
        exits = np.bincount(cell, sample.sampling, groups * len(times) * 3)
        return cls(times, exits.reshape(groups, len(times), 3).astype(np.float64))

    @classmethod
    def at_window(cls, sample: Sample, group: Ints, groups: int) -> Self:
        """A table that is read only at its last time, and so can hold doubly robust outcomes."""
        if sample.augmented is None:
            return cls.of(sample, group, groups)
        exits = np.zeros((groups, 1, 3))
        for status, share in ((EVENT, sample.label), (NONE, 1 - sample.label)):
            exits[:, 0, status] = np.bincount(group, sample.sampling * share, groups)
        return cls(np.array([sample.outcomes.window]), exits)

    def cumulative_from_top(self) -> Self:
        """Each group pooled with all later ones."""
        return type(self)(self.times, np.cumsum(self.exits[::-1], axis=0)[::-1])

    @property
    def sizes(self) -> Floats:
        return np.asarray(self.exits.sum(axis=(1, 2)))

    def incidence(self) -> Floats:
        """By group and time."""
        censored, events, others = (self.exits[..., s] for s in (NONE, EVENT, COMPETING))
        at_risk = np.cumsum((censored + events + others)[:, ::-1], axis=1)[:, ::-1].clip(1e-300)
        free = np.cumprod(1 - (events + others) / at_risk, axis=1)
        before = np.pad(free[:, :-1], ((0, 0), (1, 0)), constant_values=1)
        return np.cumsum(before * events / at_risk, axis=1)
