"""A version's past, worked out once. A check reads again only the blocks that something touched.

A block is up to 1,024 of a version's predictions, in the order of the log. Its counts, its sums for
each day and its judged rows are stored. All of it can be worked out again from the log.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskops.core.clock import to_micros
from riskops.core.frozen import Frozen
from riskops.core.masking import masked
from riskops.monitoring.logged import BlockJudge
from riskops.monitoring.outcomes import OutcomeProgress
from riskops.monitoring.periods import CalibrationPeriod, DailySums, calibration_periods
from riskops.prediction_log.changes import LogChanges, LogPosition
from riskops.prediction_log.database import Database

_BLOCK_ROWS = 1024
_TRAFFIC_HOURS = 10 * 7 * 24 + 24
_RECENT_ROWS, _RECENT_EVENTS, _MAX_RECENT_ROWS = 20_000, 1000, 300_000
_SOURCE_BLOCKS = 50
_OWN = "model = ? AND version = ?"
_SUMS = ", ".join(
    f"sum({n})" for n in ("due", "arrived", "judged", "observed", "expected", "variance")
)


class FollowedLog(Frozen):
    position: LogPosition = LogPosition()
    traffic: dict[int, tuple[int, int]] = {}
    """For each recent hour, its predictions and the time of the last."""
    was_champion: bool = False


class VersionHistory:
    """The caller holds the model's lock. An update that is cut short is made good by the next."""

    def __init__(self, which: tuple[str, int], database: Database, log: LogChanges) -> None:
        self._which, self._database, self._log = which, database, log
        found = self._select(f"SELECT state FROM followed WHERE {_OWN}")
        self.followed = FollowedLog.model_validate_json(found[0][0]) if found else FollowedLog()

    def update(self, judge: BlockJudge, is_champion: bool) -> None:
        seen, now = self.followed.position, self._log.position(self._which[0])
        blocks = self._select(
            "SELECT first_cursor, last_cursor, closed, overdue, next_closing FROM blocks "
            f"WHERE {_OWN} ORDER BY first_cursor"
        )
        stale = self._stale(blocks, seen, now, judge)
        last = blocks[-1] if blocks else (0, 0)
        growing = self._cursors(last[0])
        is_grown = False
        for cursors in self._log.new_cursors(self._which, max(seen.cursor, last[1]), now.cursor):
            growing, is_grown = growing + cursors, True
            while len(growing) > _BLOCK_ROWS:
                self._store(growing[:_BLOCK_ROWS], judge)
                growing = growing[_BLOCK_ROWS:]
        if is_grown:
            self._store(growing, judge)
        for first in sorted(stale - {last[0]} if is_grown else stale):
            self._store(self._cursors(first), judge)
        self._forget_pruned()
        was_champion = self.followed.was_champion or is_champion
        self.followed = FollowedLog(
            position=now, traffic=self._traffic(seen, now), was_champion=was_champion
        )
        with self._database.transaction() as db:
            db.execute(
                "INSERT INTO followed VALUES (?, ?, ?) "
                "ON CONFLICT (model, version) DO UPDATE SET state = excluded.state",
                (*self._which, self.followed.model_dump_json()),
            )

    def cursors_after(self, cursor: int, most: int) -> list[int]:
        """The latest of the predictions past a cursor."""
        query = f"SELECT first_cursor FROM blocks WHERE {_OWN} AND last_cursor > ? ORDER BY 1 DESC"
        firsts = self._select(f"{query} LIMIT {most // _BLOCK_ROWS + 2}", cursor)
        return [c for (first,) in firsts[::-1] for c in self._cursors(first) if c > cursor][-most:]

    def days(self, version: int | None = None) -> DailySums:
        query = f"SELECT day, {_SUMS} FROM block_days WHERE {_OWN} GROUP BY day ORDER BY day"
        with self._database.transaction(write=False) as db:
            return DailySums.of(
                db.execute(query, (self._which[0], version or self._which[1])).fetchall()
            )

    def periods(self, own: DailySums) -> list[CalibrationPeriod]:
        """Of this version, whose days are given, and of each that has been the champion."""
        found = list(calibration_periods(self._which[1], own))
        for version, state in self._select(
            "SELECT version, state FROM followed WHERE model = ? AND version != ?"
        ):
            if FollowedLog.model_validate_json(state).was_champion:
                found += calibration_periods(version, self.days(version))
        return sorted(found, key=lambda period: period.first)

    def progress(self, days: DailySums) -> tuple[OutcomeProgress, int, int]:
        """Also how many had the event too early to be judged, and how many were trained on."""
        query = f"SELECT sum(waiting), sum(early), sum(in_training) FROM blocks WHERE {_OWN}"
        waiting, early, in_training = (int(each or 0) for each in self._select(query)[0])
        due, arrived, judged = (int(each.sum()) for each in (days.due, days.arrived, days.judged))
        progress = OutcomeProgress(
            judged=masked(judged),
            waiting=masked(waiting),
            overdue=masked(due - arrived),
            held_back=masked(arrived - judged),
        )
        return progress, early, in_training

    def recent_judged(self, since: datetime | None = None) -> pa.Table | None:
        """The judged rows from a time; or else the latest, enough for the calibration test."""
        query = f"SELECT first_cursor FROM blocks WHERE {_OWN} AND last_time >= ?"
        start = to_micros(since or datetime.min)
        tables, rows, expected = [], 0, 0.0
        for (first,) in self._select(f"{query} ORDER BY last_time DESC, 1 DESC", start):
            tables.append(pa.ipc.open_stream(self._stored("judged", first)).read_all())
            rows, expected = rows + len(tables[-1]), expected + pc.sum(tables[-1]["risk"]).as_py()
            is_enough = not since and rows >= _RECENT_ROWS and expected >= _RECENT_EVENTS
            if is_enough or rows >= _MAX_RECENT_ROWS:
                break
        if not tables:
            return None
        table = pa.concat_tables(tables[::-1], promote_options="default").sort_by("index_time")
        return table.filter(pc.greater_equal(table["index_time"], since)) if since else table

    def _stale(
        self, blocks: list[Any], seen: LogPosition, now: LogPosition, judge: BlockJudge
    ) -> set[int]:
        if not blocks:
            return set()
        ends = [block[1] for block in blocks]

        def holding(pieces: Iterable[list[int]]) -> Iterator[Any]:
            places = {bisect_left(ends, c) for piece in pieces for c in piece if c >= blocks[0][0]}
            return (blocks[place] for place in places if place < len(blocks))

        but_messages = seen.model_copy(update={"message": now.message})
        only_messages = now.model_copy(update={"message": seen.message})
        stale = [*holding(self._log.touched(self._which, but_messages, now))]
        # An outcome changes nothing in a block whose windows are all still open.
        stale += [b for b in holding(self._log.touched(self._which, only_messages, now)) if b[2]]
        stale += [b for b in blocks if b[4] is not None and b[4] <= to_micros(judge.now)]
        if judge.source:  # A source does not say what has changed in it.
            closed = [block for block in blocks if block[2]]
            stale += [*closed[-_SOURCE_BLOCKS:], *(block for block in closed if block[3])]
        return {block[0] for block in stale}

    def _store(self, cursors: Sequence[int], judge: BlockJudge) -> None:
        if not cursors:
            return
        block, key = judge.block(cursors), (*self._which, cursors[0])
        judged, sink = block.judged, pa.BufferOutputStream()
        if judged is not None:
            options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
            with pa.ipc.new_stream(sink, judged.schema, options=options) as writer:
                writer.write_table(judged)
        last_time = to_micros(pc.max(judged["index_time"]).as_py()) if judged else None
        counts = (block.waiting, block.closed, block.early, block.in_training, block.overdue)
        packed = (np.array(cursors, "<i8").tobytes(), sink.getvalue().to_pybytes())
        with self._database.transaction() as db:
            for table in ("blocks", "block_rows", "block_days"):
                db.execute(f"DELETE FROM {table} WHERE {_OWN} AND first_cursor = ?", key)
            summary = (*key, cursors[-1], *counts, block.next_closing, last_time)
            db.execute(f"INSERT INTO blocks VALUES (?{', ?' * 10})", summary)
            db.execute("INSERT INTO block_rows VALUES (?, ?, ?, ?, ?)", (*key, *packed))
            days = [(*key, *day) for day in block.days]
            db.executemany(f"INSERT INTO block_days VALUES (?{', ?' * 9})", days)

    def _forget_pruned(self) -> None:
        """Rows go when the log's retention takes theirs. Their days' sums stay."""
        query = f"SELECT first_cursor FROM block_rows WHERE {_OWN} ORDER BY 1 LIMIT 1"
        while (oldest := self._select(query)) and not self._log.holds(self._cursors(*oldest[0])):
            where, key = f"WHERE {_OWN} AND first_cursor = ?", (*self._which, *oldest[0])
            with self._database.transaction() as db:
                db.execute(f"DELETE FROM block_rows {where}", key)
                db.execute(f"UPDATE blocks SET last_time = NULL, next_closing = NULL {where}", key)

    def _traffic(self, seen: LogPosition, now: LogPosition) -> dict[int, tuple[int, int]]:
        is_voided = now.void > seen.void
        hours = {} if is_voided else dict(self.followed.traffic)
        after = 0 if is_voided else seen.cursor
        for hour, count, last in self._log.traffic(self._which, after, now.cursor):
            before = hours.get(hour, (0, 0))
            hours[hour] = before[0] + count, max(before[1], last)
        first = max(hours, default=0) - _TRAFFIC_HOURS
        return {hour: hours[hour] for hour in sorted(hours) if hour >= first}

    def _cursors(self, first: int) -> list[int]:
        return list(np.frombuffer(self._stored("cursors", first), "<i8").tolist())

    def _stored(self, column: str, first: int) -> bytes:
        query = f"SELECT {column} FROM block_rows WHERE {_OWN} AND first_cursor = ?"
        return next((content for (content,) in self._select(query, first)), b"")

    def _select(self, query: str, *more: Any) -> list[Any]:
        with self._database.transaction(write=False) as db:
            return list(db.execute(query, (*self._which, *more)))
