"""Times as whole microseconds. A date without a time of day is that day's last microsecond."""

from datetime import date, timedelta

DAY = 86_400_000_000
FOREVER = 2**61
"""The end of an event that is still going on. A fact without a time is at `-FOREVER`."""
_MICROSECOND = timedelta(microseconds=1)
_SHIFT = DAY * 30_000_000


def micros(span: timedelta) -> int:
    return span // _MICROSECOND


def end_of(day: date | None) -> int:
    return FOREVER if day is None else micros(day - date(1970, 1, 1)) + DAY - 1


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
