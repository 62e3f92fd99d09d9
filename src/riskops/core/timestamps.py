"""Times as whole microseconds. A date without a time of day is that day's last microsecond.

A time is what the clock showed in the source's zone, so a day is always that place's own.
"""

from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from riskops.core.errors import DataError
from riskops.core.frozen import Frozen

SECOND = 1_000_000
DAY = 86_400 * SECOND
FOREVER = 2**61
"""The end of an event that is still going on. A fact without a time is at `-FOREVER`."""
_MICROSECOND = timedelta(microseconds=1)
_SHIFT = DAY * 30_000_000


class TimeRule(Frozen):
    """How a version's source wrote its times. No mix of the two forms is ever guessed at."""

    zone: str | None = None
    """Of times without an offset, and of a day. With none, a time with an offset is refused."""
    offsets_only: bool = False
    """Whether every time had an offset and the spec named no zone. `zone` is then UTC."""

    def local(self, time: datetime) -> datetime:
        if self.offsets_only and not time.tzinfo:
            raise self.needs_zone("a time without an offset")
        return to_local(time, self.zone)

    @staticmethod
    def needs_zone(what: str) -> DataError:
        return DataError(
            f"The model does not know its source's time zone, so it cannot place {what}. Write "
            "times as the source does, or state the zone: `data.time_zone` in the spec, or "
            "`riskops zone MODEL ZONE` for a version that exists."
        )


def to_local(time: datetime, zone: str | None) -> datetime:
    """The time on the zone's clock. Raises DataError if it has an offset and there is no zone."""
    if time.tzinfo is None:
        return time
    if zone is None:
        raise TimeRule.needs_zone("a time with an offset")
    return time.astimezone(ZoneInfo(zone)).replace(tzinfo=None)


def micros(span: timedelta) -> int:
    return span // _MICROSECOND


def end_of(day: date | None) -> int:
    return FOREVER if day is None else micros(day - date(1970, 1, 1)) + DAY - 1


def day_number(day: date) -> int:
    """Days since 1970."""
    return (day - date(1970, 1, 1)).days


def day_sql(time: str) -> str:
    """A number that times share if they are on one day, also before 1970."""
    return f"(({time} + {_SHIFT}) // {DAY})"


def day_end_sql(time: str) -> str:
    return f"({time} + {DAY - 1} - ({time} + {_SHIFT}) % {DAY})"


def is_dated_sql(time: str) -> str:
    return f"(({time} + 1) % {DAY} = 0)"


def earliest_sql(time: str) -> str:
    """The start of a dated event's day; any other time as it is."""
    return f"CASE WHEN {is_dated_sql(time)} THEN {time} - {DAY - 1} ELSE {time} END"


def midnight_is_a_date_sql(time: str) -> str:
    return f"({time} + CASE WHEN {time} % {DAY} = 0 THEN {DAY - 1} ELSE 0 END)"


def last_second_is_a_date_sql(time: str) -> str:
    """23:59:59 is how many systems write "by the end of that day"."""
    return f"CASE WHEN {time} % {DAY} >= {DAY - SECOND} THEN {day_end_sql(time)} ELSE {time} END"


def local_sql(instant: str, zone: str) -> str:
    """A time with an offset as the zone's clock showed it, in DuckDB and PostgreSQL alike."""
    return f"({instant} AT TIME ZONE '{zone}')"
