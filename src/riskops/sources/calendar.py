"""What the number of records on each day tells: which dates are real, and where records end.

A day is a number of days since 1970.
"""

from collections import Counter
from collections.abc import Mapping
from datetime import date, timedelta
from functools import cached_property
from typing import NamedTuple

import numpy as np

from riskops.core.timestamps import DAY, FOREVER, day_number

DailyCounts = Mapping[int, int]

_FIRST_REAL_DAY = day_number(date(1901, 1, 1))
_FAVOURITES = tuple(
    day_number(date(*day))
    for day in [(1901, 1, 1), (1904, 1, 1), (1960, 1, 1), (1969, 12, 31), (1970, 1, 1)]
)
"""Zero, as Excel for Mac, SAS and Unix count. They are real days too, so they must stand out."""
_YEAR = 366
_RECENT_DAYS = 60
_ENOUGH_DAYS = 30
_REGULAR_GAP = 14
_BUSY_DAY = 20


def show_day(day: int) -> str:
    return str(date(1970, 1, 1) + timedelta(day))


def kept_sql(time: str, cutoff: int) -> str:
    """A test for times up to the cutoff. Those that may be placeholders pass, to be counted."""
    far = (day_number(date.today()) + 2 * _YEAR + 2) * DAY
    return (
        f"({time} <= {cutoff} OR {time} >= {far})"
        if cutoff < far - _YEAR * DAY
        else f"{time} <= {cutoff}"
    )


class Rhythm(NamedTuple):
    last_day: int
    max_silence: int | None
    """The most days that can pass without a record. None if records are too few to tell."""

    def stopped_before(self, day: int) -> bool:
        return self.max_silence is not None and day - self.last_day > self.max_silence


class Calendar:
    """Of one source, from each of its tables' `DailyCounts`."""

    def __init__(self, tables: Mapping[str, DailyCounts]) -> None:
        self._tables = tables
        self._all: Counter[int] = Counter()
        for counts in tables.values():
            self._all.update(counts)
        self.today = day_number(date.today()) + 1  # It may be tomorrow where the source is.
        days = sorted(self._all)
        totals = np.cumsum([self._all[day] for day in days])
        self._middle = days[np.searchsorted(totals, totals[-1] / 2)] if days else self.today
        # Some data sets, such as MIMIC, hide their years by moving them far from the present.
        is_early = self._middle < _FIRST_REAL_DAY + 20 * _YEAR and len(days) > 100
        self._first_real = min(self._middle - 100 * _YEAR, 0) if is_early else _FIRST_REAL_DAY
        is_late = self.today < self._middle < day_number(date(2400, 1, 1))
        self.today = self._middle + 100 * _YEAR if is_late else self.today
        self._last_real = self.today + 2 * _YEAR  # Some events are planned.

    @cached_property
    def _placeholders(self) -> set[int]:
        outside = {day for day in self._all if not self._first_real <= day <= self._last_real}
        return outside | set(filter(self._stands_out, _FAVOURITES))

    def _stands_out(self, day: int) -> bool:
        if day not in self._all or abs(day - self._middle) < 10 * _YEAR:
            return False
        around = sum(self._all.get(near, 0) for near in range(day - 180, day + 181) if near != day)
        return self._all[day] > 5 * around

    def is_placeholder_sql(self, time: str) -> str:
        """A test for dates such as 1900-01-01 and 9999-12-31."""
        if not self._placeholders:
            return "false"
        tests = [
            f"{time} BETWEEN {1 - FOREVER} AND {self._first_real * DAY - 1}",
            f"{time} >= {(self._last_real + 1) * DAY}",
            *(
                f"{time} BETWEEN {day * DAY} AND {(day + 1) * DAY - 1}"
                for day in self._placeholders.intersection(_FAVOURITES)
            ),
        ]
        return f"({' OR '.join(tests)})"

    def records_between(self, table: str, after: int, last: int) -> int:
        return sum(n for day, n in self._tables.get(table, {}).items() if after < day <= last)

    def rhythm(self, table: str | None = None) -> Rhythm | None:
        """Of one table, or of the whole source. None if it has no record with a real date."""
        counts = self._all if table is None else self._tables.get(table, {})
        days = np.array(sorted(d for d in counts.keys() - self._placeholders if d <= self.today))
        if not len(days):
            return None
        records = np.array([counts[day] for day in days.tolist()])
        # A few mistyped dates after the end must not move it.
        bulk = int(np.searchsorted(np.cumsum(records), 0.999 * records.sum())) + 1
        recent = slice(max(bulk - _RECENT_DAYS, 0), bulk)
        if bulk < _ENOUGH_DAYS:
            return Rhythm(int(days[-1]), None)
        if (gap := int(np.diff(days[recent]).max())) > _REGULAR_GAP:
            return Rhythm(int(days[-1]), 5 * gap)
        is_busy = gap == 1 and records[recent][:-1].min() >= _BUSY_DAY
        silence = 1 if is_busy else 2 * gap + 2
        breaks = np.flatnonzero(np.diff(days[bulk - 1 :]) > silence)
        return Rhythm(int(days[bulk - 1 + breaks[0]] if len(breaks) else days[-1]), silence)

    @cached_property
    def end(self) -> Rhythm | None:
        """Where the records of the whole source end."""
        return self.rhythm()
