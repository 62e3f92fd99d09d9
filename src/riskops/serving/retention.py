"""How long the prediction log is kept."""

import os
from datetime import timedelta

from riskops.core.durations import format_duration, parse_duration
from riskops.core.errors import RiskopsError
from riskops.spec import Spec

VARIABLE = "RISKOPS_LOG_RETENTION"


def read_retention(stated: str | None = None) -> timedelta | None:
    """None keeps the log for ever."""
    stated = stated or os.environ.get(VARIABLE)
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
