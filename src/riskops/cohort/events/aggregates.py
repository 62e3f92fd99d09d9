"""Aggregates over tagged events. Windows are rows of a table, so the SQL stays short."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from riskops.cohort.events.index_times import IndexTimes
from riskops.cohort.events.plan import LASTING, EventView, Measure, Tag
from riskops.cohort.events.tagged import RESULTS, TaggedEvents
from riskops.core.arrays import Floats
from riskops.core.timestamps import DAY, FOREVER, day_sql, earliest_sql, micros
from riskops.spec.variables import COUNTING

_BLOCK_ROWS = 125_000
_FIRST, _LAST = "arg_min({0}, (time, {0}))", "arg_max({0}, (time, {0}))"
_DAYS_SINCE = f"(any_value(t) - nullif({{}}(time), {-FOREVER})) / {DAY}"
# Rounding hides the order in which threads happened to add the values up.
_SQL = {
    "any": "1",
    "active": "1",
    "count": "count(*)",
    "days": f"len(list_distinct(flatten(list(range({day_sql('greatest(time, opens)')}, "
    f"{day_sql('least(covered_until, t - lag)')} + 1)))))",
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


def measure_sql(measure: Measure) -> str:
    sql = _SQL[measure.aggregate].format(measure.field)
    if measure.bands:
        return f"coalesce({sql}, 1e9)"
    return sql if measure.kind == "text" else f"({sql})::DOUBLE"


def finished(measure: Measure, found: Floats) -> Floats:
    """The variable, from what the query gave. That is NaN without events."""
    if measure.bands:
        limits = np.array([micros(band) / DAY for band in measure.bands])
        return np.where(np.isnan(found), 0.0, 1 + len(limits) - np.searchsorted(limits, found))
    return np.where(np.isnan(found), 0.0, found) if measure.aggregate in COUNTING else found


def seen_sql(tagged: TaggedEvents, view: EventView, times: str, slots: str, on: str = "") -> str:
    """The events that each of a relation of index times sees, through a relation of windows."""
    opens = "t - within"
    if view.since:
        times = f"""(SELECT row, subject, t, max({earliest_sql("time")}) AS anchor
            FROM {times} JOIN {tagged.of(view.since)} USING (subject)
            WHERE available_at <= t GROUP BY ALL)"""
        opens = "greatest(t - within, anchor)"
    available = "result_available_at" if view.column in RESULTS else "available_at"
    lasts = view.column if view.column in LASTING.values() else "time"
    return f"""(SELECT *, {opens} AS opens FROM {tagged.sql} JOIN {slots} USING (tag{on})
        JOIN {times} USING (subject)
        WHERE {available} <= t AND time <= t - lag AND {lasts} >= {opens}
            AND {view.column} IS NOT NULL)"""


def _blocks(times: IndexTimes) -> list[str]:
    """The index times, in blocks whose groups fit in memory."""
    starts, rows = range(0, len(times), _BLOCK_ROWS), times.relation
    blocks = [f"(FROM {rows} WHERE row >= {n} AND row < {n + _BLOCK_ROWS})" for n in starts]
    return blocks if len(blocks) > 1 else [rows]


@dataclass(frozen=True)
class _Query:
    view: EventView
    statistics: tuple[str, ...]
    slots: list[list[Measure]]


class Aggregator:
    """Works out measures at index times."""

    def __init__(self, measures: Sequence[Measure]) -> None:
        self.measures = measures

    @cached_property
    def _queries(self) -> list[_Query]:
        slots = defaultdict(list)
        for measure in self.measures:
            slots[measure.view, measure.tag, measure.window].append(measure)
        alike = defaultdict(list)
        for each in slots.values():
            alike[each[0].view, tuple(sorted({measure_sql(measure) for measure in each}))].append(
                each
            )
        return [_Query(*key, each) for key, each in alike.items()]

    @cached_property
    def _windows(self) -> list[tuple[int, int, Tag, int, int]]:
        return [
            (q, slot, each[0].tag, *each[0].window)
            for q, query in enumerate(self._queries)
            for slot, each in enumerate(query.slots)
        ]

    def run(self, tagged: TaggedEvents, times: IndexTimes) -> dict[str, pa.Array]:
        if not self.measures:
            return {}
        windows = [(q, slot, tagged.numbers[tag], *span) for q, slot, tag, *span in self._windows]
        names = ["query", "slot", "tag", "within", "lag"]
        slots = tagged.source.db.register(
            "windows", pa.table(list(np.array(windows).T.copy()), names)
        )
        numbers = range(len(self._queries))
        found = dict(pair for q in numbers for pair in self._run(q, tagged, times, slots))
        return {measure.name: found[measure.name] for measure in self.measures}

    def _run(
        self, number: int, tagged: TaggedEvents, times: IndexTimes, slots: str
    ) -> Iterator[tuple[str, pa.Array]]:
        query, size = self._queries[number], len(times)
        is_text = query.slots[0][0].kind == "text"
        shape = (len(query.slots), size)
        grids = [np.full(shape, None if is_text else np.nan) for _ in query.statistics]
        tags = [each[0].tag for each in query.slots]
        has_events = any(tagged.codes[tag] or tagged.is_added_to(tag) for tag in tags)
        for block in _blocks(times) if has_events else ():
            seen = seen_sql(tagged, query.view, block, f"(FROM {slots} WHERE query = {number})")
            statistics = ", ".join(map(tagged.counting, query.statistics))
            sql = f"SELECT slot, row, {statistics} FROM {seen} GROUP BY slot, row"
            for batch in tagged.source.db.batches(sql):
                slot, row, *results = (c.to_numpy(zero_copy_only=False) for c in batch.columns)
                cells = slot * size + row
                for grid, result in zip(grids, results, strict=True):
                    grid.ravel()[cells] = result
        for slot, each in enumerate(query.slots):
            for measure in each:
                cells = grids[query.statistics.index(measure_sql(measure))][slot]
                if is_text:
                    yield measure.name, pa.array(cells, pa.string())
                    continue
                cells = finished(measure, cells)
                values = cells != 0 if measure.kind == "boolean" else cells
                yield measure.name, pa.array(values, mask=~np.isfinite(cells))
