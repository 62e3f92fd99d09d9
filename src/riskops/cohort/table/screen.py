"""A table's values that cannot be true. They are missing, in training and in scoring alike."""

import re
from collections.abc import Collection, Iterator, Mapping
from datetime import date
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskops.cohort.checks.placeholders import EXTREMES, NINES, Bounds, bounds_from
from riskops.core.arrays import Bools, Floats
from riskops.core.findings import FindingCode, RowFinding
from riskops.core.frozen import Frozen
from riskops.core.names import name_key

_OLDEST = 125
_AGE = re.compile(r"(\w+_)?age(_?(in_)?(years?|yrs?|y))?|age_?at_?\w+")
_OTHER_UNIT = re.compile(r"day|week|month|hour|gest")
_BIRTH = re.compile(r"(\w+_)?(dob|birth(_?(date|day|dt|time|datetime))?|born)")
_PLACEHOLDER_DAYS = np.array(
    ["1899-12-30", "1899-12-31", "1900-01-01", "1901-01-01", "2099-12-31"], "datetime64[D]"
)
_FIRST_DAY, _LAST_DAY = np.datetime64("1860-01-01"), np.datetime64("2300-01-01")
_EPOCHS = np.array(["1904-01-01", "1960-01-01", "1970-01-01"], "datetime64[D]")
_NINES = np.sort(NINES)
_ENDLESS = 1e300


class Screen(Frozen):
    """What training learnt of each column that the spec reads."""

    nines: dict[str, Bounds] = {}
    """A run of nines at or beyond these is a placeholder."""
    ages: tuple[str, ...] = ()
    dates: dict[str, tuple[date, ...]] = {}
    """Each column of times, with the days that are placeholders in it."""
    index: str | None = None

    @classmethod
    def learnt(
        cls, inputs: pa.Table, index: str | None, real: Mapping[str, Collection[float | date]]
    ) -> Self:
        """`real` has the columns to screen, each with the values that the spec names for it."""
        nines, ages, dates = {}, [], {}
        for name, named in real.items():
            values = inputs[name].to_numpy()
            if pa.types.is_timestamp(inputs[name].type):
                days = _placeholder_days(name, values)
                dates[name] = tuple(day for day in days if day not in named)
                continue
            numbers = [number for number in named if isinstance(number, float)]
            values = values[~np.isnan(values)]
            nines[name] = _nearest_placeholders(values, numbers)
            is_handled = any(abs(number) >= 89 for number in numbers)
            if _is_age_in_years(name, values) and not is_handled:
                ages.append(name)
        return cls(nines=nines, ages=tuple(ages), dates=dates, index=index)

    def only(self, names: Collection[str]) -> Self:
        return self.changed(
            nines={name: ends for name, ends in self.nines.items() if name in names},
            ages=tuple(name for name in self.ages if name in names),
            dates={name: days for name, days in self.dates.items() if name in names},
        )

    def over(self, trained: "Screen", inputs: Collection[str]) -> Self:
        """At another site, a model's own `inputs` are screened as they are when it scores."""
        own = self.only({*self.nines, *self.dates}.difference(inputs))
        return self.changed(
            nines=own.nines | trained.nines,
            ages=own.ages + trained.ages,
            dates=own.dates | trained.dates,
        )

    def apply(self, inputs: pa.Table) -> tuple[pa.Table, tuple[RowFinding, ...]]:
        """The inputs without their impossible values, and the rows that had one."""
        findings = []
        for name, rows, code, what in (*self._numbers(inputs), *self._times(inputs)):
            if rows.any():
                cleared = pc.if_else(rows, None, inputs[name])
                inputs = inputs.set_column(inputs.column_names.index(name), name, cleared)
                findings.append(RowFinding(rows, code, f"`{name}` {what}, which counts as missing"))
        return inputs, tuple(findings)

    @cached_property
    def _ordinary(self) -> tuple[list[str], Floats, Floats]:
        """For each column of numbers, the limits inside which no value needs a second look."""
        ends = [
            (-1e-9, min(high, _OLDEST)) if name in self.ages else (low, high)
            for name, (low, high) in self.nines.items()
        ]
        lows, highs = np.array(ends).T
        return list(self.nines), lows, highs

    def _numbers(self, inputs: pa.Table) -> Iterator[tuple[str, Bools, FindingCode, str]]:
        if not (self.nines and len(inputs)):
            return
        names, lows, highs = self._ordinary
        batch = inputs.select(names).combine_chunks().to_batches()[0]
        matrix = batch.to_tensor(null_to_nan=True, row_major=False).to_numpy()
        outside = (matrix <= lows) | (matrix >= highs)
        for i in np.flatnonzero(outside.any(axis=0)) if outside.any() else ():
            name, values = names[i], matrix[:, i]
            low, high = self.nines[name]
            nines = ((values <= low) | (values >= high)) & np.isin(values, _NINES)
            yield name, nines, FindingCode.PLACEHOLDER_VALUE, "is a run of nines"
            if name in self.ages:
                yield name, outside[:, i] & ~nines, FindingCode.IMPOSSIBLE_AGE, "is no human's age"

    def _times(self, inputs: pa.Table) -> Iterator[tuple[str, Bools, FindingCode, str]]:
        days = {name: inputs[name].to_numpy().astype("datetime64[D]") for name in self.dates}
        false = {
            name: (day < _FIRST_DAY) | (day > _LAST_DAY) | np.isin(day, _as_days(self.dates[name]))
            for name, day in days.items()
        }
        for name, day in days.items():
            yield name, false[name], FindingCode.IMPOSSIBLE_DATE, "is a placeholder date"
            if self.index in days and _BIRTH.fullmatch(name_key(name)):
                years = (days[self.index] - day) / np.timedelta64(365, "D")
                odd = ((years < -1) | (years > _OLDEST)) & ~false[name] & ~false[self.index]
                what = f"is after the index time, or over {_OLDEST} years before it"
                yield name, odd, FindingCode.IMPOSSIBLE_DATE, what


def bounds_of(values: Floats) -> Bounds:
    """Beyond these, a value is far outside the others."""
    if len(values) > 2 * EXTREMES:
        values = np.partition(values, (EXTREMES, -EXTREMES))
    lowest, highest = np.sort(values[:EXTREMES]), np.sort(values[-EXTREMES:])[::-1]
    return bounds_from(lowest.tolist(), highest.tolist(), len(values))


def _nearest_placeholders(values: Floats, named: list[float]) -> Bounds:
    """Runs of nines are stored in place of the bounds, which would tell of a patient's value."""
    large = np.flatnonzero(np.abs(values) > 99)
    low, high = bounds_of(np.delete(values, large[np.isin(values[large], _NINES)]))
    kept = [number for number in named if number in NINES]
    below, above = _NINES[min([low, *kept]) > _NINES], _NINES[max([high, *kept]) < _NINES]
    return float(below.max(initial=-_ENDLESS)), float(above.min(initial=_ENDLESS))


def _is_age_in_years(name: str, values: Floats) -> bool:
    """An age in months runs on past 110, and a centred one is often negative."""
    key = name_key(name)
    if not (_AGE.fullmatch(key) and not _OTHER_UNIT.search(key) and len(values)):
        return False
    in_range = values[(values >= 0) & (values <= _OLDEST)]
    return bool(
        len(in_range) >= len(values) / 2
        and np.median(in_range) >= 3
        and (in_range > 110).mean() < 0.002
        and len(np.unique(values[values < 0])) <= max(2, len(values) / 50)
    )


def _placeholder_days(name: str, times: np.ndarray) -> list[date]:
    """A system's day zero is a real day for a birth, or if other times come near it."""
    days = times[~np.isnat(times)].astype("datetime64[D]")
    others, found = days[~np.isin(days, _EPOCHS)], list(_PLACEHOLDER_DAYS.tolist())
    if len(others) and not _BIRTH.fullmatch(name_key(name)):
        decade = np.timedelta64(3653, "D")
        found += [day.item() for day in _EPOCHS if np.abs(others - day).min() > decade]
    return found


def _as_days(days: Collection[object]) -> np.ndarray:
    return np.array(days, "datetime64[D]")
