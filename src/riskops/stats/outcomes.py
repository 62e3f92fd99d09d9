"""What happened to each row by the end of the window."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from riskops.core.arrays import Bools, Floats, Ints

NONE, EVENT, COMPETING = 0, 1, 2


@dataclass(frozen=True)
class Outcomes:
    """`time` is when follow-up ended, in the unit of `window`, and never exceeds it."""

    status: Ints
    time: Floats
    window: float
    timed: bool = False
    """Whether the model and its statistics treat the outcome as a time to event."""

    @classmethod
    def binary(cls, event: Bools, window: float = 1.0) -> Self:
        """Rows that were all followed to the end of the window."""
        return cls(event.astype(np.int64), np.full(len(event), float(window)), window)

    @classmethod
    def within(cls, status: Ints, time: Floats, window: float, timed: bool = False) -> Self:
        """Cut follow-up at the window: whatever happened later had not happened by then."""
        return cls(np.where(time <= window, status, NONE), np.minimum(time, window), window, timed)

    def __len__(self) -> int:
        return len(self.status)

    def __getitem__(self, rows: Ints | Bools) -> Self:
        return type(self)(self.status[rows], self.time[rows], self.window, self.timed)

    def until(self, horizon: float) -> Self:
        """The outcomes of a shorter window."""
        return self.within(self.status, self.time, horizon, self.timed)

    @property
    def event(self) -> Bools:
        return np.equal(self.status, EVENT)

    @property
    def censored(self) -> Bools:
        """Rows whose observation ended early, with nothing seen."""
        return np.equal(self.status, NONE) & (self.time < self.window)

    def observed_until(self, times: Floats) -> Floats:
        """The Kaplan-Meier probability of not being censored before each time.

        At a tied time, events leave the risk set before censorings.
        """
        ends, lost = np.unique(self.time[self.censored], return_counts=True)
        later = len(self) - np.searchsorted(np.sort(self.time), ends, side="right")
        curve = np.concatenate([[1.0], np.cumprod(later / (later + lost))])
        return np.asarray(curve[np.searchsorted(ends, times, side="left")])

    def weights(self) -> Floats:
        """Inverse probability of censoring weights: 0 if censored, and 1 for all if none is.

        Gerds and Schumacher, Biom J 2006;48:1029.
        """
        censored = self.censored
        if not censored.any():
            return np.ones(len(self))
        weights = np.zeros(len(self))
        weights[~censored] = 1 / self.observed_until(self.time[~censored])
        return weights
