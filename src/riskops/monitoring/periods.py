"""Sums for each day of index time, and the figures by period that they add up to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from datetime import date
from typing import Any, Self

import numpy as np

from riskops.core.arrays import Bools, Floats
from riskops.core.frozen import Frozen
from riskops.core.masking import SMALLEST_COUNT

_MIN_EXPECTED = 50
_MIN_DAYS = 7
_MAX_PERIODS = 80


@dataclass(frozen=True)
class DailySums:
    """An entry for each day, in order. All but `day` count or sum predictions."""

    day: np.ndarray
    due: Floats
    """Their window has closed."""
    arrived: Floats
    judged: Floats
    observed: Floats
    expected: Floats
    variance: Floats

    @classmethod
    def of(cls, rows: Sequence[Sequence[Any]]) -> Self:
        day, *sums = np.array(rows, dtype=float).reshape(-1, len(fields(cls))).T
        return cls(day.astype(np.int64).astype("M8[D]"), *sums)

    def __getitem__(self, days: Bools | slice) -> Self:
        return type(self)(*(getattr(self, each.name)[days] for each in fields(self)))


class CalibrationPeriod(Frozen):
    """Observed over expected events, for one version and some days of index time."""

    version: int
    first: date
    last: date
    oe_ratio: float
    lower: float
    upper: float


def calibration_periods(version: int, days: DailySums) -> Iterator[CalibrationPeriod]:
    """Weeks, each joined to those before it until it expects enough events; the latest first."""
    days = days[days.judged > 0]
    if not len(days.day):
        return
    length = max(_MIN_DAYS, int((days.day[-1] - days.day[0]).astype(int)) // _MAX_PERIODS)
    end = len(days.day)
    for start in reversed(range(end)):
        part = days[start:end]
        observed, expected = float(part.observed.sum()), float(part.expected.sum())
        is_full = expected >= _MIN_EXPECTED and part.day[-1] - days.day[start - 1] >= length
        is_shown = min(observed, part.judged.sum() - observed) >= SMALLEST_COUNT
        if is_shown and (is_full or not start):
            ratio = observed / expected
            spread = np.exp(1.96 * np.sqrt(part.variance.sum()) / observed)
            yield CalibrationPeriod(
                version=version,
                first=part.day[0].item(),
                last=part.day[-1].item(),
                oe_ratio=round(ratio, 3),
                lower=round(ratio / spread, 3),
                upper=round(ratio * spread, 3),
            )
            end = start
