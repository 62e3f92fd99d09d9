"""Aggregates over tagged events. Windows are rows of a table, so the SQL stays short."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from riskops.cohort.records.tagging import RESULTS, Tag, Tagged
from riskops.core.arrays import Floats
from riskops.core.durations import Duration
from riskops.core.frozen import Frozen
from riskops.sources.columns import Kind
from riskops.sources.records.clock import DAY, FOREVER, day_sql, earliest_sql, micros
from riskops.spec.variables import COUNTING, OF_VALUES

_BLOCK_ROWS = 125_000
_FIRST, _LAST = "arg_min({0}, (time, {0}))", "arg_max({0}, (time, {0}))"
_DAYS_SINCE = f"(any_value(t) - nullif({{}}(time), {-FOREVER})) / {DAY}"
# Rounding hides the order in which threads happened to add the values up.
_SQL = {
    "any": "1",
    "active": "1",
    "count": "count(*)",
    "days": f"len(list_distinct(flatten(list(range({day_sql('greatest(time, opens)')}, "
    f"{day_sql('least(covered, t - lag)')} + 1)))))",
    "first": _FIRST,
    "last": _LAST,
    "min": "min(value)",
    "max": "max(value)",
    "mean": "round(avg(value), 10)",
    "sum": "round(sum(value), 10)",
    "change": f"CASE WHEN min(time) < max(time) THEN round({_LAST} - {_FIRST}, 10) END",
    "slope": f"CASE WHEN min(time) < max(time) "
    f"THEN round(regr_slope(value, (time - t) / {DAY}), 10) END",
    "days_since": _DAYS_SINCE.format("max"),
    "days_since_first": _DAYS_SINCE.format("min"),
}
_REACHES = {"active": "finish", "days": "covered"}
"""Aggregates that also see an event that began before the window and lasted into it."""


class Reach(NamedTuple):
    """How a query sees events. Aggregates that agree on this can share one."""

    part: str
    since: Tag | None


class Measure(Frozen):
    """One aggregate, of one tag, in one window."""

    name: str
    aggregate: str
    tag: Tag
    within: Duration | None = None
    lag: Duration = timedelta(0)
    since: Tag | None = None
    field: str = "value"
    bands: tuple[Duration, ...] = ()
    """With bands, the aggregate is a number of days and the variable is its band."""

    @property
    def kind(self) -> Kind:
        if self.aggregate in ("any", "active") or self.field == "abnormal":
            return "boolean"
        return "number" if self.field == "value" else "text"

    @property
    def reach(self) -> Reach:
        part = self.field if self.aggregate in OF_VALUES else _REACHES.get(self.aggregate, "time")
        return Reach(part, self.since)

    @property
    def window(self) -> tuple[int, int]:
        """How long before the index time it opens and closes."""
        endless = micros(self.lag) if self.aggregate == "active" else 2 * FOREVER
        return endless if self.within is None else micros(self.within), micros(self.lag)

    @property
    def lookback(self) -> int:
        """How long before the index time an event that it sees can have begun."""
        return 2 * FOREVER if self.aggregate in _REACHES else self.window[0]

    @property
    def sql(self) -> str:
        sql = _SQL[self.aggregate].format(self.field)
        if self.bands:
            return f"coalesce({sql}, 1e9)"
        return sql if self.kind == "text" else f"({sql})::DOUBLE"

    def finished(self, found: Floats) -> Floats:
        """The variable, from what the query gave. That is NaN without events."""
        if self.bands:
            limits = np.array([micros(band) / DAY for band in self.bands])
            return np.where(np.isnan(found), 0.0, 1 + len(limits) - np.searchsorted(limits, found))
        return np.where(np.isnan(found), 0.0, found) if self.aggregate in COUNTING else found


def seen_sql(tagged: Tagged, reach: Reach, slots: str, on: str = "", points: str = "points") -> str:
    """The events that each row of `points` sees, through each of a relation of windows."""
    opens = "t - within"
    if reach.since:
        points = f"""(SELECT row, subject, t, max({earliest_sql("time")}) AS anchor
            FROM {points} JOIN {tagged.of(reach.since)} USING (subject)
            WHERE known <= t GROUP BY ALL)"""
        opens = "greatest(t - within, anchor)"
    known = "settled" if reach.part in RESULTS else "known"
    lasts = reach.part if reach.part in _REACHES.values() else "time"
    return f"""(SELECT *, {opens} AS opens FROM {tagged.sql} JOIN {slots} USING (tag{on})
        JOIN {points} USING (subject)
        WHERE {known} <= t AND time <= t - lag AND {lasts} >= {opens}
            AND {reach.part} IS NOT NULL)"""


def _blocks(size: int) -> list[str]:
    """The points, in blocks whose groups fit in memory."""
    starts = range(0, size, _BLOCK_ROWS)
    blocks = [f"(FROM points WHERE row >= {n} AND row < {n + _BLOCK_ROWS})" for n in starts]
    return blocks if len(blocks) > 1 else ["points"]


@dataclass(frozen=True)
class _Query:
    reach: Reach
    statistics: tuple[str, ...]
    slots: list[list[Measure]]


class Aggregator:
    """Works out measures for the rows of the relation `points`: `row`, `subject` and `t`."""

    def __init__(self, measures: Sequence[Measure]) -> None:
        self.measures = measures

    @cached_property
    def _queries(self) -> list[_Query]:
        slots = defaultdict(list)
        for measure in self.measures:
            slots[measure.reach, measure.tag, measure.window].append(measure)
        alike = defaultdict(list)
        for each in slots.values():
            alike[each[0].reach, tuple(sorted({measure.sql for measure in each}))].append(each)
        return [_Query(*key, each) for key, each in alike.items()]

    def run(self, tagged: Tagged, size: int) -> dict[str, pa.Array]:
        windows = [
            (q, slot, tagged.numbers[each[0].tag], *each[0].window)
            for q, query in enumerate(self._queries)
            for slot, each in enumerate(query.slots)
        ]
        if windows:
            columns = list(np.array(windows).T.copy())
            tagged.records.db.put(
                "slots", pa.table(columns, names=["query", "slot", "tag", "within", "lag"])
            )
        found = dict(pair for q in range(len(self._queries)) for pair in self._run(q, tagged, size))
        return {measure.name: found[measure.name] for measure in self.measures}

    def _run(self, number: int, tagged: Tagged, size: int) -> Iterator[tuple[str, pa.Array]]:
        query = self._queries[number]
        is_text = query.slots[0][0].kind == "text"
        shape = (len(query.slots), size)
        grids = [np.full(shape, None if is_text else np.nan) for _ in query.statistics]
        tags = [each[0].tag for each in query.slots]
        has_events = any(tagged.codes[tag] or tagged.is_added_to(tag) for tag in tags)
        for points in _blocks(size) if has_events else ():
            seen = seen_sql(tagged, query.reach, f"(FROM slots WHERE query = {number})", "", points)
            sql = f"SELECT slot, row, {', '.join(query.statistics)} FROM {seen} GROUP BY slot, row"
            for batch in tagged.records.db.batches(sql):
                slot, row, *results = (c.to_numpy(zero_copy_only=False) for c in batch.columns)
                cells = slot * size + row
                for grid, result in zip(grids, results, strict=True):
                    grid.ravel()[cells] = result
        for slot, each in enumerate(query.slots):
            for measure in each:
                cells = grids[query.statistics.index(measure.sql)][slot]
                if is_text:
                    yield measure.name, pa.array(cells, pa.string())
                    continue
                cells = measure.finished(cells)
                values = cells != 0 if measure.kind == "boolean" else cells
                yield measure.name, pa.array(values, mask=~np.isfinite(cells))
