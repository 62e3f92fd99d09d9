"""The one clock that the log and the monitor read. A test may replace `time_ns`."""

from datetime import UTC, datetime, timedelta
from time import time_ns

_EPOCH = datetime(1970, 1, 1)


def now_micros() -> int:
    """Microseconds since 1970, in UTC."""
    return time_ns() // 1000


def utc_now() -> datetime:
    """Without a zone, like the log's times."""
    return from_micros(now_micros())


def from_micros(micros: int) -> datetime:
    return _EPOCH + timedelta(microseconds=micros)


def to_micros(moment: datetime) -> int:
    """A time with a zone becomes UTC, and one without is taken as it stands."""
    naive = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    return (naive - _EPOCH) // timedelta(microseconds=1)
