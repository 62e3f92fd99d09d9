"""What formats share whose records are one long list of events, with no observation periods."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from riskops.core.errors import DataError
from riskops.core.sql import among, literal
from riskops.core.timestamps import DAY, FOREVER, day_sql, end_of
from riskops.sources.adapter import Adapter
from riskops.sources.calendar import Calendar
from riskops.sources.engines.workspace import Workspace
from riskops.sources.events import Code, EventSource
from riskops.spec.data import FlatData, RecordsData

FlatDataT = TypeVar("FlatDataT", bound=FlatData)

_MAX_LISTED = 2000
_NO_PATIENTS = "(SELECT '' AS subject, 0 AS birth, '' AS sex, '' AS race, '' AS ethnicity LIMIT 0)"


class FlatAdapter(Adapter[FlatDataT]):
    def request_events(self, source: EventSource, events: str, needs: set[str]) -> str:
        if "visit_end" not in needs:
            return f"FROM {events}"
        visits = [code for code in source.codes if code.domain == "visit"]
        return _with_visit_ends(source, f"FROM {events}", events, "entry", visits)

    @classmethod
    def keys_at(cls, location: Path | str, like: RecordsData) -> dict[str, Any]:
        until = like.observed_until if isinstance(like, FlatData) else "last_event"
        return {cls.key: str(location), "observed_until": until}


class FlatSource(EventSource):
    """A subclass sets `relation`: the event table, whose keys are `code` and any of `unit`,
    `domain` and `origin`, the part of the source that an event is from.
    """

    relation: str
    everyone: str
    """The same, for every patient, even where only some are read."""
    keys: tuple[str, ...] = ("code", "unit", "domain")

    def __init__(self, db: Workspace, data: FlatData) -> None:
        self.db, self._until = db, data.observed_until
        days = (day for day in (data.as_of, data.observed_until) if isinstance(day, date))
        self.data_cutoff = end_of(min(days, default=None))
        if self._until != "last_event":
            self.common_end = self.data_cutoff

    @property
    def dated(self) -> str:
        """A relation of each event's keys and its `day`, in days since 1970."""
        day = f"{day_sql(f'nullif(time, {-FOREVER})')} - {day_sql('0')}"
        return f"(SELECT *, {day} AS day FROM {self.relation})"

    def dictionary(self) -> Iterator[Code]:
        query = f"SELECT {', '.join(self.keys)}, count(*), max(day) FROM {self.dated} GROUP BY ALL"
        for *key, events, latest in self.db.run(query):
            stated = dict(zip(self.keys, key, strict=True))
            table = stated.pop("origin", stated.get("domain", ""))
            if key[0] is not None:
                yield Code(tuple(key), **stated, events=events, table=table, last_day=latest)

    @cached_property
    def calendar(self) -> Calendar:
        tables: dict[str, dict[int, int]] = defaultdict(dict)
        groups = "day" if self._table_sql == "''" else f"{self._table_sql}, day"
        query = f"SELECT {self._table_sql}, day, count(*) FROM {self.dated} GROUP BY {groups}"
        for table, day, records in self.db.run(query):
            if day is not None:
                tables[table][day] = records
        return Calendar(tables)

    def has_records(self, table: str, since: int | None) -> bool:
        start = -FOREVER if since is None else since * DAY
        recent = f"time BETWEEN {start} AND {(self.calendar.today + 1) * DAY}"
        test = f"{self._table_sql} = {literal(table)} AND {'true' if since is None else recent}"
        return bool(self.db.run(f"SELECT 1 FROM {self.everyone} WHERE {test} LIMIT 1"))

    @property
    def _table_sql(self) -> str:
        return next((key for key in ("origin", "domain") if key in self.keys), "''")

    def events(self, codes: Sequence[Code], needs: set[str]) -> str:
        wanted = {code.key[0] for code in codes}
        test = among("code", wanted) if len(wanted) <= _MAX_LISTED else "true"
        query = f"SELECT * FROM {self.relation} WHERE {test}"
        if "visit_end" not in needs:
            return query
        visits = [code for code in self.codes if code.domain == "visit"]
        if not visits or "end_time" not in self.columns:
            raise DataError(
                "`known: visit_end` needs visits that have an end, and these records have none. "
                "Use `day_end` or a delay."
            )
        return _with_visit_ends(self, query, self.relation, "code", visits)

    @property
    def patients(self) -> str:
        return _NO_PATIENTS

    @cached_property
    def periods(self) -> str:
        period_end = "latest" if self._until == "last_event" else self.data_cutoff
        query = f"""SELECT subject, earliest AS period_start, {period_end} AS period_end
            FROM ({self.spans()})"""
        return self.db.materialize("periods", query)

    def spans(self) -> str:
        """A query for the `earliest` and `latest` time at which each `subject` was observed."""
        return f"""SELECT subject, min(time) AS earliest, max(time) AS latest FROM {self.relation}
            WHERE time > {-FOREVER} GROUP BY subject"""


def _with_visit_ends(
    source: EventSource, query: str, events: str, key: str, visits: Iterable[Code]
) -> str:
    """An event belongs to the visits during which it happened, unless it names its visit's end."""
    is_visit = among(f"v.{key}", (code.key[0] for code in visits))
    return f"""SELECT e.* REPLACE (coalesce(e.visit_end, (
        SELECT max(v.end_time) FROM {events} v WHERE {is_visit}
        AND NOT {source.never_closed_sql("v.time", "v.end_time")}
        AND v.subject = e.subject AND e.time BETWEEN v.time AND v.end_time)) AS visit_end)
    FROM ({query}) e"""
