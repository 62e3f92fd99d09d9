"""`void`: take an incident's predictions out of the monitor's figures, on the record."""

import re
from contextlib import closing
from datetime import date, datetime, time

from riskops.core.clock import to_micros
from riskops.core.errors import RiskopsError
from riskops.core.settings import Settings
from riskops.monitoring.alerts import queue_message, watched
from riskops.monitoring.database import opened
from riskops.monitoring.delivery import deliver
from riskops.prediction_log import PredictionLog
from riskops.prediction_log.voids import Void
from riskops.registry.client import Registry


def void(
    name: str,
    first: date | str,
    last: date | str,
    reason: str,
    *,
    settings: Settings | None = None,
) -> Void:
    """Take the predictions that were logged in a period out of the monitor's figures.

    They stay in the log. Who voided them, and why, goes on every report, to `notify`, and to
    `voids.txt` on each version that has logged a risk.

    Args:
        name: A model's name.
        first: A day or a time of logging. Without an offset it is in UTC.
        last: The last such day or time, which is included.
        reason: What happened. Name no patient.
        settings: The store and the user. By default, those that the environment names.

    Returns:
        The record of it.

    Raises:
        RiskopsError: Nothing was logged in that period, or the reason is empty.
        RefusedError: The store has accounts, and the user is no engineer or reviewer.

    Example:
        >>> riskops.void("readmission", "2001-03-01", "2001-03-02", "Weights came in pounds")
        Traceback (most recent call last):
        riskops.core.errors.RiskopsError: `readmission` logged nothing then. The times are of \
logging, in UTC.
    """
    settings = Settings.resolve(settings)
    period = _moment(first, time.min), _moment(last, time.max)
    if to_micros(period[0]) > to_micros(period[1]):
        raise RiskopsError("`--from` is later than `--to`.")
    if not reason.strip():
        raise RiskopsError("Give a reason for voiding the predictions.")
    registry = Registry(settings)
    user = registry.responder()
    with closing(PredictionLog(settings)) as log:
        voided = log.void(name, *period, reason.strip(), user)
        record, numbers = "\n\n".join(map(str, log.voids(name))), log.versions(name)
    with opened(settings) as db:
        for which in [key for key in watched(db) if key[0] == name]:
            queue_message(db, which, f"Predictions of {name} were voided", str(voided))
    for number in numbers:
        registry.attach(registry.resolve(f"{name}/{number}"), "voids.txt", record.encode())
    deliver(settings)
    return voided


def _moment(stated: date | str, time_of_day: time) -> datetime:
    text = str(stated)
    try:
        if len(text) <= len("2025-03-01"):
            return datetime.combine(date.fromisoformat(text), time_of_day)
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise RiskopsError("Write a day or a time as 2025-03-01 or 2025-03-01T08:30.") from None
    # A written minute or second is meant whole, as a day is. A `datetime` is exact.
    if not isinstance(stated, str) or re.search(r":\d\d[.,]\d", text):
        return moment
    second = moment.second if re.search(r"[T ]\d\d:?\d\d:?\d\d", text) else time_of_day.second
    return moment.replace(second=second, microsecond=moment.microsecond or time_of_day.microsecond)
