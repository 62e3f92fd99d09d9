"""One patient's events, as a caller sends them, read by the adapter that training used."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import Any

import pyarrow as pa

from riskops.core.errors import DataError, did_you_mean
from riskops.core.timestamps import DAY, FOREVER, end_of, micros
from riskops.sources.adapter import SENT_COLUMNS, Adapter, SentEvent
from riskops.sources.engines.workspace import RequestWorkspace
from riskops.sources.events import EVENT_COLUMNS, Code, EventSource, SourceProfile, typed_events

TimeLike = str | date | datetime

EVENT_FIELDS: dict[str, tuple[str, str]] = {
    "code": ("string", "As the source writes it"),
    "time": ("string", "ISO 8601"),
    "value": ("number", "A numeric result"),
    "unit": ("string", "The unit of `value`"),
    "text": ("string", "A result in words, or one such as `>6`"),
    "abnormal": ("boolean", "Whether the result is outside its normal range"),
    "end": ("string", "Null while it is still going on"),
    "domain": ("string", "Such as condition, drug, measurement or visit"),
    "source_code": ("string", "The code before it was mapped to a standard one"),
    "setting": ("string", "Such as inpatient, emergency or outpatient"),
    "known": ("string", "When it was put on record"),
    "visit_end": ("string", "When its visit ended; null while that goes on"),
}
"""The JSON type and the meaning of each field that an event may have in any format."""

_AS_SENT = ("value", "text", "abnormal", "setting", "visit_end")
_EPOCH = datetime(1970, 1, 1)
_ISO = "ISO 8601, such as 2024-03-01 or 2024-03-01T14:30"


def _microseconds(time: TimeLike, midnight_is_a_date: bool) -> int:
    if isinstance(time, str):
        time = (datetime if len(time) > 10 else date).fromisoformat(time)
    if not isinstance(time, datetime):
        return end_of(time)
    exact = micros((time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time) - _EPOCH)
    return exact + DAY - 1 if midnight_is_a_date and not exact % DAY else exact


def read_time(time: TimeLike, what: str, midnight_is_a_date: bool = False) -> int:
    """ISO 8601. A time with a zone becomes UTC, and a date the end of its day."""
    try:
        return _microseconds(time, midnight_is_a_date)
    except (ValueError, TypeError, OverflowError):
        raise DataError(f"{what} must be {_ISO}.") from None


class EventReader:
    """Reads requests for one model. `reads` gives what the model reads of a code's events."""

    def __init__(
        self, adapter: Adapter[Any], profile: SourceProfile, reads: Callable[[Code], set[str]]
    ) -> None:
        self.adapter, self._profile = adapter, profile
        self.fields = EVENT_FIELDS | {n: ("number", m) for n, m in adapter.number_fields.items()}
        self._known_fields = frozenset(self.fields)
        self._schema = pa.schema(
            {"entry": pa.int64(), "subject": pa.int64()}
            | SENT_COLUMNS
            | dict.fromkeys(adapter.number_fields, pa.float64())
        )
        self._columns = {name: name for name in _AS_SENT} | dict(adapter.request_columns(profile))
        rule = self._columns.get("available_at", "NULL")
        self._columns["available_at"] = f"greatest(known, {rule})"
        exact = profile.exact_midnights
        self._exact_midnights = None if exact is None else set(exact)
        self._reads = reads
        self._tables = {code: table for table, codes in profile.tables.items() for code in codes}
        self._entry = lru_cache(maxsize=50_000)(self._describe)

    def index_time(self, time: TimeLike, what: str) -> int:
        return read_time(time, what, self.adapter.midnight_is_a_date or self._profile.dated_index)

    def read(self, events: Sequence[SentEvent]) -> "RequestSource":
        entries: dict[tuple[str, ...], int] = {}
        microseconds = lru_cache(maxsize=None)(_microseconds)
        rows = []
        for i, event in enumerate(events, 1):
            try:
                rows.append(self._row(event, entries, microseconds))
            except (ValueError, TypeError, OverflowError):
                raise DataError(f"Event {i}: write times as {_ISO}.") from None
            except DataError as error:
                raise DataError(f"Event {i}: {error}") from None
        self._require_known_fields(events, entries)
        db = RequestWorkspace()
        sent = db.register("sent", self._table(rows))
        typed = db.table(typed_events(["entry"], self._columns, sent))
        codes = [self._entry(*entry)[0] for entry in entries]
        return RequestSource(db, self.adapter, typed, codes)

    def _require_known_fields(
        self, events: Sequence[SentEvent], entries: Iterable[tuple[str, ...]]
    ) -> None:
        """A caller may leave out nulls, but one who never sends a field has overlooked it."""
        described = (self._entry(*entry) for entry in entries)
        needed = {
            n for code, reads, _ in described for n in self.adapter.fields_needed(code, reads)
        }
        for name in sorted(needed):
            fields = (name, *self.adapter.stand_ins.get(name, ()))
            if not any(field in event for event in events for field in fields):
                how = "when each was put on record" if name == "known" else "null if it is missing"
                raise DataError(f"The model reads `{name}`, and no event has it. Send it: {how}.")

    def _describe(
        self, name: str, source_code: str, domain: str, unit: str
    ) -> tuple[Code, set[str], bool]:
        """A code, what the model reads of its events, and whether their midnights are dates."""
        table = self._tables.get(name, "")
        code = self.adapter.describe(Code((), name, source_code, domain, unit, table=table))
        exact = self._exact_midnights
        return code, self._reads(code), exact is not None and code.code not in exact

    def _row(
        self,
        event: SentEvent,
        entries: dict[tuple[str, ...], int],
        microseconds: Callable[[Any, bool], int],
    ) -> tuple[Any, ...]:
        """Values for `_schema`."""
        if not isinstance(event, dict) or not event.get("code") or "time" not in event:
            raise DataError("an event needs `code` and `time`.")
        if not self._known_fields.issuperset(event):
            name = str(min(event.keys() - self.fields))[:50]
            raise DataError(
                f"`{name}` is not a field of an event.{did_you_mean(name, self.fields)}"
            )
        get = event.get
        if event["time"] is None and not self.adapter.allows_untimed_events:
            raise DataError("`time` is empty.")
        entry = tuple([str(get(name) or "") for name in ("code", "source_code", "domain", "unit")])
        code, reads, dated = self._entry(*entry)
        if "domain" in reads and get("domain", "") == "":
            raise DataError("this model counts whole domains, so each event needs its `domain`.")
        self.adapter.check_event(event, code, reads, self._profile)
        time, end, known, visit_end = get("time"), get("end"), get("known"), get("visit_end")
        return (
            entries.setdefault(entry, len(entries)),
            0,
            code.domain if self._profile.states_domains else "",
            code.table,
            -FOREVER if time is None else microseconds(time, dated),
            None if end is None else microseconds(end, dated),
            "end" in event,
            None if known is None else microseconds(known, dated),
            microseconds(visit_end, dated)
            if visit_end is not None
            else (FOREVER if "visit_end" in event else None),
            get("value"),
            get("text"),
            get("abnormal"),
            get("setting"),
            *map(get, self.adapter.number_fields),
        )

    def _table(self, rows: list[tuple[Any, ...]]) -> pa.Table:
        columns = list(zip(*rows, strict=True)) or [()] * len(self._schema)
        arrays = []
        for field, cells in zip(self._schema, columns, strict=True):
            try:
                arrays.append(pa.array(cells, field.type))
            except (pa.ArrowException, OverflowError, UnicodeError):
                kinds = {pa.float64(): "a number", pa.bool_(): "true or false"}
                kind = kinds.get(field.type, "text")
                raise DataError(f"An event's `{field.name}` must be {kind}.") from None
        return pa.table(arrays, schema=self._schema)


class RequestSource(EventSource):
    """The patient is subject 0. What else is known of them comes with the request's own fields."""

    keys = ("entry",)
    subject_type = pa.int64()
    patients = periods = ""

    def __init__(
        self, db: RequestWorkspace, adapter: Adapter[Any], events: pa.Table, codes: list[Code]
    ) -> None:
        self.db, self._adapter, self._described = db, adapter, codes
        self._relation = db.register("events", events)
        stated = (name for name in EVENT_COLUMNS if events[name].null_count < len(events))
        self.columns = {*stated, "visit_end"}

    def dictionary(self) -> Iterator[Code]:
        for entry, code in enumerate(self._described):
            yield replace(code, key=(entry,))

    def events(self, codes: Sequence[Code], needs: set[str]) -> str:
        visits = [code for code in self.codes if code.domain == "visit"]
        return self._adapter.request_events(self._relation, visits, needs)
