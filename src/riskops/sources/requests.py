"""One patient's events, as a caller sends them, read by the adapter that training used."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple

import pyarrow as pa

from riskops.core.errors import DataError, did_you_mean
from riskops.core.timestamps import DAY, FOREVER, SECOND, TimeRule, end_of, micros
from riskops.sources.adapter import SENT_COLUMNS, Adapter, SentEvent
from riskops.sources.calendar import Calendar
from riskops.sources.engines.workspace import RequestWorkspace
from riskops.sources.events import (
    EVENT_COLUMNS,
    LONGEST_STAY,
    Code,
    EventSource,
    SourceProfile,
    is_icd,
    typed_events,
)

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
    "id": ("string", "Its row's id. An event that is sent twice under one id counts once"),
}
"""The JSON type and the meaning of each field that an event may have in any format."""

_AS_SENT = ("value", "text", "abnormal", "setting", "visit_end", "record")
_EPOCH = datetime(1970, 1, 1)
_ROUGHLY = TimeRule(zone="UTC")
"""For a time such as a birth's, where a few hours change nothing."""
_ISO = "ISO 8601, such as 2024-03-01 or 2024-03-01T14:30"


def _microseconds(rule: TimeRule, time: TimeLike, midnight_is_a_date: bool) -> int:
    if isinstance(time, str):
        time = (datetime if len(time) > 10 else date).fromisoformat(time)
    if not isinstance(time, datetime):
        if rule.offsets_only:
            raise rule.needs_zone("a date")
        return end_of(time)
    exact = micros(rule.local(time) - _EPOCH)
    clock = exact % DAY
    is_date = clock >= DAY - SECOND or (midnight_is_a_date and not clock)
    return exact - clock + DAY - 1 if is_date else exact


def read_time(
    time: TimeLike, what: str, midnight_is_a_date: bool = False, rule: TimeRule = _ROUGHLY
) -> int:
    """ISO 8601, as the source's clock showed it. A date is the end of its day."""
    try:
        return _microseconds(rule, time, midnight_is_a_date)
    except (ValueError, TypeError, OverflowError):
        raise DataError(f"{what} must be {_ISO}.") from None


class _Entry(NamedTuple):
    code: Code
    reads: set[str]
    """What the model reads of its events."""
    midnight_is_a_date: bool
    is_diagnosis: bool


class EventReader:
    """Reads requests for one model. `reads` gives what the model reads of a code's events."""

    def __init__(
        self,
        adapter: Adapter[Any],
        profile: SourceProfile,
        times: TimeRule,
        reads: Callable[[Code], set[str]],
    ) -> None:
        self.adapter, self._profile, self._times = adapter, profile, times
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

    def index_time(self, time: TimeLike, what: str, rule: TimeRule | None = None) -> int:
        is_date = self.adapter.midnight_is_a_date or self._profile.dated_index
        return read_time(time, what, is_date, rule or self._times)

    def read(self, events: Sequence[SentEvent], index_time: int) -> "RequestSource":
        entries: dict[tuple[str, ...], int] = {}
        microseconds = lru_cache(maxsize=None)(partial(_microseconds, self._times))
        rows = []
        for i, event in enumerate(events, 1):
            try:
                rows.append(self._row(event, entries, microseconds, index_time))
            except (ValueError, TypeError, OverflowError):
                raise DataError(f"Event {i}: write times as {_ISO}.") from None
            except DataError as error:
                raise DataError(f"Event {i}: {error}") from None
        self._require_known_fields(events, entries)
        db = RequestWorkspace()
        sent = db.register("sent", self._table(rows))
        typed = db.table(typed_events(["entry"], self._columns, sent))
        codes = [self._entry(*entry)[0] for entry in entries]
        sends_ends = any(
            "end" in event
            for event, row in zip(events, rows, strict=True)
            if codes[row[0]].domain == "visit"
        )
        return RequestSource(db, self.adapter, typed, codes, index_time, sends_ends)

    def _require_known_fields(
        self, events: Sequence[SentEvent], entries: Iterable[tuple[str, ...]]
    ) -> None:
        """A caller may leave out nulls, but one who never sends a field has overlooked it."""
        described = (self._entry(*entry) for entry in entries)
        needed = {
            n for code, reads, *_ in described for n in self.adapter.fields_needed(code, reads)
        }
        for name in sorted(needed):
            fields = (name, *self.adapter.stand_ins.get(name, ()))
            if not any(field in event for event in events for field in fields):
                how = "when each was put on record" if name == "known" else "null if it is missing"
                raise DataError(f"The model reads `{name}`, and no event has it. Send it: {how}.")

    def _describe(self, name: str, source_code: str, domain: str, unit: str) -> "_Entry":
        table = self._tables.get(name, "")
        code = self.adapter.describe(Code((), name, source_code, domain, unit, table=table))
        exact = self._exact_midnights
        is_diagnosis = code.domain == "condition" or any(map(is_icd, code.names))
        has_dates = exact is not None and code.code not in exact
        return _Entry(code, self._reads(code), has_dates, is_diagnosis)

    def _row(
        self,
        event: SentEvent,
        entries: dict[tuple[str, ...], int],
        microseconds: Callable[[Any, bool], int],
        index_time: int,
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
        code, reads, dated, is_diagnosis = self._entry(*entry)
        if "domain" in reads and get("domain", "") == "":
            raise DataError("this model counts whole domains, so each event needs its `domain`.")
        self.adapter.check_event(event, code, reads, self._profile)
        time, end, known, visit_end = get("time"), get("end"), get("known"), get("visit_end")
        start = -FOREVER if time is None else microseconds(time, dated)
        visit_goes_on = "visit_end" in event and start >= index_time - LONGEST_STAY
        return (
            entries.setdefault(entry, len(entries)),
            0,
            code.domain if self._profile.states_domains else "",
            code.table,
            start,
            None if end is None else microseconds(end, dated),
            "end" in event,
            None if known is None else microseconds(known, dated),
            microseconds(visit_end, dated)
            if visit_end is not None
            else (FOREVER if visit_goes_on else None),
            get("value"),
            get("text"),
            get("abnormal"),
            get("setting"),
            is_diagnosis,
            self._record(event) if "record" in reads else None,
            *map(get, self.adapter.number_fields),
        )

    def _record(self, event: SentEvent) -> int | None:
        """One diagnosis under two codes has one id."""
        if (own := event.get("id")) is not None:
            parts = [str(own), event["time"], event.get("value"), event.get("domain")]
            return hash(repr(parts)) % 2**64
        return None if self._profile.has_lookalikes else hash(repr(sorted(event.items()))) % 2**64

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
        self,
        db: RequestWorkspace,
        adapter: Adapter[Any],
        events: pa.Table,
        codes: list[Code],
        index_time: int,
        sends_ends: bool,
    ) -> None:
        self._times, self.asked_at, self._sends_ends = events["time"], index_time, sends_ends
        self.db, self._adapter, self._described = db, adapter, codes
        self._relation = db.register("events", events)
        stated = (name for name in EVENT_COLUMNS if events[name].null_count < len(events))
        self.columns = {*stated, "end_time", "visit_end"}

    @property
    def knows_ends(self) -> bool:
        return self._sends_ends

    @cached_property
    def calendar(self) -> Calendar:
        """The index time stands for the present."""
        times = self._times.to_numpy()
        days = dict.fromkeys((times[times > -FOREVER] // DAY).tolist(), 1)
        return Calendar({"": days, "index": {(self.asked_at or 0) // DAY: len(days) + 1}})

    @cached_property
    def _present_sql(self) -> str:
        """Not a literal, so that one planned query serves every request."""
        return f"(FROM {self.db.register('present', pa.table({'t': [self.asked_at]}))})"

    def dictionary(self) -> Iterator[Code]:
        for entry, code in enumerate(self._described):
            yield replace(code, key=(entry,))

    def events(self, codes: Sequence[Code], needs: set[str]) -> str:
        return self._adapter.request_events(self, self._relation, needs)
