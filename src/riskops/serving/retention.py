"""How long the prediction log is kept."""

from datetime import timedelta

from riskops.core.durations import format_duration, parse_duration
from riskops.core.errors import RiskopsError
from riskops.core.settings import Settings
from riskops.spec import Spec


def read_retention(settings: Settings) -> timedelta | None:
    """None keeps the log for ever."""
    stated = settings.log_retention
    try:
        return parse_duration(stated) if stated else None
    except ValueError as error:
        raise RiskopsError(f"The log's retention: {error}") from None


def check_retention(retention: timedelta, spec: Spec) -> None:
    if retention < spec.outcome.window:
        raise RiskopsError(
            f"The log's retention, {format_duration(retention)}, is shorter than the outcome "
            f"window of {spec.name}, {format_duration(spec.outcome.window)}. Lengthen it."
        )
