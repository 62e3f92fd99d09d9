"""One patient's records, as a caller sends them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import Any

import pyarrow as pa

from riskops.core.errors import DataError, did_you_mean
from riskops.sources.records.base import Code, Records, SmallWorkspace
from riskops.sources.records.clock import DAY, FOREVER, end_of, micros
from riskops.sources.records.meds import describe_code

Moment = str | date | datetime
Event = Mapping[str, Any]

_DESCRIBING = ("code", "source_code", "domain", "unit")
FIELDS = (
    *_DESCRIBING, "time", "value", "text", "abnormal", "setting", "end", "known", "visit_end"
)  # fmt: skip
_KNOWN_FIELDS = frozenset(FIELDS)
_SCHEMA = pa.schema(
    dict.fromkeys(
        ("entry", "subject", "time", "finish", "known", "settled", "visit_end"), pa.int64()
    )
    | {"value": pa.float64(), "text": pa.string(), "abnormal": pa.bool_(), "setting": pa.string()}
)
_EPOCH = datetime(1970, 1, 1)


def read_moment(moment: Moment, midnight_is_a_date: bool) -> int:
    """ISO 8601. A time with a zone becomes UTC."""
    if isinstance(moment, str):
        moment = (datetime if len(moment) > 10 else date).fromisoformat(moment)
    if not isinstance(moment, datetime):
        return end_of(moment)
    time = micros(
        (moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment) - _EPOCH
    )
    return time + DAY - 1 if midnight_is_a_date and not time % DAY else time


def checked_moment(moment: Moment, what: str, source: str) -> int:
    try:
        return read_moment(moment, source == "omop")
    except (ValueError, TypeError, OverflowError):
        raise DataError(
            f"{what} must be ISO 8601, such as 2024-03-01 or 2024-03-01T14:30."
        ) from None


class SentRecords(Records):
    """The patient is subject 0. `end: null` marks an event that is still going on."""

    keys = ("entry",)
    subject_type = pa.int64()
    patients = periods = ""

    def __init__(self, events: Sequence[Event], source: str, exact: Collection[str] | None) -> None:
        """`exact` is the `exact_midnights` of the source that the model was trained on."""
        self.db = SmallWorkspace()
        self._source = source
        self._entries: dict[tuple[str, ...], int] = {}
        self.exact_midnights = None if exact is None else set(exact)
        self._read = lru_cache(maxsize=None)(read_moment)
        rows = []
        for i, event in enumerate(events, 1):
            try:
                rows.append(self._row(event))
            except (ValueError, TypeError, OverflowError):
                raise DataError(
                    f"Event {i}: write times as ISO 8601, such as 2024-03-01 or 2024-03-01T14:30."
                ) from None
            except DataError as error:
                raise DataError(f"Event {i}: {error}") from None
        columns = list(zip(*rows, strict=True)) or [()] * len(_SCHEMA)
        arrays = []
        for field, cells in zip(_SCHEMA, columns, strict=True):
            try:
                arrays.append(pa.array(cells, field.type))
            except (pa.ArrowException, OverflowError, UnicodeError):
                kind = {"value": "a number", "abnormal": "true or false"}.get(field.name, "text")
                raise DataError(f"An event's `{field.name}` must be {kind}.") from None
        # Leaving out what no event has keeps the queries short.
        empty = {n for n, a in zip(_SCHEMA.names, arrays, strict=True) if a.null_count == len(a)}
        self.columns = set(_SCHEMA.names) - empty
        self.db.put("sent", pa.table(arrays, schema=_SCHEMA))

    def _row(self, event: Event) -> tuple[Any, ...]:
        if not isinstance(event, (dict, Mapping)) or not event.get("code") or "time" not in event:
            raise DataError("an event needs `code` and `time`.")
        if not _KNOWN_FIELDS.issuperset(event):
            name = str(min(event.keys() - FIELDS))[:50]
            raise DataError(f"`{name}` is not a field of an event.{did_you_mean(name, FIELDS)}")
        get = event.get
        entry = tuple([str(get(name) or "") for name in _DESCRIBING])
        if event["time"] is None and self._source != "meds":
            raise DataError("`time` is empty.")
        if self._source == "events" and get("known", True) is None:
            raise DataError(
                "`known` is null. Leave the field out if the event was known at once, or the "
                "event if it is not known yet."
            )
        dated = self.exact_midnights is not None and entry[0] not in self.exact_midnights
        time = -FOREVER if event["time"] is None else self._read(event["time"], dated)
        domain, value, finish, settled = entry[2], get("value"), time, None
        if get("end") is not None:
            finish = max(time, self._read(event["end"], dated))
        elif self._goes_on(domain, "end" in event):
            finish = FOREVER
        if domain == "visit" or (self._source == "events" and "end" in event and domain != "drug"):
            settled = finish
            if value is None and finish < FOREVER and self._source != "meds":
                value = (finish - time) / DAY
        visit_end = None
        if "visit_end" in event:
            visit_end = (
                FOREVER if event["visit_end"] is None else self._read(event["visit_end"], dated)
            )
        known = time if get("known") is None else max(time, self._read(event["known"], dated))
        if (self._source, domain, get("setting")) == ("omop", "condition", "inpatient"):
            known = max(known, visit_end or known)
        number = self._entries.setdefault(entry, len(self._entries))
        return (
            number, 0, time, finish, known, settled, visit_end,
            value, get("text"), get("abnormal"), get("setting"),
        )  # fmt: skip

    def _goes_on(self, domain: str, end_is_null: bool) -> bool:
        """What an event without an end means in the source that the model was trained on."""
        if self._source == "omop":
            return domain in ("visit", "condition")
        return end_is_null and (self._source == "events" or domain == "visit")

    def _dictionary(self) -> Iterator[Code]:
        for (code, source_code, domain, unit), number in self._entries.items():
            if self._source == "meds":
                yield describe_code((number,), code, domain, unit, 1)
            else:
                yield Code((number,), code, source_code, domain, unit, events=1)

    def events(self, codes: Sequence[Code], needs: set[str]) -> str:
        return "FROM sent"
