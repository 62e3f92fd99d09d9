"""Following the log: what is new since a position, at a cost that ignores all that came before."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa

from riskops.core.frozen import Frozen
from riskops.prediction_log.database import Database, select_among
from riskops.prediction_log.reading import SELECT_ENTRIES, entries_table
from riskops.prediction_log.schema import IS_VOID

_STEP = 50_000
_HOUR = 3_600_000_000
# `model || ''` keeps a planner to the range of serial numbers, and off the model's whole index.
_NEW = "cursor > ? AND cursor <= ? AND model || '' = ?"
_SCORED = f"{_NEW} AND version = ? AND not_scorable IS NULL"
_TRAFFIC = f"""
SELECT logged_at / {_HOUR}, sum(CASE WHEN {IS_VOID} THEN 0 ELSE 1 END), max(logged_at)
FROM predictions p WHERE {_SCORED} GROUP BY 1
"""
_BY_ID = "SELECT cursor, episode FROM predictions WHERE model = ? AND version = ? AND id IN ({})"
_BY_KEY = "SELECT cursor, episode FROM predictions WHERE version = ? AND prediction_id IN ({})"


class LogPosition(Frozen):
    """The last prediction, outcome message and void of its model that a reader has seen."""

    cursor: int = 0
    message: int = 0
    void: int = 0


class LogChanges:
    def __init__(self, database: Database) -> None:
        self._database = database

    def position(self, model: str) -> LogPosition:
        """Nothing before it can still appear, though ids need not commit in order."""
        return LogPosition(
            cursor=self._database.last_settled("predictions", "cursor"),
            message=self._database.last_settled("outcome_messages", "message"),
            void=self._rows("SELECT max(void) FROM voids WHERE model = ?", model)[0][0] or 0,
        )

    def holds(self, cursors: Sequence[int]) -> bool:
        """Whether pruning has left any of these predictions."""
        return bool(self._among("SELECT 1 FROM predictions WHERE cursor IN ({}) LIMIT 1", cursors))

    def new_cursors(self, version: tuple[str, int], after: int, last: int) -> Iterator[list[int]]:
        """A version's predictions, in order and in pieces."""
        query = f"SELECT cursor FROM predictions WHERE {_SCORED} ORDER BY cursor"
        for rows in self._in_steps(query, after, last, *version):
            yield [cursor for (cursor,) in rows]

    def traffic(
        self, version: tuple[str, int], after: int, last: int
    ) -> Iterator[tuple[int, int, int]]:
        """Each hour since 1970, its predictions that are not void, and the time of its last."""
        for rows in self._in_steps(_TRAFFIC, after, last, *version):
            yield from ((hour, int(count), latest) for hour, count, latest in rows)

    def touched(
        self, version: tuple[str, int], seen: LogPosition, now: LogPosition
    ) -> Iterator[list[int]]:
        """The cursors of predictions for whose episodes something has come in between."""
        model, number = version
        messages = "outcome_messages WHERE message > ? AND message <= ? AND model || '' = ?"
        sources = [
            (f"predictions WHERE {_NEW}", seen.cursor, now.cursor),
            (messages, seen.message, now.message),
        ]
        if now.void > seen.void:
            is_new = IS_VOID.replace("WHERE", f"WHERE v.void > {seen.void} AND")
            sources.append((f"predictions p WHERE {_NEW} AND {is_new}", 0, seen.cursor))
        for source, after, last in sources:
            for rows in self._in_steps(f"SELECT id, episode FROM {source}", after, last, model):
                episodes = {episode for _, episode in rows}
                ids, keys = {i for i, _ in rows} - {None}, {e for i, e in rows if i is None}
                found = self._among(_BY_ID, ids, model, number) + self._among(_BY_KEY, keys, number)
                yield [cursor for cursor, e in found if e in episodes or None in episodes]

    def entries(self, version: tuple[str, int], cursors: Sequence[int]) -> pa.Table:
        """As `PredictionLog.read` gives them, with any that a rerun has superseded."""
        with self._database.transaction(write=False) as db:
            rows = select_among(db, f"{SELECT_ENTRIES} WHERE cursor IN ({{}})", cursors)
            return entries_table(db, version, sorted(rows), variables=True)

    def challenger_risks(self, prediction_ids: Iterable[str]) -> list[tuple[int, str, float]]:
        """Each challenger's version, the champion's prediction and the challenger's risk."""
        query = "SELECT version, champion_prediction_id, risk FROM predictions WHERE "
        return self._among(
            f"{query} risk IS NOT NULL AND champion_prediction_id IN ({{}})", prediction_ids
        )

    def _in_steps(self, query: str, after: int, last: int, *more: Any) -> Iterator[list[Any]]:
        for start in range(after, last, _STEP):
            if rows := self._rows(query, start, min(start + _STEP, last), *more):
                yield rows

    def _rows(self, query: str, *parameters: Any) -> list[Any]:
        with self._database.transaction(write=False) as db:
            return list(db.execute(query, parameters))

    def _among(self, query: str, values: Iterable[Any], *before: Any) -> list[Any]:
        with self._database.transaction(write=False) as db:
            return select_among(db, query, values, *before)
